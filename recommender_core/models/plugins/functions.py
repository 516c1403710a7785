"""Find a plug-in's function in a study's folder, and load it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from recommender_core.errors import InputError
from recommender_core.models.own_code import CodeFolder

PLUGINS = "plugins"
"""This folder of a study holds its plug-ins, and all that they read."""
FileStates = tuple[tuple[Path, int, int], ...]
"""FileStates give each file's path, time of change and size. They differ after any edit."""


class LoadedFunction(NamedTuple):
    """A LoadedFunction is a researcher's function, with the modules that it came with."""

    code_folder: CodeFolder
    function: Callable[..., Any]


@dataclass(frozen=True)
class PluginFunction:
    """A PluginFunction names a function of a study. Creating it runs none of the study's code."""

    name: str
    """This is written as "plugins/FILE.py:FUNCTION"."""
    folder: Path
    """This is the study's folder, as a resolved path."""

    @cached_property
    def file(self) -> Path:
        return (self.folder / self.name.rpartition(":")[0].replace("\\", "/")).resolve()

    def check_name(self) -> None:
        """Raise an InputError unless the name is well formed, and its file is there."""
        file_name, _, function_name = self.name.rpartition(":")
        if not file_name.endswith(".py") or not function_name.isidentifier():
            raise InputError('Name a plug-in by file and function: "plugins/mine.py:score".')
        if not self.file.is_relative_to(self.folder / PLUGINS):
            raise InputError(f"{file_name} is outside the study's folder plugins/. Move it there.")
        if not self.file.is_file():
            cure = "Add it, or correct the name."
            raise InputError(f"{file_name} is missing from the study's folder. {cure}")

    def file_states(self) -> FileStates:
        """Return the present state of all files under plugins/."""
        files = files_of_plugins(self.folder)
        return tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in files)

    def load(self) -> LoadedFunction:
        """Run the function's file in this process, unless it has been run as it is now."""
        self.check_name()
        file_name, _, function_name = self.name.rpartition(":")
        code_folder = _cached_code_folder(self.file.parent, self.file_states())
        function = vars(code_folder.load(self.file)).get(function_name)
        if not callable(function):
            raise InputError(f"{file_name} has no function `{function_name}`. Define it there.")
        try:
            inspect.signature(function).bind("profile", "items", "context")
        except (TypeError, ValueError):
            arguments = "three arguments: profile, items, context"
            raise InputError(f"`{function_name}` in {file_name} must take {arguments}.") from None
        return LoadedFunction(code_folder, function)


@lru_cache(maxsize=32)
def _cached_code_folder(path: Path, file_states: FileStates) -> CodeFolder:
    """Return the same CodeFolder until a file changes, so that each plug-in is loaded once."""
    return CodeFolder(path, allow_imports=True)


def files_of_plugins(study_folder: Path) -> list[Path]:
    """Return all files under a study's plugins/, except hidden ones and Python's caches."""
    directory = study_folder / PLUGINS
    files = []
    for path in sorted(directory.rglob("*")):
        parts = path.relative_to(directory).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            files.append(path)
    return files
