"""Read a TOML file, and say in plain words what is wrong if it cannot be read."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from recommender_core.errors import InputError
from recommender_core.files import validation
from recommender_core.files.characters import character_at_fault

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    """Return the content of a TOML file, or raise an InputError that says how to mend the file."""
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
        usual_cure = 'Texts need straight "quotation marks", and numbers a decimal point.'
        cure = character_at_fault(text, str(error)) or usual_cure
        raise InputError(f"This is not valid TOML: {error}. {cure}", file=path) from None


def read_settings(
    path: Path,
    model: type[Model],
    problems: list[InputError],
    doubts: list[InputError] | None = None,
) -> Model:
    """Read a TOML file into `model`. `validation.validated` explains `problems` and `doubts`."""
    return validation.validated(read_toml(path), model, path, problems, doubts)


def _check_depth(value: Any, depth: int = 0) -> None:
    """Raise a RecursionError, as the parser does at a greater depth, if `value` nests too deep."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            _check_depth(inner, depth + 1)
