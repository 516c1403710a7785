"""Define a call to a plug-in: what its function gets, and what it must return.

A call holds all of its inputs, so it can be sent to another process. Its result is bytes, so that
can be sent back and stored.
"""

import copy
import hashlib
import json
import re
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.plugins.functions import LoadedFunction, PluginFunction
from recommender_core.models.recommenders.participant import Profile

MAX_NOTE_LENGTH = 1000
_LARGEST_SCORE = 1e150
"""This limit leaves room for sums and differences of scores."""
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
"""A database or a spreadsheet would refuse these characters."""


@dataclass(frozen=True)
class PluginContext:
    """A PluginContext is the third argument of a plug-in's function."""

    catalogue: Catalogue
    settings: dict[str, Any]
    """The settings are the other keys of the recommender, or of the note, in study.toml."""
    folder: Path
    """The study's own files lie in this folder."""
    rng: np.random.Generator
    """The participant's seed starts this generator, so that their list can be reproduced."""


@dataclass(frozen=True)
class NoteContext(PluginContext):
    """A NoteContext is the third argument of a function that writes notes."""

    language: str
    """The page is in this language, such as "en"."""


class CallOutcome(NamedTuple):
    """A CallOutcome is the result of a call, and what the call took."""

    result: bytes
    seconds: float
    cpu_seconds: float
    used_network: bool


@dataclass(frozen=True, eq=False)
class PluginCall(ABC):
    """A PluginCall is one call of a researcher's `function(profile, items, context)`.

    The function gets only copies and read-only objects, so it cannot affect another participant.
    """

    function: PluginFunction
    profile: Profile
    items: tuple[str, ...]
    catalogue: Catalogue
    settings: Mapping[str, Any]
    rng: np.random.Generator
    time_limit: float
    """A worker is stopped after so many seconds."""

    returns: ClassVar[str]
    """Messages call the function's values by this word."""
    expected: ClassVar[str]
    """This tells the researcher what the function should have returned."""

    def digest(self) -> bytes:
        """Return a hash of all inputs but those that the study's fingerprint covers."""
        return hashlib.sha256(json.dumps(self._inputs(), default=repr).encode()).digest()

    def make(self, loaded: LoadedFunction) -> CallOutcome:
        """Call the function in this process. Raise a RecommenderError if that goes wrong."""
        profile, context = copy.deepcopy(self.profile), self._context()
        connections = _connection_counter()
        with loaded.code_folder.running(self.function.file):
            before, start, cpu_start = connections.count, time.perf_counter(), time.process_time()
            # Converting the result may run the researcher's code too.
            returned = _as_dict_or_list(loaded.function(profile, self.items, context))
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        try:
            result = self._encoded(self._one_per_item(returned))
        except _Unusable as unusable:
            raise self._result_error(str(unusable), loaded) from None
        return CallOutcome(result, seconds, cpu_seconds, connections.count > before)

    @abstractmethod
    def stand_in(self) -> bytes:
        """Return a made-up result, for a rehearsal that must not call the function."""

    @abstractmethod
    def _encoded(self, values: list[Any]) -> bytes:
        """Return the items' values as the result, or raise _Unusable."""

    def _inputs(self) -> list[Any]:
        draws = self.rng.bit_generator.state
        return [self.function.name, vars(self.profile), self.items, self.settings, draws]

    def _context(self) -> PluginContext:
        settings, rng = copy.deepcopy((dict(self.settings), self.rng))
        return PluginContext(read_only_copy(self.catalogue), settings, self.function.folder, rng)

    def _one_per_item(self, returned: object) -> list[Any]:
        """Return the values in the order of the items, or raise _Unusable."""
        if isinstance(returned, dict):
            for item in self.items:
                if item not in returned:
                    raise _Unusable(f"no {self.returns} for the item `{item}`")
            return [returned[item] for item in self.items]
        if not isinstance(returned, list | tuple):
            raise _Unusable(f"{returned!r:.60}")
        if len(returned) != len(self.items):
            raise _Unusable(f"{len(returned):,} {self.returns}s for {len(self.items):,} items")
        return list(returned)

    def _result_error(self, returned: str, loaded: LoadedFunction) -> RecommenderError:
        """Return the error for a faulty result, placed at the function's first line if possible."""
        message = f"The plug-in returned {returned}. Return {self.expected}."
        file = self.function.file
        code = getattr(loaded.function, "__code__", None)
        if code is None or Path(code.co_filename) != file:
            return RecommenderError(message, file=file)
        return RecommenderError(message, file=file, place=f"line {code.co_firstlineno}")


