"""Runs the real `trident serve` on a free port."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from trident.server.address import address_file
from trident.server.tokens import owner_token


@contextmanager
def running_server(home):
    """Yield an HTTP client that holds the owner's token."""
    environment = {**os.environ, "TRIDENT_HOME": str(home.path)}
    process = subprocess.Popen([sys.executable, "-m", "trident", "serve", "--port", "0"], env=environment)
    try:
        while not address_file(home).exists():
            assert process.poll() is None, "the server ended before it was ready"
            time.sleep(0.05)
        url = json.loads(address_file(home).read_text())["url"]
        with httpx.Client(base_url=url, headers=bearer(owner_token(home)), timeout=120, trust_env=False) as client:
            yield client
    finally:
        process.terminate()
        process.wait(120)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}
