"""Events and found items, as lines of the conversation, of a preview and of an item's history."""

import re
from collections.abc import Sequence

from rich.text import Text

from labelog.client.tui.typesetting import (
    ACCENT,
    EDGE,
    GOOD,
    MUTED,
    NOTICE,
    STRONG,
    answer_words,
    dotted,
    fit,
    line,
    local_time,
    spread,
    table,
    wrap,
)
from labelog.client.tui.views.score_tables import score_words
from labelog.server.protocol.replies import Change, Difference, Entry, Match, Overview


def item_line(item_id: str, text: str | None) -> Text:
    return line(fit((f"#{item_id}", MUTED), 14), " ", snippet(text or ""))


def snippet(text: str) -> str:
    """The start of a text, on one line. A table's row loses its JSON signs and long decimals."""
    start = " ".join(text[:400].split())
    if not re.match(r'\{"[^"]*": ', start):
        return start
    start = re.sub(r'(": -?[0-9]+\.0*[0-9]{3})[0-9]+', r"\1", start.replace('": null', '": –'))
    return re.sub(r'^\{|"|\}$', "", start)


def draw_entry(entry: Entry, width: int, overview: Overview) -> list[Text]:
    """What was asked on the left, and the reply on the right, as in a chat."""
    if entry.item_id is None:
        words = (entry.summary, "dim strike" if entry.withdrawn else MUTED)
        return wrap(words, width, first=("● ", MUTED))
    words_said = entry.summary if entry.labels is None else answer_words(entry.labels)
    if entry.withdrawn:
        reply = line((words_said, "dim strike"), (" ↶", MUTED))
    elif entry.labels is None:
        reply = line((words_said, MUTED), (" –", MUTED))
    else:
        reply = line(fit((words_said, GOOD), width - 2), (" ✓", GOOD))
    if len(overview.questions) > 1 and entry.question:
        reply = line((f"{entry.question}: ", MUTED), reply)
    if entry.actor != overview.you:
        reply = dotted((entry.actor, MUTED), reply)
    asked = fit(item_line(entry.item_id, entry.text), width)
    asked.stylize(MUTED)  # Only the card in hand is at full strength.
    return [asked, spread("", reply, width)]


def match_row(match: Match, width: int) -> Text:
    standing = "" if match.labels is None else answer_words(match.labels)
    end = fit(dotted((standing, GOOD), (match.detail, MUTED)), width // 2)
    return spread(item_line(match.item_id, match.text), line(" ", end), width)


def draw_blame(entries: Sequence[Entry], width: int) -> list[Text]:
    if not entries:
        return [line("Nothing yet: nobody has answered or skipped it.")]
    text = next((entry.text for entry in entries if entry.text), "")
    lines = [*wrap(snippet(text), width, EDGE, EDGE)[:2], line()]
    for entry in entries:
        when = dotted((local_time(entry.time), MUTED), (f"event {entry.seq}", MUTED))
        withdrawn = ("  (withdrawn later)" if entry.withdrawn else "", NOTICE)
        lines.append(spread(line(("● ", ACCENT), (entry.actor, STRONG)), when, width))
        lines += wrap(line(entry.summary, withdrawn), width, first="  ")
        for detail in _circumstances(entry):
            lines += wrap((detail, MUTED), width, first="  ")
        lines.append(line())
    return lines


def _circumstances(entry: Entry) -> list[str]:
    details = [f"asked because: {entry.reason}"] if entry.reason else []
    if entry.test:
        details.append("a test card, so nothing was recommended")
    elif entry.iteration and entry.recommendations:
        ranked = ", ".join(f"{r.label} {r.probability:.2f}" for r in entry.recommendations[:3])
        details.append(f"iteration {entry.iteration} recommended: {ranked}")
    return details + [
        f"{name} meant then: {text}" if name else f"the instructions then: {text}"
        for name, text in entry.wording.items()
    ]


def draw_difference(difference: Difference, width: int) -> list[Text]:
    lines = wrap((difference.note, NOTICE), width) if difference.note else []
    for question, (before, after) in difference.scores.items():
        name = (f"{question}: " if len(difference.scores) > 1 else "Score: ", STRONG)
        change = " → ".join(dict.fromkeys(map(score_words, (before, after))))
        lines += wrap(line(name, change), width)
    flipped = f"{difference.predictions_flipped:,} of {difference.predictions_compared:,}"
    for title, changes in (
        (f"Answers added or changed: {difference.answers_changed:,}", difference.answers),
        (f"Predictions that flipped: {flipped}", difference.predictions),
    ):
        rows = [_change_row(change, len(difference.scores) > 1) for change in changes]
        lines += [line(), line((title, STRONG)), *table(rows, width)]
    return lines


def _change_row(change: Change, name_question: bool) -> tuple[Text, Text]:
    question = (f"{change.question}: " if name_question else "", MUTED)
    before = "" if change.before is None else f"{answer_words(change.before)} "
    after = (answer_words(change.after), GOOD)
    return item_line(change.item_id, change.text), line(question, before, ("→ ", MUTED), after)
