"""What a question's rare classes are called in a take-away model and in an export."""

from collections import Counter
from collections.abc import Sequence

from labelog.store.question import Question


def folded_names(question: Question, share: float | None) -> dict[str, str]:
    """Each label's name once those under `share` join their parent. None is the question's own."""
    names = [label.name for label in question.labels.live]
    share = question.asked.fold_under if share is None else share
    folded = fold_rare(names, question.label_counts(), share) if share else names
    return dict(zip(names, folded, strict=True))


def fold_rare(classes: Sequence[str], counts: Sequence[int], share: float) -> list[str]:
    """The label that each of `classes` becomes when those under `share` join their parent.

    The deepest fold first, so a parent that they make common enough stays. A root always stays.
    """
    totals = Counter(dict(zip(classes, counts, strict=True)))
    least = share * sum(counts)
    folded = list(classes)
    for depth in range(max((name.count("/") for name in classes), default=0), 0, -1):
        rare = [name for name in totals if name.count("/") == depth and totals[name] < least]
        parents = {name: parent for name in rare if (parent := name.rpartition("/")[0])}
        for name, parent in parents.items():
            totals[parent] += totals.pop(name)
        folded = [parents.get(name, name) for name in folded]
    return folded
