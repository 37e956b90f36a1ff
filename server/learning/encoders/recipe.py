"""How a model wants texts read and pooled, by its own sentence-transformers settings."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError

if TYPE_CHECKING:
    from labelog.server.learning.encoders.hub import ModelFiles

WINDOW = 256
"""Tokens read at once, where the model's settings do not ask for fewer."""

POOLINGS: dict[str, Callable[[NDArray[np.float32], int], NDArray[Any]]] = {
    # Each takes the states of the tokens that count, and how many came before them.
    "cls": lambda states, skipped: states[0],
    "max": lambda states, skipped: states.max(axis=0),
    "mean": lambda states, skipped: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states, skipped: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states, skipped: np.average(
        states, axis=0, weights=np.arange(len(states)) + skipped + 1
    ),
    "lasttoken": lambda states, skipped: states[-1],
}
# Older settings have a switch per mode, whose name is one of these after `pooling_mode_`.
_SWITCHES = "cls_token max_tokens mean_tokens mean_sqrt_len_tokens weightedmean_tokens lasttoken"
_KNOWN_TO_POOL_BY_MEAN = re.compile(
    r"(sentence-transformers|Xenova)/(all|paraphrase)-|(intfloat|Xenova)/(multilingual-)?e5-[sbl]"
)
_PLAIN_LAYERS = {"Transformer", "Pooling", "Normalize"}


class Recipe(NamedTuple):
    pooling: tuple[str, ...] | None
    """Several modes stand side by side. None if the model does not say."""
    window: int
    prefix: str = ""
    pools_prefix: bool = True
    lowercase: bool = False
    width: int | None = None
    """Columns to keep, for a model trained to be cut short."""
    first_position: int = 0


def read_recipe(files: "ModelFiles") -> Recipe:
    spec, config = files.spec, files.settings("config.json")
    reading = files.settings("sentence_bert_config.json")
    model = files.settings("config_sentence_transformers.json")
    pooling = files.settings(f"{_layers(files).get('Pooling', '1_Pooling')}/config.json")
    first = first_position(config)
    lengths = (
        reading.get("max_seq_length")
        or files.settings("tokenizer_config.json").get("model_max_length"),
        config.get("max_position_embeddings", WINDOW + first) - first,
    )
    prompt = model["prompts"][name] if (name := model.get("default_prompt_name")) else ""
    return Recipe(
        (spec["pooling"],) if "pooling" in spec else _modes(pooling) or _usual_modes(files),
        int(min(WINDOW, *filter(None, lengths))),
        spec.get("prefix", prompt or ""),
        pooling.get("include_prompt", True),
        reading.get("do_lower_case", False),
        model.get("truncate_dim"),
        first,
    )


def read_first_recipe(files: "ModelFiles") -> Recipe:
    """How an ONNX graph is read for a spec with no version, whose vectors must not change."""
    modes = _modes(files.settings("1_Pooling/config.json")) or ()
    length = files.settings("sentence_bert_config.json").get("max_seq_length")
    return Recipe(("cls",) if "cls" in modes else ("mean",), min(WINDOW, length or WINDOW))


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin count positions from after the padding token's id."""
    counts_so = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return int(config.get("pad_token_id", 1)) + 1 if counts_so else 0


def has_other_layers(files: "ModelFiles") -> bool:
    layers = _layers(files)
    return bool(layers.keys() - _PLAIN_LAYERS or layers.get("Transformer"))


def unknown_pooling(name: str) -> LabelogError:
    return LabelogError(
        f"The encoder {name} does not say how it pools; add what its card says, "
        f"as in `{name},pooling=mean` or `pooling=cls`."
    )


def _layers(files: "ModelFiles") -> dict[str, str]:
    """The folder of each kind of layer."""
    modules = files.settings("modules.json")
    return {module["type"].rpartition(".")[2]: module.get("path", "") for module in modules}


def _modes(pooling: Mapping[str, Any]) -> tuple[str, ...] | None:
    switches = zip(POOLINGS, _SWITCHES.split(), strict=True)
    switched = [mode for mode, switch in switches if pooling.get(f"pooling_mode_{switch}")]
    modes = pooling.get("pooling_mode", switched)
    return ((modes,) if isinstance(modes, str) else tuple(modes)) or None


def _usual_modes(files: "ModelFiles") -> tuple[str, ...] | None:
    """The mean, for models that are known to use it or were never trained to be pooled."""
    config = files.settings("config.json")
    origins = (files.name, config.get("_name_or_path") or "")
    is_raw = any(kind.endswith("ForMaskedLM") for kind in config.get("architectures") or ())
    is_known = any(map(_KNOWN_TO_POOL_BY_MEAN.match, origins))
    unversioned = "version" not in files.spec
    return ("mean",) if is_known or unversioned or (is_raw and not _layers(files)) else None
