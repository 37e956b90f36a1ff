"""The slash commands. Each is a function whose docstring explains it in the menu and in /help."""

from labelog.client.tui.commands import (
    auditing,
    files,
    finishing,
    general,
    guiding,
    label_editing,
    learning,
    people,
    revisiting,
)

TOPICS = {
    "Answers": revisiting.TOPIC,
    "Labels": label_editing.TOPIC,
    "Guidelines": guiding.TOPIC,
    "Finishing": finishing.TOPIC,
    "The model": learning.TOPIC,
    "Files": files.TOPIC,
    "Audit": auditing.TOPIC,
    "Team": people.TOPIC,
    "General": general.TOPIC,
}
