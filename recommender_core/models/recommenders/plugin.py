"""Use a researcher's own function, from the study's folder plugins/, as a recommender."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, cast

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.own_code import CodeFolder, RecommenderError
from recommender_core.models.recommenders.declarations import RecommenderSpec, Specs
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.scorer import Scorer
from recommender_core.models.recommenders.shared_inputs import SharedInputs

_LARGEST_SCORE = 1e150
"""This limit leaves room for sums and differences of scores."""


@dataclass(frozen=True)
class PluginContext:
    """A PluginContext is the third argument of a plug-in's function."""

    catalogue: Catalogue
    settings: dict[str, Any]
    """The settings are the recommender's other keys in study.toml."""
    folder: Path
    """The study's own files lie in this folder."""
    rng: np.random.Generator
    """The participant's seed starts this generator, so that their list can be reproduced."""


class Plugin(Scorer):
    """Plugin calls the researcher's `score(profile, items, context)`, and checks its result.

    The function gets only copies and read-only objects, so it cannot affect another participant.
    """

    reads = frozenset({"choices", "ratings"})

    def __init__(self, spec: RecommenderSpec, inputs: SharedInputs) -> None:
        super().__init__(spec.settings, inputs)
        self._code_folder, self._file, self._function = load_plugin(spec.type, inputs.folder)
        self._catalogue = _ReadOnlyCatalogue(inputs.catalogue)
        self._items = tuple(inputs.pool)

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        profile = copy.deepcopy(taste.profile)
        settings = copy.deepcopy(self.settings)
        context = PluginContext(self._catalogue, settings, self.inputs.folder, rng)
        with self._code_folder.running(self._file):
            # Converting the result may run the researcher's code too.
            result = _as_dict_or_list(self._function(profile, self._items, context))
        return self._checked_scores(result)

    def _checked_scores(self, result: object) -> Floats:
        """Return the result as one finite number per item, or raise a RecommenderError."""
        if isinstance(result, dict):
            for item in self._items:
                if item not in result:
                    raise self._result_error(f"no score for the item `{item}`")
            result = [result[item] for item in self._items]
        if not isinstance(result, list | tuple):
            raise self._result_error(f"{result!r:.60}")
        if len(result) != len(self._items):
            raise self._result_error(f"{len(result):,} scores for {len(self._items):,} items")
        for item, score in zip(self._items, result, strict=True):
            is_number = isinstance(score, Real | np.bool_)
            if not (is_number and abs(cast(float, score)) < _LARGEST_SCORE):  # NaN fails this too.
                raise self._result_error(f"{score!r:.60} for the item `{item}`")
        return np.array(result, dtype=float)

    def _result_error(self, returned: str) -> RecommenderError:
        """Return the error for a faulty result, placed at the function's first line if possible."""
        message = (
            f"The plug-in returned {returned}. Return one finite number per item, "
            "as a list, an array or a mapping by ID."
        )
        code = getattr(self._function, "__code__", None)
        if code is None or Path(code.co_filename) != self._file:
            return RecommenderError(message, file=self._file)
        return RecommenderError(message, file=self._file, place=f"line {code.co_firstlineno}")


def _as_dict_or_list(result: Any) -> object:
    """Turn scores by ID into a dict, and an array into a list. Anything else stays as it is."""
    if hasattr(result, "to_dict") and any(isinstance(key, str) for key in result.index):
        result = result.to_dict()  # This is a pandas Series by ID, in any order.
    if isinstance(result, Mapping):
        return dict(result)
    if hasattr(result, "tolist"):
        return result.tolist()
    return result


class _ReadOnlyCatalogue(Catalogue):
    """This copy of a catalogue raises an error if a plug-in tries to change it."""

    def __init__(self, catalogue: Catalogue) -> None:
        items = [
            replace(
                item,
                titles=MappingProxyType(item.titles),
                descriptions=MappingProxyType(item.descriptions),
                cells=MappingProxyType(item.cells),
            )
            for item in catalogue.items
        ]
        vars(self).update(vars(Catalogue(items)), pools_given=catalogue.pools_given)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a plug-in cannot change the catalogue")


class LoadedPlugin(NamedTuple):
    """A LoadedPlugin is a researcher's function, with the file and the folder that it came from."""

    code_folder: CodeFolder
    file: Path
    function: Callable[..., Any]


def is_plugin(type_name: str) -> bool:
    """Tell whether a recommender's `type` is meant as a plug-in, even if it is miswritten."""
    return ".py" in type_name or ":" in type_name or "/" in type_name


def load_plugin(type_name: str, folder: Path) -> LoadedPlugin:
    """Load the function that "plugins/FILE.py:FUNCTION" names in the study's `folder`."""
    name, _, function_name = type_name.rpartition(":")
    if not name.endswith(".py") or not function_name.isidentifier():
        raise InputError('Name a plug-in by file and function: "plugins/mine.py:score".')
    plugins = folder.resolve() / "plugins"
    file = (folder / name.replace("\\", "/")).resolve()
    if not file.is_relative_to(plugins):
        raise InputError(f"{name} is outside the study's folder plugins/. Move it there.")
    if not file.is_file():
        raise InputError(f"{name} is missing from the study's folder. Add it, or correct the name.")
    file_states = tuple(
        (path, path.stat().st_mtime_ns, path.stat().st_size) for path in _files_under(plugins)
    )
    code_folder = _cached_code_folder(file.parent, file_states)
    function = vars(code_folder.load(file)).get(function_name)
    if not callable(function):
        raise InputError(f"{name} has no function `{function_name}`. Define it there.")
    try:
        inspect.signature(function).bind("profile", "items", "context")
    except (TypeError, ValueError):
        message = f"`{function_name}` in {name} must take three arguments: profile, items, context."
        raise InputError(message) from None
    return LoadedPlugin(code_folder, file, function)


@lru_cache(maxsize=32)
def _cached_code_folder(path: Path, file_states: object) -> CodeFolder:
    """Return the same CodeFolder until a file changes, so that each plug-in is loaded once."""
    return CodeFolder(path, allow_imports=True)


def plugin_files(specs: Specs, folder: Path) -> list[Path]:
    """Return the files under plugins/ for the fingerprint, or none if no plug-in is declared."""
    if not any(is_plugin(spec.type) for spec in specs.values()):
        return []
    return _files_under(folder / "plugins")


def _files_under(directory: Path) -> list[Path]:
    """Return all files in the directory and below, except hidden ones and Python's caches."""
    files = []
    for path in sorted(directory.rglob("*")):
        parts = path.relative_to(directory).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            files.append(path)
    return files
