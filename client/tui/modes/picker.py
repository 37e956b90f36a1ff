"""The list of labels under a card: what is selected, what is ticked, and what typing found."""

from rich.text import Text

from labelog.client.tui.choices import Choice, choices_for, find
from labelog.client.tui.cursor import Cursor
from labelog.client.tui.modes.mode import POINTER
from labelog.client.tui.typesetting import ACCENT, GOOD, MUTED, STRONG, bar, fit, fit_name, line
from labelog.server.protocol.replies import Card, QuestionView


class LabelPicker:
    """Made once for a card, so that no news from the server moves a label under the fingers."""

    def __init__(self, card: Card, question: QuestionView, rows: int, may_add: bool) -> None:
        self.multi_label = question.multi_label
        self._may_add = may_add
        self._choices = {choice.label: choice for choice in choices_for(card, question, rows)}
        self.by_key = {c.key: c.label for c in self._choices.values() if c.key}
        # Each key is in sight, unless it is the label itself.
        keyed = sum(key != label for key, label in self.by_key.items())
        self._rows = min(max(keyed and len(self.by_key), rows), max(len(self._choices), 2))
        # A proposed answer would let the model mark its own test, or sway a judge.
        has_guess = bool(card.iteration and card.recommendations and not card.votes)
        self.proposes = not card.test and (card.current is not None or has_guess)
        likely = [r.label for r in card.recommendations if r.probability >= 0.5]
        proposed = likely if card.current is None else card.current
        self.ticked = list(proposed) if self.multi_label and self.proposes else []
        self._drawn: tuple[object, list[Text]] = (None, [])
        self.narrow("")

    def narrow(self, typed: str) -> None:
        self._typed = typed = typed.strip()
        names = find(typed, list(self._choices)) if typed else list(self._choices)
        self._shown = [self._choices[name] for name in names]
        self.offers_new = bool(typed) and self._may_add and typed not in self._choices
        if self.offers_new:
            self._shown.append(Choice(typed))
        preselect = bool(names) if typed else self.proposes and not self.multi_label
        self._cursor = Cursor(0 if preselect else None)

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

    def draw(self, width: int, digits_choose: bool) -> list[Text]:
        state = (width, digits_choose, self._typed, self._cursor.at, *self.ticked)
        if self._drawn[0] != state:
            self._drawn = (state, self._draw(width, digits_choose))
        return self._drawn[1]

    def _draw(self, width: int, digits_choose: bool) -> list[Text]:
        window = self._cursor.window(len(self._shown), self._rows)
        shown = [self._shown[position] for position in window]
        bar_width = (12 if width > 64 else 7) * any(c.probability is not None for c in shown)
        room = width - 5 - 4 * self.multi_label - (bar_width + 7 if bar_width else 0)
        names = min(max([18, *(line(choice.label).cell_len for choice in shown)]), room)
        lines = [
            fit(
                self._row(choice, position == self._cursor.at, digits_choose, names, bar_width),
                width,
            )
            for position, choice in zip(window, shown, strict=True)
        ]
        if not shown:
            lines.append(line(("     No label matches.", MUTED)))
        return [*lines, *[line()] * (self._rows - len(lines)), *self._footer(window, width)]

    def _row(self, choice: Choice, selected: bool, keyed: bool, names: int, bar_width: int) -> Text:
        key = choice.key if keyed and choice.key != choice.label else ""
        row = line(POINTER if selected else "  ", (f"{key:3}", ACCENT))
        if self.is_new(choice.label):
            return line(
                row, (f"+ add “{choice.label}” as a new label", STRONG if selected else MUTED)
            )
        ticked = choice.label in self.ticked
        if self.multi_label:
            row = line(row, ("[x] ", f"bold {GOOD}") if ticked else ("[ ] ", MUTED))
        row = line(row, fit_name((choice.label, STRONG if selected or ticked else ""), names))
        if choice.probability is not None:
            odds = (f" {choice.probability:.2f}", "" if selected else MUTED)
            row = line(row, "  ", bar(choice.probability, bar_width, track="·"), odds)
        return line(row, (f"  {choice.note}", MUTED)) if choice.note else row

    def _footer(self, window: range, width: int) -> list[Text]:
        """One line for what is out of sight, where anything can be."""
        if len(self._choices) <= self._rows:
            return []
        visible = {self._shown[position].label for position in window}
        if hidden := [label for label in self.ticked if label not in visible]:
            return [fit(line("     ", ("[x] ", f"bold {GOOD}"), ", ".join(hidden)), width)]
        more = sum(not self.is_new(choice.label) for choice in self._shown[window.stop :])
        return [line((f"     ↓ {more:,} more" if more else "", MUTED))]
