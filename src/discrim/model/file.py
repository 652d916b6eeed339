"""The model file. Its layout is a promise: a change needs a new `FORMAT` and a migration."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from discrim.data import Schema
from discrim.data.columns.saved import schema_from_dict, schema_to_dict
from discrim.errors import DataError, OutputError
from discrim.i18n import _
from discrim.methods import METHODS
from discrim.model.scoring import Scoring
from discrim.model.training_summary import TrainingSummary
from discrim.numerics.decision import Decision
from discrim.numerics.distances import Distances, read_distances, saved_distances
from discrim.numerics.rules import LinearFunctions, read_rule, saved_rule
from discrim.numerics.saved import read_array, require
from discrim.version import __version__

FORMAT = 2
_KIND = "discrim model"

ModelParts = tuple[Schema, str, Scoring, TrainingSummary | None]


def cannot_be_saved(method: str) -> OutputError:
    message = _(
        "A model of {method} cannot be saved, because a model file holds numbers and no code. "
        "Choose one of discrim's own methods, or keep the classifier with scikit-learn's tools.",
        method=method,
    )
    return OutputError(message)


def model_text(
    schema: Schema, method: str, scoring: Scoring, training: TrainingSummary | None
) -> str:
    """Python writes the shortest digits that read back as the same float."""
    if not hasattr(scoring.rule, "kind"):
        raise cannot_be_saved(method)
    stored = {"rule": getattr(scoring.rule, "distances", None)}

    def metric(name: str, distances: Distances | None) -> Any:
        """A metric is large, so a second use of it is stored as the name of the first."""
        if distances is None:
            return None
        first = next((use for use, known in stored.items() if known is distances), None)
        stored[name] = distances
        return first or saved_distances(distances)

    content = {
        "format": FORMAT,
        "kind": _KIND,
        "version": __version__,
        "method": method,
        "schema": schema_to_dict(schema),
        "priors": scoring.decision.priors,
        "costs": scoring.decision.costs,
        **{name: getattr(scoring.decision, name) for name in ("positive", "cutoff", "doubt")},
        "rule": saved_rule(scoring.rule),
        "projection": scoring.projection and scoring.projection.to_dict(),
        "distances": metric("distances", scoring.distances),
        "typicality": {"metric": metric("typicality", scoring.mahalanobis), "df": scoring.rank},
        "training": training and training.to_dict(),
    }
    return json.dumps(content, ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)


def read_model(path: Path, name: str) -> ModelParts:
    try:
        content = json.loads(path.read_bytes())
        version = content["format"]
        if type(version) is not int or version <= FORMAT:
            return _parse(_from_format_1(content) if version == 1 else content)
    except OSError as error:
        message = _(
            "Cannot read the model {path}: {reason}. Check its name and folder.",
            path=name,
            reason=error.strerror,
        )
        raise DataError(message) from error
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        message = _(
            "{path} is damaged or is not a discrim model. Run the analysis again, and save "
            "its model.",
            path=name,
        )
        raise DataError(message) from error
    message = _(
        "{path} has model format {format}, from a newer discrim; this one reads up to format "
        "{known}. Upgrade discrim.",
        path=name,
        format=version,
        known=FORMAT,
    )
    raise DataError(message)


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 listed the metrics apart, and had only two kinds of rule."""
    metrics = dict([(None, None), *enumerate(content["metrics"])])
    rule, typicality = content["rule"], content["typicality"]
    quadratic = "metric" in rule and {"kind": "quadratic", "metric": metrics[rule["metric"]]}
    return content | {
        "format": 2,
        "positive": 1 if len(content["schema"]["group"]["levels"]) == 2 else None,
        "cutoff": None,
        "doubt": None,
        "training": None,
        "rule": rule | (quadratic or {"kind": "linear"}),
        "distances": metrics[content["distances"]],
        "typicality": typicality | {"metric": metrics[typicality["metric"]]},
    }


def _parse(content: dict[str, Any]) -> ModelParts:
    require(content["format"] == FORMAT and content["kind"] == _KIND)
    method, schema = METHODS[content["method"]], schema_from_dict(content["schema"])
    g, p = len(schema.groups), len(schema.variables)
    if "methods" in method.option_names():
        list(METHODS.values())  # Importing the candidates registers their kinds of rule.
    rule = read_rule(content["rule"], g, p)

    def metric(saved: Any, **earlier: Distances | None) -> Distances | None:
        if isinstance(saved, str):
            return {"rule": vars(rule).get("distances"), **earlier}[saved]
        return None if saved is None else read_distances(saved, g, p)

    decision, distances = _parse_decision(content, g), metric(content["distances"])
    require(method.has_probabilities == (decision.priors is not None) == (distances is None))
    if (projection := content["projection"]) is not None:
        projection = LinearFunctions.from_dict(projection, len(projection["offsets"]), p)
    mahalanobis = metric(content["typicality"]["metric"], distances=distances)
    rank = content["typicality"]["df"]
    require(type(rank) is int and 0 < rank <= p)
    scoring = Scoring(schema.groups, rule, decision, distances, projection, mahalanobis, rank)
    saved = content["training"]
    training = None if saved is None else TrainingSummary.from_dict(saved, schema)
    return schema, method.name, scoring, training


def _parse_decision(content: dict[str, Any], g: int) -> Decision:
    priors = None if content["priors"] is None else read_array(content["priors"], g)
    costs = None if content["costs"] is None else read_array(content["costs"], g, g)
    positive, cutoff, doubt = content["positive"], content["cutoff"], content["doubt"]
    require(priors is None or ((priors >= 0).all() and abs(priors.sum() - 1) < 1e-9))
    require(costs is None or (costs >= 0).all())
    require(g > 2 if positive is None else type(positive) is int and 0 <= positive < g)
    require(cutoff is None or (g == 2 and costs is None))
    for chance in (cutoff, doubt):
        require(chance is None or (priors is not None and 0 < chance < 1))
    return Decision(priors, costs, positive, cutoff, doubt)
