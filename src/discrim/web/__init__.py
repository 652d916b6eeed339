"""`discrim web`: a local page over `analyze`, `predict` and `compare`.

`server` listens, `guard` admits requests and `routes` answers them. A form's `entries` go to one of
the `actions`, which runs as a job and yields a new `desk`; `pages` and `downloads` show a desk.
"""

from discrim.web.server import serve

__all__ = ["serve"]
