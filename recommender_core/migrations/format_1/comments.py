"""A TOML file's comments, by the key that each stands above or beside."""

import re
from collections.abc import Iterator

import tomlkit
from tomlkit.container import Container
from tomlkit.items import Array, Comment, InlineTable, Table


class Comments:
    def __init__(self, text: str) -> None:
        self._by_key: dict[str, list[str]] = {}
        above: list[str] = []
        for key, beside in _in_order(tomlkit.parse(text), ""):
            above += beside
            if key:
                self._by_key.setdefault(key, []).extend(above)
                above = []
        self._by_key[""] = above

    def take(self, key: str) -> list[str]:
        return self._by_key.pop(key, [])

    def take_all(self, section: str = "") -> list[str]:
        """Of a section and its keys, or all that are left."""
        keys = [key for key in self._by_key if not section or f"{key}.".startswith(f"{section}.")]
        return [line for key in keys for line in self.take(key)]


def _in_order(container: Container, prefix: str) -> Iterator[tuple[str, list[str]]]:
    """A comment on a line of its own has no key."""
    for name, item in container.body:
        if isinstance(item, Comment):
            yield "", [item.trivia.comment.strip()]
        elif name is not None:
            key = prefix + name.key
            beside = [item.trivia.comment.strip()] if item.trivia.comment else []
            if isinstance(item, Array):
                beside += [line.strip() for line in re.findall("#.*", item.as_string())]
            yield key, beside
            if isinstance(item, Table | InlineTable):
                yield from _in_order(item.value, f"{key}.")
