"""The parts of the screen. Their sizes never depend on their content, so a key costs no layout."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from labelog.client.tui.dispatch import Dispatcher
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import (
    BAD,
    MUTED,
    NOTICE,
    STRONG,
    bar,
    dotted,
    fit,
    line,
    spread,
    wrap,
)
from labelog.client.tui.views.panel import (
    activity_words,
    draw_sidebar,
    panel_in_brief,
    progress_words,
)

PLAIN = Style()


class Canvas(Widget):
    """Paints the lines that `draw` gives, and repaints only when they differ."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, dispatcher: Dispatcher) -> None:
        super().__init__()
        self.session = session
        self.dispatcher = dispatcher
        self.lines: list[Text] = []
        self._strips: dict[int, Strip] = {}

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        size = self.size
        lines = self.draw(*size) if size.area else self.lines
        if lines != self.lines:
            # Most lines only move up, and need not be rendered again.
            self._strips = {id(x): self._strips.get(id(x)) or self._strip(x) for x in lines}
            self.lines = lines
            self.refresh()

    def _strip(self, text: Text) -> Strip:
        segments = text.render(self.app.console)
        return Strip(Segment(words, style or PLAIN) for words, style, _ in segments)

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        return self._strips[id(self.lines[y])] if y < len(self.lines) else Strip([])


class TopBar(Canvas):
    def draw(self, width: int, height: int) -> list[Text]:
        overview = self.session.mode.overview
        title = dotted((overview.project, STRONG), overview.you)
        if banner := self.session.mode.banner:
            title = line((f" {banner} ", f"bold reverse {NOTICE}"), " ", (overview.project, STRONG))
        progress = overview.progress
        share = progress.labeled / max(progress.items, 1)
        standing = progress_words(overview)
        if not self.session.shows_panel:
            standing = dotted(panel_in_brief(overview.goal, self.session.question), standing)
        return [spread(title, standing, width), bar(share, width, track="─")]


class Stage(Canvas):
    """The conversation, and below it whatever labelog is asking."""

    def draw(self, width: int, height: int) -> list[Text]:
        mode, menu = self.session.mode, self.dispatcher.menu
        options = menu.draw(width) if menu.is_open else mode.options(width)
        if self.session.notice and not mode.shows_conversation:
            options = [*options, *wrap(self.session.notice, width)]
        room = height - len(options)
        if mode.fills_the_stage:
            body = mode.body(width, room)
            return [*body, *[line()] * (room - len(body)), *options]
        # However long the item, the last thing said stays in sight.
        kept = min(max(mode.transcript.last_height(width), 2), 6)
        asked = [line(), *mode.body(width, max(room - kept - 1, 2)), *options]
        said = mode.transcript.tail(width, height - len(asked))
        return [*[line()] * height, *said, *asked][-height:]

    def redraw(self) -> None:
        super().redraw()
        self._drawn_for = self.session.mode
        if not self.session.is_painted:
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.lines and self._drawn_for is self.session.mode:
            self.session.note_painted()
        return super().render_lines(crop)


class Sidebar(Canvas):
    _drawn_from: object = None

    def draw(self, width: int, height: int) -> list[Text]:
        overview, name = self.session.mode.overview, self.session.question.name
        shown = (
            overview.questions,
            name,
            self.session.mode.charts.get(name),
            width,
            height,
            overview.goal,
        )
        if shown == self._drawn_from:
            return self.lines
        self._drawn_from = shown
        return draw_sidebar(*shown)


class Rule(Canvas):
    """The line above the prompt, which tells what goes on behind the cards."""

    def draw(self, width: int, height: int) -> list[Text]:
        if not self.session.connected:
            waiting = "not saved yet · " if self.session.unconfirmed else ""
            status = line((f"{waiting}not connected, trying again", f"bold {BAD}"))
        elif self.dispatcher.is_slow:
            words = "saving…" if self.session.unconfirmed else "working… esc stops waiting"
            status = line((words, NOTICE))
        else:
            status = activity_words(self.session.overview.activity)
        end = fit(line(" ", status, (" ──", MUTED)), width) if status else line()
        return [line(("─" * (width - end.cell_len), MUTED), end)]


class Hints(Canvas):
    def draw(self, width: int, height: int) -> list[Text]:
        if self.session.remark:
            return [fit((self.session.remark, NOTICE), width)]
        menu = self.dispatcher.menu
        pairs = (menu if menu.is_open else self.session.mode).hints()
        hints = [line(key, (f" {words}", MUTED)) for key, words in pairs]
        while len(hints) > 2 and dotted(*hints).cell_len > width:
            del hints[-2]  # The last one is the way out, or to all the rest.
        return [dotted(*hints)]
