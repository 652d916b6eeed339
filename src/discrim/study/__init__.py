"""The comparison study: which classifier, and how much data."""

from discrim.study.workflow import Study, compare

__all__ = ["Study", "compare"]
