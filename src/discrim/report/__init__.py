"""One language-neutral model of results, and its renderings."""
