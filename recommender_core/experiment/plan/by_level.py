"""Handle settings whose value depends on the level of a factor.

In `study.toml`, such a setting is a table whose key `by` names the factor:

    length = { by = "size", short = 5, long = 15 }

A table with nothing but `by` stands for the name of the level itself. Tables may be nested, so that
a value can depend on two factors.
"""

from collections.abc import Iterator, Mapping
from typing import Any

BY = "by"


def is_by_level(value: Any) -> bool:
    """Return whether the value is a table that gives one value for each level of a factor."""
    return isinstance(value, dict) and BY in value


def by_level_tables(value: Any, place: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield every by-level table within the value, however deep, after its dotted key."""
    if is_by_level(value):
        yield place, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from by_level_tables(inner, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from by_level_tables(inner, place)


def factors_in(value: Any) -> list[str]:
    """Return the factors on which the value depends, each once, in the order of appearance."""
    return list(dict.fromkeys(str(table[BY]) for _, table in by_level_tables(value)))


def value_at_levels(value: Any, levels: Mapping[str, str]) -> Any:
    """Return the value with each by-level table replaced by its entry for these levels.

    Raise KeyError if `levels` lacks a table's factor, or a table lacks the level.
    """
    if is_by_level(value):
        level = levels[value[BY]]
        if len(value) == 1:
            return level
        return value_at_levels(value[level], levels)
    if isinstance(value, dict):
        return {key: value_at_levels(inner, levels) for key, inner in value.items()}
    if isinstance(value, list):
        return [value_at_levels(inner, levels) for inner in value]
    return value
