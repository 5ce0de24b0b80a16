"""Where the configured model is, which key it gets, and what it costs."""

import ipaddress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from trident.errors import TridentError
from trident.settings.llm import Llm

OLLAMA = "ollama_chat"
# Given no key, LiteLLM sends the one in the environment to whatever address it is told to call.
NO_KEY = "none"
MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Endpoint:
    settings: Llm
    provider: str
    model: str
    prices: tuple[float, float] | None  # USD for an input and an output token; None if remote and unknown
    context_tokens: int
    answer_tokens: int

    @property
    def name(self) -> str:
        return self.settings.model or ""

    @property
    def concurrency(self) -> int:
        # Ollama queues requests by default, and the time in its queue would count as a timeout.
        return self.settings.concurrency or (1 if self.provider == OLLAMA else 4)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        input_price, output_price = self.prices or (0.0, 0.0)
        return input_tokens * input_price + output_tokens * output_price

    def arguments(self) -> dict[str, Any]:
        """What `litellm.completion` needs to reach it."""
        settings = self.settings
        key = settings.api_key.get_secret_value() if settings.api_key else None
        arguments: dict[str, Any] = {
            "model": f"{self.provider}/{self.model}",
            "api_base": settings.api_base,
            "api_key": api_key_for(settings.api_base, key),
            "timeout": settings.timeout_seconds,
            "max_retries": 0,
            "max_tokens": self.answer_tokens,
            "temperature": 0,
            "reasoning_effort": settings.reasoning_effort,
            "drop_params": True,  # reasoning models refuse a temperature
        }
        if self.provider == OLLAMA:  # it cuts a long prompt short in silence unless told not to
            arguments |= {"num_ctx": self.context_tokens, "extra_body": {"truncate": False}}
            arguments["reasoning_effort"] = settings.reasoning_effort or "none"
        return arguments


def api_key_for(api_base: str | None, configured_key: str | None) -> str | None:
    """A key from the environment goes to its provider's own address alone."""
    return configured_key or (NO_KEY if api_base else None)


def endpoint_of(settings: Llm) -> Endpoint:
    import litellm

    if not settings.model:
        raise TridentError("No language model is set. Set llm.model in trident.toml.")
    provider, model = _route(settings.model, settings.api_base)
    listed = litellm.model_cost.get(f"{provider}/{model}") or litellm.model_cost.get(model) or {}
    wanted = 16_384 if provider == OLLAMA else min(32_768, listed.get("max_input_tokens") or 32_768)
    context_tokens = settings.context_tokens or wanted
    answer_tokens = min(context_tokens // 4, listed.get("max_output_tokens") or context_tokens)
    return Endpoint(settings, provider, model, _prices(settings, provider, listed), context_tokens, answer_tokens)


def count_tokens(text: str) -> int:
    """A high guess that needs no tokenizer: three bytes a token, which is one Chinese character."""
    return len(text.encode(errors="replace")) // 3 + 1


def _route(name: str, api_base: str | None) -> tuple[str, str]:
    import litellm

    prefix, _, rest = name.partition("/")
    if rest and prefix in litellm.provider_list:
        return OLLAMA if prefix == "ollama" else prefix, rest  # ollama/ flattens the roles into one prompt
    if api_base:
        return "openai", name
    if name in litellm.model_cost:
        model, provider, _, _ = litellm.get_llm_provider(name)
        return provider, model
    raise TridentError(
        f"llm.model is {name!r}, which names no provider. "
        "Write it as ollama_chat/NAME, openai/NAME or anthropic/NAME, or set llm.api_base."
    )


def _prices(settings: Llm, provider: str, listed: dict[str, Any]) -> tuple[float, float] | None:
    if settings.input_usd_per_million is not None or settings.output_usd_per_million is not None:
        return (settings.input_usd_per_million or 0) / MILLION, (settings.output_usd_per_million or 0) / MILLION
    if listed.get("input_cost_per_token"):
        return listed["input_cost_per_token"], listed.get("output_cost_per_token") or 0.0
    if provider == OLLAMA and (settings.model or "").endswith("cloud"):  # a local Ollama passes these on
        return None
    is_local = _is_nearby(settings.api_base) if settings.api_base else provider == OLLAMA
    return (0.0, 0.0) if is_local else None


def _is_nearby(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".localhost"))
