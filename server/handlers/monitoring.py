"""The project as a whole: its counts, scores, settings and predictions."""

from dataclasses import replace

from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import replies, requests
from labelog.server.trainer.messages import CheckSettings
from labelog.server.views import overview as views
from labelog.server.views.entries import describe
from labelog.server.views.goals import sought_label


@quick
def overview(call: Call, request: requests.GetOverview) -> replies.Overview:
    name, trainer = call.writer.path.name, call.service.trainer
    view = views.overview(
        name, call.state, call.actor, call.role, trainer.activity, trainer.forecast
    )
    return replace(view, file_mode=call.service.file_mode)


@quick
def chart(call: Call, request: requests.GetChart) -> replies.Chart:
    question = call.state.question(request.question)
    live = call.service.trainer.charts.get(question.asked.question)
    if sought_label(call.state, question) is not None:
        live = None
    return live or views.recorded_chart(call.writer, call.state, question)


@slow
def scores(call: Call, request: requests.GetScores) -> replies.ScoreDetail:
    return call.service.trainer.ask(request, blind=call.role != "admin")


@slow
def options(call: Call, request: requests.GetOptions) -> replies.Options:
    return call.service.trainer.ask(request)


@slow
def predict(call: Call, request: requests.Predict) -> tuple[dict[str, replies.Prediction], ...]:
    return call.service.trainer.ask(request, blind=call.role != "admin")


@slow
def train(call: Call, request: requests.Train) -> bytes:
    return call.service.trainer.ask(request)


@slow
def configure(call: Call, request: requests.Configure) -> replies.Outcome:
    new = call.service.trainer.ask(CheckSettings(request))
    with call.writer.lock:
        logged = call.writer.append(call.actor, *new, key=call.key) if new else []
        done = ", and ".join(describe(call.writer, call.state, each).summary for each in logged)
    return replies.Outcome(f"You {done}." if done else "That is what is in use.", len(logged))
