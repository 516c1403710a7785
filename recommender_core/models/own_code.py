"""Load a researcher's own Python file, and say where it fails.

A study can bring two kinds of code: plug-ins under plugins/, and de-biasing methods and
penalties in methods.py. Both are loaded by a `CodeFolder`.
"""

import ast
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType

from recommender_core.errors import InputError

_IMPORT_LOCK = threading.RLock()


class RecommenderError(InputError):
    """A researcher's code failed, or returned unusable scores."""


class PluginPending(Exception):
    """A plug-in is still at work in another process. The same call will later find its result.

    Only the server raises this. It is no RecommenderError, because nothing has failed.
    """


class CodeFolder:
    """A CodeFolder holds the modules that were loaded from one folder of a study.

    Python sees these modules only while the folder's own code runs, so two studies may use the
    same file names. With `allow_imports`, a file may import the files beside it.
    """

    def __init__(self, path: Path, *, allow_imports: bool) -> None:
        self._path = path
        self._allow_imports = allow_imports
        self._modules: dict[str, ModuleType] = {}
        self._module_names: set[str] = set()
        if allow_imports:
            files = {file.stem for file in path.glob("*.py")}
            packages = {file.parent.name for file in path.glob("*/*.py")}
            self._module_names = (files | packages) - sys.stdlib_module_names
            invalidate_caches()

    def load(self, file: Path, statements: list[ast.stmt] | None = None) -> ModuleType:
        """Return the file, or only these `statements` of it, as a module.

        Its code runs only the first time.
        """
        name = file.stem if file.stem in self._module_names else f"plugin_{file.stem}"
        self._module_names.add(name)
        with self.running(file):
            if name not in sys.modules:
                module = ModuleType(name)
                module.__file__ = str(file)
                sys.modules[name] = module
                try:
                    code = file.read_bytes() if statements is None else ast.Module(statements, [])
                    exec(compile(code, file, "exec"), vars(module))
                except BaseException:
                    del sys.modules[name]
                    raise
            return sys.modules[name]

    @contextmanager
    def running(self, file: Path) -> Iterator[None]:
        """Show Python this folder's modules within the block, and explain any failure of `file`."""
        with _IMPORT_LOCK:
            hidden_modules = self._take_out_modules()
            sys.modules.update(self._modules)
            bytecode_setting = sys.dont_write_bytecode
            sys.dont_write_bytecode = True
            if self._allow_imports:
                sys.path.insert(0, str(self._path))
            try:
                with explaining_failures(file):
                    yield
            finally:
                if self._allow_imports:
                    with suppress(ValueError):
                        sys.path.remove(str(self._path))
                sys.dont_write_bytecode = bytecode_setting
                self._modules = self._take_out_modules()
                sys.modules.update(hidden_modules)

    def _take_out_modules(self) -> dict[str, ModuleType]:
        """Remove from `sys.modules`, and return, the modules named like this folder's files."""
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._module_names]
        return {name: sys.modules.pop(name) for name in names}


@contextmanager
def explaining_failures(file: Path) -> Iterator[None]:
    """Turn whatever the code of `file` raises within the block into a RecommenderError."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Not even sys.exit() may stop the server.
        raise _explain(error, file) from error


def _explain(error: BaseException, file: Path) -> RecommenderError:
    """Return an error that names the cause, and the last line of the researcher's code that ran."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [(Path(frame.filename), frame.lineno) for frame in frames]
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((Path(error.filename), error.lineno))
        cause = f"{type(error).__name__}: {error.msg}"
    message = f"This code fails with {cause.rstrip('.'):.500}. Correct it."
    for path, line in reversed(lines):
        if path.is_relative_to(file.parent) and path.is_file():
            return RecommenderError(message, file=path, place=f"line {line}")
    return RecommenderError(message, file=file)
