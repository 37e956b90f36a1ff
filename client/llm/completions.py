"""From a chat completion to labels of the project, and to nothing else."""

import json
import math
import re
from collections.abc import Sequence

from openai.types.chat import ChatCompletion, ChatCompletionTokenLogprob

from labelog.client.llm.prompts import reply_key
from labelog.server.protocol.suggestion_requests import PromptMaterial

_EMPTY = "the reply was empty: run this again, or try another model"
_FENCE = re.compile(r"\A```(?:json)?|```\Z")
_VALUE = re.compile(r'"labels?"\s*:\s*["[](.*)["\]]\s*}', re.DOTALL)


class NoSuggestionError(Exception):
    """One item gets none, and the rest go on. The message ends the sentence "For 3 items, "."""


def read_completion(
    completion: ChatCompletion, material: PromptMaterial
) -> tuple[tuple[str, ...], float | None]:
    """The labels, and their probability if the server gave log-probabilities."""
    if not completion.choices:
        raise NoSuggestionError(_EMPTY)
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise NoSuggestionError("the model refused to answer: label these by hand")
    if choice.finish_reason == "length":
        raise NoSuggestionError("the reply was cut off: raise --max-tokens")
    if not (content := (choice.message.content or "").strip()):
        raise NoSuggestionError(_EMPTY)
    tokens = choice.logprobs and choice.logprobs.content
    return _labels(content, material), _confidence(tokens) if tokens else None


def _labels(content: str, material: PromptMaterial) -> tuple[str, ...]:
    """A server that ignores the schema may give a bare label, or JSON in a code fence."""
    try:
        said = json.loads(_FENCE.sub("", content))[reply_key(material)]
    except (ValueError, LookupError, TypeError, RecursionError):
        said = content.strip('"')
    names = said if material.multi_label and isinstance(said, list) else [said]
    known = {label.name.casefold(): label.name for label in material.labels}
    if not all(str(name).casefold() in known for name in names):
        raise NoSuggestionError(
            "the reply was not one of the labels: use a server that follows a JSON schema"
        )
    return tuple(dict.fromkeys(known[str(name).casefold()] for name in names))


def _confidence(tokens: Sequence[ChatCompletionTokenLogprob]) -> float | None:
    """Only the labels' tokens count: a schema forces the rest, however unlikely they were."""
    text = "".join(each.token for each in tokens)
    start, stop = found.span(1) if (found := _VALUE.search(text)) else (0, len(text))
    total, at = 0.0, 0
    for each in tokens:
        if at < max(stop, start + 1) and at + len(each.token) > start:
            total += each.logprob
        at += len(each.token)
    return math.exp(min(total, 0)) if math.isfinite(total) else None
