"""Help, the layout, and leaving."""

from rich.text import Text

from labelog.client.tui import commands
from labelog.client.tui.commands.command import Topic
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import ACCENT, STRONG, fit, line, wrap

TOPIC = Topic()
KEYS = {
    "enter": "Accept the selected label.",
    "1-9": "Choose the label beside that digit.",
    "letters": "Find a label by any part of its name.",
    "tab": "Find a label that begins with a digit or a slash.",
    "↑ ↓": "Select another label.",
    "space": "Skip this card.",
    "^z": "Undo your last answer or change, as far back as you like.",
    "pgup pgdn": "Scroll a long item, then the conversation.",
    "esc": "Clear what you typed, or go back.",
    "^c": "Quit. Every answer with a ✓ is already saved.",
}
SEVERAL_LABELS = {
    "1-9 →": "Tick a label, or clear its tick.",
    "enter": "Answer with the ticked labels.",
    "0": "Answer “none of these”.",
}


@TOPIC.command("/help")
async def show_help(session: Session) -> None:
    """Show the keys and the commands."""
    sections = {"Keys": KEYS}
    if any(question.multi_label for question in session.overview.questions):
        sections["Where a card takes several labels"] = SEVERAL_LABELS
    for title, topic in commands.TOPICS.items():
        sections[title] = {c.signature: c.about for c in topic.commands if session.may(c.needs)}
    session.open(Page(session, "Help", lambda width: _draw(sections, width)))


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
