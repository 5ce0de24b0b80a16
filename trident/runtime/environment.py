"""The variables that configure Prefect for Trident, and keep the user's other Prefect work apart from it."""

import os

from trident.home import Home
from trident.runtime.endpoint import Endpoint
from trident.telemetry import SWITCHES


def prefect_environment(home: Home, endpoint: Endpoint | None = None) -> dict[str, str]:
    """Use it with `home.prefect` as the working directory, where Prefect finds no .env or prefect.toml."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("PREFECT_")}
    # A proxy must see neither the login nor the runs.
    unproxied = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    own = {
        "TRIDENT_HOME": str(home.path),
        "NO_PROXY": unproxied,
        "no_proxy": unproxied,
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "false",  # Prefect's own temporary server asks for no login
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    }
    if endpoint:
        own |= {name: value for name, value in client_settings(endpoint).items() if value}
    return inherited | SWITCHES | own


def client_settings(endpoint: Endpoint) -> dict[str, str | None]:
    return {
        "PREFECT_API_URL": endpoint.api_url,
        "PREFECT_API_AUTH_STRING": endpoint.auth or None,
        "PREFECT_API_KEY": endpoint.api_key or None,
    }


def server_settings(home: Home, port: int, auth: str, *, temporary: bool) -> dict[str, str]:
    """The API can make the worker run code, so no other user and no web page may reach it."""
    return {
        "PREFECT_SERVER_API_AUTH_STRING": auth,
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),  # the default is inside the package
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # prepare_database does it, when there is a need
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
        # Automations build a second copy of the app, and unpack the UI, which is a seventh of the start.
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(not temporary),
        # With one run planned ahead, a sleeping laptop misses one.
        "PREFECT_SERVER_SERVICES_SCHEDULER_MIN_RUNS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MIN_SCHEDULED_TIME": "PT1S",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,orphans",
        "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P1D",  # events are three quarters of what a run stores
    }
