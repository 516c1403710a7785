"""Reading a study around its faults, so that one run of `check` can name them all.

A faulty part of a file is reported and left out, and the rest is checked without it. What was left
out is noted, so that `checks/follow_ons.py` can hold back the errors that only its absence causes.
"""

import difflib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from recommender_core.errors import InputError
from recommender_core.files.toml_file import Model


class Part(NamedTuple):
    """A key of a file or a step, or one named entry under it, such as one factor."""

    key: str
    entry: str | None = None


class FaultyStep(NamedTuple):
    name: str
    type: str | None
    """As it was probably meant. None if it might have been meant as any."""
    keys: frozenset[str]
    """The faulty settings, which the step has lost."""
    is_dropped: bool
    """Whether it could not be kept even without them."""
    untreated: bool
    """Whether it comes before `assign`."""
    words: frozenset[str]
    """All the keys and strings that it holds, and so every name that it may refer to."""


@dataclass
class LeftOut:
    parts: set[Part] = field(default_factory=set)
    """Of study.toml."""
    steps: list[FaultyStep] = field(default_factory=list)
    questionnaires: dict[str, set[Part]] = field(default_factory=dict)
    """The faulty parts of each, by its name."""

    def lacks(self, key: str, entry: object = None) -> bool:
        """Whether this section of study.toml was left out, or this entry of it."""
        return bool(self.parts & {Part(key), Part(key, str(entry).lower())})

    def entries(self, key: str) -> list[str]:
        return [part.entry for part in self.parts if part.key == key and part.entry]


def nearest(written: str, valid: Collection[str]) -> str | None:
    """What was probably meant."""
    return next(iter(difflib.get_close_matches(written.lower(), valid, n=1)), None)


def words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from words_in(inner)


def read_around_faults(
    content: dict[str, Any],
    model: type[Model],
    validate: Callable[[dict[str, Any], type[Model]], Model],
    problems: list[InputError],
    collections: Collection[str] = (),
    stand_ins: Mapping[str, Any] | None = None,
) -> tuple[Model | None, set[Part]]:
    """The settings without their faulty parts, or None if they cannot do without; and those parts.

    `validate` words the errors. Of the keys in `collections`, only the faulty entries are left out
    of `content`. `stand_ins` has values for required keys.
    """
    faulty = {_part_at(at, content, model, collections) for at in faults_in(content, model) if at}
    try:
        return validate(content, model), faulty
    except InputError as error:
        problems += error.problems
    # From the end, so that removing an entry of a list does not move the other faulty ones.
    for key, *inner in sorted({at[:2] for at in faults_in(content, model) if at}, reverse=True):
        if key in collections and inner:
            del content[key][inner[0]]
        else:
            content.pop(key, None)
    content = {**(stand_ins or {}), **content}
    return None if faults_in(content, model) else model.model_validate(content), faulty


def faults_in(content: dict[str, Any], model: type[BaseModel]) -> list[tuple[Any, ...]]:
    """The location of each. It is empty where several keys do not fit each other."""
    try:
        model.model_validate(content)
    except ValidationError as invalid:
        return [error["loc"] for error in invalid.errors()]
    return []


def _part_at(
    location: tuple[Any, ...],
    content: dict[str, Any],
    model: type[BaseModel],
    collections: Collection[str],
) -> Part:
    key, *inner = location
    if key not in model.model_fields:  # It may be a misspelling of another key.
        return Part(nearest(key, model.model_fields) or key)
    if key not in collections or not inner:
        return Part(key)
    entry = content[key][inner[0]]
    if isinstance(content[key], list):
        name = entry.get("name") if isinstance(entry, dict) else None
        return Part(key, name.lower() if isinstance(name, str) else None)
    return Part(key, inner[0].lower())
