"""Scores, always with their intervals, and never before there are enough test items."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from labelog.client.chart import Curve, draw
from labelog.client.tui.typesetting import (
    ACCENT,
    MUTED,
    STRONG,
    Part,
    bar,
    dotted,
    fit,
    line,
    table,
    wrap,
)
from labelog.server.protocol.replies import Chart, Estimate, Score, ScoreDetail, Shares, SourceScore
from labelog.wording import counted, share_words

TOO_FEW = "too few test items yet"
_TITLES = {"estimate": "estimated accuracy", "found": "found against read"}


def measure_name(key: str) -> str:
    return key.replace("_f1", "-F1").replace("_", " ")


def headline(score: Score | None) -> tuple[str, Estimate] | None:
    """The one measure to mention, if it means anything yet."""
    if score and score.enough:
        for key in ("micro_f1", "accuracy"):
            if key in score.measures:
                return measure_name(key), score.measures[key]
    return None


def score_words(score: Score | None) -> str:
    best = headline(score)
    return f"{best[0]} {interval(best[1]).plain}" if best else TOO_FEW


def interval(estimate: Estimate | None, style: str = "") -> Text:
    if estimate is None:
        return line(("–", MUTED))
    ends = "–".join(f"{end:.2f}".removeprefix("0") for end in (estimate.low, estimate.high))
    return line((f"{estimate.value:.2f}", style), (f" ({ends})", MUTED))


def chart_title(chart: Chart) -> str:
    return _TITLES.get(chart.measure) or measure_name(chart.measure)


def draw_chart(chart: Chart, width: int, height: int, band: bool = False) -> list[Text]:
    """The curve over the number of labels, or nothing while it has under two points."""
    if len(chart.points) < 2:
        return []
    x, y, low, high = zip(*((p.labels, p.value, p.low, p.high) for p in chart.points), strict=True)
    if chart.measure == "found":
        whole = 20 * (int(y[-1]) // 20 + 1)
        return draw([Curve(x, [n / whole for n in y], style=ACCENT, whole=whole)], width, height)
    curve = Curve(x, y, style=ACCENT, low=low if band else (), high=high if band else ())
    return draw([curve], width, height)


def draw_scores(detail: ScoreDetail, chart: Chart, width: int) -> list[Text]:
    score = detail.score
    basis = f"trained on {counted(score.trained_on, 'label')}"
    basis += f", scored on {counted(score.test_items, 'test item')}."
    lines = [*wrap(f"Iteration {score.iteration}: {basis}", width), line()]
    if score.enough:
        measures = [(measure_name(k), interval(e, STRONG)) for k, e in score.measures.items()]
        lines += [*table(measures, width), line(("95% intervals in parentheses.", MUTED))]
    else:
        lines += wrap(
            f"There are {TOO_FEW} for a score to mean anything: /test 30 deals more.", width
        )
    lines += _sources(detail.sources, width)
    if curve := draw_chart(chart, min(width, 90), 10, band=True):
        about = "" if chart.measure in _TITLES else "interval dotted"
        title = dotted((chart_title(chart), STRONG), (about, MUTED))
        lines += [line(), fit(title, width), *curve]
    if chart.outlook:
        lines += wrap(chart.outlook, width)
    if score.enough:
        rows: list[tuple[Part, ...]] = [
            tuple((name, STRONG) for name in ("label", "test items", "precision", "recall"))
        ]
        for one in detail.classes:
            rows.append(
                (one.label, f"{one.test_items:,}", *map(interval, (one.precision, one.recall)))
            )
        lines += [line(), *table(rows, width, align="<>")]
        if not all(one.precision and one.recall for one in detail.classes):
            lines.append(line(("A dash means too few test items to tell.", MUTED)))
    return lines


def _sources(sources: tuple[SourceScore, ...], width: int) -> list[Text]:
    lines = [line(), line(("Suggestions, on the same answers", STRONG))] if sources else []
    for each in sources:
        basis = f" on {counted(each.score.test_items, 'test item')}" * each.score.enough
        lines += wrap(line(f"{each.source}: {score_words(each.score)}", (basis, MUTED)), width)
        for mistake in each.confusions[:3]:
            said = f"said {mistake.mistaken_for} for {mistake.label}: {mistake.count}"
            lines += wrap((said, MUTED), width, "  ", "    ")
    return lines


def draw_shares(counted_shares: Sequence[Shares], width: int) -> list[Text]:
    whole = counted_shares[0]
    basis = f"The model's counts, corrected by {counted(whole.drawn, 'test answer')}."
    lines = wrap((f"{basis} 95% intervals in parentheses; /test narrows them.", MUTED), width)
    for each in counted_shares:
        name = "All" if each.value is None else each.value or "(empty)"
        ranked = sorted(each.shares, key=lambda one: -one.share.value)
        rows = [(x.label, bar(x.share.value, 10), share_words(**vars(x.share))) for x in ranked]
        heading = dotted((name, STRONG), (counted(each.items, "item"), MUTED))
        lines += [line(), fit(heading, width), *table(rows, width)]
    return lines


def draw_confusions(detail: ScoreDetail, width: int, multi_label: bool = False) -> list[Text]:
    if not detail.confusions:
        mistakes = (
            "No mistakes on the test items." if detail.score.enough else f"There are {TOO_FEW}."
        )
        return [line(mistakes)]
    most = max(confusion.count for confusion in detail.confusions)
    rows: list[tuple[Part, ...]] = [(("answered as", STRONG), ("the model said", STRONG), "", "")]
    rows += [
        (c.label, c.mistaken_for, f"{c.count}", bar(c.count / max(most, 10), 10))
        for c in detail.confusions
    ]
    # With several labels to an item, the rows of a matrix would not add up.
    return [*([] if multi_label else _matrix(detail, width)), *table(rows, width, align="<<>")]


def _matrix(detail: ScoreDetail, width: int) -> list[Text]:
    """The whole matrix, where it fits."""
    if 16 + 5 * len(detail.classes) > width:
        return []
    counts = Counter({(c.label, c.mistaken_for): c.count for c in detail.confusions})
    rows: list[list[Part]] = [["", *((f"{n + 1:>3}", MUTED) for n in range(len(detail.classes)))]]
    for number, row in enumerate(detail.classes, 1):
        right = row.test_items - sum(counts[row.label, other.label] for other in detail.classes)
        cells: list[Part] = [line((f"{number:>2} ", MUTED), row.label)]
        for column in detail.classes:
            wrong = counts[row.label, column.label]
            off = (str(wrong), STRONG) if wrong else ("·", MUTED)
            cells.append((str(right), ACCENT) if column is row else off)
        rows.append(cells)
    note = wrap(("A row for each answer, a column for what the model said.", MUTED), width)
    return [*note, *table(rows, width, align="<" + ">" * len(detail.classes)), line()]
