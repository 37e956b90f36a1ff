"""Help, the layout, and leaving."""

from itertools import zip_longest

from rich.text import Text

from labelog.client.tui import commands
from labelog.client.tui.commands.command import Topic
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import ACCENT, STRONG, fit, line, wrap
from labelog.server.protocol.requests import Next

TOPIC = Topic()
KEYS = {
    "enter": "accept the selected label",
    "1-9 .a": "choose the label with that key",
    "letters": "find a label by its name",
    "tab": "type digits and / as letters",
    "↑ ↓": "select another label",
    "space": "skip this card",
    "^z": "undo, as far back as you like",
    "^g": "show the guidelines",
    "pgup pgdn": "scroll, or look back",
    "esc ^c": "go back; quit",
}
SEVERAL_LABELS = {"→": "tick the selected label", "0": "answer “none of these”"}
COMMON = {
    "page": "answer ten items at a time",
    "fix": "correct an earlier answer",
    "search": "find items",
    "flag": "ask for a second look",
    "explore": "see groups, and name them",
    "labels": "the labels and their items",
    "split": "make several labels of one",
    "merge": "make one label of two",
    "review": "go over likely mistakes",
    "scores": "see how good the model is",
    "finish": "stop at a known accuracy",
    "export": "save the answers",
    "train": "save the model",
}


@TOPIC.command("/help [all]", Next, lambda _: {"all": "every command"})
async def show_help(session: Session, everything: str = "") -> None:
    """Show the keys and the commands."""
    offered = {
        title: [command for command in topic.commands if session.may(command.needs)]
        for title, topic in commands.TOPICS.items()
    }
    if everything:
        sections = {title: {x.signature: x.about for x in each} for title, each in offered.items()}
        return session.open(Page(session, "Commands", lambda width: _draw(sections, width)))
    names = {command.name for each in offered.values() for command in each}
    common = {f"/{name}": about for name, about in COMMON.items() if name in names}
    several = any(question.multi_label for question in session.overview.questions)
    keys = KEYS | (SEVERAL_LABELS if several else {})
    common["/help all"] = "every command"
    return session.open(Page(session, "Help", lambda width: _draw_short(keys, common, width)))


def _draw_short(keys: dict[str, str], common: dict[str, str], width: int) -> list[Text]:
    if width < 76:
        return _draw({"Keys": keys, "Commands": common}, width)
    left, right = (
        [
            line((title, STRONG)),
            *(line((f"{key:10}", ACCENT), about) for key, about in rows.items()),
        ]
        for title, rows in (("Keys", keys), ("Commands", common))
    )
    rows = zip_longest(left, right, fillvalue=line())
    return [fit(line(fit(key, 42, pad=True), command), width) for key, command in rows]


def _draw(sections: dict[str, dict[str, str]], width: int) -> list[Text]:
    lines = []
    for title, rows in sections.items():
        if rows:
            lines.append(line((title, STRONG)))
            names = max(10, *map(len, rows)) + 4
            for name, about in rows.items():
                lines += wrap(about, width, first=fit((f"  {name}", ACCENT), names, pad=True))
            lines.append(line())
    return lines[:-1]


@TOPIC.command("/panel")
async def panel(session: Session) -> None:
    """Hide or show the side panel."""
    session.hides_panel = not session.hides_panel


@TOPIC.command("/quit")
async def leave(session: Session) -> None:
    """Leave. Your answers are saved."""
    session.prompt.app.exit()
