"""Jester's downloads come as files, as folders and as zips."""

from collections.abc import Callable
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import check_size, read_bytes
from recommender_core.files.training_data.downloads import is_archive, members_of

MAX_MEMBERS = 5000
_TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLES


def files_in(path: Path, wanted: Callable[[Path], bool]) -> list[tuple[Path, bytes]]:
    """The wanted files of a folder or zip, by name; any other file is itself."""
    if not is_archive(path):
        return [(path, read_bytes(path))]
    with members_of(path, wanted) as members:
        if len(members) > MAX_MEMBERS:
            message = f"The limit is {MAX_MEMBERS:,} files, and this has {len(members):,}."
            raise InputError(f"{message} Keep only Jester's.", file=path)
        check_size(sum(member.size for member in members), path)
        return [(member.path, member.read()) for member in members]
