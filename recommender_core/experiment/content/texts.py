"""All that a participant reads, in one language."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

FIELD = re.compile(r"\{(\w+)\}")
"""A gap in a text, such as {count}, which the page fills."""
Entry = str | list[str]
Defaults = dict[str, Mapping[str, Entry]]
"""By key and language."""


def worded(english: str, german: str) -> dict[str, str]:
    return {"en": english, "de": german}


def has_defaults(language: str) -> bool:
    return language.partition("-")[0] in worded("", "")


def defaults_in(language: str, defaults: Mapping[str, Mapping[str, Entry]]) -> dict[str, Entry]:
    """A language without defaults gets the English."""
    family = language.partition("-")[0]
    return {key: texts.get(family, texts["en"]) for key, texts in defaults.items()}


@dataclass(frozen=True)
class Texts:
    language: str
    entries: Mapping[str, Entry]
    """What the study's own files say, by dotted key, such as `consent.title`."""
    defaults: Mapping[str, Entry] = field(default_factory=dict)
    """For the other keys. They are no part of a study's fingerprint."""

    def __contains__(self, key: str) -> bool:
        return key in self.entries or key in self.defaults

    def entry(self, key: str) -> Entry:
        return self.entries[key] if key in self.entries else self.defaults[key]

    def text(self, key: str, **values: object) -> str:
        return fill(str(self.entry(key)), values)

    def most_exact(self, general: str, exact: str) -> str:
        """Choose between the key of a text and that of a variant which fits one case better.

        Where a study words the general text itself, or switches it off, its choice stands unless
        it has also worded the variant.
        """
        is_reworded = general in self.entries or not self.text(general)
        return general if is_reworded and exact not in self.entries else exact

    def labels(self, key: str) -> list[str]:
        return list(self.entry(key))

    def number(self, value: float, decimals: int | None = None) -> str:
        written = f"{value:.10g}" if decimals is None else f"{value:.{decimals}f}"
        return written.replace(".", self.text("interface.decimal_mark"))

    def reworded(self, stand_ins: Mapping[str, str]) -> Self:
        """Each key gets the text of its stand-in, where the study has one."""
        own = {
            key: self.entries[other] for key, other in stand_ins.items() if other in self.entries
        }
        return replace(self, entries={**self.entries, **own})


def fill(text: str, values: Mapping[str, object]) -> str:
    return FIELD.sub(lambda gap: str(values.get(gap[1], gap[0])), text)


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
