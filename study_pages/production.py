"""Refuse to serve real participants with an open admin, and warn of settings that cannot apply."""

import os
import sys
from collections.abc import Mapping, MutableMapping, Sequence
from importlib.util import find_spec

MIN_SECRET_LENGTH = 16
_PRODUCTION_COMMANDS = (
    "prodserver",
    "prodserver1of2",
    "runprodserver",
    "runprodserver1of2",
    "webandworkers",
)


def is_production(environment: Mapping[str, str] = os.environ) -> bool:
    return environment.get("OTREE_PRODUCTION", "") not in ("", "0")


def missing_settings(environment: Mapping[str, str]) -> list[str]:
    """Return the environment variables that must still be set before real participants come."""
    missing = []
    if environment.get("OTREE_AUTH_LEVEL") != "STUDY":
        missing.append("OTREE_AUTH_LEVEL=STUDY (otherwise anyone can download the data)")
    if not environment.get("OTREE_ADMIN_PASSWORD", "").strip():
        missing.append("OTREE_ADMIN_PASSWORD=<a long password>")
    if len(environment.get("OTREE_SECRET_KEY", "")) < MIN_SECRET_LENGTH:
        missing.append(f"OTREE_SECRET_KEY=<{MIN_SECRET_LENGTH} or more random characters>")
    if not is_production(environment):
        missing.append("OTREE_PRODUCTION=1 (otherwise error pages show internals)")
    return missing


def guard(arguments: Sequence[str], environment: MutableMapping[str, str]) -> None:
    """Exit if this `otree` command would serve participants unsafely. settings.py calls it."""
    command = arguments[1] if len(arguments) > 1 else ""
    missing = missing_settings(environment)
    if command in _PRODUCTION_COMMANDS and missing:
        lines = "".join(f"\n  {setting}" for setting in missing)
        sys.exit(f"recstudy will not serve participants until you set:{lines}")
    if environment.get("SENTRY_DSN") and not find_spec("sentry_sdk"):
        # Hosts set it unasked, and oTree would exit.
        del environment["SENTRY_DSN"]
        print(
            "SENTRY_DSN is set, but sentry-sdk is not installed, so errors go to this log only. "
            "To send them, with participants' IDs and answers, add it to requirements.txt.",
            file=sys.stderr,
        )
    if command == "devserver_inner" and environment.get("DATABASE_URL"):
        print("devserver does not use DATABASE_URL: it saves to ./db.sqlite3.", file=sys.stderr)
