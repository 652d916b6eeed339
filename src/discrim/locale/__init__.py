"""The translations, one gettext catalogue per language."""
