"""A run's summary, as Prefect's UI shows it."""

import re

from prefect.artifacts import create_markdown_artifact

from trident.runtime.runs import Step, total


def publish_summary(name: str, steps: list[Step]) -> None:
    report = total(steps)
    lines = [
        "| Step | Counts | Cost | Seconds |",
        "|---|---|---|---|",
        *(f"| {step.name} | {_counts(step)} | ${step.report.cost_usd:.4f} | {step.seconds:.1f} |" for step in steps),
        "",
        f"**Cost: ${report.cost_usd:.4f}**",
        "",
        *(f"- **Not done:** {_as_text(problem)}" for problem in report.problems),
        *(f"- {_as_text(notice)}" for notice in report.notices),
    ]
    create_markdown_artifact("\n".join(lines), key=f"trident-{name}", description=f"What the {name} run did")


def _counts(step: Step) -> str:
    counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in step.report.counts.items()]
    return "failed" if step.raised else ", ".join(counts)


def _as_text(text: str) -> str:
    """A file's name must not become a link or an image."""
    return re.sub(r"([\\*\[\]<>])", r"\\\1", " ".join(text.split()))
