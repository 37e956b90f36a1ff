"""The answers that deserve a second look, because the other answers contradict them."""

from labelog.server.audit.search import matches
from labelog.server.fitting.takeaway import WholeProject
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.metrics.label_errors import doubted
from labelog.server.protocol.replies import Matches
from labelog.store.answers import Source
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


def likely_mistakes(reader: Reader, state: State, question: Question, limit: int) -> Matches:
    """Test answers are left out, or the model would be marking its own work."""
    dataset = WholeProject(reader, state).dataset(question, scored=True)
    rows, labels = doubted(dataset)
    found = [
        (row, label)
        for row, label in zip(rows.tolist(), labels.tolist(), strict=True)
        if question.own[row] >= 0 and not _looked_at_twice(question, row)
    ]
    shown = ((row, _detail(dataset, row, label)) for row, label in found[: max(limit, 0)])
    return Matches(len(found), matches(reader, question, shown))


def _looked_at_twice(question: Question, row: int) -> bool:
    standing = [answer for _, answer in question.answers.on(row) if not answer.withdrawn]
    people = [each.person for each in standing if each.source == Source.PERSON and each.choice >= 0]
    return len(people) > len(set(people)) or any(
        answer.source == Source.ADJUDICATION for answer in standing
    )


def _detail(dataset: Dataset, row: int, label: int) -> str:
    was_given = dataset.multi_label and dataset.indicator[row, label]
    return f"the other answers say {'not ' if was_given else ''}{dataset.classes[label]}"
