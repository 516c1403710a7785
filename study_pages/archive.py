"""A study's own files as one value, and back.

Whatever else lies in the folder stays out, even by name: it may be an export or a payment list,
and the database would keep it after a person is erased.
"""

import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from recommender_core.files.archive import needed_by_study

MEDIA_FOLDERS = ("images", "media")
MEDIA_BYTES = 10 * 2**20
OTHER_BYTES = 128 * 2**20
_LINK = b"link"

Listing = dict[str, tuple[int, int]]
"""Each file's size and time of change, by its path within the folder."""


def listing_of(folder: Path) -> Listing:
    found = {}
    for path in _files_in(folder):
        try:
            status = path.stat()
        except OSError:
            continue  # An editor's lock, or its temporary file.
        found[path.relative_to(folder).as_posix()] = status.st_size, status.st_ctime_ns
    return found


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _needed(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in needed_by_study(folder)}


class Archive:
    """The smallest files first; of those past the limits, it keeps only the names."""

    def __init__(self, folder: Path, listing: Listing) -> None:
        # Not in memory, which a large model would take twice. It goes with this object.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        room = {True: MEDIA_BYTES, False: OTHER_BYTES}
        with zipfile.ZipFile(self._file, "w") as archive:
            for size, name in sorted((listing[n][0], n) for n in _needed(folder) & listing.keys()):
                is_media = name.split("/")[0] in MEDIA_FOLDERS
                room[is_media] -= size
                entry = zipfile.ZipInfo(name)
                if room[is_media] >= 0 and os.access(folder / name, os.R_OK):
                    archive.writestr(entry, (folder / name).read_bytes())
                else:
                    entry.comment = _LINK
                    archive.writestr(entry, b"")
        self.digest = hashlib.sha256(self.content()).hexdigest()

    def content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()


def unpack(content: bytes, target: Path, original: Path) -> None:
    """A file of which only the name was kept becomes a link into the `original` folder."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for entry in archive.infolist():
            path = Path(archive.extract(entry, target))
            if entry.comment == _LINK:
                path.unlink()
                path.symlink_to(original.resolve() / entry.filename)
    link_other_files(target, original)


def link_other_files(target: Path, original: Path) -> None:
    """A plug-in may read a file whose name it builds. It finds the one in the `original` folder."""
    for name in listing_of(original).keys() - _needed(original):
        if not os.path.lexists(target / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).symlink_to(original.resolve() / name)


def stray_files(content: bytes) -> set[str]:
    """The files in an archive that are no part of the study. Release 0.2.0 packed them all."""
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(scratch)
        return set(archive.namelist()) - _needed(Path(scratch))


def without(content: bytes, names: set[str]) -> bytes:
    """The archive without these files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            if entry.filename not in names:
                new.writestr(entry, old.read(entry))
    return packed.getvalue()
