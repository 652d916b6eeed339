"""scikit-learn's input contract, without its copies and its passes over the data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, validate_data

from discrim.errors import DataError
from discrim.estimators.labels import Labels, encode_labels
from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.cases import ArrayCases, Matrix

_FEWEST_ROWS_TO_LEAVE_IN_COLUMNS = 20_000
_NUMERIC_KINDS = "biuf"


@dataclass(frozen=True)
class _Columns:
    """A frame's columns, put side by side a block at a time."""

    columns: list[NDArray[Any]]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.columns[0]), len(self.columns)

    def __getitem__(self, rows: slice, /) -> Floats:
        parts = [column[rows] for column in self.columns]
        return np.concatenate(parts, dtype=np.float64).reshape(len(parts), -1).T


def as_matrix(estimator: Any, x: Any, *, reset: bool) -> Matrix:
    """`validate_data`, less the check for NaN, which shows in the results at no cost."""
    plain = type(x) is np.ndarray and x.ndim == 2 and x.size and x.dtype.kind in _NUMERIC_KINDS
    if plain and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = x.shape[1]
        if x.shape[1] == estimator.n_features_in_:
            return np.asarray(x)
    frame = _frame_without_copy(x)
    checked: Matrix = validate_data(
        estimator, x, reset=reset, skip_check_array=frame is not None, ensure_all_finite=False
    )
    return checked if frame is None else frame


def _frame_without_copy(x: Any) -> Matrix | None:
    if not hasattr(x, "columns") or len(x) < _FEWEST_ROWS_TO_LEAVE_IN_COLUMNS:
        return None
    import narwhals

    frame = narwhals.from_native(x, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        return None
    columns = [column.to_numpy() for column in frame.iter_columns()]
    if not columns or any(column.dtype.kind not in _NUMERIC_KINDS for column in columns):
        return None
    # A frame that wraps one array gives it back, whatever its memory order.
    owners = {id(column.base) for column in columns}
    return np.asarray(x) if len(owners) == 1 and columns[0].base is not None else _Columns(columns)


def as_cases(
    estimator: Any, x: Any, y: Any, sample_weight: Any, classes: Labels | None, *, reset: bool
) -> tuple[ArrayCases, Labels]:
    """The cases, coded by `classes` if those are known, and the classes."""
    found, codes = encode_labels(y)
    matrix = as_matrix(estimator, x, reset=reset)
    if len(codes) != matrix.shape[0]:
        message = _(
            "X and y have inconsistent numbers of samples: {rows} and {labels}.",
            rows=matrix.shape[0],
            labels=len(codes),
        )
        raise DataError(message)
    if classes is None:
        classes = found
    elif unknown := [str(label) for label in found[~np.isin(found, classes)]]:
        raise DataError(_("y has labels that are not in `classes`: {labels}.", labels=unknown))
    else:
        codes = classes.searchsorted(found)[codes]
    return ArrayCases(matrix, codes, len(classes), _as_weights(sample_weight, len(codes))), classes


def _as_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise DataError(_("sample_weight must hold one number for each row of X."))
    if weights.min() < 0:
        message = _(
            "sample_weight is negative at position {position}. Weights must be 0 or more.",
            position=int(weights.argmin()),
        )
        raise DataError(message)
    if not weights.any():
        raise DataError(_("Every sample_weight is zero. At least some must be positive."))
    return weights


def variable_names(estimator: Any) -> Any:
    """For messages: the frame's names, or else the columns' positions."""
    return getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))


def rows_with_weight(cases: ArrayCases) -> int:
    return cases.n_rows if cases.weights is None else int(np.count_nonzero(cases.weights))


def at_least_one_each(cases: ArrayCases) -> ArrayCases:
    """Weights that average under 1, such as shares, cannot be counts: make them average 1."""
    if cases.weights is None or (shortfall := rows_with_weight(cases) / cases.weights.sum()) <= 1:
        return cases
    return replace(cases, weights=cases.weights * shortfall)
