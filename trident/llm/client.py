"""One budgeted, retried and schema-checked question to the model."""

from trident.errors import TridentError
from trident.home import Home
from trident.llm.budget import daily_allowance, record_usage
from trident.llm.calls import Answer, call, most_usage
from trident.llm.endpoint import endpoint_of
from trident.stages import Report
from trident.store.database import reading, transaction


class ModelError(TridentError):
    """The model gave no usable answer."""


class BudgetSpentError(ModelError):
    """The request was not made, because it might have gone over the budget."""


def ask(
    home: Home, instructions: str, data: str, schema: type[Answer], *, purpose: str, report: Report | None = None
) -> Answer:
    """`data` is users' text, kept apart from the instructions. The cost is added to `report`, also on failure."""
    endpoint = endpoint_of(home.settings.llm)
    with reading(home) as db:
        allowance = daily_allowance(db, endpoint)
    if not allowance.covers(most_usage(endpoint, instructions, data)):
        raise BudgetSpentError(f"The model {endpoint.name} was not asked: {allowance.name} is used up.")
    reply = call(endpoint, instructions, data, schema)
    with transaction(home) as db:
        cost = record_usage(db, endpoint, reply.usage, purpose)
    if report is not None:
        report.cost_usd += cost
    if reply.answer is None:
        raise ModelError(f"The model {endpoint.name} failed: {reply.fault and reply.fault.reason}.")
    return reply.answer
