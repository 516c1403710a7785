"""Validate what a researcher wrote against a settings class, and explain each fault plainly.

This is the one place that translates pydantic's errors. A "location" is pydantic's path to a
value, such as ("steps", 0, "name"), and a "place" is that path for a reader: steps[1].name.
"""

import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from recommender_core.errors import Finding, InputError, InputErrors, nearest_name
from recommender_core.files.characters import invisible_character_in

Model = TypeVar("Model", bound=BaseModel)


def validated(
    content: dict[str, Any],
    model: type[Model],
    path: Path,
    problems: list[InputError],
    doubts: list[InputError] | None = None,
    within: Sequence[str | int] = (),
    beside: Iterable[str] = (),
) -> Model:
    """Return `content` as an instance of `model`, finding as many faults in one pass as possible.

    An unknown key, or a faulty value that has a default, is added to `problems` and removed from
    `content`, so that the rest is still checked. Any other fault raises InputErrors.

    A true or false in the place of a number goes to `doubts` if that list is given, and otherwise
    to `problems`. `within` is the location of `content` in the file `path`, and `beside` names the
    keys at that location which another model reads.
    """
    while True:
        try:
            settings = model.model_validate(content)
            break
        except ValidationError as invalid:
            errors = invalid.errors()
        removable = [error for error in errors if _can_do_without(model, error)]
        findings = _findings(removable or errors, model, within, beside, is_whole_file=not within)
        faults = [InputError(message, file=path, place=place) for place, message in findings]
        if not removable:
            raise InputErrors(faults)
        problems += faults
        for error in removable:
            _remove(content, error["loc"])
    for place, number in _flags_read_as_numbers(content, settings, within):
        message = f"This needs a number, and true or false counts as {number:g}. Write the number."
        reported = problems if doubts is None else doubts
        reported.append(InputError(message, file=path, place=place))
    return settings


def findings_in(
    invalid: ValidationError,
    model: type[BaseModel],
    beside: Iterable[str] = (),
) -> list[Finding]:
    """Return a place and a plain message for each fault that pydantic found in a `model`.

    `beside` names further keys that are allowed next to the model's own, to be suggested too.
    """
    return _findings(invalid.errors(), model, (), beside, is_whole_file=False)


def unknown_key(key: str, valid: Iterable[str]) -> str:
    """Return the message for a key that is not among the `valid` ones."""
    if cause := invisible_character_in(key):
        return f"Unknown key. {cause}"
    if meant := nearest_name(key, valid, however_far=True):
        return f"Unknown key. Remove it, or did you mean `{meant}`?"
    return "Remove it."


def place_of(location: Iterable[str | int]) -> str:
    """Return a location as a reader would write it, with the entries of a list counted from 1."""
    place = ""
    for part in location:
        if isinstance(part, int):
            place += f"[{part + 1}]"
        elif not _is_pydantic_term(part):
            place += f".{part}"
    return place.lstrip(".")


def _is_pydantic_term(part: str) -> bool:
    """Tell whether this part of a location names a branch of a union, which no file shows."""
    return "[" in part or part in ("str", "int", "constrained-str")


def _can_do_without(model: type[BaseModel], error: Mapping[str, Any]) -> bool:
    """Tell whether the error is an unknown key, or lies in a number or flag with a default."""
    if error["type"] == "extra_forbidden":
        return True
    try:
        *parents, key = error["loc"]
        return isinstance(_model_at(model, parents).model_fields[key].default, int | float)
    except (KeyError, StopIteration, ValueError):
        return False


def _remove(content: Any, location: Sequence[str | int]) -> None:
    """Delete the key at this location from the nested tables and lists of `content`."""
    *parents, key = location
    for parent in parents:
        content = content[parent]
    del content[key]


