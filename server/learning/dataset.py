"""Rows that never move, and a mask that says what is known about each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.learning.examples import Flags, Hints, Indices
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.learning.rows import Blocks, count_rows, indexable, take
from labelog.server.learning.tags import (
    SKIPPED,
    UNLABELED,
    Label,
    as_tags,
    class_index,
    classes_in,
    plain,
)

POOL_SIZE = 8000

__all__ = ["POOL_SIZE", "SKIPPED", "UNLABELED", "Dataset", "Label", "sample_pool"]


class Dataset:
    """Labeled rows `X` with labels `y`, then the rows of `X_unlabeled`, numbered in that order.

    `test_size` is the share, or the number, of labeled rows that are drawn for testing and never
    trained on. `classes` names labels that `y` may lack. Where `y` holds lists, or is a 0/1
    matrix, the question is multi-label. The attribute `y` is the mask: an index into `classes`,
    -1 for an unlabeled row, or -2 for a skipped one.
    """

    indicator: Any
    on_tag: Callable[[Indices], None] | None = None
    on_add: Callable[[], None] | None = None
    """With `on_tag`, how a learner's project hears of changes, whoever makes them."""

    def __init__(
        self,
        X: Any = (),
        y: Iterable[Any] = (),
        X_unlabeled: Any = (),
        test_size: float = 0.2,
        random_state: int | None = 0,
        *,
        classes: Sequence[Label] | None = None,
        hints: Hints | None = None,
        multi_label: bool = False,
    ) -> None:
        X, X_unlabeled = (() if rows is None else rows for rows in (X, X_unlabeled))
        blocks, tags = Blocks(X, X_unlabeled), [] if y is None else as_tags(y)
        if count_rows(X) != len(tags):
            raise LabelogError(
                f"X has {count_rows(X)} rows and y has {len(tags)}: give one label a row, "
                "and pass the rows that have none as X_unlabeled."
            )
        multi_label = multi_label or any(isinstance(tag, list | tuple | set) for tag in tags)
        if classes is None:
            columns = getattr(y, "shape", ())[1:] if multi_label else ()
            classes = range(*columns) if columns else classes_in(tags, multi_label)
        self._hold(blocks, np.full(len(blocks), UNLABELED, dtype=np.int32), classes, hints)
        self.seed, self.first_unlabeled = random_state or 0, len(tags)
        if multi_label:
            self.indicator = sparse.csr_array((len(blocks), len(self.classes)), dtype=np.int8)
        self.tag_elements(np.arange(len(tags)), [UNLABELED if t is None else t for t in tags])
        self.test[_draw_test(np.flatnonzero(self.y >= 0), test_size, random_state)] = True

    @classmethod
    def from_mask(
        cls,
        X: Any,
        y: NDArray[np.integer[Any]],
        *,
        classes: Sequence[Label],
        test: Flags | None = None,
        withheld: Flags | None = None,
        askable: Flags | None = None,
        indicator: Any = None,
        hints: Hints | None = None,
        pool: Indices | None = None,
        seed: int = 0,
    ) -> Self:
        """A view of masks that the caller keeps; nothing is copied, and models get class indices.

        `test`, `withheld` and `askable` hold a flag per row. Test rows are scored once labeled.
        Neither they nor withheld rows are trained on, and only askable rows are offered.
        """
        dataset = cls.__new__(cls)
        dataset._hold(indexable(X), y, classes, hints)
        dataset.test = dataset.test if test is None else test
        dataset.withheld, dataset.askable, dataset._pool = withheld, askable, pool
        dataset.indicator = None if indicator is None else indicator.tocsr()
        dataset.seed, dataset.first_unlabeled, dataset._by_index = seed, 0, True
        return dataset

    def _hold(self, X: Any, y: Any, classes: Sequence[Label], hints: Hints | None) -> None:
        self.X = X
        self.y: NDArray[np.integer[Any]] = np.asarray(y)
        self.classes: list[Label] = [plain(name) for name in classes]
        self.hints = hints or Hints()
        self.test: Flags = np.zeros(len(y), dtype=bool)
        self.withheld: Flags | None = None
        self.askable: Flags | None = None
        self.indicator = None
        self._pool: Indices | None = None
        self._by_index = False

    def __len__(self) -> int:
        return len(self.y)

    @property
    def multi_label(self) -> bool:
        return self.indicator is not None

    @property
    def pool(self) -> Indices:
        """A bounded sample of the rows, which a model may use as unlabeled reference."""
        if self._pool is None:
            self._pool = sample_pool(np.arange(len(self)), self.seed)
        return self._pool

    @property
    def target_values(self) -> NDArray[Any]:
        """What stands for each class in `get_y()`: the labels in the form they were given."""
        return np.arange(len(self.classes)) if self._by_index else np.array(self.classes)

    def rows(self, indices: Any) -> Any:
        return take(self.X, np.asarray(indices, dtype=np.int64))

    def targets(self, indices: Indices) -> NDArray[Any]:
        """The class indices of labeled rows, or their 0/1 matrix if the question is multi-label."""
        return np.asarray(
            self.indicator[indices].toarray() if self.multi_label else self.y[indices]
        )

    def get_train_indices(self) -> Indices:
        rows = np.flatnonzero(self.y >= 0)
        unused = self.test[rows] if self.withheld is None else self.test[rows] | self.withheld[rows]
        return rows[~unused]

    def get_test_indices(self) -> Indices:
        rows = np.flatnonzero(self.test)
        return rows[self.y[rows] >= 0]

    def get_unlabeled_indices(self) -> Indices:
        return np.flatnonzero(self.y == UNLABELED)

    def open_rows(self, reserved_too: bool = False) -> Flags:
        """The rows that a selector may offer."""
        flags: Flags = self.y == UNLABELED
        if self.askable is not None:
            flags &= self.askable
        if not reserved_too:
            flags &= ~self.test
        return flags

    def get_X(self) -> Any:
        return self.rows(self.get_train_indices())

    def get_y(self) -> NDArray[Any]:
        targets = self.targets(self.get_train_indices())
        return targets if self.multi_label else self.target_values[targets]

    def get_unlabeled(self) -> Any:
        return self.rows(self.get_unlabeled_indices())

    def get_unlabeled_readable(self, index: int) -> Any:
        """What the oracle is shown of a row. Override it where the features mean little."""
        row = self.rows([index])
        if hasattr(row, "iloc"):
            return row.iloc[0]
        return row if sparse.issparse(row) else next(iter(row))

    def add(self, X: Any) -> Indices:
        """Appends unlabeled rows, and gives their numbers."""
        blocks = self.X.blocks if isinstance(self.X, Blocks) else [self.X]
        self.X = Blocks(*blocks, X)
        old, new = len(self), count_rows(X)
        self.y = np.pad(self.y, (0, new), constant_values=UNLABELED)
        self.test = np.pad(self.test, (0, new))
        if self.withheld is not None:
            self.withheld = np.pad(self.withheld, (0, new))
        if self.askable is not None:
            self.askable = np.pad(self.askable, (0, new), constant_values=True)
        if self.multi_label:
            self.indicator.resize((old + new, len(self.classes)))
        self._pool = None
        if self.on_add is not None:
            self.on_add()
        return np.arange(old, old + new)

    def add_classes(self, labels: Iterable[Label]) -> None:
        """Appends the labels that are new. Earlier classes keep their indices."""
        self.classes = list(dict.fromkeys([*self.classes, *map(plain, labels)]))
        if self.multi_label:
            self.indicator.resize((len(self), len(self.classes)))

    def tag_elements(self, indices: Any, tags: Iterable[Any]) -> None:
        """Gives each row its label: None or -2 skips it, and -1 takes its answer back.

        A label that was not seen before becomes a class. Among string labels, an integer is a
        class index. A multi-label row takes a list of labels, which may be empty.
        """
        rows = self.checked(indices)
        tags = as_tags([tags] if np.ndim(indices) == 0 or isinstance(tags, str) else tags)
        if len(rows) != len(tags):
            raise LabelogError(f"There are {len(rows)} rows and {len(tags)} labels: give one each.")
        known = {name: index for index, name in enumerate(self.classes)}
        codes = [self._encode(tag, known) for tag in tags]
        self.add_classes(known)
        self.y[rows] = [0 if isinstance(code, set) else code for code in codes]
        if self.multi_label:
            self._set_indicator(dict(zip(rows.tolist(), codes, strict=True)))
        if self.on_tag is not None:
            self.on_tag(rows)

    def checked(self, indices: Any) -> Indices:
        rows = np.atleast_1d(np.asarray(indices))
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(self)):
            raise LabelogError(f"Rows are numbered 0 to {len(self) - 1}: use those of select().")
        return rows.astype(np.int64)

    def _encode(self, tag: Any, known: dict[Label, int]) -> int | set[int]:
        several = isinstance(tag, list | tuple | set)
        if not several and tag in (None, SKIPPED, UNLABELED) and tag not in known:
            return SKIPPED if tag is None else int(tag)
        if self.multi_label:
            return {class_index(plain(name), known) for name in (tag if several else [tag])}
        return class_index(tag, known)

    def _set_indicator(self, answers: dict[int, int | set[int]]) -> None:
        cells = [(row, c) for row, code in answers.items() if isinstance(code, set) for c in code]
        old = np.column_stack(self.indicator.nonzero())
        kept = old[~np.isin(old[:, 0], list(answers))]
        rows, columns = np.vstack([kept, np.array(cells, dtype=np.int64).reshape(-1, 2)]).T
        ones = np.ones(len(rows), dtype=np.int8)
        self.indicator = sparse.csr_array((ones, (rows, columns)), shape=self.indicator.shape)


def sample_pool(rows: Indices, seed: int) -> Indices:
    """At most `POOL_SIZE` of the rows, most of which stay in the sample as rows are added."""
    if len(rows) <= POOL_SIZE:
        return rows
    return np.sort(rows[np.argpartition(shuffle_keys(rows, seed, "pool"), POOL_SIZE)[:POOL_SIZE]])


def _draw_test(labeled: Indices, size: float, seed: int | None) -> Indices:
    count = int(size if size >= 1 else size * len(labeled) + 0.5)
    if not 0 <= size <= max(len(labeled), 0.999):
        raise LabelogError(f"test_size is {size}: give a share below 1, or a count of X's rows.")
    return np.random.default_rng(seed).permutation(labeled)[:count]
