"""A fitted model: it scores new cases and saves as JSON."""

from discrim.model.model import Model, check_model_path, load

__all__ = ["Model", "check_model_path", "load"]
