"""Models and selectors by name.

A name may come from a project file, so it only ever picks among the built-in parts, those that
installed packages offer as entry points, and those that the user named through `allow`.
"""

import inspect
import json
import pkgutil
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelog.errors import LabelogError, how_to_add
from labelog.wording import shortened

if TYPE_CHECKING:
    from labelog.server.learning.selectors.base import Selector

_HERE = "labelog.server.learning"
MODELS = {
    "default": ("default.model:DefaultModel", "needs the fewest labels; reads label names"),
    "logistic": ("classic:logistic", "logistic regression on vectors and words"),
    "bayes": ("classic:bayes", "naive Bayes on words"),
    "svm": ("classic:svm", "a linear SVM on vectors and words; its probabilities are rough"),
    "forest": ("classic:forest", "a random forest; suits tables"),
    "word-average": ("neural:word_average", "a network over the mean of the word vectors"),
    "convolution": ("neural:convolution", "a convolutional network over word vectors"),
    "lstm": ("neural:lstm", "an LSTM over word vectors"),
    "gru": ("neural:gru", "a GRU over word vectors"),
    "rnn": ("neural:rnn", "a plain recurrent network over word vectors"),
    "network": ("neural.estimator:SentenceNetwork", "a network with a choice of cell"),
}
"""Each one's place under `models/`, and a line about it. Likewise for `selectors/`."""
SELECTORS = {
    "default": ("default:DefaultSelector", "covers the pool, then asks where the model is torn"),
    "uncertainty": ("ranking:UncertaintySelector", "the lowest top probability"),
    "certainty": ("ranking:CertaintySelector", "the highest top probability; teaches little"),
    "margin": ("ranking:MinDiffSelector", "the smallest gap between the two likeliest labels"),
    "entropy": ("ranking:EntropySelector", "the most evenly spread probabilities"),
    "random": ("ranking:RandomSelector", "at random; the baseline"),
    "committee": ("committee:CommitteeSelector", "where several models disagree"),
    "coverage": ("coverage:CoverageSelector", "items unlike those labeled so far; needs no model"),
    "adaptive": ("adaptive:AdaptiveSelector", "learns which other selector helps most"),
    "relevance": ("relevance:RelevanceSelector", "finds the rarest label, or relevance=LABEL"),
}
_TABLES = {"model": MODELS, "selector": SELECTORS}
_BUILT_IN = {
    kind: {name: f"{_HERE}.{kind}s.{place}" for name, (place, _) in table.items()}
    for kind, table in _TABLES.items()
}
_RELEVANCE = "relevance="
_SEED_NAMES = ("seed", "random_state")
_allowed: dict[str, Any] = {}


class MissingPartError(LabelogError):
    """The model or selector that a name stands for is not at hand."""


def allow(name: str) -> None:
    """Imports a `module:name` that the user typed, and lets this process build it from now on.

    Never pass a name that was read from a file or a request. Other names are left alone.
    """
    name = name.split(",")[0]
    if ":" not in name or name.startswith(_RELEVANCE):
        return
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        _allowed[name] = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise LabelogError(
            f"Cannot import {name!r} ({error}): give module:name of a class or function "
            "that is installed or in the current folder."
        ) from error


def model_names() -> list[str]:
    return list(_paths("model"))


def selector_names() -> list[str]:
    return list(_paths("selector"))


def summary(kind: str, name: str) -> str:
    """One line on a "model" or a "selector"."""
    return _TABLES[kind].get(name, ("", f"a {kind} from outside labelog"))[1]


def make_model(name: str, /, seed: int = 0, **parameters: Any) -> Any:
    """Settings may follow the name, as in `logistic,C=10`: each is JSON, or else plain text."""
    return _make("model", name, seed, parameters)


def make_selector(name: str, /, seed: int = 0, **parameters: Any) -> Any:
    """`relevance=LABEL` is short for the parameter `positive`."""
    if name.startswith(_RELEVANCE):
        name, parameters["positive"] = name.split("=", 1)
    return _make("selector", name, seed, parameters)


def describe_model(model: Any) -> dict[str, Any]:
    """`name`, `version`, `parameters` and any `settings` as plain data, without the seed."""
    from labelog.server.learning.adapters import parameters_of, settings_of, version_of

    name, parameters = vars(model).get("_made_from", (_name_of("model", model), None))
    if parameters is None:
        parameters = parameters_of(model) or {}
    left_out = (*_SEED_NAMES, "version") if name in MODELS else _SEED_NAMES
    plain = {k: v for k, v in parameters.items() if k not in left_out and _is_plain(v)}
    described = {"name": name, "version": version_of(model), "parameters": plain}
    return described | {"settings": settings} if (settings := settings_of(model)) else described


