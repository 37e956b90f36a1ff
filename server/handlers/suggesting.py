"""An outside model's suggestions: adding and withdrawing them, and the material for prompts."""

from labelog.errors import LabelogError
from labelog.server.handlers.label_changes import told
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import suggestion_requests as requests
from labelog.server.protocol.replies import Outcome
from labelog.server.transfer.imported_suggestions import resolve_suggestions
from labelog.server.transfer.label_tables import Suggestions
from labelog.server.views.passages import prompt_material
from labelog.store import events, naming
from labelog.store.batches import suggestions_added
from labelog.store.question import Question
from labelog.wording import counted, shortened


@quick
def add(call: Call, request: requests.AddSuggestions) -> Outcome:
    question, source = call.state.question(request.question), _source(request.source)
    ids = [each.item_id for each in request.suggestions]
    rows = {x.id: x.row for x in call.writer.items.where("id", ids) if x.row < call.state.size}
    given: Suggestions = {}
    for each in request.suggestions:
        _check(question, each)
        row = rows[each.item_id] if each.item_id in rows else call.row(each.item_id)
        given[row] = tuple(each.labels), each.confidence
    suggested, left_out = resolve_suggestions(question, question.labels, source, given)
    if suggested:
        call.append(suggestions_added(question.asked.question, source, suggested))
    added = f"Added {counted(len(suggested), 'suggestion')} from {source}."
    return Outcome(" ".join([added, *left_out]), len(suggested))


@quick
def withdraw(call: Call, request: requests.WithdrawSuggestions) -> Outcome:
    question, source = call.state.question(request.question), _source(request.source)
    if source not in question.suggestions:
        known = ", ".join(question.suggestions)
        remedy = f"choose among {known}" if known else "this question has none to withdraw"
        raise LabelogError(f"There are no suggestions from {source!r}: {remedy}.")
    return told(call, call.append(events.SuggestionsWithdrawn(question.asked.question, source)))


@slow
def plan(call: Call, request: requests.PlanSuggestions) -> requests.Plan:
    return call.service.trainer.ask(request)


@quick
def material(call: Call, request: requests.GetPromptMaterial) -> requests.PromptMaterial | None:
    question = call.state.question(request.question)
    similar = [call.row(item_id) for item_id in request.similar]
    row = question.leader.item(call.row(request.item_id))
    return prompt_material(call.writer, call.state, question, row, similar)


def _source(name: str) -> str:
    return naming.clean(name, "source's name")


def _check(question: Question, suggestion: requests.ItemSuggestion) -> None:
    about = f"The suggestion for item {shortened(suggestion.item_id)!r}"
    if not question.asked.multi_label and len(suggestion.labels) != 1:
        raise LabelogError(f"{about} has {len(suggestion.labels)} labels: give exactly one.")
    if suggestion.confidence is not None and not 0 <= suggestion.confidence <= 1:
        raise LabelogError(f"{about} has the confidence {suggestion.confidence}: give 0 to 1.")
