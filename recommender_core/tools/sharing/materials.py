"""The study's own files, as far as they may be published."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from recommender_core.experiment.content.texts import flattened
from recommender_core.tools.sharing.secrets import Secrets

_PANEL_TABLES = ("prolific", "panel")
_WRITTEN = ("questionnaires/*.toml", "texts/*.toml", "pages/*.html", "displays/*.html")
_CODE = ("methods.py", "plugins/**/*.py")
_PERHAPS_LICENSED = ("items.csv", "model.npz", "models/*", "images/*", "media/**/*", "plugins/**/*")


def panel_secrets(folder: Path) -> Iterator[str]:
    """Each code, and each part of a return address that has a digit, such as a token."""
    settings = tomlkit.parse((folder / "study.toml").read_text("utf-8-sig")).unwrap()
    for table in _PANEL_TABLES:
        for key, value in flattened(settings.get(table, {})):
            if "://" in str(value):
                yield from re.findall(r"[\w-]*\d[\w-]*", value.split("/", 3)[-1])
            elif key not in ("type", "name", "id_parameter"):
                yield str(value)


def copy_study(folder: Path, target: Path, secrets: Secrets, with_catalogue: bool) -> None:
    """Only files of known kinds: a researcher may keep exports or payments beside them."""
    for path in _files(folder, _PERHAPS_LICENSED if with_catalogue else ()):
        shutil.copyfile(folder / path, _made_room(target / path))
    for path in _files(folder, (*_WRITTEN, *_CODE)):
        text = (folder / path).read_text("utf-8-sig")
        _made_room(target / path).write_text(secrets.removed_from(text), "utf-8")
    settings = tomlkit.parse((folder / "study.toml").read_text("utf-8-sig"))
    for table in _PANEL_TABLES:
        settings.pop(table, None)
    _made_room(target / "study.toml").write_text(
        secrets.removed_from(settings.as_string()), "utf-8"
    )


def _files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    found = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    inside = (path.relative_to(folder) for path in found)
    return [path for path in inside if not any(p.startswith((".", "__pyc")) for p in path.parts)]


def _made_room(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
