"""OpenClaw's gateway, and what its configuration lets Trident's plugin do."""

import os
import socket

import httpx

from trident.connect.openclaw_plan import PLUGIN
from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, fail_on
from trident.health.checks.services import status_of
from trident.home import Home
from trident.runtime.launch import ANSWER_SECONDS
from trident.server.tokens import load_tokens
from trident.sources.openclaw_state import configured, state_dir

TOKEN = "openclaw"
CONNECT = "Run `trident connect openclaw`, and restart the gateway."


@check("Run `openclaw doctor`.")
def openclaw(home: Home) -> str:
    if not configured():
        raise NotApplicable("OpenClaw is not set up here.")
    return f"OpenClaw's configuration in {state_dir()} can be read."


@check("Run `openclaw gateway status`, and `openclaw gateway restart` if it is down.", needs="openclaw")
def gateway(home: Home) -> str:
    settings = configured("gateway")
    port = str(os.environ.get("OPENCLAW_GATEWAY_PORT") or settings.get("port") or "")
    if settings.get("mode") == "remote" or not port.isdigit():
        raise NotApplicable("OpenClaw's configuration names no gateway port on this machine.")
    if configured("gateway", "tls").get("enabled"):  # its certificate is its own, so only the port is tried
        socket.create_connection(("127.0.0.1", int(port)), ANSWER_SECONDS).close()
    elif httpx.codes.is_server_error(status_of(f"http://127.0.0.1:{port}/readyz")):
        raise TridentError(f"The gateway on port {port} is not ready: it is starting, or an agent or channel is down.")
    return f"The gateway answers on port {port}."


@check(CONNECT, needs="openclaw")
def plugin(home: Home) -> str:
    plugins, entries = configured("plugins"), configured("plugins", "entries")
    has_token = TOKEN in load_tokens(home)
    if PLUGIN not in entries and not has_token:
        raise NotApplicable("Trident is not connected to OpenClaw.")
    is_listed = PLUGIN in (plugins.get("allow") or [PLUGIN]) and PLUGIN not in (plugins.get("deny") or ())
    is_on = plugins.get("enabled", True) and configured("plugins", "entries", PLUGIN).get("enabled", True)
    faults = {
        "OpenClaw's configuration has lost the plugin.": PLUGIN not in entries,
        "The plugin is disabled.": not (is_listed and is_on),
        "The plugin does not hold the memory slot.": configured("plugins", "slots").get("memory") != PLUGIN,
        "memory-core is on, and its tools hide Trident's.": configured("plugins", "entries", "memory-core").get(
            "enabled", True
        ),
        "The plugin has no token for the memory server.": not has_token,
    }
    fail_on([fault for fault, is_so in faults.items() if is_so])
    return "The plugin is enabled, and holds the memory slot."


@check(CONNECT, needs="plugin")
def plugin_access(home: Home) -> str:
    hooks = configured("plugins", "entries", PLUGIN, "hooks")
    if hooks.get("allowConversationAccess") is not True:
        raise TridentError("The plugin lacks `allowConversationAccess`, so nothing is recalled or captured.")
    if hooks.get("allowPromptInjection") is False:
        raise TridentError("`allowPromptInjection` is off for the plugin, so nothing is recalled.")
    return "The plugin may read conversations and add to prompts."
