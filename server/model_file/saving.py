"""From fitted learners to a model file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.formats.writing import open_output
from labelog.server.learning.examples import Floats
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.features import texts_and_vectors
from labelog.server.learning.registry import describe_model
from labelog.server.model_file import container
from labelog.server.model_file.families import FAMILIES, family_of


def save_model(
    path: str | Path,
    fitted: Mapping[str, ActiveLearner],
    encoder_spec: Mapping[str, Any] | None = None,
    card_facts: Mapping[str, Any] | None = None,
    *,
    kind: str = "text",
    masking: Mapping[str, Any] | None = None,
    offsets: Mapping[str, Floats | None] | None = None,
    per: Mapping[str, str] | None = None,
    text_columns: Sequence[str] = (),
    protected: Sequence[Path] = (),
) -> dict[str, Any]:
    """Writes one model for each question, whole or not at all, and gives the file's card.

    `card_facts` is plain data to add to the card. No file among `protected` is overwritten.
    `per` gives the scope of each question whose learner was fitted on whole turns or dialogues.
    """
    if not fitted:
        raise LabelogError("There is no question with answers: label some items first.")
    questions = {
        name: _describe(name, learner, (offsets or {}).get(name), (per or {}).get(name, "item"))
        for name, learner in fitted.items()
    }
    families = {name: FAMILIES[questions[name]["family"]] for name in fitted}
    uses_vectors = any(family.uses_vectors for family in families.values())
    dataset = next(iter(fitted.values())).dataset
    width = texts_and_vectors(dataset.rows([0]))[1].shape[1] * uses_vectors
    if width and encoder_spec is None:
        raise LabelogError("The model was trained on vectors: say which encoder made them.")
    columns = ["each column's name, and its scale or its repeated values"] * (kind == "table")
    card = {
        **(card_facts or {}),
        "kind": kind,
        "encoder": encoder_spec if width else None,
        "vector_width": width,
        "masking": masking,
        "text_columns": list(text_columns),
        "holds": [*sorted({family.holds for family in families.values()}), *columns],
        "questions": questions,
    }
    models = {name: families[name].store(each.predictor) for name, each in fitted.items()}
    data = container.pack({"card": card, "models": models})
    with open_output(path, protected) as file:
        file.write(data)
    return card


def _describe(
    name: str, learner: ActiveLearner, offsets: Floats | None, per: str
) -> dict[str, Any]:
    dataset = learner.dataset
    targets = dataset.targets(dataset.get_train_indices())
    if not len(targets) or not dataset.classes:
        raise LabelogError(f"The question {name!r} has no answers yet: label some items first.")
    model, classes = describe_model(learner.model), len(dataset.classes)
    if (family := family_of(learner.model)) is None:
        raise LabelogError(
            f"The model {model['name']!r} is code from outside labelog, and a model file holds no "
            "code: train a built-in model, or export the answers and save yours as you usually do."
        )
    counts = targets.sum(axis=0) if dataset.multi_label else np.bincount(targets, minlength=classes)
    return {
        "labels": [str(label) for label in dataset.classes],
        "counts": counts.tolist(),
        "answers": len(targets),
        "multi_label": dataset.multi_label,
        "per": per,
        "model": model,
        "family": family,
        "offsets": offsets.tolist() if offsets is not None and offsets.any() else None,
    }
