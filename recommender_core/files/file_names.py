"""Find a file whose name looks the same as the one written, but has other bytes.

Unicode spells ü either as one character or as u with a mark. A Mac often saves names the second
way, keyboards type the first, and on Linux and Windows the two name different files.
"""

import unicodedata
from pathlib import Path


def composed(name: str) -> str:
    """Return the spelling in which names that look the same are equal."""
    return unicodedata.normalize("NFC", name)


def as_saved(path: Path) -> Path:
    """Return the path under which this file exists, or `path` itself if there is no such file."""
    if str(path).isascii() or path.exists():
        return path
    folder = as_saved(path.parent)
    # Trying the usual spelling first spares a large catalogue one listing of the folder per item.
    decomposed = folder / unicodedata.normalize("NFD", path.name)
    if decomposed.exists():
        return decomposed
    alike = (other for other in folder.glob("*") if composed(other.name) == composed(path.name))
    return next(alike, path)
