"""A schema as the JSON of a model file. Damage raises KeyError, TypeError or ValueError."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np

from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.variables import Transform, TransformKind, Variable
from discrim.data.values.names import as_number
from discrim.numerics.filling import Normal
from discrim.numerics.saved import read_array

_PARTS = ("name", "levels", "values", "labels", "missing", "literal", "range", "label")
_FLAGS = ("date", "percent", "duration", "cased", "indicator", "filled", "replaced")


def schema_to_dict(schema: Schema) -> dict[str, Any]:
    saved: dict[str, Any] = {
        "group": _column_to_dict(schema.target),
        "columns": list(map(_column_to_dict, schema.predictors)),
        "missing": list(schema.missing),
    }
    if schema.derived:
        saved["derived"] = [asdict(variable) for variable in schema.derived]
    if schema.normal is not None:
        saved["normal"] = {key: part.tolist() for key, part in asdict(schema.normal).items()}
    if schema.auxiliary is not None:
        saved["auxiliary"] = schema_to_dict(schema.auxiliary)
    return saved


def _column_to_dict(column: Column) -> dict[str, Any]:
    optional = {
        "levels": list(column.levels or ()),
        "values": {level: list(values) for level, values in column.values.items()},
        "labels": dict(column.labels),
        "missing": list(column.missing),
        "label": column.label,
        "literal": list(column.literal),
        "range": list(column.range or ()),
        **{flag: getattr(column, flag) for flag in _FLAGS},
    }
    return {"name": column.name} | {key: value for key, value in optional.items() if value}


def schema_from_dict(saved: Any) -> Schema:
    _check_keys(saved, {"group", "columns", "missing", "derived", "normal", "auxiliary"})
    predictors = tuple(map(_read_column, _expect(saved["columns"], list)))
    schema = Schema(_read_column(saved["group"]), predictors, _read_texts(saved["missing"]))
    if not schema.groups:
        raise ValueError("the group column has no levels")
    if len({schema.group, *schema.columns}) <= len(schema.columns):
        raise ValueError("a column is listed twice")
    derived = tuple(_read_variable(variable, schema) for variable in saved.get("derived", []))
    schema = replace(schema, derived=derived)
    if "normal" not in saved:
        return schema
    auxiliary = schema_from_dict(saved["auxiliary"]) if "auxiliary" in saved else None
    p = len(schema.variables) + (len(auxiliary.variables) if auxiliary else 0)
    return replace(schema, fills=True, normal=_read_normal(saved["normal"], p), auxiliary=auxiliary)


def _read_column(saved: Any) -> Column:
    _check_keys(saved, {*_PARTS, *_FLAGS})
    values = _expect(saved.get("values", {}), dict)
    labels = _expect(saved.get("labels", {}), dict)
    column = Column(
        _expect(saved["name"], str),
        _read_texts(saved["levels"]) if "levels" in saved else None,
        {level: _read_texts(cells) for level, cells in values.items()},
        {code: _expect(label, str) for code, label in labels.items()},
        _read_texts(saved.get("missing", [])),
        label=_expect(saved.get("label", ""), str),
        literal=_read_texts(saved.get("literal", [])),
        range=_read_range(*saved["range"]) if "range" in saved else None,
        **{flag: _expect(saved.get(flag, False), bool) for flag in _FLAGS},
    )
    if column.levels is not None:
        reachable = set(column.lookup().values())
        if not 2 <= len(reachable) == len(column.levels) or column.date or labels:
            raise ValueError(f"column {column.name!r} needs two or more different levels")
    if not set(values) <= set(column.levels or ()) or None in map(as_number, labels):
        raise ValueError(f"column {column.name!r} has values for unknown levels or codes")
    return column


def _read_range(low: Any, high: Any) -> tuple[float, float]:
    if not _increasing([low, high]):
        raise ValueError("a range is empty")
    return float(low), float(high)


def _read_variable(saved: Any, schema: Schema) -> Variable:
    factors = tuple(
        Transform(**{**factor, "knots": tuple(map(float, factor["knots"]))})
        for factor in saved["factors"]
    )
    for factor in factors:
        levels = schema.levels(factor.column)
        known = factor.kind in get_args(TransformKind) and factor.level in (levels or [None])
        numbers = type(factor.power) is type(factor.knot) is int and _increasing(factor.knots)
        knots = factor.kind != "spline" or 0 <= factor.knot < len(factor.knots) - 2
        kind = (factor.kind == "level") == bool(levels)
        if not (known and numbers and knots and kind and np.isfinite(factor.shift)):
            raise ValueError(f"a term does not fit column {factor.column!r}")
    if not factors:
        raise ValueError("a term is empty")
    return Variable(_expect(saved["name"], str), factors)


def _read_normal(saved: Any, p: int) -> Normal:
    linked = np.array([_expect(j, int) for j in saved["linked"]], dtype=np.intp)
    covariance = np.array(saved["covariance"], dtype=np.float64).reshape(len(linked), len(linked))
    if not (_increasing([-1, *linked, p]) and np.isfinite(np.linalg.cholesky(covariance)).all()):
        raise ValueError("the normal model does not fit the variables")
    return Normal(read_array(saved["mean"], p), linked, covariance)


def _read_texts(value: Any) -> tuple[str, ...]:
    texts = tuple(_expect(item, str) for item in _expect(value, list))
    if len(set(texts)) < len(texts):
        raise ValueError("a value is listed twice")
    return texts


def _increasing(values: Iterable[Any]) -> bool:
    numbers = np.array(list(values), dtype=np.float64)
    return bool(np.isfinite(numbers).all() and (np.diff(numbers) > 0).all())


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def _check_keys(saved: Any, known: set[str]) -> None:
    if unknown := _expect(saved, dict).keys() - known:
        raise ValueError(f"unknown field {min(unknown)!r}")
