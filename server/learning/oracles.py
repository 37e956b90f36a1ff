"""Whoever answers: a person at the console, a list of true labels, or a subclass of your own."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.dataset import SKIPPED, Dataset, Label
from labelog.server.learning.examples import Indices
from labelog.server.learning.tags import as_tags
from labelog.wording import printable


class Oracle:
    """Asks through `input`. Override `show_element` to draw items, or `ask_for_element` to answer.

    `target_names` are the labels on offer, by default the dataset's. Where the dataset's labels
    are 0, 1, 2 and so on, they are the names of those.
    """

    multi_label = False
    _labels: Sequence[Label] = ()
    target_names: Sequence[Label] = ()

    def __init__(self, target_names: Iterable[Label] = ()) -> None:
        self.target_names = list(target_names)

    def prepare(self, dataset: Dataset) -> None:
        """Called before each `ask`, so that the two agree on the labels."""
        names, classes = list(self.target_names), dataset.classes
        numbered = bool(classes) and set(classes) <= set(range(len(names)))
        if numbered and all(isinstance(name, str) for name in names):
            self._labels = range(len(names))
            dataset.add_classes(self._labels)
        elif len({isinstance(label, str) for label in (*names, *classes)}) > 1:
            raise LabelogError(f"The oracle's labels {names} do not match the dataset's {classes}.")
        else:
            dataset.add_classes(names)
            self._labels = self.target_names = list(dict.fromkeys([*names, *classes]))
        self.multi_label = dataset.multi_label

    def ask(self, readable_X: Sequence[Any], recoms: Sequence[Any]) -> list[Any]:
        """An answer for each item, given the model's best guess for each. -2 is a skip."""
        self.show_options()
        return [self.ask_for_element(x, recom) for x, recom in zip(readable_X, recoms, strict=True)]

    def ask_for_element(self, x: Any, recom: Any) -> Any:
        self.show_element(x, recom)
        while not self.validate_answer(answer := input("> ").strip()):
            print("That is not one of the options.")
        if not answer:
            return SKIPPED if recom is None else recom
        return self._parse(answer)

    def show_options(self) -> None:
        for number, name in enumerate(self.target_names):
            print(f"{number}  {printable(name)}" if isinstance(name, str) else name)
        several = " (several: separate with commas; none: -)" if self.multi_label else ""
        print(f"Type a label or its number{several}, Enter to accept the guess, or ? to skip.")

    def show_element(self, x: Any, recom: Any) -> None:
        names = dict(zip(self._labels, self.target_names, strict=False))
        guesses = recom if isinstance(recom, list) else [recom]
        guess = ", ".join(str(names.get(label, label)) for label in guesses if label is not None)
        print(f"\n{printable(str(x))}\nguess: {printable(guess) or 'none'}")

    def validate_answer(self, answer: Any) -> bool:
        return answer == "" or self._parse(str(answer)) is not None

    def _parse(self, answer: str) -> Any:
        names, labels = list(self.target_names), self._labels or self.target_names
        options: dict[str, Any] = {"?": SKIPPED}
        if all(isinstance(name, str) for name in names):
            options |= {str(number): label for number, label in enumerate(labels)}
        options |= {str(name): label for name, label in zip(names, labels, strict=False)}
        if not self.multi_label or answer == "?":
            return options.get(answer)
        parts = [] if answer == "-" else [answer] if answer in options else answer.split(",")
        found = [options.get(part.strip()) for part in parts]
        return None if None in found or SKIPPED in found else found


class ConsoleOracle(Oracle):
    """A person at the keyboard, in a terminal or a notebook."""


class SimulatedOracle(Oracle):
    """Answers from `labels`: one for each row of the dataset, or for each of its `X_unlabeled`.

    It skips the rows whose label is None.
    """

    def __init__(self, labels: Any, target_names: Iterable[Label] = ()) -> None:
        super().__init__(target_names)
        self.labels = as_tags(labels)
        self._first_row: int | None = None

    def prepare(self, dataset: Dataset) -> None:
        super().prepare(dataset)
        if self._first_row is None:
            self._first_row = max(len(dataset) - len(self.labels), 0)
            if self._first_row not in (0, dataset.first_unlabeled):
                raise LabelogError(
                    f"The oracle has {len(self.labels)} labels: give one for each of the "
                    f"dataset's {len(dataset)} rows, or for each row of X_unlabeled."
                )

    def ask_rows(self, rows: Indices) -> list[Any]:
        positions = np.asarray(rows) - (self._first_row or 0)
        if len(rows) and not 0 <= positions.min() <= positions.max() < len(self.labels):
            raise LabelogError(
                "The oracle has no label for some of these rows: extend its `labels`."
            )
        return [self.labels[position] for position in positions]
