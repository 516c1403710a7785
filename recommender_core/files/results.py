"""Which command wrote which file of a results folder, so that none overwrites another's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError

RECORD = ".recstudy.json"
"""In each results folder: the command that wrote each file."""


class Output(NamedTuple):
    files: tuple[str, ...]
    """Known ahead, so that a collision is refused before the work. Others are checked after."""
    sign: tuple[str, str] | None = None
    """A file and a text in it, which tell this command's results in a folder with no record."""


OUTPUTS = {
    "adjust": Output(("report.html", "tables/slopes.csv"), ("report.html", "Post-hoc rating adj")),
    "analyse": Output(("report.html", "contents.csv", "tables/slopes.csv"), ("contents.csv", "")),
    "evaluate": Output(
        ("report.html", "metrics.csv", "arms.csv"), ("metrics.csv", "repetition,method")
    ),
    "import jester": Output(("items.csv", "ratings.csv"), ("items.csv", "item,text")),
    "import movielens": Output(("items.csv", "ratings.csv", "users.csv")),
    "new": Output(("items.csv",), ("study.toml", "")),
    "payments": Output(
        ("approve.txt", "statuses.csv", "mismatches.csv", "withdrawn.txt"), ("approve.txt", "")
    ),
    "power": Output(("report.html", "power.csv", "scenario_used.toml"), ("power.csv", "")),
    "preview": Output(("preview.html", "preregistration.md"), ("preview.html", "")),
    "share": Output(("README.md", "export.csv", "datapackage.json")),
    "recruit": Output(("sheet.txt", "draft.json")),
    "simulate": Output(("scenario_used.toml",), ("consent_custom_export_*.csv", "simulated")),
    "tune": Output(("training.toml", "trials.csv"), ("trials.csv", "")),
}


class _Run(NamedTuple):
    command: str
    out: Path | None
    """None if the command chooses its folder."""


_running: ContextVar[_Run | None] = ContextVar("running", default=None)


@contextmanager
def written_by(command: str, out: Path | None) -> Iterator[None]:
    """Around a command with --out."""
    token = _running.set(_Run(command, out))
    try:
        yield
    finally:
        _running.reset(token)


def _writer_of(folder: Path) -> str | None:
    run = _running.get()
    is_its_folder = run and (run.out is None or run.out.resolve() == folder.resolve())
    return run.command if run and is_its_folder else None


def check_ahead(folder: Path) -> None:
    command = _writer_of(folder)
    if command in OUTPUTS:
        _refuse_collisions(folder, command, list(OUTPUTS[command].files))


def claim(folder: Path, draft: Path) -> None:
    """Before the draft's files move to `folder`. Adds the record to them.

    It also removes what an earlier run of the command wrote and this one does not replace, which
    would otherwise pass for a part of the new results.
    """
    command = _writer_of(folder)
    if command is None:
        return
    names = sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file())
    _refuse_collisions(folder, command, names)
    for name, owner in owners(folder).items():
        is_inside = (folder / name).resolve().is_relative_to(folder.resolve())
        if owner == command and name not in names and is_inside:
            (folder / name).unlink()
    record = owners(folder) | dict.fromkeys(names, command)
    (draft / RECORD).write_text(json.dumps(record, indent=1, sort_keys=True) + "\n", "utf-8")


def _refuse_collisions(folder: Path, command: str, names: list[str]) -> None:
    known = owners(folder)
    # A command with no sign has always kept a record, so a file outside it is someone else's.
    always_recorded = command not in OUTPUTS or OUTPUTS[command].sign is None
    for name in names:
        owner = known.get(name)
        if owner != command and (folder / name).exists() and (owner or always_recorded):
            origin = f"`recstudy {owner}` wrote this file" if owner else "This file exists"
            message = f"{origin}, and `recstudy {command}` would replace it. Name another --out."
            raise InputError(message, file=folder / name)


def owners(folder: Path) -> dict[str, str]:
    """The command that wrote each file, as far as that is known."""
    signs = [
        (path.stat().st_mtime_ns, command)
        for command, output in OUTPUTS.items()
        if output.sign
        for path in folder.glob(output.sign[0])
        if path.is_file() and output.sign[1].encode() in path.read_bytes()
    ]
    # Where two commands have shared a folder, the later one's files are there now.
    found = {name: command for _, command in sorted(signs) for name in OUTPUTS[command].files}
    found |= _recorded(folder)
    return {name: command for name, command in found.items() if (folder / name).is_file()}


def _recorded(folder: Path) -> dict[str, str]:
    if not (folder / RECORD).is_file():
        return {}
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (ValueError, TypeError):
        message = (
            "This record of the folder's results is damaged. Delete it, or name another --out."
        )
        raise InputError(message, file=folder / RECORD) from None
