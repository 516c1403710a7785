"""Read the files of a downloaded data set, from a folder or from a zip that stays packed."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import check_size

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OSError)


class Member(NamedTuple):
    """A Member is one file of a folder or a zip. In a zip, its `path` serves only for messages."""

    path: Path
    size: int
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        check_size(self.size, self.path)
        with self.open() as file:
            return file.read(self.size + 1)


def is_archive(path: Path) -> bool:
    """Tell whether this is a folder or a zip, which `members_of` can open."""
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def members_of(path: Path, wanted: Callable[[Path], bool]) -> Iterator[list[Member]]:
    """Yield the wanted files of a folder or a zip, at any depth, sorted by their path."""

    def is_listed(file: Path) -> bool:
        # macOS and Office leave shadow files.
        return wanted(file) and not file.name.startswith((".", "~$"))

    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if is_listed(file) and file.is_file()]
        yield [Member(file, file.stat().st_size, partial(_open_file, file)) for file in files]
        return
    if not path.is_file():
        raise InputError("There is no such file. Check the name.", file=path)
    try:
        with zipfile.ZipFile(path) as archive:
            members = []
            for part in sorted(archive.infolist(), key=lambda part: Path(part.filename)):
                name = Path(f"{path}/{part.filename}")
                if is_listed(name):
                    members.append(Member(name, part.file_size, partial(_open_part, archive, part)))
            yield members
    except _DAMAGE as error:
        message = (
            f"This zip cannot be read ({error}). It may be cut off: download it again, or unpack "
            "it yourself."
        )
        raise InputError(message, file=path) from None


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> IO[bytes]:
    """Open one file inside a zip for reading."""
    # Only these two methods unpack in bounded steps, whatever size the zip declares.
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("an unusual kind of compression")
    return archive.open(part)
