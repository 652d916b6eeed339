"""The command and the Python call that give the same results again."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

from discrim.options.method import COVARIANCES
from discrim.options.values import flag

_VERBS = {"analysis": "analyze", "study": "compare"}
_KEYWORDS = (
    *("group", "variables", "exclude", "categorical", "groups", "missing", "weights"),
    *("sheet", "encoding", "separator", "decimal", "header_row"),
    *("method", "methods", "covariance", "functions", "shrinkage", "pooling", "reference"),
    *("firth", "priors", "costs", "stepwise", "f_enter", "f_remove", "p_enter", "p_remove"),
    *("keep", "design", "fractions", "repeats", "test_size", "test", "folds", "seed"),
)


def _given_options(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that shaped the results."""
    options = {
        keyword: value
        for keyword in _KEYWORDS
        if (value := settings.get(keyword)) is not None
        and value is not False
        and value not in ([], {})
    }
    # Some methods have one kind of covariance, and refuse to be told it.
    if kind == "analysis" and len(COVARIANCES[options["method"]]) == 1:
        options.pop("covariance", None)
    return options


def _tested_on_frame(settings: Mapping[str, Any]) -> bool:
    tested = settings.get("fixed_test") or settings.get("validation") == "test"
    return bool(tested and not settings.get("test"))


def command(kind: str, settings: Mapping[str, Any], lang: str = "en") -> str:
    """Quoted for this system's shell. FILE stands for data that came as a frame."""
    data = settings.get("data") or "FILE"
    words = ["discrim", _VERBS[kind], f"./{data}" if data.startswith("-") else data]
    for keyword, value in _given_options(kind, settings).items():
        words += _option_words(keyword, value)
    if _tested_on_frame(settings):
        words += ["--test", "TEST_FILE"]
    if lang != "en":
        words += ["--lang", lang]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _option_words(keyword: str, value: Any) -> list[str]:
    name = flag(keyword)
    if value is True:
        return [name]
    if keyword == "costs":
        return [word for cost in value for word in (name, *map(_word, cost))]
    values = _value_words(keyword, value)
    if any(word.startswith("-") for word in values):
        return [f"{name}={word}" for word in values]
    return [name, *values]


def _value_words(keyword: str, value: Any) -> list[str]:
    if not isinstance(value, Mapping):
        return [_word(item) for item in value] if isinstance(value, list) else [_word(value)]
    pairs = [(key, _value_words(keyword, item)) for key, item in value.items()]
    if keyword == "missing":
        return [f"{key}={word}" for key, words in pairs for word in words]
    return [key if words == [key] else f"{key}={','.join(words)}" for key, words in pairs]


def _word(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def python_call(kind: str, settings: Mapping[str, Any], lang: str = "en") -> str:
    """`data` stands for data that came as a frame."""
    options = _given_options(kind, settings)
    if "costs" in options:
        options["costs"] = {(actual, predicted): v for actual, predicted, v in options["costs"]}
    if lang != "en":
        options["lang"] = lang
    data = repr(settings["data"]) if settings.get("data") else "data"
    written = {keyword: repr(value) for keyword, value in options.items()}
    if outside := settings.get("classifiers"):
        methods = (name if name in outside else repr(name) for name in options["methods"])
        written["methods"] = f"[{', '.join(methods)}]"
    arguments = [data, *(f"{keyword}={value}" for keyword, value in written.items())]
    if _tested_on_frame(settings):
        arguments.append("test=test_data")
    return f"discrim.{_VERBS[kind]}({', '.join(arguments)})"