def _flags_read_as_numbers(
    written: Any, read: Any, location: Sequence[str | int]
) -> Iterator[tuple[str, float]]:
    """Yield the place and the number of each true or false that pydantic has read as 1 or 0."""
    if isinstance(written, bool) and type(read) in (int, float):
        yield place_of(location), read
    elif isinstance(written, list) and isinstance(read, list | tuple):
        for index, (written_entry, read_entry) in enumerate(zip(written, read, strict=False)):
            yield from _flags_read_as_numbers(written_entry, read_entry, [*location, index])
    elif isinstance(written, dict) and isinstance(read, BaseModel | dict):
        fields = dict(read)
        for key, inner in written.items():
            yield from _flags_read_as_numbers(inner, fields.get(key), [*location, key])


def _model_at(model: type[BaseModel], location: Iterable[str | int]) -> type[BaseModel]:
    """Return the settings class of the section at this location within `model`."""
    for key in location:
        # Any other part is an index of a list or a key of a dict.
        if isinstance(key, str) and key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation))
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield the settings classes that a type such as `list[Step] | None` mentions."""
    is_class = typing.get_origin(annotation) is None and isinstance(annotation, type)
    if is_class and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _findings(
    errors: Iterable[Mapping[str, Any]],
    model: type[BaseModel],
    within: Sequence[str | int],
    beside: Iterable[str],
    is_whole_file: bool,
) -> list[Finding]:
    """Translate pydantic's errors, keeping only the first at each place."""
    messages: dict[str, str] = {}
    for error in errors:
        place = place_of([*within, *error["loc"]])
        has_faulty_entry = any(other.startswith(f"{place}[") for other in messages)
        if error["type"] == "too_short" and has_faulty_entry:
            continue  # The list is only too short because that entry was refused.
        if error["type"] == "extra_forbidden":
            message = _message_for_key(error["loc"], model, beside, is_whole_file)
        else:
            message = _message_for_value(error)
        messages.setdefault(place, message)
    return list(messages.items())


def _message_for_key(
    location: Sequence[str | int],
    model: type[BaseModel],
    beside: Iterable[str],
    is_whole_file: bool,
) -> str:
    """Return what to tell a researcher about a key that its section does not have."""
    *parents, key = location
    if is_whole_file and key in model.model_fields:
        return "This belongs at the top of the file, above the first [section]. Move it."
    return unknown_key(str(key), [*_model_at(model, parents).model_fields, *beside])


def _message_for_value(error: Mapping[str, Any]) -> str:
    """Return what to tell a researcher about a value that pydantic refused."""
    if error["type"] in ("string_pattern_mismatch", "literal_error"):
        cause = invisible_character_in(str(error["input"]))
        if cause:
            return cause
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "missing":
            return "This is missing. Add it."
        case "string_pattern_mismatch" if error["loc"][0] == "prolific":
            return "Paste the code alone: in Prolific's link, it is what follows cc=."
        case "string_pattern_mismatch" if error["input"].endswith(".toml"):
            return f"Write {error['input']!r} without .toml."
        case "too_long" if str(error["loc"][-1]).endswith("_range"):
            return "Write two numbers, with decimal points: [3.5, 4.5]."
        case "string_pattern_mismatch":
            return (
                f"{error['input']!r} has characters that cannot be used here. Write names in "
                "lower-case letters, digits and _, and languages like en or pt-br."
            )
        case "string_type":
            return f'Write a text in "quotation marks", not {error["input"]!r:.80}.'
        case "dict_type" | "model_type":
            return f"Write a table, such as {{ key = …, key = … }}, not {error['input']!r:.80}."
        case "tuple_type" | "list_type" if len(error["loc"]) == 1 and type(error["input"]) is dict:
            key = error["loc"][0]
            return f"Write [[{key}]] with two brackets, or a list in square brackets."
        case "tuple_type" | "list_type":
            return f"Write a list in square brackets, not {error['input']!r}."
    return f"{error['msg'].replace('Tuple', 'The list')}; found {error['input']!r:.80}."
