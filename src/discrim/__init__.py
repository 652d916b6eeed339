"""Discriminant analysis and logistic classification."""

from discrim.version import __version__

__all__ = ["__version__"]
