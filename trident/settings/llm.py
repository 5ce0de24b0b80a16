"""The language model that classifies and summarises."""

from pydantic import Field, SecretStr

from trident.settings.section import Section


class Llm(Section):
    """[llm]"""

    model: str | None = None
    """A LiteLLM model name, such as `ollama_chat/qwen3:8b`. Without one, the built-in classifier works alone."""
    api_base: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The server's address. No API key from the environment is sent to it."""
    api_key: SecretStr | None = None
    """The key for `api_base`. Without `api_base`, the provider's usual environment variable also works."""
    daily_budget_usd: float = Field(default=1.0, ge=0)
    """The most that a day's calls may cost."""
    daily_tokens: int = Field(default=1_000_000, ge=0)
    """The daily cap for a remote model with no known price."""
    input_usd_per_million: float | None = Field(default=None, ge=0)
    """The price of a million input tokens. The default is LiteLLM's price list."""
    output_usd_per_million: float | None = Field(default=None, ge=0)
    """The price of a million output tokens. The default is LiteLLM's price list."""
    context_tokens: int | None = Field(default=None, ge=4096)
    """The most that a request and its answer may take. The default is 16,384 for Ollama and 32,768 for others."""
    timeout_seconds: float = Field(default=180, gt=0)
    """How long one attempt may take."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further attempts after a timeout, a rate limit or a server error."""
    concurrency: int | None = Field(default=None, ge=1, le=64)
    """Requests in flight at once. The default is 1 for Ollama and 4 for others."""
    reasoning_effort: str | None = None
    """Passed to models that reason, such as `low`. The default is `none` for Ollama and the provider's for others."""
    send_tool_results: bool = False
    """Show the start of each tool result to the model as context. A tool result never becomes a memory."""
