"""The question sets that recall is measured on, and the stores that they are asked of."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from trident import Memory
from trident.home import Home

Split = Literal["tuning", "reporting"]

QUESTIONS = Path(__file__).with_name("questions")
SAMPLE = Path(__file__).parents[2] / "data" / "sample" / "history.jsonl"
LOCOMO_SPLIT_A = {"conv-26", "conv-30", "conv-41", "conv-42", "conv-43"}
LOCOMO_CATEGORIES = {1: "several turns", 2: "dated", 3: "inference", 4: "single fact", 5: "adversarial"}
UNSCORED = LOCOMO_CATEGORIES[5]


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]  # message ids or, where the transcript has none, times
    category: str

    def answered_by(self, sources: Iterable[str], time: datetime) -> frozenset[str]:
        """The evidence that this message is."""
        return self.evidence & {*sources, time.astimezone(UTC).isoformat()}


@dataclass(frozen=True)
class History:
    name: str
    source: Path | list[dict[str, str]]  # transcripts, or turns in Trident's JSON Lines
    questions: list[Question]
    asked_at: datetime


@contextmanager
def stored(history: History, cache: Path | None = None) -> Iterator[Memory]:
    """The history, ingested with default settings into a home of its own."""
    with TemporaryDirectory() as scratch:
        folder = (cache or Path(scratch)) / history.name
        memory = Memory(Home.open(folder, clock=lambda: history.asked_at))
        source = history.source
        if isinstance(source, list):
            lines = "".join(json.dumps(turn) + "\n" for turn in source)
            source = folder / "turns.jsonl"
            source.write_text(lines, encoding="utf-8")
        if problems := memory.ingest(source).problems:
            raise SystemExit("\n".join(problems))
        yield memory


def locomo(path: Path, split: Split) -> list[History]:
    """LoCoMo (Maharana et al., ACL 2024). Split A is for tuning, and split B for reporting."""
    samples = json.loads(path.read_bytes())
    return [_locomo(each) for each in samples if (each["sample_id"] in LOCOMO_SPLIT_A) == (split == "tuning")]


def _locomo(sample: dict[str, Any]) -> History:
    dialogue = sample["conversation"]
    turns = []
    for session in (name for name in dialogue if re.fullmatch(r"session_\d+", name)):
        time = datetime.strptime(dialogue[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in dialogue[session]:
            caption = f" [shares photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            said = {"id": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"] + caption}
            turns.append(said | {"session": session, "role": "user", "time": time.isoformat()})
    ids = {turn["id"] for turn in turns}
    questions = [
        Question(entry["question"], evidence, LOCOMO_CATEGORIES[entry["category"]])
        for entry in sample["qa"]
        if (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(entry["evidence"]))) & ids)
    ]
    last = datetime.fromisoformat(max(turn["time"] for turn in turns))
    return History(sample["sample_id"], turns, questions, last + timedelta(days=1))


def agent_chat(pi: Path, split: Split) -> list[History]:
    """Model-labelled questions about chats with an agent. Even lines are for tuning, odd ones for reporting."""
    histories = []
    for name, source in (("pi", pi), ("sample", SAMPLE)):
        header, *lines = map(json.loads, (QUESTIONS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
        half = lines[split == "reporting" :: 2]
        questions = [Question(line["question"], frozenset(line["evidence"]), line["category"]) for line in half]
        histories.append(History(name, source, questions, datetime.fromisoformat(header["asked_at"])))
    return histories


def unrelated_prompts(split: Split) -> list[str]:
    """Model-written prompts that have no content, or none that these histories touch."""
    return (QUESTIONS / f"unrelated_{split}.txt").read_text(encoding="utf-8").splitlines()
