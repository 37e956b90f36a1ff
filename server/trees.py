"""What a question's rare classes are called in a take-away model and in an export."""

from labelog.server.learning.trees import fold_rare
from labelog.store.question import Question


def folded_names(question: Question, share: float | None) -> dict[str, str]:
    """Each label's name once those under `share` join their parent. None is the question's own."""
    names = [label.name for label in question.labels.live]
    share = question.asked.fold_under if share is None else share
    folded = fold_rare(names, question.label_counts(), share) if share else names
    return dict(zip(names, folded, strict=True))
