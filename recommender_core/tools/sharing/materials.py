"""Copy a study's own files, as far as they may be published."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from recommender_core.experiment.content.texts import flattened
from recommender_core.files.tables.cells import decode
from recommender_core.tools.sharing.secrets import Secrets

_PANEL_TABLES = ("prolific", "panel")
_TEXT_FILES = (
    *("questionnaires/*.toml", "texts/*.toml"),
    *("pages/*.html", "pages/*.css", "pages/*.js", "displays/*.html", "style.css"),
)
_CODE_FILES = ("methods.py", "plugins/**/*.py")
# The researcher may have no right to publish these.
_LICENSED_FILES = (
    *("items.csv", "model.npz", "models/*"),
    *("images/*", "media/**/*", "fonts/*", "plugins/**/*"),
)


def panel_secrets(folder: Path) -> Iterator[str]:
    """Yield the panel's codes, and each part of a return address with a digit, such as a token."""
    settings = _read_settings(folder).unwrap()
    for table in _PANEL_TABLES:
        for key, value in flattened(settings.get(table, {})):
            if "://" in str(value):
                yield from re.findall(r"[\w-]*\d[\w-]*", value.split("/", 3)[-1])
            elif key not in ("type", "name", "id_parameter"):
                yield str(value)


def copy_materials(folder: Path, target: Path, secrets: Secrets, with_catalogue: bool) -> None:
    """Copy the study into `target`, without its panel settings and without any secret.

    Only files of known kinds are copied, as a researcher may keep exports or payments beside them.
    """
    if with_catalogue:
        for path in _find_files(folder, _LICENSED_FILES):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / path, target / path)
    texts = {
        path: decode((folder / path).read_bytes()).replace("\r\n", "\n")
        for path in _find_files(folder, (*_TEXT_FILES, *_CODE_FILES))
    }
    settings = _read_settings(folder)
    for table in _PANEL_TABLES:
        settings.pop(table, None)
    texts[Path("study.toml")] = settings.as_string()
    for path, text in texts.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_text(secrets.remove_from(text), "utf-8")


def _read_settings(folder: Path) -> tomlkit.TOMLDocument:
    return tomlkit.parse((folder / "study.toml").read_text("utf-8-sig"))


def _find_files(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """Yield the matching files as paths within the folder, except hidden ones and caches."""
    for pattern in patterns:
        for path in folder.glob(pattern):
            relative = path.relative_to(folder)
            is_hidden = any(part.startswith((".", "__pyc")) for part in relative.parts)
            if path.is_file() and not is_hidden:
                yield relative
