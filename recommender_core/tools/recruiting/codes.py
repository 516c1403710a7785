"""Make completion codes in place of a study's placeholders, and save them in study.toml."""

import secrets
from typing import Any

import tomlkit

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import OTHER, PLACEHOLDER, PROLIFIC
from recommender_core.study import Study

_UNMISTAKABLE = "ACDEFHJKMNPRTVWXY3479"
"""None of these characters looks like another, as 0 and O do."""
_CODE_LENGTH = 8


def new_codes(study: Study, exits: set[str], may_make: bool) -> dict[str, str]:
    """Return a new code for each of these exits that lacks one. No code is ever replaced.

    If any is lacking and `may_make` is false, raise InputError instead.
    """
    panel = study.panel
    if panel.type not in (PROLIFIC, OTHER):
        return {}  # SONA and Connect give their address only once the study is set up there.
    unset = [name for name, way in panel.exits.items() if PLACEHOLDER in way and name in exits]
    if unset and not may_make:
        cause = f"These exits have a placeholder: {', '.join(unset)}"
        cure = f"Paste what {panel.name or 'the panel'} gives you, or add --make-codes"
        raise InputError(f"{cause}. {cure}.", file=study.folder / "study.toml", place=panel.section)
    return {name: _random_code() for name in unset}


def _random_code() -> str:
    # A letter comes first, so that no spreadsheet takes the code for a number.
    return "C" + "".join(secrets.choice(_UNMISTAKABLE) for _ in range(_CODE_LENGTH - 1))


def save_codes(study: Study, codes: dict[str, str]) -> None:
    """Write the codes into study.toml. Its comments, line ends and fingerprint stay as they are."""
    path = study.folder / "study.toml"
    written = path.read_bytes().decode("utf-8-sig")
    settings: Any = tomlkit.parse(written.replace("\r\n", "\n"))
    if study.panel.section not in settings:
        settings[study.panel.section] = tomlkit.table()
    settings[study.panel.section].update(codes)
    line_end = "\r\n" if "\r\n" in written else "\n"
    path.write_text(tomlkit.dumps(settings), "utf-8", newline=line_end)
