"""The slash commands. Each is a function whose docstring explains it in the menu and in /help."""

from labelog.client.tui.commands import answers, audit, files, general, labels, learning, team

TOPICS = {
    "Answers": answers.TOPIC,
    "Labels": labels.TOPIC,
    "The model": learning.TOPIC,
    "Files": files.TOPIC,
    "Audit": audit.TOPIC,
    "Team": team.TOPIC,
    "General": general.TOPIC,
}
