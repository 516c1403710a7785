"""Finding and loading a study's own recommenders."""

import inspect
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from recommender_core.errors import InputError
from recommender_core.models.recommenders.contract import RecommenderError, Specs

_IMPORT_LOCK = threading.RLock()


def is_plugin(type_name: str) -> bool:
    return ".py" in type_name or ":" in type_name or "/" in type_name


def plugin_files(specs: Specs, folder: Path) -> list[Path]:
    """All files under plugins/, if a recommender is a plug-in: what a fingerprint must cover."""
    if not any(is_plugin(spec.type) for spec in specs.values()):
        return []
    return _files_under(folder / "plugins")


def _files_under(directory: Path) -> list[Path]:
    files = []
    for path in sorted(directory.rglob("*")):
        parts = path.relative_to(directory).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            files.append(path)
    return files


class PluginDirectory:
    """A directory's modules. Only its own code sees them, so two studies may use the same names."""

    def __init__(self, path: Path) -> None:
        self.path = path
        importable = {file.stem for file in path.glob("*.py")}
        importable |= {file.parent.name for file in path.glob("*/*.py")}
        self._names = importable - sys.stdlib_module_names
        self._modules: dict[str, ModuleType] = {}
        invalidate_caches()

    def load(self, file: Path) -> ModuleType:
        name = file.stem if file.stem in self._names else f"plugin_{file.stem}"
        self._names.add(name)
        with self.running(file):
            if name not in sys.modules:
                module = ModuleType(name)
                module.__file__ = str(file)
                sys.modules[name] = module
                try:
                    exec(compile(file.read_bytes(), file, "exec"), vars(module))
                except BaseException:
                    del sys.modules[name]
                    raise
            return sys.modules[name]

    @contextmanager
    def running(self, file: Path) -> Iterator[None]:
        """Lets the code in `file` import its neighbours, and explains whatever it raises."""
        with _IMPORT_LOCK:
            hidden = self._take_out_modules()
            sys.modules.update(self._modules)
            no_bytecode = sys.dont_write_bytecode
            sys.path.insert(0, str(self.path))
            sys.dont_write_bytecode = True
            try:
                yield
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # Not even sys.exit() may stop the server.
                raise explained(error, file) from error
            finally:
                with suppress(ValueError):
                    sys.path.remove(str(self.path))
                sys.dont_write_bytecode = no_bytecode
                self._modules = self._take_out_modules()
                sys.modules.update(hidden)

    def _take_out_modules(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in names}


def explained(error: BaseException, file: Path) -> RecommenderError:
    """Names the last line of the researcher's own code that ran."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [(Path(frame.filename), frame.lineno) for frame in frames]
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((Path(error.filename), error.lineno))
        cause = f"{type(error).__name__}: {error.msg}"
    message = f"This code fails with {cause:.500}. Correct it."
    for path, line in reversed(lines):
        if path.is_relative_to(file.parent) and path.is_file():
            return RecommenderError(message, file=path, place=f"line {line}")
    return RecommenderError(message, file=file)


def load_plugin(type_name: str, folder: Path) -> tuple[PluginDirectory, Path, Callable[..., Any]]:
    """The directory, file and function that "plugins/FILE.py:FUNCTION" names."""
    name, _, function_name = type_name.rpartition(":")
    if not name.endswith(".py") or not function_name.isidentifier():
        raise InputError('Name a plug-in by file and function: "plugins/mine.py:score".')
    plugins = folder.resolve() / "plugins"
    file = (folder / name.replace("\\", "/")).resolve()
    if not file.is_relative_to(plugins):
        raise InputError(f"{name} is outside the study's folder plugins/. Move it there.")
    if not file.is_file():
        raise InputError(f"{name} is missing from the study's folder. Add it, or correct the name.")
    stamps = [
        (path, path.stat().st_mtime_ns, path.stat().st_size) for path in _files_under(plugins)
    ]
    directory = _directory(file.parent, tuple(stamps))
    function = vars(directory.load(file)).get(function_name)
    if not callable(function):
        raise InputError(f"{name} has no function `{function_name}`. Define it there.")
    try:
        inspect.signature(function).bind("profile", "items", "context")
    except (TypeError, ValueError):
        message = f"`{function_name}` in {name} must take three arguments: profile, items, context."
        raise InputError(message) from None
    return directory, file, function


@lru_cache(maxsize=32)
def _directory(path: Path, stamps: object) -> PluginDirectory:
    """The same one until a file changes, so that each plug-in is loaded once."""
    return PluginDirectory(path)
