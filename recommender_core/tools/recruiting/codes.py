"""Completion codes in place of a study's placeholders."""

import secrets
from typing import Any

import tomlkit

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import OTHER, PLACEHOLDER, PROLIFIC
from recommender_core.study import Study

_UNMISTAKABLE = "ACDEFHJKMNPRTVWXY3479"
_LENGTH = 8


def new_codes(study: Study, exits: set[str], may_make: bool) -> dict[str, str]:
    """For those exits that lack one. A code that is set is never replaced."""
    panel = study.panel
    if panel.type not in (PROLIFIC, OTHER):
        return {}  # SONA and Connect give their address only once the study is set up there.
    unset = [name for name, way in panel.exits.items() if PLACEHOLDER in way and name in exits]
    if unset and not may_make:
        cause = f"These exits have a placeholder: {', '.join(unset)}"
        cure = f"Paste what {panel.name or 'the panel'} gives you, or add --make-codes"
        raise InputError(f"{cause}. {cure}.", file=study.folder / "study.toml", place=panel.section)
    # A letter first, so that no spreadsheet takes a code for a number.
    return {name: "C" + _random_letters() for name in unset}


def _random_letters() -> str:
    return "".join(secrets.choice(_UNMISTAKABLE) for _ in range(_LENGTH - 1))


def save_codes(study: Study, codes: dict[str, str]) -> None:
    """Into study.toml, whose comments, line ends and fingerprint stay."""
    path = study.folder / "study.toml"
    written = path.read_bytes().decode("utf-8-sig")
    settings: Any = tomlkit.parse(written.replace("\r\n", "\n"))
    if study.panel.section not in settings:
        settings[study.panel.section] = tomlkit.table()
    settings[study.panel.section].update(codes)
    path.write_text(tomlkit.dumps(settings), "utf-8", newline="\r\n" if "\r\n" in written else "\n")