class ScoreCall(PluginCall):
    """A ScoreCall asks a plug-in for one score per item."""

    returns = "score"
    expected = "one finite number per item, as a list, an array or a mapping by ID"

    @staticmethod
    def scores_in(result: bytes) -> Floats:
        return np.frombuffer(result, dtype="<f8").astype(float)

    def stand_in(self) -> bytes:
        return copy.deepcopy(self.rng).random(len(self.items)).astype("<f8").tobytes()

    def _encoded(self, values: list[Any]) -> bytes:
        for item, score in zip(self.items, values, strict=True):
            is_number = isinstance(score, Real | np.bool_)
            if not (is_number and abs(cast(float, score)) < _LARGEST_SCORE):  # NaN fails this too.
                raise _Unusable(f"{score!r:.60} for the item `{item}`")
        return np.array(values, dtype="<f8").tobytes()


@dataclass(frozen=True, eq=False)
class NoteCall(PluginCall):
    """A NoteCall asks a plug-in for the note under each item of one list."""

    language: str

    returns = "note"
    expected = (
        f"one plain text of at most {MAX_NOTE_LENGTH:,} characters per item, as a list or a "
        'mapping by ID. An item with "" has no note'
    )

    @staticmethod
    def notes_in(result: bytes) -> list[str]:
        return list(json.loads(result))

    def stand_in(self) -> bytes:
        return self._encoded([f"[Stand-in for a note from {self.function.name}]"] * len(self.items))

    def _encoded(self, values: list[Any]) -> bytes:
        notes = []
        for item, value in zip(self.items, values, strict=True):
            if not isinstance(value, str):
                raise _Unusable(f"{value!r:.60} for the item `{item}`")
            note = " ".join(value.split())  # A page shows any run of white space as one space.
            if character := _NOT_TEXT.search(note):
                raise _Unusable(f"the character {character[0]!a} for the item `{item}`")
            if len(note) > MAX_NOTE_LENGTH:
                raise _Unusable(f"{len(note):,} characters for the item `{item}`")
            notes.append(note)
        return json.dumps(notes).encode()

    def _inputs(self) -> list[Any]:
        return [*super()._inputs(), self.language]

    def _context(self) -> NoteContext:
        return NoteContext(**vars(super()._context()), language=self.language)


class _Unusable(Exception):
    """A function's result cannot be used. The message completes "The plug-in returned …"."""


def _as_dict_or_list(result: Any) -> object:
    """Turn values by ID into a dict, and an array into a list. Anything else stays as it is."""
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


@lru_cache(maxsize=4)
def read_only_copy(catalogue: Catalogue) -> Catalogue:
    """Return the catalogue as plug-ins get it. The copy is made once."""
    return _ReadOnlyCatalogue(catalogue)


class _ConnectionCounter:
    """A _ConnectionCounter counts how often this process has reached for the network."""

    def __init__(self) -> None:
        self.count = 0
        sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: object) -> None:
        if event in ("socket.connect", "socket.getaddrinfo"):
            self.count += 1


@cache
def _connection_counter() -> _ConnectionCounter:
    """Return the one counter. Python cannot remove its hook, so it waits for the first call."""
    return _ConnectionCounter()
