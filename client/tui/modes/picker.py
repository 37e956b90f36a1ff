"""The list of labels under a card: what is selected, what is ticked, and what typing found."""

from dataclasses import replace
from itertools import zip_longest

from rich.text import Text

from labelog.client.tui.choices import Choice, choices_for, find, lasting_keys
from labelog.client.tui.cursor import Cursor
from labelog.client.tui.modes.mode import POINTER
from labelog.client.tui.typesetting import (
    ACCENT,
    GOOD,
    MUTED,
    STRONG,
    bar,
    dotted,
    fit,
    fit_names,
    line,
    wrap,
)
from labelog.server.protocol.replies import Card, QuestionView

COLUMN_ROWS = 10
_WORTH_SHOWING = 0.05


class LabelPicker:
    """Made once for a card, so that no news from the server moves a label under the fingers."""

    def __init__(
        self,
        card: Card,
        question: QuestionView,
        rows: int,
        may_add: bool,
        notes: dict[str, str] | None = None,
    ) -> None:
        """With `notes`, the standing answer is in doubt: they mark labels, and none is proposed."""
        self.multi_label = question.multi_label
        self._may_add, self._names = may_add, tuple(label.name for label in question.labels)
        self._choices = {
            choice.label: replace(choice, note=(notes or {}).get(choice.label, choice.note))
            for choice in choices_for(card, question, rows)
        }
        self.by_key = {c.key: c.label for c in self._choices.values() if c.key}
        self._placed = list(lasting_keys(question))
        self._marked = {*(card.current or ()), *(notes or ())}.union(*card.votes.values())
        self._rows = min(max(len(self.by_key), rows), max(len(self._choices), 2), COLUMN_ROWS)
        # A proposed answer would let the model mark its own test, or sway a judge.
        has_guess = bool(card.iteration and card.recommendations and not card.votes)
        self.proposes = not card.test and notes is None and (card.current is not None or has_guess)
        likely = [r.label for r in card.recommendations if r.probability >= 0.5]
        proposed = likely if card.current is None else card.current
        self.ticked = list(proposed) if self.multi_label and self.proposes else []
        self._drawn: tuple[object, list[Text]] = (None, [])
        self.narrow("")

    @property
    def _columns(self) -> int:
        return max(-(-len(self._placed) // COLUMN_ROWS), 1)

    @property
    def least_width(self) -> int:
        """What its columns need, if it has several."""
        if self._columns == 1:
            return 0
        return self._columns * (max(map(len, self._placed)) + 6 + 4 * self.multi_label)

    def narrow(self, typed: str) -> None:
        self._typed = typed = typed.strip()
        if typed:
            names = find(typed, list(self._choices))
        elif self._columns > 1:
            names = self._placed
        else:
            names = list(dict.fromkeys([*self._placed, *self._choices]))
        self._shown = [self._choices[name] for name in names]
        self.offers_new = bool(typed) and self._may_add and typed not in self._choices
        if self.offers_new:
            self._shown.append(Choice(typed))
        preselect = bool(typed) or (self.proposes and not self.multi_label)
        first = next(iter(names if typed else self._choices), None)
        self._cursor = Cursor(names.index(first) if preselect and first in names else None)

    def move(self, step: int) -> None:
        self._cursor.move(step, len(self._shown))

    @property
    def selected(self) -> str | None:
        return None if self._cursor.at is None else self._shown[self._cursor.at].label

    def is_new(self, label: str) -> bool:
        return label not in self._choices

    def has_name_with(self, text: str) -> bool:
        return any(text in label for label in self._choices)

    def toggle(self, label: str) -> None:
        self._choices.setdefault(label, Choice(label))
        self.ticked.remove(label) if label in self.ticked else self.ticked.append(label)

    def draw(self, width: int, keys_choose: bool) -> list[Text]:
        state = (width, keys_choose, self._typed, self._cursor.at, *self.ticked)
        if self._drawn[0] != state:
            draw = self._grid if self._columns > 1 and not self._typed else self._list
            self._drawn = (state, draw(width, keys_choose))
        return self._drawn[1]

    def _list(self, width: int, keys_choose: bool) -> list[Text]:
        window = self._cursor.window(len(self._shown), self._rows)
        shown = [self._shown[position] for position in window]
        bar_width = (12 if width > 64 else 7) * any(c.probability is not None for c in shown)
        room = width - 5 - 4 * self.multi_label - (bar_width + 7 if bar_width else 0)
        longest = max([18, *(line(choice.label).cell_len for choice in shown)])
        if bar_width and longest > room:  # A whole name says more than a bar does.
            bar_width, room = 0, room + bar_width + 2
        lines = []
        for choice in shown:
            row = self._start(choice, keys_choose, min(longest, room))
            if choice.probability is not None:
                gauge = line("  ", bar(choice.probability, bar_width, track="·"))
                row = line(row, gauge if bar_width else "", self._odds(choice))
            lines.append(fit(line(row, (f"  {choice.note}" * bool(choice.note), MUTED)), width))
        if not shown:
            lines.append(line(("     No label matches.", MUTED)))
        return [*lines, *[line()] * (self._rows - len(lines)), *self._footer(window, width)]

    def _grid(self, width: int, keys_choose: bool) -> list[Text]:
        """Names alone, and below them the likeliest or the noted ones in full."""
        size = min(width // self._columns, self.least_width // self._columns + 2)
        room = size - 6 - 4 * self.multi_label
        cells = [line(self._start(choice, keys_choose, room), " ") for choice in self._shown]
        columns = [cells[top : top + COLUMN_ROWS] for top in range(0, len(cells), COLUMN_ROWS)]
        told = [
            line((f"{one.key} ", ACCENT), one.label, self._odds(one) if one.probability else "")
            + (line((f" {one.note}", MUTED)) if one.label in self._marked else "")
            for one in self._choices.values()
            if one.label in self._marked or (one.probability or 0) >= _WORTH_SHOWING
        ]
        said = line("  ", dotted(*told))
        footer = wrap(said, width)[:2] if self._marked else [fit(said, width)]
        return [*(line(*row) for row in zip_longest(*columns, fillvalue=line())), *footer]

    def _start(self, choice: Choice, keyed: bool, width: int) -> Text:
        """The pointer, the key, any tick and the name."""
        selected, ticked = choice.label == self.selected, choice.label in self.ticked
        key = choice.key if keyed and choice.key != choice.label else ""
        row = line(POINTER if selected else "  ", (f"{key:3}", ACCENT))
        if self.is_new(choice.label):
            adding = f"+ add “{choice.label}” as a new label"
            return line(row, (adding, STRONG if selected else MUTED))
        if self.multi_label:
            row = line(row, ("[x] ", f"bold {GOOD}") if ticked else ("[ ] ", MUTED))
        name = fit_names(self._names, width).get(choice.label, choice.label)
        return line(row, fit((name, STRONG if selected or ticked else ""), width, pad=True))

    def _odds(self, choice: Choice) -> Text:
        return line((f" {choice.probability:.2f}", "" if choice.label == self.selected else MUTED))

    def _footer(self, window: range, width: int) -> list[Text]:
        """One line for what is out of sight, where anything can be."""
        if len(self._choices) <= self._rows or self._columns > 1:
            return []
        visible = {self._shown[position].label for position in window}
        if hidden := [label for label in self.ticked if label not in visible]:
            return [fit(line("     ", ("[x] ", f"bold {GOOD}"), ", ".join(hidden)), width)]
        more = sum(not self.is_new(choice.label) for choice in self._shown[window.stop :])
        return [line((f"     ↓ {more:,} more" if more else "", MUTED))]
