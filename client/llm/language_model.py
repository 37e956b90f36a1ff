"""One model on an OpenAI-compatible server, which several threads may ask at once."""

import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from labelog.client.llm.completions import NoSuggestionError, read_completion
from labelog.client.llm.prompts import messages, response_format
from labelog.errors import LabelogError
from labelog.server.protocol.suggestion_requests import PromptMaterial
from labelog.wording import shortened

KEY_VARIABLE = "LABELOG_LLM_KEY"
RETRIES = 3
RATE_LIMIT_RETRIES = 8
FIRST_WAIT = 0.5
LONGEST_WAIT = 600
REPLY_SECONDS = 300
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class LanguageModel:
    def __init__(self, url: str, name: str, key: str, max_tokens: int) -> None:
        address = _address(url)
        if not (key.isascii() and key.isprintable()):
            raise LabelogError(f"{KEY_VARIABLE} holds characters that no key has: copy it again.")
        self.host, self.name, self._key = address.netloc.decode(), name, key
        # A redirect would take the texts to a host that the user has not seen.
        http = httpx2.Client(follow_redirects=False, trust_env=address.host not in _LOOPBACK)
        self._client = openai.OpenAI(
            base_url=address,
            api_key=key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(REPLY_SECONDS, connect=10),
            http_client=http,
        )
        self._max_tokens = max_tokens
        self._unsupported: set[str] = set()
        self._accepted: set[str] = set()
        """The parameters of the calls that went through; none before the first."""
        self._stopping, self._counting = threading.Event(), threading.Lock()
        self.paused_until = 0.0
        """When a server that is busy may be asked again, by any thread; on the monotonic clock."""
        self.tokens = 0

    def suggest(self, material: PromptMaterial) -> tuple[tuple[str, ...], float | None]:
        """Raises NoSuggestionError for this item alone, and LabelogError if no call can succeed."""
        try:
            completion = self._complete(material)
            with self._counting:
                self.tokens += (completion.usage and completion.usage.total_tokens) or 0
            return read_completion(completion, material)
        except openai.APIError as error:
            raise self._explained(error) from None
        except (AttributeError, TypeError, ValueError):  # The package does not validate replies.
            raise LabelogError(
                f"{self.host} did not reply with a chat completion: check --url, which usually "
                "ends in /v1."
            ) from None

    def stop(self) -> None:
        """Ends the calls that are waiting to try again."""
        self._stopping.set()

    def close(self) -> None:
        self._client.close()

    def _complete(self, material: PromptMaterial) -> ChatCompletion:
        options = {
            "response_format": response_format(material),
            "logprobs": True,
            "temperature": 0,
            "max_completion_tokens": self._max_tokens,
        }
        attempts = count()
        while True:
            while (wait := self.paused_until - time.monotonic()) > 0:
                if self._stopping.wait(wait):
                    raise NoSuggestionError("the run was stopped first")
            request: dict[str, Any] = {"model": self.name, "messages": messages(material)}
            request |= {x: value for x, value in options.items() if x not in self._unsupported}
            try:
                completion: ChatCompletion = self._client.chat.completions.create(**request)
            except openai.APIError as error:
                if isinstance(error.__cause__, httpx2.ReadTimeout):
                    raise NoSuggestionError("no reply came in time: lower --parallel") from None
                # An error may quote an item, which must not cost the others an option that works.
                if refused := _refused(error, (options.keys() & request) - self._accepted):
                    self._unsupported |= refused
                elif (wait := self._wait_after(error, next(attempts))) <= LONGEST_WAIT:
                    self.paused_until = max(self.paused_until, time.monotonic() + wait)
                else:
                    raise
            else:
                self._accepted |= request.keys()
                return completion

    def _wait_after(self, error: openai.APIError, attempt: int) -> float:
        """Infinite if another try is of no use. The package's own would pause only one thread."""
        backoff: float = FIRST_WAIT * 2**attempt
        if isinstance(error, openai.RateLimitError) and error.code != "insufficient_quota":
            retries = RATE_LIMIT_RETRIES
        elif isinstance(error, openai.APIConnectionError):
            retries = RETRIES if self._accepted else 1
        else:
            retries = RETRIES if isinstance(error, openai.InternalServerError) else 0
        if attempt >= retries:
            return float("inf")
        asked = error.response.headers if isinstance(error, openai.APIStatusError) else {}
        return retry_after(asked.get("retry-after", ""), backoff)

    def _explained(self, error: openai.APIError) -> Exception:
        if not isinstance(error, openai.APIStatusError):
            return LabelogError(
                f"No reply came from {self.host}: check --url, and that the server is running."
            )
        status, said = error.status_code, _message(error)
        said = shortened(said.replace(self._key, "…") if self._key else said, 160)
        if status == 401:  # Its message may quote part of the key.
            problem = "refused the key" if self._key else "needs a key"
            return LabelogError(f"{self.host} {problem}: put a valid one in {KEY_VARIABLE}.")
        if status == 403 and not self._accepted:  # Later, it is some servers' content filter.
            return LabelogError(f"{self.host} denied access: check what {KEY_VARIABLE} may use.")
        if status == 429:
            return LabelogError(
                f"{self.host} takes no more calls for now ({said}): check your quota, lower "
                "--parallel, or run this again later."
            )
        missing = status == 404 or "not found" in said.lower()
        if error.code == "model_not_found" or (missing and self.name in said):
            return LabelogError(f"{self.host} has no model {self.name!r}: check --llm.")
        if status < 400 or status in (404, 405):
            return LabelogError(
                f"{self.host} answered {status}: check --url, which usually ends in /v1, and that "
                f"it has the model {self.name!r}."
            )
        return NoSuggestionError(f"the server answered {status} ({said})")


def _address(url: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        address = httpx2.URL(url)
        if address.userinfo:
            raise LabelogError(f"The URL holds a password: put the key in {KEY_VARIABLE} instead.")
        if address.scheme in ("http", "https") and address.host:
            return address
    raise LabelogError("--url is no server address: give one such as http://localhost:11434/v1.")


def _message(error: openai.APIError) -> str:
    body = error.body
    return str(body.get("message", body) if isinstance(body, dict) else body or "no reason")


def _refused(error: openai.APIError, options: set[str]) -> set[str]:
    """Reasoning models take no temperature, and not every server has the other options."""
    if not isinstance(error, openai.APIStatusError) or error.status_code not in (400, 403, 422):
        return set()
    return {name for name in options if name == error.param or name in _message(error)}


def retry_after(header: str, otherwise: float) -> float:
    """The header holds seconds or a date (RFC 9110, 10.2.3)."""
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return otherwise