def rebuild_model(description: dict[str, Any], seed: int = 0) -> Any:
    """An unfitted model like the one described, or a MissingPartError: never a different one."""
    name, version, parameters = (description[key] for key in ("name", "version", "parameters"))
    model = make_model(name, seed=seed, **parameters)
    latest = describe_model(model)["version"]
    if name in MODELS and version in range(1, latest):
        model = make_model(name, seed=seed, **parameters, version=version)
    found, recorded = describe_model(model), description.get("settings", {})
    # A later release may add settings. JSON makes tuples and lists alike.
    settings = {key: found.get("settings", {}).get(key) for key in recorded}
    if found["version"] != version or json.dumps(settings) != json.dumps(recorded):
        raise MissingPartError(
            f"The model {name!r} here is not version {version}: install that version to rebuild it."
        )
    return model


def check_selector(name: str, labels: Iterable[object]) -> "Selector":
    """The selector, once it is known that any label that it looks for is among `labels`."""
    from labelog.server.learning.adapters import as_selector

    selector = make_selector(name)
    wanted, known = _positive(selector), [str(label) for label in labels]
    if wanted is not None and str(wanted) not in known:
        remedy = f"name one of {shortened(', '.join(known))}" if known else "add that label first"
        raise LabelogError(f"There is no label {wanted!r} to look for: {remedy}.")
    return as_selector(selector)


def selector_name(selector: Any) -> str:
    """The name that `make_selector` takes back."""
    name = str(vars(selector).get("_made_from", (_name_of("selector", selector),))[0])
    return name if (positive := _positive(selector)) is None else f"{name}={positive}"


def _positive(selector: Any) -> Any:
    return selector.positive if _name_of("selector", selector) == "relevance" else None


def _paths(kind: str) -> dict[str, str]:
    offered = {point.name: point.value for point in entry_points(group=f"labelog.{kind}s")}
    return _BUILT_IN[kind] | offered | _BUILT_IN[kind]


def _name_of(kind: str, part: Any) -> str:
    path = f"{type(part).__module__}:{type(part).__qualname__}"
    return next((name for name, known in _BUILT_IN[kind].items() if known == path), path)


def _find(kind: str, name: str) -> Any:
    if name in _allowed:
        return _allowed[name]
    path = _BUILT_IN[kind].get(name) or _paths(kind).get(name)
    if path is None and ":" in name:
        raise MissingPartError(
            f"The {kind} {name!r} is code from outside labelog, which a project file may not run: "
            f"if you trust it, name it again with --{kind}."
        )
    if path is None:
        raise MissingPartError(
            f"There is no {kind} {name!r}: choose among {', '.join(_paths(kind))}, "
            "or give module:name of your own."
        )
    if path.startswith(f"{_HERE}.models.neural") and find_spec("torch") is None:
        raise MissingPartError(f"The {kind} {name!r} needs torch: {how_to_add('neural')}.")
    try:
        return pkgutil.resolve_name(path)
    except ImportError as error:
        raise MissingPartError(
            f"The {kind} {name!r} needs {error.name}, which is not installed: install it."
        ) from error


def _make(kind: str, name: str, seed: int, parameters: dict[str, Any]) -> Any:
    from labelog.server.learning.adapters import check_kind

    name, *settings = name.split(",")
    factory, parameters = _find(kind, name), dict(map(_setting, settings)) | parameters
    if not callable(factory):
        raise LabelogError(f"{name!r} is not a class or a function: name one that makes a {kind}.")
    signature = inspect.signature(factory)
    seeds = {key: seed for key in _SEED_NAMES if key in signature.parameters}
    try:
        signature.bind(**(parameters | seeds))
        part = factory(**(parameters | seeds))
    except (TypeError, ValueError) as error:
        known = ", ".join(key for key in signature.parameters if key not in (*seeds, "version"))
        remedy = f"its settings are {known}" if known else "it has no settings"
        raise LabelogError(f"Cannot make the {kind} {name!r} ({error}): {remedy}.") from error
    check_kind(part, kind, name)
    # A class is rebuilt from all its parameters, a function from the arguments it was given.
    named = {k: v.default for k, v in signature.parameters.items() if v.default is not v.empty}
    part._made_from = (name, None if inspect.isclass(factory) else named | parameters)
    return part


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise LabelogError(f"The setting {text!r} has no value: write it as NAME=VALUE.")
    try:
        return key.strip(), json.loads(value)
    except ValueError:
        return key.strip(), value


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_plain(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)
