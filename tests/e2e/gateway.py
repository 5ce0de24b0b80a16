"""The real OpenClaw in a scratch folder, on loopback, with its bundled Telegram channel."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from trident.home import Home
from trident.server.address import address_file, server_url

PATIENCE_SECONDS = 240
OWNER, STRANGER = 111, 222
QUIET = {"DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}


def eventually(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return result


class Exchange:
    """One turn: everything that the model was sent, and what the person got back."""

    def __init__(self, requests, reply):
        self.requests, self.reply = requests, reply
        self.sent = json.dumps(requests, ensure_ascii=False)

    @property
    def system(self):
        return self.requests[0]["messages"][0]["content"]

    @property
    def tool_result(self):
        return [each for each in self.requests[-1]["messages"] if each["role"] == "tool"][-1]["content"]


class Gateway:
    def __init__(self, folder, model, telegram):
        assert shutil.which("openclaw"), "`openclaw` is not on PATH. Run `make e2e`."
        self.model, self.telegram = model, telegram
        self.state, self.log = folder / "openclaw", folder / "openclaw.log"
        self.workspace = self.state / "workspace"
        self.workspace.mkdir(parents=True)
        self.home = Home.open(folder / "trident")
        self.home.settings_file.write_text("[server]\nport = 0\n")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in ("PATH", "LANG", "TMPDIR") or name.startswith(("HF_", "XDG_CACHE", "SSL_"))
        }
        self.environment = {"XDG_CACHE_HOME": str(Path.home() / ".cache"), **inherited, **QUIET}
        self.environment |= {"HOME": str(folder), "TZ": "UTC", "TRIDENT_HOME": str(self.home.path)}
        self.environment["OPENCLAW_STATE_DIR"] = str(self.state)
        self.save_config(self._first_config())
        self.process = None
        self._numbers = count(1)

    def _first_config(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        model = {"id": "scripted", "name": "scripted", "input": ["text"], "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": self.model.url, "apiKey": "unused", "api": "openai-completions", "models": [model]}
        return {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "browser": {"enabled": False},
            "logging": {"file": str(self.log)},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": "for-this-test"},
                "controlUi": {"enabled": False},
            },
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"local": provider}},
            "memory": {"search": {"provider": "none"}},
            "tools": {"profile": "coding"},
            "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
            "agents": {
                "defaults": {
                    "model": {"primary": "local/scripted"},
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                    "compaction": {"mode": "default", "keepRecentTokens": 1},
                }
            },
            "channels": {
                "telegram": {
                    "botToken": "900:for-this-test",
                    "apiRoot": self.telegram.url,
                    "dmPolicy": "open",
                    "allowFrom": ["*"],
                    "groupPolicy": "open",
                    "groups": {"*": {"requireMention": False}},
                    "streaming": {"mode": "off"},
                }
            },
        }

    @property
    def config(self):
        return json.loads((self.state / "openclaw.json").read_text())

    def save_config(self, config):
        (self.state / "openclaw.json").write_text(json.dumps(config, indent=2))

    def run(self, *command):
        done = subprocess.run(
            command, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def trident(self, *arguments):
        return self.run(sys.executable, "-m", "trident", *arguments)

    def start(self):
        with self.log.with_suffix(".out").open("wb") as output:
            command = ["openclaw", "gateway", "run"]
            self.process = psutil.Popen(command, env=self.environment, stdout=output, stderr=output)
        eventually(lambda: self.telegram.polled.is_set() or self.process.poll() is not None, "the gateway")
        assert self.process.poll() is None, self.log.with_suffix(".out").read_text()
        self.server()

    def server(self):
        """Trident's server, once the plugin has started it."""

        def running():
            # A killed server's address stays until just after the next one has taken the lock.
            with suppress(FileNotFoundError, psutil.NoSuchProcess):
                process = psutil.Process(json.loads(address_file(self.home).read_text())["pid"])
                return server_url(self.home) and process

        return eventually(running, "the plugin to start the server")

    def stop(self):
        if self.process and self.process.poll() is None:
            family = [self.process, *self.process.children(recursive=True)]
            self.process.terminate()
            for process in psutil.wait_procs(family, 20)[1]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def scripted(self, text, step="Noted."):
        """The prompt with its number, and that number."""
        number = next(self._numbers)
        self.model.script[number] = step
        return f"{text}\n\n[#{number}]", number

    def say(self, sender, text, step="Noted.", group=None):
        """A turn on Telegram. `step` is the model's reply, or the name and arguments of the tool that it calls."""
        prompt, number = self.scripted(text, step)
        reply = self.command(sender, prompt, group)
        return Exchange(self.model.requests.get(number, []), reply)

    def command(self, sender, text, group=None):
        self.telegram.write(sender, text, group)
        return self.telegram.sent.get(timeout=PATIENCE_SECONDS)

    def say_locally(self, session, text):
        prompt, number = self.scripted(text)
        done = self.run("openclaw", "agent", "--session-key", f"agent:main:{session}", "--message", prompt)
        return Exchange(self.model.requests[number], done.stdout)
