"""One request to the model, with its retries. It touches no store, so it can run on any worker."""

import re
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential, wait_random

from trident.llm.endpoint import OLLAMA, Endpoint, count_tokens

Answer = TypeVar("Answer", bound=BaseModel)
# "outage" is no fault of the request: any other would have failed too.
Blame = Literal["outage", "request", "size"]

LONGEST_WAIT_SECONDS = 60
_BACKOFF = wait_exponential(multiplier=0.5, max=LONGEST_WAIT_SECONDS) + wait_random(0, 0.25)
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Fault:
    """The provider's own message is left out, since it can quote the request."""

    blame: Blame
    reason: str


@dataclass(slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls, self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(slots=True)
class Reply(Generic[Answer]):
    answer: Answer | None = None
    fault: Fault | None = None
    usage: Usage = field(default_factory=Usage)


def most_usage(endpoint: Endpoint, instructions: str, data: str) -> Usage:
    """What the budget must have room for before the request is made."""
    return Usage(1, count_tokens(instructions) + count_tokens(data), endpoint.answer_tokens)


def call(endpoint: Endpoint, instructions: str, data: str, schema: type[Answer]) -> Reply[Answer]:
    import litellm
    from openai import OpenAIError  # the base of LiteLLM's errors

    _prepare(litellm, endpoint)
    reply: Reply[Answer] = Reply()
    input_tokens = most_usage(endpoint, instructions, data).input_tokens
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]

    def attempt() -> Any:
        reply.usage.calls += 1
        try:
            return litellm.completion(messages=messages, response_format=schema, **endpoint.arguments())
        except litellm.Timeout:
            reply.usage.input_tokens += input_tokens  # the provider may bill it all the same
            raise

    attempts = stop_after_attempt(endpoint.settings.retries + 1)
    try:
        response = Retrying(stop=attempts, wait=_wait, retry=retry_if_exception(_may_pass), reraise=True)(attempt)
    except OpenAIError as error:
        reply.fault = _fault_of(error, endpoint)
        return reply
    choice = next(iter(response.choices), None)
    content = (choice and choice.message.content) or ""
    usage = getattr(response, "usage", None)
    reply.usage.input_tokens += (usage and usage.prompt_tokens) or input_tokens
    reply.usage.output_tokens += (usage and usage.completion_tokens) or count_tokens(content)
    if choice and choice.finish_reason == "length":
        reply.fault = Fault("size", "its answer was cut off at the token limit (raise llm.context_tokens)")
        return reply
    try:
        reply.answer = schema.model_validate_json(_json_in(content))
    except ValidationError:
        reply.fault = Fault("request", "its answer was not the JSON asked for (it must support structured output)")
    return reply


def _prepare(litellm: Any, endpoint: Endpoint) -> None:
    litellm.suppress_debug_info = True  # it prints to standard output, which --json and MCP own
    litellm.disable_hf_tokenizer_download = True
    if endpoint.provider == OLLAMA:
        # LiteLLM asks Ollama about an unlisted model, at the default address and not at api_base.
        free = {"litellm_provider": OLLAMA, "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.model_cost.setdefault(f"{OLLAMA}/{endpoint.model}", free)


def _json_in(content: str) -> str:
    """A server that does not enforce the schema lets the model think aloud, or fence its answer."""
    content = _THINKING.sub("", content)
    return content[max(content.find("{"), 0) : content.rfind("}") + 1]


def _status(error: BaseException) -> int:
    return int(getattr(error, "status_code", 0) or 0)


def _asked_wait(error: BaseException | None) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    try:
        return float(headers.get("retry-after", 0))
    except ValueError:  # an HTTP date
        return 0.0


def _may_pass(error: BaseException) -> bool:
    passing = _status(error) in (408, 409, 429) or _status(error) >= 500
    return passing and _asked_wait(error) <= LONGEST_WAIT_SECONDS


def _wait(state: RetryCallState) -> float:
    return max(_BACKOFF(state), _asked_wait(state.outcome.exception() if state.outcome else None))


def _fault_of(error: Exception, endpoint: Endpoint) -> Fault:
    status, said = _status(error), str(error).lower()
    if status in (401, 403) or "api_key" in said:
        return Fault("outage", "it has no valid API key (set llm.api_key)")
    if status == 404:
        return Fault("outage", "the server does not know it (check llm.model and llm.api_base)")
    if status in (402, 429):
        return Fault("outage", "its rate limit or quota is used up")
    if status == 408:
        seconds = endpoint.settings.timeout_seconds
        return Fault("request", f"it did not answer within {seconds:g} s (raise llm.timeout_seconds)")
    if status in (400, 413) and re.search(r"context|too (long|large)", said):
        return Fault("size", "the request did not fit its context (lower llm.context_tokens)")
    if re.search(r"connection (error|refused)|errno|winerror", said):
        return Fault("outage", "it cannot be reached (start its server, or check llm.api_base)")
    return Fault("request", f"its server answered with status {status}")
