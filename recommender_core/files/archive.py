"""Find the files that the server needs, so that `otree zip` packs no participants' data.

That command reads no file of the project, so scripts/recstudy_zip.pth calls `restrict` instead.
"""

import mimetypes
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recommender_core.files.layout import SCHEMA_FILE

_TOP_LEVEL = (
    "*.py",
    "requirements*.txt",
    "Procfile",
    SCHEMA_FILE,
    "runtime.txt",
    ".python-version",
    ".gitignore",
    "LICENSE*",
    "README*",
    "_static/README*",  # oTree needs the folder, and a host's git drops an empty one.
)
_OTREE_FOLDERS = ("_static", "_templates", "_locale", "_rooms")
_STUDY_FILES = ("study.toml", "items.csv", "model.npz", "style.css", "*.py")
_STUDY_FOLDERS = (
    *("questionnaires", "texts", "pages", "displays"),
    *("images", "media", "fonts", "models"),
)
_PLUGINS = "plugins"
_SOURCES = (".py", ".toml", ".html", ".js")
_ASSETS = (
    *(".css", ".mjs", ".jinja", ".r", ".npz", ".mo", ".po"),
    *(".pdf", ".vtt", ".webp", ".woff", ".woff2", ".ttf", ".otf"),
    *(".m4a", ".flac", ".ogg", ".opus", ".webm"),  # Not every system knows these as media.
)
_MEDIA = ("image/", "audio/", "video/")
# Databases, dumps, exports and Prolific's own files have one of these near their start.
_MARKS_OF_DATA = (
    b"sqlite format 3",
    b"pgdmp",
    b"postgresql database dump",
    b"prolific_pid",
    b"participant id",
    b"participant.code",
    b"participant,study",
)
_HEAD_BYTES = 4096
# These files are compressed, so those marks cannot be seen in them.
_OPAQUE = (".xlsx", ".xls", ".ods", ".zip", ".gz", ".xz", ".bz2", ".7z", ".sav", ".rds", ".rdata")


def needed_files(project: Path) -> set[Path]:
    """Return a project's code, studies and media, and each other file that its code names."""
    needed = _matching(project, _TOP_LEVEL)
    folders = [path for path in project.iterdir() if _is_package(path)]
    folders += [project / name for name in _OTREE_FOLDERS]
    # The core names the files that commands write, which is no reason to pack them.
    own_code = {project / "settings.py"}
    candidates = list(project.iterdir())
    for folder in folders:
        candidates += folder.rglob("*")
        code = set(_code_and_media(folder))
        needed |= code
        if folder.name != "recommender_core":
            own_code |= code
    needed |= _named_in_code(candidates, own_code)
    for settings in project.glob("studies/*/study.toml"):
        needed |= needed_by_study(settings.parent)
    return needed


def needed_by_study(folder: Path) -> set[Path]:
    """Return the files that make up a study, without whatever else lies in its folder."""
    needed = _matching(folder, _STUDY_FILES)
    for name in (*_STUDY_FOLDERS, _PLUGINS):
        needed.update(_code_and_media(folder / name))
    # A plug-in may read any file beside it, and the fingerprint covers them all.
    for file in (folder / _PLUGINS).rglob("*"):
        if file.is_file() and file.suffix.lower() not in _OPAQUE and not _holds_data(file):
            needed.add(file)
    return needed | _named_in_code(list(folder.rglob("*")), needed)


def _matching(folder: Path, patterns: tuple[str, ...]) -> set[Path]:
    """Return the files in the folder that match any of the patterns."""
    files: set[Path] = set()
    for pattern in patterns:
        files.update(folder.glob(pattern))
    return files


def _is_package(path: Path) -> bool:
    return (path / "__init__.py").is_file() or (path / "models.py").is_file()


def _code_and_media(folder: Path) -> Iterator[Path]:
    """Yield the source files, page assets, images, sound and video in the folder, at any depth."""
    for file in folder.rglob("*"):
        kind = mimetypes.guess_type(file.name)[0] or ""
        if file.suffix.lower() in (*_SOURCES, *_ASSETS) or kind.startswith(_MEDIA):
            yield file


def _named_in_code(candidates: list[Path], code: set[Path]) -> set[Path]:
    """Return the candidates whose name ends a quoted text in the code, unless they hold data."""
    sources = [file for file in code if file.suffix in _SOURCES and file.is_file()]
    text = b"\n".join(file.read_bytes() for file in sources).replace(b"'", b'"')
    named = set()
    for file in candidates:
        if file in code or not file.is_file():
            continue
        is_named = f'"{file.name}"'.encode() in text or f'/{file.name}"'.encode() in text
        if is_named and not _holds_data(file):
            named.add(file)
    return named


def _holds_data(file: Path) -> bool:
    """Tell whether a file begins like a database, an export or a list of participants."""
    with file.open("rb") as content:
        head = content.read(_HEAD_BYTES).replace(b"\0", b"").lower()  # UTF-16 has NULs.
    return any(mark in head for mark in _MARKS_OF_DATA)


def restrict(zip_command: Any) -> None:
    """Make oTree's module `cli.zip` pack only the needed files, if this is a recstudy project."""
    otree_filter = zip_command.filter_func
    # In a virtual environment, Python may run the .pth file twice.
    if not Path("study_pages").is_dir() or otree_filter.__module__ == __name__:
        return
    # oTree would overwrite the project's own file, and then delete it. Where there is none, it
    # packs one that it writes for the moment.
    python_version = Path(".python-version")
    if python_version.exists():
        os.environ["OTREE_NO_RUNTIME_TXT"] = "1"
    files = needed_files(Path()) | {python_version}
    packed = files.union(*(file.parents for file in files))

    def keep_if_needed(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if otree_filter(entry) is None:
            return None
        if Path(entry.name) in packed:
            return entry
        print(f"Left out: {entry.name}")
        return None

    zip_command.filter_func = keep_if_needed
    print("recstudy packs code, studies and media, and other files only if the code names them.")
