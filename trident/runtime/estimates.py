"""A backfill's estimate, in words."""

from trident.signals.classify import Estimate


def describe_estimate(estimate: Estimate) -> str:
    text = f"Estimate: {estimate.messages:,} message{'s' * (estimate.messages != 1)} to classify"
    if not estimate.calls:
        return f"{text}, with no model call and at no cost."
    cost = "at a price that is not known" if estimate.cost_usd is None else f"about ${estimate.cost_usd:.2f}"
    return f"{text}, in {estimate.calls:,} model calls and {estimate.tokens:,} tokens, {cost}."
