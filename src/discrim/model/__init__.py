"""A fitted model: it scores new cases and saves as JSON."""

from discrim.model.model import Model, load

__all__ = ["Model", "load"]
