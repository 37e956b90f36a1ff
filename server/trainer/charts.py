"""The live score chart, whose points are all scored on the same test items."""

from collections.abc import Iterator
from dataclasses import asdict

from labelog.errors import LabelogError
from labelog.server.fitting.learners import Trainer
from labelog.server.learning.metrics.curve import curve_due, learning_curve, outlook
from labelog.server.learning.metrics.scores import Point
from labelog.server.protocol.replies import Chart
from labelog.server.trainer.messages import Charted
from labelog.server.views.overview import chart_measure, chart_point, score_view
from labelog.store.reader import Reader


class Charts:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._curves: dict[int, tuple[object, list[Point]]] = {}

    def update(self) -> Iterator[Charted]:
        trainer = self._trainer
        for number, learner in enumerate(trainer.learners):
            question, latest = trainer.state.questions[number], learner.history[-1]
            basis = (learner.model, tuple(label.id for label in question.labels.live))
            drawn_for, curve = self._curves.get(number, (None, []))
            if drawn_for != basis:
                curve = []
            if curve_due(curve, latest):
                # Its last fit is on every answer, which leaves the model as it found it.
                curve = learning_curve(learner.model, learner.dataset, question.settling()["row"])
            self._curves[number] = (basis, curve)
            points = [*(point for point in curve if point.labels < latest.labels), latest]
            yield Charted(number, _chart(points, chart_measure(question)))


def current_charts(reader: Reader) -> dict[int, Chart | None]:
    """With no server running. There are none if the project's model is not at hand."""
    trainer = Trainer(reader)
    try:
        trainer.fit()
    except LabelogError:
        return {}
    return dict(Charts(trainer).update())


def _chart(points: list[Point], measure: str) -> Chart | None:
    scores = [score_view(0, labels, asdict(score)) for labels, score in points]
    if measure not in scores[-1].measures:
        return None
    shown = tuple(chart_point(score, measure) for score in scores if measure in score.measures)
    sentence = ""
    if ahead := outlook(points):
        gain = "under 0.01" if ahead.gain < 0.005 else f"about {ahead.gain:.2f}"
        sentence = f"100 more labels would add {gain} to {measure.replace('_f1', '-F1')}."
        sentence = f"The curve has leveled off: {sentence}" if ahead.leveled_off else sentence
    return Chart(measure, shown, scores[-1].test_items, sentence)
