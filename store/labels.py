"""A question's labels, through every rename, merge and undo."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from labelog.store.events import Label

Choice = tuple[int, ...]
"""The label ids of one answer."""
KEYED = 30
"""Up to this many labels, each has a key for good."""


@dataclass
class LabelSet:
    history: list[list[tuple[int, Label]]] = field(default_factory=list)
    """Per label id: each of its versions, with the event that made it."""
    undone: dict[int, int] = field(default_factory=dict)
    """Changes that were taken back, each with the event that did so."""

    def change(self, seq: int, labels: tuple[Label, ...]) -> None:
        for label in labels:
            if label.id == len(self.history):
                self.history.append([])
            self.history[label.id].append((seq, label))
        self._forget()

    def undo(self, target: int, seq: int) -> list[int]:
        """Takes back a change, and gives the labels that it had touched."""
        touched = [
            each.id for versions in self.history for made, each in versions if made == target
        ]
        if touched:
            self.undone[target] = seq
            self._forget()
        return touched

    def as_of(self, label: int, seq: float) -> Label:
        """One that was not added yet, or whose addition was undone, counts as retired.

        A part of a split goes back into the label that it came from, with its answers.
        """
        for made, version in reversed(self.history[label]):
            if made <= seq and not (made in self.undone and self.undone[made] <= seq):
                return version
        first = self.history[label][0][1]
        return replace(first, retired=first.split_from is None, merged_into=first.split_from)

    @cached_property
    def all(self) -> list[Label]:
        return [self.as_of(label, float("inf")) for label in range(len(self.history))]

    @cached_property
    def live(self) -> list[Label]:
        """The labels that can be given. A label's place here is its class index."""
        return [label for label in self.all if label.merged_into is None and not label.retired]

    @cached_property
    def class_index(self) -> dict[int, int]:
        return {label.id: index for index, label in enumerate(self.live)}

    @cached_property
    def by_name(self) -> dict[str, int]:
        """Live labels by their names, and by names that they or labels merged into them had."""
        former = {
            label.name: heir
            for versions in self.history
            for _, label in versions
            if (heir := self.heir(label.id)) is not None
        }
        return former | {label.name: label.id for label in self.live}

    @cached_property
    def by_folded_name(self) -> dict[str, int]:
        live = {label.name: label.id for label in self.live}
        return {name.casefold(): label for name, label in (*self.by_name.items(), *live.items())}

    def heir(self, label: int) -> int | None:
        """The live label that now stands for this one; None if it was retired."""
        for _ in self.all:  # Undoing a split can close a circle with someone else's merge.
            if (target := self.all[label].merged_into) is None:
                return None if self.all[label].retired else label
            label = target
        return None

    def resolve(self, choice: Choice) -> Choice | None:
        """An answer in today's labels; None if every label that it had was retired."""
        if choice not in self._resolved:
            heirs = {heir for label in choice if (heir := self.heir(label)) is not None}
            self._resolved[choice] = tuple(sorted(heirs)) if heirs or not choice else None
        return self._resolved[choice]

    @cached_property
    def keys(self) -> dict[int, int]:
        """Per live label, from 1: a key that was free when it came, and that it keeps.

        Fingers remember, so a key is used again only when the digits, or all keys, have run out.
        """
        if len(self.live) > KEYED:
            return {}
        held, used = dict[int, int](), set[int]()
        for label, ((made, _), *_) in enumerate(self.history):
            held = {x: key for x, key in held.items() if self._is_live_at(x, made)}
            if free := set(range(1, KEYED + 1)).difference(held.values()):
                held[label] = min(free, key=lambda key: (key > 9, key in used, key))
                used.add(held[label])
        spare = (key for key in range(1, KEYED + 1) if key not in map(held.get, self.class_index))
        return {label: held.get(label) or next(spare) for label in self.class_index}

    def _is_live_at(self, label: int, seq: int) -> bool:
        """Or now, since an undo can bring a label back."""
        then = self.as_of(label, seq)
        return label in self.class_index or (then.merged_into is None and not then.retired)

    def names(self, choice: Choice) -> tuple[str, ...]:
        return tuple(self.all[label].name for label in self.resolve(choice) or ())

    @cached_property
    def _resolved(self) -> dict[Choice, Choice | None]:
        return {}

    def _forget(self) -> None:
        for cached in vars(self).keys() - {"history", "undone"}:
            del vars(self)[cached]
