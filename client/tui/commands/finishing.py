"""Knowing where the project stands, and finishing it."""

from labelog.client.tui.commands.command import Topic, whole_number
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.views.score_tables import draw_shares
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.wording import counted, percent

TOPIC = Topic()
_GOALS = {
    "0.95": "95% of the file is right",
    "0.99": "99% of the file is right",
    "recall 0.95": "95% of the positives are found",
    "off": "no goal",
}


@TOPIC.command("/finish [GOAL]", requests.SetGoal, lambda _: _GOALS)
async def finish(session: Session, typed: str = "") -> None:
    """Stop once the file is, say, 0.95 right."""
    if not typed:
        return session.tell(_standing(session))
    *words, figure = typed.lower().split()
    if typed.lower() == "off":
        return await session.change(requests.SetGoal())
    try:
        target = float(figure.removesuffix("%")) / (100 if figure.endswith("%") else 1)
    except ValueError:
        target = None
    if target is None or words not in ([], ["accuracy"], ["recall"]):
        raise LabelogError(f"{typed!r} is no goal: give one like 0.95, recall 0.95, or off.")
    goal = requests.SetGoal(target, "recall" if words == ["recall"] else "accuracy")
    return await session.change(goal)


def _standing(session: Session) -> str:
    if (goal := session.overview.goal) is None:
        return "There is no goal yet. /finish 0.95 stops once 95% of the file is right."
    if goal.met:
        return goal.sentence
    others = "".join(
        f" For {percent(float(target))}: about {answers:,}."
        for target, answers in goal.other_goals.items()
    )
    return (
        f"The goal is {goal.measure} {percent(goal.target)}. {goal.sentence}{others} {goal.warning}"
    )


@TOPIC.command("/test N", requests.DealTests)
async def test(session: Session, count: str) -> None:
    """Answer N test cards now, for a score."""
    number = whole_number(count, "The number of test cards")
    turn = await session.send(requests.DealTests(number))
    session.close_all()
    session.say(
        f"Here come {counted(number, 'test card')}." if number > 1 else "Here is a test card."
    )
    session.show(turn)


@TOPIC.command("/shares [COLUMN]", requests.GetShares)
async def shares(session: Session, column: str = "") -> None:
    """Show each label's share of all items."""
    found = await session.send(requests.GetShares(column or None, session.question.name))
    title = f"Shares by {column}" if column else "Shares"
    session.open(Page(session, title, lambda width: draw_shares(found, width)))
