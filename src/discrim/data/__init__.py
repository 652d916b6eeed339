"""Reading tables, encoding them as cases, and writing scored files."""

from discrim.data.columns.preview import ColumnSummary, describe, preview
from discrim.data.columns.schema import Schema
from discrim.data.columns.testing import prepare_test
from discrim.data.columns.training import Labelled, prepare
from discrim.data.reading import open_table, sheet_names
from discrim.data.sources.cluster import Cluster, connect
from discrim.data.sources.frames import frames_like, like_input
from discrim.data.sources.table import DataTable
from discrim.data.writing.output import check_scored_path, write_scored
from discrim.data.writing.scoring import ScoredCounts, score_frame

__all__ = [
    "Cluster",
    "ColumnSummary",
    "DataTable",
    "Labelled",
    "Schema",
    "ScoredCounts",
    "check_scored_path",
    "connect",
    "describe",
    "frames_like",
    "like_input",
    "open_table",
    "prepare",
    "prepare_test",
    "preview",
    "score_frame",
    "sheet_names",
    "write_scored",
]
