"""Runs every flow and the servers once, with a model on loopback: `python -m tests.proof.every_flow FOLDER`."""

import subprocess
import sys
from pathlib import Path

from tests.proof import jobs
from tests.proof.faults import sound_model
from tests.support.model_server import ModelServer
from tests.support.prefect_server import eventually
from tests.support.prefect_up import trident_up
from trident import Memory
from trident.home import Home
from trident.runtime.deployments import load_deployments
from trident.runtime.launch import run_flow
from trident.server.address import server_url
from trident.snapshots.restore import restore


def run_everything(folder, model):
    home = Home.open(folder / "home")
    jobs.write_history(jobs.chats(home), jobs.EARLIER, jobs.START)
    jobs.set_remotes(home)
    ports = f"[sources]\npaths = ['{jobs.chats(home)}']\n[server]\nport = 0\n[prefect]\nport = 0\n"
    home.settings_file.write_text(home.settings_file.read_text() + ports + model.settings())
    home = Home.open(home.path)
    command = ["env", f"TRIDENT_HOME={home.path}", sys.executable, "-m", "trident"]
    subprocess.run([*command, "backfill", "--dask-workers", "1"], check=True)  # on a temporary Prefect server
    jobs.add_transcripts(home)
    with trident_up(home):
        eventually(lambda: server_url(home) and Memory(home).search("Tartu", mode="full_text"))  # by the worker's sync
        for name, deployment in load_deployments(home).items():
            print(name, run_flow(home, name, **deployment.parameters).problems, flush=True)
    jobs.hard_forget(home)
    jobs.pull_from_remotes(home)
    restore(home)
    assert model.requests


if __name__ == "__main__":
    with ModelServer(sound_model) as server:
        run_everything(Path(sys.argv[1]), server)
