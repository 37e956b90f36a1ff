"""A model file in use."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.encoders import KINDS, Content, Encoder, load_encoder, view_widths
from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.pooling import pooled
from labelog.server.learning.tags import plain
from labelog.server.learning.text.masking import load_masker
from labelog.server.model_file import container
from labelog.server.model_file.families import SavedModel
from labelog.server.model_file.model_card import describe_card
from labelog.server.model_file.scopes import SCOPES, Ids, group_leaders, whole_batches
from labelog.server.protocol.records import Given, Progress

BATCH = 512
MAX_VECTOR_WIDTH = 2**16

Item = str | Mapping[str, Any] | Path | Content
"""A text, a table row as a dict, or the path of an image."""


def load_model(path: str | Path) -> "LoadedModel":
    """Reads a file from `labelog train`. Its encoder is loaded by the first prediction."""
    return LoadedModel(container.read(Path(path)), str(path))


def answers_from(
    probabilities: Floats, classes: Sequence[str], multi_label: bool, offsets: Any = None
) -> list[Given]:
    """The confidence of several labels is that of the least sure yes or no."""
    if multi_label:
        labels = [tuple(compress(classes, row)) for row in decide(probabilities, True)]
        sure = np.maximum(probabilities, 1 - probabilities).min(axis=1, initial=1)
    else:
        chosen = decide(probabilities if offsets is None else probabilities + offsets)
        labels = [(classes[at],) for at in chosen.tolist()]
        sure = probabilities[np.arange(len(chosen)), chosen]
    confidences = sure.astype(np.float64).round(4).tolist()
    return [Given(given, "model", p) for given, p in zip(labels, confidences, strict=True)]


class LoadedModel:
    """Predicts every question of a project. An item's prediction does not depend on its batch.

    With several questions and none named, results are dicts by question. `dialogues=` and
    `turns=` take an id for each item: a question that is asked per dialogue or turn reads the
    items that share one together, and gives them one answer.
    """

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._name = data, name
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        with self._distrusting():
            document = container.unpack(data)
            self.card: dict[str, Any] = document["card"]
            self.kind: str = self.card["kind"]
            self.questions: list[str] = list(self.card["questions"])
            self.scopes: dict[str, str] = {
                name: question.get("per", "item")
                for name, question in self.card["questions"].items()
            }
            self._models = {
                name: SavedModel(question["family"], document["models"][name])
                for name, question in self.card["questions"].items()
            }
            self._try_out()

    def __reduce__(self) -> Any:
        return LoadedModel, (self._data, self._name)  # How it travels to a cluster's workers.

    def __str__(self) -> str:
        return describe_card(self.card)

    def labels(self, question: str | None = None) -> list[str]:
        """The labels in the order of `predict_proba`'s columns."""
        name, *others = self._asked(question)
        if others:
            raise LabelogError(f"Name one of the questions: {', '.join(self.questions)}.")
        return list(self.card["questions"][name]["labels"])

    def predict(self, items: Iterable[Item], question: str | None = None, **ids: Ids) -> list[Any]:
        """A label for each item, or a list of labels where the question is multi-label."""
        asked = self._asked(question)

        def shown(name: str, given: Given) -> Any:
            several = self.card["questions"][name]["multi_label"]
            return list(given.labels) if several else given.labels[0]

        answers = self.answer(items, **ids)
        rows = [{name: shown(name, row[name]) for name in asked} for row in answers]
        return rows if len(asked) > 1 else [row[asked[0]] for row in rows]

    def predict_proba(self, items: Iterable[Item], question: str | None = None, **ids: Ids) -> Any:
        asked, found = self._asked(question), self._predict(items, **ids)
        return found if len(asked) > 1 else found[asked[0]]

    def answer(self, items: Iterable[Item], **ids: Ids) -> list[dict[str, Given]]:
        """Each item's labels and confidence, by question."""
        return self._answers(self._predict(items, **ids))

    def load_encoder(self, progress: Progress | None = None) -> Encoder | None:
        """Loads the encoder now, which may download it."""
        with self._lock:
            if self._encoder is None and self.card["encoder"] is not None:
                with self._distrusting():
                    self._encoder = load_encoder(self.card["encoder"], progress)
        return self._encoder

    def _asked(self, question: str | None) -> list[str]:
        if question is not None and question not in self.questions:
            raise LabelogError(f"The model has no {question!r}: ask {', '.join(self.questions)}.")
        return self.questions if question is None else [question]

    def _predict(
        self, items: Iterable[Item], dialogues: Ids = None, turns: Ids = None
    ) -> dict[str, Floats]:
        if isinstance(items, str | Mapping | Path | Content):
            raise LabelogError("Give the model a list of items, even if there is only one.")
        items = list(items)
        leaders = group_leaders(len(items), dialogues, turns)
        found: dict[str, Floats]
        found = {name: np.empty((len(items), len(self.labels(name)))) for name in self.questions}
        for rows in whole_batches(leaders["dialogue"], BATCH):
            examples = self._examples([_content(items[row], self.kind) for row in rows])
            with self._lock, self._distrusting():
                for name, per in self.scopes.items():
                    found[name][rows] = self._per_group(name, examples, leaders[per][rows])
        return found

    def _per_group(self, question: str, examples: Examples, groups: Indices) -> Floats:
        model, (firsts, places) = self._models[question], np.unique(groups, return_inverse=True)
        if len(firsts) == len(groups):
            return model.predict_proba(examples)
        views = view_widths(self.card["encoder"])
        return model.predict_proba(pooled(examples, groups, views))[places]

    def _examples(self, contents: list[Content]) -> Examples:
        """The items as the project showed them to its models, down to half-precision vectors."""
        texts = [""] * len(contents)
        if self.kind == "text":
            texts = load_masker(self.card["masking"])([item.text for item in contents])
            contents = [Content(text) for text in texts]
        encoder = self.load_encoder()
        vectors = encoder.encode(contents) if encoder else np.zeros((len(texts), 0))
        if vectors.shape[1] != self.card["vector_width"]:
            raise LabelogError("The encoder is not the one that the model knows: train it again.")
        return Examples(texts, vectors.astype(np.float16).astype(np.float32))

    def _answers(self, probabilities: dict[str, Floats]) -> list[dict[str, Given]]:
        columns = [
            answers_from(
                probabilities[name], about["labels"], about["multi_label"], about["offsets"]
            )
            for name, about in self.card["questions"].items()
        ]
        return [dict(zip(self.questions, row, strict=True)) for row in zip(*columns, strict=True)]

    def _try_out(self) -> None:
        """Does everything once on a made-up item, so that parts that don't fit show at once."""
        width = self.card["vector_width"]
        names = [label for name in self.questions for label in (name, *self.labels(name))]
        names += self.card.get("text_columns", [])
        if not {*self.scopes.values()} <= {*SCOPES}:
            raise ValueError("a question has no known scope")
        if not (self.kind in KINDS and width <= MAX_VECTOR_WIDTH and {*map(type, names)} == {str}):
            raise ValueError("its card makes no sense")
        json.dumps(self.card)
        describe_card(self.card)
        item = Examples(["a b"], np.ones((1, width), np.float16))
        probabilities = {name: model.predict_proba(item) for name, model in self._models.items()}
        for name, row in probabilities.items():
            if row.shape != (1, len(self.labels(name))) or not np.isfinite(row).all():
                raise ValueError("its weights don't fit its labels")
        self._answers(probabilities)

    @contextmanager
    def _distrusting(self) -> Iterator[None]:
        """Whatever a file's contents make a library raise is the fault of the file."""
        try:
            yield
        except LabelogError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split())[:100].rstrip(".")
            raise LabelogError(
                f"{self._name} is not a sound model ({cause}): train it again."
            ) from error


def _content(item: Item, kind: str) -> Content:
    if isinstance(item, Content):
        return item
    if kind == "table" and isinstance(item, Mapping):
        return Content(json.dumps({str(key): _cell(cell) for key, cell in item.items()}))
    if kind == "image" and isinstance(item, str | Path):
        from labelog.server.formats.images import from_file

        if (image := from_file(Path(item))) is None:
            raise LabelogError(f"{item} is not an image that can be read: check the file.")
        return Content(str(item), image)
    if isinstance(item, str):
        return Content(item)
    wanted = {"text": "strings", "table": "dicts of column and value", "image": "paths"}[kind]
    raise LabelogError(f"This model takes {wanted}, not {type(item).__name__}: convert the items.")


def _cell(cell: Any) -> Any:
    cell = plain(cell)
    if isinstance(cell, float) and np.isnan(cell):  # How a data frame says "missing".
        return None
    return cell if isinstance(cell, int | float | None) else str(cell).strip()
