"""Decides what, of all that happens behind the cards, is worth a line in the conversation."""

from collections.abc import Iterator

from labelog.client.tui.views.score_tables import headline
from labelog.server.protocol.replies import Overview, Score
from labelog.wording import counted

NOTABLE_CHANGE = 0.03
FEWEST_LABELS_APART = 25
MOST_LABELS_APART = 100
_PHASES = {
    "teaching": "",
    "checking": "The model looks good enough. Its labels are frozen, and blind cards check them.",
    "met": "",
}


class News:
    def __init__(self, overview: Overview) -> None:
        self._told = {question.name: question.score for question in overview.questions}
        self._problems: set[str] = set()
        self._notices: set[str] = set()

    def problems(self, overview: Overview) -> list[str]:
        new = [problem for problem in overview.activity.problems if problem not in self._problems]
        self._problems.update(new)
        return new

    def notices(self, overview: Overview) -> list[str]:
        """Each turn that the way to the goal takes, and that the ranking is provisional."""
        goal = overview.goal
        now = {_PHASES[goal.phase], goal.warning} if goal else set()
        if overview.provisional:
            now.add("The ranking is provisional until the items are encoded.")
        new = sorted(now - self._notices - {""})
        # A warning that comes and goes with the forecast is said once.
        self._notices = now | (self._notices - set(_PHASES.values()))
        return new

    def retrains(self, overview: Overview) -> Iterator[str]:
        for question in overview.questions:
            if words := _retrain(self._told.get(question.name), question.score):
                self._told[question.name] = question.score
                yield f"{question.name}: {words}" if len(overview.questions) > 1 else words


def _retrain(told: Score | None, score: Score | None) -> str:
    if score is None:
        return ""
    grown = score.trained_on - (told.trained_on if told else 0)
    retrained = f"retrained on {counted(score.trained_on, 'label')}"
    before, now = headline(told), headline(score)
    if now is None:
        return retrained if grown >= MOST_LABELS_APART else ""
    name, value = now[0], now[1].value
    if before is None:
        return f"{retrained} · first score: {name} {value:.2f}"
    moved = abs(value - before[1].value) >= NOTABLE_CHANGE
    if grown >= (FEWEST_LABELS_APART if moved else MOST_LABELS_APART):
        return f"{retrained} · {name} {before[1].value:.2f} → {value:.2f}"
    return ""
