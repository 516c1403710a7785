"""Pack a study's own files into one value for the database, and unpack them again.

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
_MAX_BYTES = {"media": 10 * 2**20, "other": 128 * 2**20}
"""An archive holds at most so many bytes of the files in `MEDIA_FOLDERS`, and of all others."""
_NAME_ONLY = b"link"
"""This comment marks an entry whose content was left out."""

Listing = dict[str, tuple[int, int]]
"""A Listing gives each file's size and time of change, by its path within the folder."""


def listing_of(folder: Path) -> Listing:
    """List the folder's files. Two listings differ if anything was edited in between."""
    listing = {}
    for path in _visible_files(folder):
        try:
            status = path.stat()
        except OSError:
            continue  # It was an editor's lock or temporary file, and is gone.
        listing[path.relative_to(folder).as_posix()] = status.st_size, status.st_ctime_ns
    return listing


def _visible_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _own_files(folder: Path) -> set[str]:
    """Return the relative paths of the files that the study in this folder needs."""
    return {path.relative_to(folder).as_posix() for path in needed_by_study(folder)}


class Archive:
    """An Archive is a zip file of a study's own files.

    The smallest files are packed first. Of those past the size limits, only the names are kept.
    """

    def __init__(self, folder: Path, listing: Listing) -> None:
        # In memory, a large model would take up its space twice. The file goes with this object.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        bytes_left = dict(_MAX_BYTES)
        sizes = {name: listing[name][0] for name in _own_files(folder) & listing.keys()}
        with zipfile.ZipFile(self._file, "w") as archive:
            for name in sorted(sizes, key=lambda name: (sizes[name], name)):
                kind = "media" if name.split("/")[0] in MEDIA_FOLDERS else "other"
                bytes_left[kind] -= sizes[name]
                entry = zipfile.ZipInfo(name)
                if bytes_left[kind] >= 0 and os.access(folder / name, os.R_OK):
                    archive.writestr(entry, (folder / name).read_bytes())
                else:
                    entry.comment = _NAME_ONLY
                    archive.writestr(entry, b"")
        self.digest = hashlib.sha256(self.content()).hexdigest()

    def content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()


def unpack(content: bytes, target: Path, original: Path) -> None:
    """Unpack an archive's content into the folder `target`.

    A file of which only the name was kept becomes a link into the study's `original` folder.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for entry in archive.infolist():
            path = Path(archive.extract(entry, target))
            if entry.comment == _NAME_ONLY:
                path.unlink()
                path.symlink_to(original.resolve() / entry.filename)
    link_other_files(target, original)


def link_other_files(target: Path, original: Path) -> None:
    """Link into `target` those files of the `original` folder that no archive holds.

    A plug-in may read a file whose name it builds, so that nobody can know that it is needed.
    """
    for name in listing_of(original).keys() - _own_files(original):
        if not os.path.lexists(target / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).symlink_to(original.resolve() / name)


def stray_files(content: bytes) -> set[str]:
    """Return the names of any files in an archive that are no part of its study."""
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(scratch)
        return set(archive.namelist()) - _own_files(Path(scratch))


def without_files(content: bytes, names: set[str]) -> bytes:
    """Return an archive's content without the files of these names."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            if entry.filename not in names:
                new.writestr(entry, old.read(entry))
    return packed.getvalue()
