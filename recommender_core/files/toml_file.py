"""Reading a TOML file into settings, with messages that a researcher can act on."""

import difflib
import tomllib
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from recommender_core.errors import InputError, InputErrors
from recommender_core.files.characters import character_at_fault, invisible_character_in

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError("This file is missing. Create it, or copy a bundled study's.", file=path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"The limit for a TOML file is {MAX_BYTES:,} bytes.", file=path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text)
        _check_depth(content)
        return content
    except RecursionError:
        message = f"Lists and tables may be nested {MAX_DEPTH} deep. Remove the extra brackets."
        raise InputError(message, file=path) from None
    except UnicodeDecodeError:
        raise InputError("TOML must be UTF-8. Save it with that encoding.", file=path) from None
    except ValueError as error:
        usual = 'Texts need straight "quotation marks", and numbers a decimal point.'
        cure = character_at_fault(text, str(error)) or usual
        raise InputError(f"This is not valid TOML: {error}. {cure}", file=path) from None


def _check_depth(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_depth(inner, depth + 1)


def read_settings(
    path: Path,
    model: type[Model],
    problems: list[InputError],
    doubts: list[InputError] | None = None,
) -> Model:
    return validated(read_toml(path), model, path, problems, doubts)


def validated(
    content: dict[str, Any],
    model: type[Model],
    path: Path,
    problems: list[InputError],
    doubts: list[InputError] | None = None,
    within: Sequence[str | int] = (),
    beside: Iterable[str] = (),
) -> Model:
    """Keys that can be done without go to `problems` and leave `content`, so the rest is checked.

    With `doubts`, what the first release accepted goes there instead. `within` is the place of
    `content` in its file, and `beside` are keys there that another model has taken.
    """
    while True:
        try:
            settings = model.model_validate(content)
            break
        except ValidationError as invalid:
            errors = invalid.errors()
        spare = [e for e in errors if e["type"] == "extra_forbidden" or _has_default(model, e)]
        if not spare:
            raise InputErrors(_explained(errors, path, within))
        for error in spare:
            *parents, key = error["loc"]
            valid = _model_at(model, parents).model_fields
            message = _message(error) if key in valid else unknown_key(str(key), [*valid, *beside])
            if key not in valid and key in model.model_fields and not within:
                message = "This belongs at the top of the file, above the first [section]. Move it."
            problems.append(
                InputError(message, file=path, place=place_of([*within, *error["loc"]]))
            )
            section: Any = content
            for parent in parents:
                section = section[parent]
            del section[key]
    for place, number in _flags_read_as_numbers(content, settings, within):
        message = f"This needs a number, and true or false counts as {number:g}. Write the number."
        (problems if doubts is None else doubts).append(InputError(message, file=path, place=place))
    return settings


def _flags_read_as_numbers(
    written: Any, read: Any, location: Sequence[str | int]
) -> Iterator[tuple[str, float]]:
    if isinstance(written, bool) and type(read) in (int, float):
        yield place_of(location), read
    elif isinstance(written, list) and isinstance(read, list | tuple):
        for index, pair in enumerate(zip(written, read, strict=False)):
            yield from _flags_read_as_numbers(*pair, [*location, index])
    elif isinstance(written, dict) and isinstance(read, BaseModel | dict):
        fields = dict(read)
        for key, inner in written.items():
            yield from _flags_read_as_numbers(inner, fields.get(key), [*location, key])


def _has_default(model: type[BaseModel], error: Mapping[str, Any]) -> bool:
    """Whether the error is in a single number or flag whose default can stand in."""
    try:
        *parents, key = error["loc"]
        return isinstance(_model_at(model, parents).model_fields[key].default, int | float)
    except (KeyError, StopIteration, ValueError):
        return False


def unknown_key(key: str, valid: Iterable[str]) -> str:
    if cause := invisible_character_in(key):
        return f"Unknown key. {cause}"
    nearest = difflib.get_close_matches(key.lower(), list(valid), n=1, cutoff=0)
    return f"Unknown key. Remove it, or did you mean `{nearest[0]}`?" if nearest else "Remove it."


def _model_at(model: type[BaseModel], location: Iterable[str | int]) -> type[BaseModel]:
    for key in location:
        if isinstance(key, str) and key in model.model_fields:  # Else it is a key of a dict.
            model = next(_models_in(model.model_fields[key].annotation))
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    is_class = typing.get_origin(annotation) is None and isinstance(annotation, type)
    if is_class and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def place_of(location: Iterable[str | int]) -> str:
    # Pydantic also names the branches of a union and a table's keys, which no file shows.
    parts = [part for part in location if not _is_pydantic_term(part)]
    return "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")


def _is_pydantic_term(part: str | int) -> bool:
    return isinstance(part, str) and ("[" in part or part in ("str", "int", "constrained-str"))


def _explained(
    errors: Iterable[Mapping[str, Any]], path: Path, within: Sequence[str | int]
) -> list[InputError]:
    by_place: dict[str, str] = {}
    for error in errors:
        place = place_of([*within, *error["loc"]])
        if error["type"] == "too_short" and any(p.startswith(f"{place}[") for p in by_place):
            continue  # Only short because an entry of the list was refused.
        by_place.setdefault(place, _message(error))
    return [InputError(message, file=path, place=place) for place, message in by_place.items()]


def _message(error: Mapping[str, Any]) -> str:
    is_no_such_name = error["type"] in ("string_pattern_mismatch", "literal_error")
    if is_no_such_name and (cause := invisible_character_in(str(error["input"]))):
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
