"""Reading tables, encoding them as cases, and writing scored files."""

from discrim.data.cluster import Cluster, connect
from discrim.data.frames import frames_like, like_input
from discrim.data.output import check_scored_path, write_scored
from discrim.data.overview import ColumnSummary, describe, preview
from discrim.data.readers import open_table, sheet_names
from discrim.data.schema import Schema
from discrim.data.scoring import ScoredCounts, Scorer, score_frame
from discrim.data.table import Table
from discrim.data.testing import prepare_test
from discrim.data.training import Labelled, prepare

__all__ = [
    "Cluster",
    "ColumnSummary",
    "Labelled",
    "Schema",
    "ScoredCounts",
    "Scorer",
    "Table",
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
