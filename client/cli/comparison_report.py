"""What `labelog compare` shows: scores, confusion matrices and loss curves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from labelog.client import chart
from labelog.server.experiments.comparison import MATRIX_CLASSES, Comparison, Result, Trial
from labelog.wording import printable

SHOWN_MISTAKES = 5


def print_report(comparison: Comparison, results: Mapping[Trial, Result]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for question, dataset in comparison.datasets.items():
        own = {t.model: result for t, result in results.items() if t.question == question}
        for model, result in own.items():
            console.print(_line(f"\n{question} · {model}", "bold"))
            for part in (_mistakes(result, dataset.classes), *_losses(result, console.width)):
                console.print(part)
    # The scores come last, where they stay on the screen.
    for question in comparison.datasets:
        train, validation, test = map(len, comparison.parts(question))
        sizes = f"{train:,} training, {validation:,} validation and {test:,} test items"
        console.print(_line(f"\n{question}: {sizes}", "bold"))
        own = {t.model: result for t, result in results.items() if t.question == question}
        console.print(_scores(own))
        if any(result.score.too_few for result in own.values()):
            console.print("That is too few test items to tell the models apart: label more.")


def json_row(comparison: Comparison, trial: Trial, result: Result) -> dict[str, Any]:
    sizes = map(len, comparison.parts(trial.question))
    return {
        **trial._asdict(),
        **dict(zip(("train", "validation", "test"), sizes, strict=True)),
        "accuracy": result.score.accuracy,
        "macro_f1": result.score.macro_f1,
        "micro_f1": result.score.micro_f1,
        "macro_f1_with_offsets": result.with_offsets and result.with_offsets.macro_f1,
        "seconds": round(result.seconds, 3),
        "labels": comparison.datasets[trial.question].classes,
        "confusion": result.confusion().tolist(),
        "losses": result.losses,
    }


def _scores(results: Mapping[str, Result]) -> Table:
    multi_label = next(iter(results.values())).with_offsets is None
    third = "micro-F1" if multi_label else "with offsets"
    table = _table("model", "accuracy", "macro-F1", third, "training")
    for model, result in sorted(results.items(), key=lambda pair: -(pair[1].score.macro_f1 or 0)):
        score = result.score
        extra = result.with_offsets.macro_f1 if result.with_offsets else score.micro_f1
        doubt = ""
        if score.accuracy_interval is not None:
            doubt = f" ±{(score.accuracy_interval[1] - score.accuracy_interval[0]) / 2:.3f}"
        figures = f"{score.accuracy:.3f}{doubt}", f"{score.macro_f1:.3f}", f"{extra:.3f}"
        table.add_row(_line(model), *figures, f"{result.seconds:.1f} s")
    return table


def _mistakes(result: Result, classes: Sequence[str]) -> Table:
    if result.test.true.ndim == 1 and len(classes) <= MATRIX_CLASSES:
        table = _table("true \\ predicted", *map(str, range(1, len(classes) + 1)))
        for number, (label, row) in enumerate(zip(classes, result.confusion(), strict=True), 1):
            table.add_row(_line(f"{number:2} {label}"), *(str(n or "·") for n in row))
        return table
    table = _table("most often confused: true → predicted", "items")
    for label, predicted, items in result.mistakes(classes)[:SHOWN_MISTAKES]:
        table.add_row(_line(f"{label} → {predicted}"), str(items))
    return table


def _losses(result: Result, width: int) -> Iterator[RenderableType]:
    if result.losses is None:
        return
    highest = max(max(losses) for losses in result.losses.values()) or 1
    curves = [
        chart.Curve(range(1, len(losses) + 1), [loss / highest for loss in losses], part, style)
        for (part, losses), style in zip(result.losses.items(), ("cyan", "magenta"), strict=True)
    ]
    yield Text.assemble(f"loss by epoch, as a share of {highest:.2f}   ", chart.legend(curves))
    yield from chart.draw(curves, min(width, 60), 8)


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=None, pad_edge=False, collapse_padding=True, header_style="dim")
    for name in others:
        table.add_column(name, justify="right", no_wrap=True, min_width=len(name) + 1)
    return table


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
