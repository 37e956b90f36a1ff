"""`labelog.record`: a script's loop writes the same events as a server does."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset
from labelog.server.fitting.learners import describe_fit, libraries, rankings
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.handlers.owner import owner_name
from labelog.server.learning import registry
from labelog.server.learning.adapters import as_selector
from labelog.server.learning.dataset import SKIPPED, UNLABELED, Dataset
from labelog.server.learning.examples import Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.protocol.records import Kind, Layout, Record, Source
from labelog.server.transfer.creating import Setup, create_project
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan, QuestionPlan
from labelog.store import events, naming
from labelog.store.answers import Source as AnswerSource
from labelog.store.batches import answers_added
from labelog.store.codec import pack
from labelog.store.labels import Choice
from labelog.store.writer import Writer

_ROWS_COMPARED = 200


def record(path: str | Path) -> "ProjectRecorder":
    """For `ActiveLearner(..., project=...)`. Creates the project, or resumes it."""
    return ProjectRecorder(Path(path))


class ProjectRecorder:
    """It holds the file only while it writes, so a terminal can take over between two steps."""

    def __init__(self, path: Path) -> None:
        self.path, self._seen = path, 0

    def attach(self, learner: ActiveLearner) -> None:
        dataset, stored = learner.dataset, 0
        plan = ImportPlan(find_duplicates=False)
        created = not self.path.exists()
        if created:
            question = QuestionPlan(multi_label=dataset.multi_label, tree=False)
            first = ImportPlan(questions=(question,), find_duplicates=False)
            create_project(
                self.path,
                iter([_source(dataset, 0)]),
                first,
                Setup(seed=dataset.seed),
                owner_name(),
            )
        with self._writing(learner) as writer:
            if not created:
                stored = writer.live.size
                self._check_rows(writer, dataset)
                if stored < len(dataset):
                    import_sources(writer, owner_name(), [_source(dataset, stored)], plan)
            _add_labels(writer, dataset)
            rows = stored + np.flatnonzero(dataset.y[stored:] != UNLABELED)
            if given := {row: _choice(writer, dataset, row) for row in rows.tolist()}:
                tests = rows[dataset.test[rows]]
                writer.append(owner_name(), answers_added(0, "import", given, tests))
            self._seen = 0

    def tagged(self, learner: ActiveLearner, rows: Indices) -> None:
        with self._writing(learner) as writer:
            _add_labels(writer, learner.dataset)
            new = [_answer(writer, learner, row) for row in dict.fromkeys(rows.tolist())]
            writer.append(owner_name(), *filter(None, new))

    def fitted(self, learner: ActiveLearner) -> None:
        with self._writing(learner) as writer:
            state, pool = writer.live, len(learner.dataset.pool)
            fits = (describe_fit(0, learner),)
            facts = (state.iteration + 1, self._seen, learner.seed, None, pool, fits, libraries())
            writer.append(owner_name(), events.ModelRetrained(*facts, script=True))

    def selector_changed(self, learner: ActiveLearner) -> None:
        name = registry.selector_name(learner.selector)
        reserved_too = as_selector(learner.selector).ranks_reserved
        with self._writing(learner) as writer:
            writer.append(owner_name(), events.SelectorChanged(name, reserved_too))

    @contextmanager
    def _writing(self, learner: ActiveLearner) -> Iterator[Writer]:
        with Writer(self.path) as writer:
            state, dataset = writer.live, learner.dataset
            others_wrote = state.seq != self._seen
            yield writer
            live = [label.name for label in state.question(None).labels.live]
            if others_wrote or not self._seen or live != [str(x) for x in dataset.classes]:
                self._check_rows(writer, dataset)
                _restore(writer, dataset)
            self._seen = state.seq

    def _check_rows(self, writer: Writer, dataset: Dataset) -> None:
        size = writer.live.size
        sample = np.unique(np.linspace(0, size - 1, _ROWS_COMPARED, dtype=int)).tolist()
        if size > len(dataset) or any(
            item.text not in (None, _text(dataset, item.row)[1])
            for item in writer.items.take(sample)
        ):
            raise LabelogError(
                f"{self.path.name} holds {size:,} rows that this dataset does not begin with: "
                "give the same rows in the same order, or record to a new file."
            )


def _restore(writer: Writer, dataset: Dataset) -> None:
    state = writer.live
    examples = StoredExamples(writer, state, None)
    stored = make_dataset(state, Draws(state), state.question(None), examples, 0)
    typed = {str(label): label for label in dataset.classes}
    numbers = all(isinstance(label, int) for label in dataset.classes) and all(
        name.removeprefix("-").isdecimal() and str(int(name)) == name for name in stored.classes
    )
    dataset.classes = [typed.get(name, int(name) if numbers else name) for name in stored.classes]
    dataset.test = stored.test | (dataset.test & (stored.y < 0))
    dataset.y, dataset.withheld, dataset.indicator = stored.y, stored.withheld, stored.indicator


def _add_labels(writer: Writer, dataset: Dataset) -> None:
    question = writer.live.question(None)
    if question.asked.multi_label != dataset.multi_label:
        raise LabelogError("Only one of the project and the dataset is multi-label: match them.")
    given = [str(label) for label in dataset.classes]
    if len({name.strip().casefold() for name in given}) < len(given):
        raise LabelogError("Two labels differ only in case or spaces: rename one to record them.")
    known = {label.name for label in question.labels.all}
    unknown = [x for x in given if x not in known and naming.find_label(question.labels, x) is None]
    if added := naming.new_labels(question.asked, question.labels, ((x, "") for x in unknown)):
        writer.append(owner_name(), events.LabelsChanged(0, "find", tuple(added)))


def _choice(writer: Writer, dataset: Dataset, row: int) -> Choice | None:
    if dataset.y[row] == SKIPPED:
        return None
    (target,) = dataset.targets(np.array([row]))
    classes = np.flatnonzero(target) if dataset.multi_label else [target]
    return naming.choose(writer.live.question(None), [str(dataset.classes[x]) for x in classes])[0]


def _answer(writer: Writer, learner: ActiveLearner, row: int) -> events.Event | None:
    state, dataset, question = writer.live, learner.dataset, writer.live.question(None)
    standing = [answer for _, answer in question.answers.on(row) if not answer.withdrawn]
    you = state.people.get(owner_name())
    alone = all(x.person == you and x.source == AnswerSource.PERSON for x in standing)
    if dataset.y[row] < 0 and not alone:
        raise LabelogError(f"Row {row} has an answer from elsewhere: give it a label to overrule.")
    if dataset.y[row] == UNLABELED:
        seqs = pack(sorted(answer.seq for answer in standing))
        return events.AnswersReverted(seqs, "taken back in a script") if standing else None
    choice = _choice(writer, dataset, row)
    kind = events.ItemSkipped if choice is None else events.ItemLabeled
    shown = {}
    if row in learner.reasons and state.iteration:
        place = list(learner.reasons).index(row)
        probabilities = learner.probabilities[place : place + 1, : len(question.labels.live)]
        shown = {"recommended": rankings(question, probabilities)[0], "iteration": state.iteration}
    return (kind if alone else events.ItemAdjudicated)(
        row,
        0,
        choice,
        learner.reasons.get(row, "chosen in a script"),
        test=bool(dataset.test[row]),
        **shown,  # type: ignore[arg-type]
    )


def _source(dataset: Dataset, first: int) -> Source:
    if first == len(dataset):
        raise LabelogError("The dataset has no rows: give it some before you record it.")
    # Rows are told apart by their place alone, so each batch is a source with a name of its own.
    name = f"rows {first} to {len(dataset) - 1} of a script"
    layout = Layout(name, hashlib.sha256(name.encode()).hexdigest(), "script")
    layout.kind = _text(dataset, first)[0]
    records = (Record(str(row), _text(dataset, row)[1], {}) for row in range(first, len(dataset)))
    return Source(layout, records)


def _text(dataset: Dataset, row: int) -> tuple[Kind, str]:
    readable: Any = dataset.get_unlabeled_readable(row)
    if isinstance(readable, str):
        return "text", readable
    if sparse.issparse(readable):
        pairs = zip(readable.indices.tolist(), readable.data.tolist(), strict=True)
    elif hasattr(readable, "items"):
        pairs = readable.items()
    else:
        pairs = zip(range(np.size(readable)), np.ravel(readable).tolist(), strict=True)
    cells = {str(name): None if value != value else value for name, value in pairs}
    return "table", json.dumps(cells, ensure_ascii=False, default=str)
