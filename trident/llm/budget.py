"""What the model has cost, and what it may still cost."""

from dataclasses import dataclass
from datetime import date

from trident.llm.calls import Usage
from trident.llm.endpoint import Endpoint
from trident.store.database import Database


@dataclass(frozen=True, slots=True)
class Spend:
    day: date
    calls: int
    tokens: int
    cost_usd: float


@dataclass(frozen=True, slots=True)
class Allowance:
    """What is left, in dollars or, for a remote model with no known price, in tokens."""

    endpoint: Endpoint
    usd: float
    tokens: int
    name: str

    def covers(self, usage: Usage) -> bool:
        if self.endpoint.prices is None:
            return usage.tokens <= self.tokens
        return self.endpoint.cost(usage.input_tokens, usage.output_tokens) <= max(self.usd, 0.0)


def daily_allowance(db: Database, endpoint: Endpoint) -> Allowance:
    settings = endpoint.settings
    [spent] = db.rows(
        "SELECT coalesce(sum(cost_usd), 0) AS usd, "
        "coalesce(sum(input_tokens + output_tokens) FILTER (model = ?), 0) AS tokens "
        "FROM model_calls WHERE day = ? AND NOT own_budget",
        [endpoint.name, db.home.day_of(db.home.now())],
    )
    name = (
        f"today's budget of ${settings.daily_budget_usd:g} (llm.daily_budget_usd)"
        if endpoint.prices
        else f"today's cap of {settings.daily_tokens:,} tokens (llm.daily_tokens)"
    )
    return Allowance(endpoint, settings.daily_budget_usd - spent["usd"], settings.daily_tokens - spent["tokens"], name)


def own_allowance(endpoint: Endpoint, budget_usd: float, spent: Usage) -> Allowance:
    """A backfill's budget. With no known price, each dollar stands for one day's cap of tokens."""
    usd = budget_usd - endpoint.cost(spent.input_tokens, spent.output_tokens)
    tokens = int(budget_usd * endpoint.settings.daily_tokens) - spent.tokens
    return Allowance(endpoint, usd, tokens, f"this run's budget of ${budget_usd:g} (--budget)")


def record_usage(db: Database, endpoint: Endpoint, usage: Usage, purpose: str, own_budget: bool = False) -> float:
    """Returns its cost."""
    now, cost = db.home.now(), endpoint.cost(usage.input_tokens, usage.output_tokens)
    db.execute(
        "INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            *(endpoint.name, purpose, db.home.day_of(now), own_budget),
            *(usage.calls, usage.input_tokens, usage.output_tokens, cost, now),
        ],
    )
    return cost


def spend(db: Database) -> list[Spend]:
    """Calls, tokens and cost for each day in the user's time zone, oldest first."""
    rows = db.rows(
        "SELECT day, sum(calls) AS calls, sum(input_tokens + output_tokens) AS tokens, sum(cost_usd) AS cost_usd "
        "FROM model_calls GROUP BY day ORDER BY day"
    )
    return [Spend(**row) for row in rows]
