"""The model that users hold."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from discrim.data import (
    ScoredCounts,
    check_scored_path,
    connect,
    like_input,
    open_table,
    score_frame,
    write_scored,
)
from discrim.errors import OutputError, naming
from discrim.files import PathLike, atomic_path, check_outputs
from discrim.i18n import _
from discrim.model import FittedModel
from discrim.model.file import model_text
from discrim.options.commands import EvaluateOptions, PredictOptions
from discrim.options.declaration import check_options, shows_keywords
from discrim.options.export import ExportOptions
from discrim.options.table import Reading

if TYPE_CHECKING:
    from discrim.workflows.evaluation import Evaluation

# Endings that promise another format. Any other, such as .model, is the user's own affair.
_OTHER_FORMATS = (
    *(".xlsx", ".xls", ".ods", ".csv", ".tsv", ".parquet", ".sav", ".dta", ".sql"),
    *(".html", ".docx", ".pdf", ".xml", ".pmml", ".onnx", ".pkl", ".pickle", ".joblib", ".rds"),
)


class PrivacyWarning(UserWarning):
    """A file that was written holds the values of cases."""


class Model(FittedModel):
    """Classifies new cases. Get one from `analysis.model` or `discrim.load`."""

    def __repr__(self) -> str:
        return f"Model({self.method!r}, groups={self.groups}, columns={self.schema.columns})"

    @shows_keywords(PredictOptions)
    def predict(self, data: Any, **given: Unpack[PredictOptions]) -> Any:
        """A frame of the added columns, with one row for each row of `data`.

        `data` is a path or a frame, and its columns are matched by name. A row that cannot be
        scored has no `predicted` and a `note`.
        """
        options = check_options(PredictOptions, given)
        with connect(options["scheduler"]) as cluster, naming(self.schema.variables, self.groups):
            table = open_table(
                data, Reading.of(options), wanted=self.schema.columns, cluster=cluster
            )
            frame = score_frame(
                table, self.schema, self.scoring, options["lang"], options["extrapolate"]
            )
        return like_input(frame, data, keep_index=True)

    @shows_keywords(PredictOptions)
    def write_scores(
        self, data: Any, out: PathLike, **given: Unpack[PredictOptions]
    ) -> ScoredCounts:
        """Write `data` with the added columns to a CSV, xlsx or Parquet file, of any size."""
        options = check_options(PredictOptions, given)
        check_scored_path(out)
        reading, wanted = Reading.of(options), self.schema.columns
        # A group adds up to three columns, and a row is held as numbers and again as text.
        growth = 4 * (1 + 3 * len(self.groups) // len(wanted))
        with connect(options["scheduler"]) as cluster, naming(self.schema.variables, self.groups):
            table = open_table(data, reading, wanted=wanted, cluster=cluster, growth=growth)
            check_outputs([out], [*self.inputs, *table.paths])
            return write_scored(
                table, self.schema, self.scoring, out, options["lang"], options["extrapolate"]
            )

    @shows_keywords(EvaluateOptions)
    def evaluate(self, data: Any, **given: Unpack[EvaluateOptions]) -> "Evaluation":
        """Say how the model does on new cases, and how far they have drifted, with no refit."""
        from discrim.workflows.evaluation import evaluate  # `predict` need not load the reports.

        return evaluate(self, data, **given)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `discrim.load` reads back to identical scores."""
        check_model_path(path)
        check_outputs([path], self.inputs)
        with atomic_path(path) as draft:
            draft.write_text(
                model_text(self.schema, self.method, self.scoring, self.training), encoding="utf-8"
            )
        if self.caution:
            warnings.warn(str(self.caution), PrivacyWarning, stacklevel=2)

    @shows_keywords(ExportOptions)
    def export(self, path: PathLike, **given: Unpack[ExportOptions]) -> None:
        """Write the model as one SELECT (.sql), or as a workbook of live formulas (.xlsx).

        Either gives a row the results of `predict`, or else none and a note.
        """
        from discrim.model.export import write_export
        from discrim.model.export.calculation import calculation_of

        options = check_options(ExportOptions, given)
        check_outputs([path], self.inputs)
        calculation = calculation_of(self.schema, self.scoring, self.method, options["lang"])
        write_export(calculation, path, options)


def check_model_path(path: PathLike) -> None:
    """A slip of the hand must not turn somebody's data into a model."""
    file = Path(path).expanduser()
    if file.suffix.lower() in _OTHER_FORMATS:
        message = _(
            "A model is saved as JSON, so its name cannot be {path}. End it with .json.",
            path=os.fspath(path),
        )
        raise OutputError(message)
    if file.suffix.lower() != ".json" and file.is_file():
        message = _(
            "{path} exists and is not a .json file, so it is not replaced. End the model's name "
            "with .json.",
            path=os.fspath(path),
        )
        raise OutputError(message)


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` or `discrim analyze --save` wrote."""
    return Model.read(path)
