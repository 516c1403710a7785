"""Settings given by level, such as `length = { by = "size", short = 5, long = 15 }`.

A table with nothing but `by` stands for the level's own name.
"""

from collections.abc import Iterator, Mapping
from typing import Any

BY = "by"


def is_by_level(value: Any) -> bool:
    return isinstance(value, dict) and BY in value


def tables_in(value: Any, place: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Every table with `by`, however deep, and its dotted place."""
    if is_by_level(value):
        yield place, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from tables_in(inner, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from tables_in(inner, place)


def factors_in(value: Any) -> list[str]:
    return list(dict.fromkeys(str(table[BY]) for _, table in tables_in(value)))


def resolved(value: Any, levels: Mapping[str, str]) -> Any:
    """The value at these levels. Raises KeyError for a factor or level that it lacks."""
    if is_by_level(value):
        level = levels[value[BY]]
        return level if len(value) == 1 else resolved(value[level], levels)
    if isinstance(value, dict):
        return {key: resolved(inner, levels) for key, inner in value.items()}
    if isinstance(value, list):
        return [resolved(inner, levels) for inner in value]
    return value
