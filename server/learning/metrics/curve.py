"""A learning curve whose points can be compared, and what it says about the next labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.metrics.scores import Point, score
from labelog.server.learning.predictor import Predictor

SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)
REDRAW_GROWTH = 1.2
NEXT_LABELS = 100
LEVEL_GAIN = 0.005
# The error falls about as labels ** slope. A few test items say little, so the fit starts here.
USUAL_SLOPE, SLOPE_SPREAD = -0.25, 0.15


class Outlook(NamedTuple):
    leveled_off: bool
    gain: float
    """About how much the next 100 labels would add to `metric`."""
    metric: str


def learning_curve(model: Any, dataset: Dataset, order: Any = None) -> list[Point]:
    """Refits `model` on growing parts of the answers, and scores each on today's test items.

    Scores taken as the project went rest on different test items, so they rise and fall by
    chance. `order` gives the rows in the order that they were answered, by default their own.
    """
    rows = dataset.get_train_indices()
    if order is not None:
        order = np.array(list(dict.fromkeys(np.asarray(order).tolist())), dtype=np.int64)
        rows = np.concatenate([np.setdiff1d(rows, order), order[np.isin(order, rows)]])
    test = dataset.get_test_indices()
    items, true = dataset.rows(test), dataset.targets(test)
    points = []
    for size in sorted({round(share * len(rows)) for share in SHARES} - {0}):
        predictor = Predictor(model, dataset).train(dataset, np.sort(rows[:size]))
        points.append(Point(size, score(true, predictor.predict_proba(items), dataset.classes)))
    return points


def curve_due(curve: Sequence[Point], latest: Point) -> bool:
    """Whether the answers have changed enough since `curve` was drawn to draw it again."""
    if latest.score.too_few or not latest.labels:
        return False
    if not curve:
        return True
    last = curve[-1]
    growth = (latest.labels / max(last.labels, 1), latest.score.count / max(last.score.count, 1))
    return not all(1 / REDRAW_GROWTH < ratio < REDRAW_GROWTH for ratio in growth)


def outlook(history: Sequence[Point]) -> Outlook | None:
    """Extends a power law through the later points. None while it is too early to say."""
    scored = [point for point in history if point.labels and not point.score.too_few]
    if not scored:
        return None
    last = scored[-1]
    metric = "accuracy" if last.score.micro_f1 is None else "micro_f1"
    recent = dict(point for point in scored if point.labels >= last.labels / 8.5)
    if len(recent) < 4 or min(recent) > last.labels / 2:
        return None
    sizes = np.log(np.array(list(recent)) / last.labels)
    count = last.score.count
    errors = np.array([1 - (vars(s)[metric] or 0) for s in recent.values()]) + 0.5 / count
    slope, error = _power_law(sizes, np.log(errors), count)
    gain = max(error * (1 - (1 + NEXT_LABELS / last.labels) ** slope), 0.0)
    return Outlook(gain < LEVEL_GAIN, gain, metric)


def _power_law(sizes: Any, errors: Any, count: int) -> tuple[float, float]:
    """The slope of log error over log labels, drawn toward the usual one, and the last error."""
    slope = np.polyfit(sizes, errors, 1)[0]
    # The points share their test items, so more points do not make the slope surer: span does.
    variance = 1 / (count * np.exp(errors.mean()) * np.ptp(sizes) ** 2)
    trust = SLOPE_SPREAD**2 / (SLOPE_SPREAD**2 + variance)
    slope = trust * slope + (1 - trust) * USUAL_SLOPE
    return float(slope), float(np.exp(errors[sizes >= np.log(0.7)].mean()))
