"""Input at and past the stated limits, at its real size, within a cap on memory and processor time."""

import json
import resource
import subprocess
import sys
import zipfile

import pytest
import zstandard

from tests.proof.namespaces import ROOT
from trident.sources.records import MAX_CONVERSATION_CHARACTERS, MAX_DECOMPRESSED_BYTES, MAX_RECORD_BYTES, MIB

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")]

PEAK_MB = 2048
RESERVED_BYTES = 6144 * MIB  # the libraries reserve far more than they touch
CPU_SECONDS = 120
GOOD = json.dumps({"role": "user", "text": "We decided to use Postgres for the ledger."}) + "\n"
SYNC_AND_SEARCH = """
import json, resource, sys
from tests.proof import jobs
from trident import Memory
from trident.home import Home

home = Home.open()
report = jobs.sync(home)
found = [hit.text[:100] for hit in Memory(home).search("Postgres ledger")]
usage = resource.getrusage(resource.RUSAGE_SELF)
used = {"peak_mb": usage.ru_maxrss >> 10, "cpu_seconds": round(usage.ru_utime + usage.ru_stime)}
print(json.dumps({"said": " ".join(report.problems), "found": " ".join(found), "used": used}))
"""


def line_of(piece, size, role="user"):
    return json.dumps({"role": role, "text": piece * (size // len(json.dumps(piece)[1:-1]))}) + "\n"


def lines(text):
    return lambda folder: (folder / "big.jsonl").write_text(text())


def zstd_past_the_limit(folder):
    with zstandard.open(folder / "big.jsonl.zst", "wb") as file:
        for _ in range(MAX_DECOMPRESSED_BYTES // MIB + 1):
            file.write(b"a" * MIB)


def zip_of_one_endless_conversation(folder):
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        start = '[{"mapping": {}, "title": "'
        archive.writestr("conversations.json", start + "a" * (2 * MAX_CONVERSATION_CHARACTERS))


def notes(text):
    def write(folder):
        path = folder.parent / "home/workspaces/main/memory/big.md"
        path.parent.mkdir(parents=True)
        path.write_text(text())

    return write


NEARLY = MAX_RECORD_BYTES - 100
CASES = {
    "prose at the limit": (lines(lambda: line_of("I live in a town by the sea. ", NEARLY)), ""),
    "one word at the limit": (lines(lambda: line_of("Qk9", NEARLY)), ""),
    "tool output at the limit": (lines(lambda: line_of("2026-03-10 INFO key=17 <ok>\n", NEARLY, "tool")), ""),
    "a line past the limit": (lines(lambda: line_of("word ", 8 * MAX_RECORD_BYTES)), "32 MiB"),
    "nesting": (lines(lambda: '{"role": "user", "text": ' + "[" * MIB + "]" * MIB + "}\n"), "nested"),
    "zstd past the limit": (zstd_past_the_limit, "4096 MiB"),
    "a conversation past the limit": (zip_of_one_endless_conversation, "128 MiB"),
    "nested notes": (notes(lambda: ">" * MIB + "\n" + "[" * MIB + "\n" + "- " * MIB), ""),
    "notes past the limit": (notes(lambda: "word " * 14 * MIB), "64 MB"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (RESERVED_BYTES, RESERVED_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.parametrize("case", CASES)
def test_it_is_taken_or_refused_and_the_rest_is_read(tmp_path, case):
    (write, cause), chats = CASES[case], tmp_path / "chats"
    chats.mkdir()
    write(chats)
    (chats / "good.jsonl").write_text(GOOD)
    done = subprocess.run([sys.executable, "-c", SYNC_AND_SEARCH], cwd=ROOT, preexec_fn=cap, capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:].decode()
    outcome = json.loads(done.stdout)
    print(case, outcome["used"])
    assert cause in outcome["said"] if cause else not outcome["said"], outcome["said"]
    assert "Postgres" in outcome["found"]
    assert outcome["used"]["peak_mb"] < PEAK_MB
