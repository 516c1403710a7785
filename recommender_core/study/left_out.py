"""Read a study's files around their faults, so that one run of `check` can name them all.

A faulty part of a file is reported and left out, and the rest is checked without it. What was left
out is noted, so that `checks/follow_ons.py` can hold back the errors that only its absence causes.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from recommender_core.errors import InputError, nearest_name
from recommender_core.files.validation import Model


class FilePart(NamedTuple):
    """A FilePart is a key of a file or a step, or one named entry under it, such as one factor."""

    key: str
    entry: str | None = None


class FaultyStep(NamedTuple):
    """Note what is known of a step that was dropped, or has lost some settings."""

    name: str
    type: str | None
    """The type that was probably meant, or None if it could have been any."""
    keys: frozenset[str]
    """The faulty settings, which the step has lost."""
    is_dropped: bool
    """Whether the step could not be kept even without those settings."""
    is_before_assignment: bool
    words: frozenset[str]
    """All keys and strings that the step holds, and so every name that it may refer to."""


@dataclass
class LeftOut:
    """Collect all the faulty parts without which a study was read."""

    parts: set[FilePart] = field(default_factory=set)
    """The faulty sections and entries of study.toml."""
    steps: list[FaultyStep] = field(default_factory=list)
    questionnaires: dict[str, set[FilePart]] = field(default_factory=dict)
    """The faulty parts of each questionnaire, by its name."""

    @property
    def has_settings(self) -> bool:
        """Tell whether anything of study.toml was left out."""
        return bool(self.parts or self.steps)

    def lacks(self, key: str, entry: object = None) -> bool:
        """Tell whether this section of study.toml was left out, or this entry of it."""
        return FilePart(key) in self.parts or FilePart(key, str(entry).lower()) in self.parts

    def entries(self, key: str) -> list[str]:
        """Return the names of the entries that were left out of this section."""
        return [part.entry for part in self.parts if part.key == key and part.entry]


def words_in(value: Any) -> Iterator[str]:
    """Yield every key and every string in a value that was read from TOML."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from words_in([*value, *value.values()])
    elif isinstance(value, list):
        for inner in value:
            yield from words_in(inner)


def read_around_faults(
    content: dict[str, Any],
    model: type[Model],
    validate: Callable[[dict[str, Any], type[Model]], Model],
    problems: list[InputError],
    collections: Collection[str] = (),
    stand_ins: Mapping[str, Any] | None = None,
) -> tuple[Model | None, set[FilePart]]:
    """Return `content` as a `model` without its faulty parts, and those parts.

    The first result is None if the model cannot do without them. `validate` words the errors,
    which are added to `problems`. A key in `collections` loses only its faulty entries, and any
    other faulty key is removed whole. `stand_ins` has the values that replace required keys.
    """
    faulty = {
        _part_at(location, content, model, collections)
        for location in fault_locations(content, model)
        if location
    }
    try:
        return validate(content, model), faulty
    except InputError as error:
        problems += error.problems
    starts = {location[:2] for location in fault_locations(content, model) if location}
    # Start at the end, so that removing an entry of a list does not move the other faulty ones.
    for key, *inner in sorted(starts, reverse=True):
        if key in collections and inner:
            del content[key][inner[0]]
        else:
            content.pop(key, None)
    try:
        return model.model_validate({**(stand_ins or {}), **content}), faulty
    except ValidationError:
        return None, faulty


def fault_locations(content: dict[str, Any], model: type[BaseModel]) -> list[tuple[Any, ...]]:
    """Return the path of keys to each fault. It is empty if several keys do not fit together."""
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
) -> FilePart:
    """Return the part of the file that a fault at this location spoils."""
    key, *inner = location
    if key not in model.model_fields:  # It may be a misspelling of another key.
        return FilePart(nearest_name(key, model.model_fields) or key)
    if key not in collections or not inner:
        return FilePart(key)
    if not isinstance(content[key], list):
        return FilePart(key, inner[0].lower())
    entry = content[key][inner[0]]
    if isinstance(entry, dict) and isinstance(entry.get("name"), str):
        return FilePart(key, entry["name"].lower())
    return FilePart(key)
