"""The classifier's prompt, which users may edit and must then approve."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.home import Home
from trident.markdown.blocks import BOM
from trident.markdown.disk import read_text, swap_text
from trident.markdown.location import bucket_folder
from trident.store.audit import Event, record_events
from trident.store.database import Database, reading, transaction
from trident.store.marks import get_mark, set_mark

PROMPT_FILE = "memory/layer0/AGENT-PROMPT.md"
DEFAULT_PROMPT = Path(__file__).with_name("default_prompt.md")
MAX_CHARS = 64_000

_APPROVED = "prompt.approved"
_REFUSED = "prompt.refused"


@dataclass(frozen=True, slots=True)
class PromptCheck:
    path: Path
    text: str
    sha256: str
    approved_sha256: str

    @property
    def ok(self) -> bool:
        return self.sha256 == self.approved_sha256

    @property
    def problem(self) -> str:
        return f"{self.path} is not the approved prompt. Read it, and run `trident prompt approve` if it is right."


def prompt_path(home: Home, db: Database | None = None) -> Path:
    return bucket_folder(home, MAIN_AGENT, db) / PROMPT_FILE


def verify(home: Home) -> PromptCheck:
    """A missing file stands for the default prompt. Nothing is written."""
    with reading(home) as db:
        path, approved = prompt_path(home, db), get_mark(db, _APPROVED)
    text = _read(path if path.exists() else DEFAULT_PROMPT)
    return PromptCheck(path, text, _digest(text), approved or _digest(_read(DEFAULT_PROMPT)))


def check_before_use(home: Home) -> PromptCheck:
    """Put the default where users can edit it, and audit each new mismatch once."""
    check = verify(home)
    if check.ok and not check.path.exists():
        return approve(home)
    if not check.ok:
        with transaction(home) as db:
            if get_mark(db, _REFUSED) != check.sha256:
                set_mark(db, _REFUSED, check.sha256)
                record_events(db, [Event(MAIN_AGENT, "prompt mismatch", "", f"SHA-256 {check.sha256}")])
    return check


def approve(home: Home) -> PromptCheck:
    check = verify(home)
    with transaction(home) as db:
        if get_mark(db, _APPROVED) != check.sha256:
            record_events(db, [Event(MAIN_AGENT, "prompt approved", "", f"SHA-256 {check.sha256}")])
        set_mark(db, _APPROVED, check.sha256)
        set_mark(db, _REFUSED, None)
    if not check.path.exists():  # last, since a missing file is what makes a killed run come here again
        swap_text(check.path, "", check.text)
    return PromptCheck(check.path, check.text, check.sha256, check.sha256)


def _read(path: Path) -> str:
    """An editor's byte order mark, line endings or closing spaces change nothing that the model sees, nor the hash."""
    text = re.sub(r"\r\n?", "\n", read_text(path).removeprefix(BOM))
    if len(text) > MAX_CHARS or not text.strip():
        raise TridentError(
            f"{path} is empty or over {MAX_CHARS:,} characters. Correct it, or delete it to get the default back."
        )
    return "".join(f"{line.rstrip()}\n" for line in text.rstrip().split("\n"))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
