"""Texts holds all that a participant reads, in one language."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

GAP = re.compile(r"\{(\w+)\}")
"""This finds a gap in a text, such as {count}, which the page fills."""
Entry = str | list[str]
"""An Entry is a text, or the list of a scale's labels."""
Defaults = dict[str, Mapping[str, Entry]]
"""Defaults holds built-in texts, by key and then by language."""
_RIGHT_TO_LEFT = {
    *("ar", "arz", "ary", "ckb", "dv", "fa", "he", "iw", "ks", "lrc", "mzn", "nqo", "pnb"),
    *("prs", "ps", "sd", "syr", "ug", "ur", "yi"),
}
_RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "rohg", "syrc", "thaa"}


def bilingual(english: str, german: str) -> dict[str, str]:
    """Return a default text in the two languages that are built in."""
    return {"en": english, "de": german}


def has_defaults(language: str) -> bool:
    """Say whether default texts exist in this language. `de-at` counts as `de`."""
    return language.partition("-")[0] in ("en", "de")


def direction_of(language: str) -> str:
    """Return "rtl" or "ltr". A script in the code decides, as in `ku-arab` or `ug-latn`."""
    family, _, variant = language.partition("-")
    if len(variant) == 4 and variant.isalpha():
        return "rtl" if variant in _RIGHT_TO_LEFT_SCRIPTS else "ltr"
    return "rtl" if family in _RIGHT_TO_LEFT else "ltr"


def defaults_in(language: str, defaults: Mapping[str, Mapping[str, Entry]]) -> dict[str, Entry]:
    """Return the default texts in one language. A language without any gets the English."""
    family = language.partition("-")[0]
    return {key: texts.get(family, texts["en"]) for key, texts in defaults.items()}


@dataclass(frozen=True)
class Texts:
    """Texts finds a text by its key: in the study's own wording, or else among the defaults."""

    language: str
    entries: Mapping[str, Entry]
    """What the study's own files say, by dotted key, such as `consent.title`."""
    defaults: Mapping[str, Entry] = field(default_factory=dict)
    """The built-in texts for all other keys. They are no part of a study's fingerprint."""

    def __contains__(self, key: str) -> bool:
        return key in self.entries or key in self.defaults

    def entry(self, key: str) -> Entry:
        return self.entries[key] if key in self.entries else self.defaults[key]

    def text(self, key: str, **values: object) -> str:
        """Return the text of this key, with `values` in its gaps."""
        return fill(str(self.entry(key)), values)

    def most_exact(self, general: str, exact: str) -> str:
        """Choose between the key of a text and that of a variant which fits one case better.

        Where a study words the general text itself, or switches it off, its choice stands unless
        it has also worded the variant.
        """
        is_reworded = general in self.entries or not self.text(general)
        return general if is_reworded and exact not in self.entries else exact

    def labels(self, key: str) -> list[str]:
        """Return the list of a scale's labels that has this key."""
        return list(self.entry(key))

    def number(self, value: float, decimals: int | None = None) -> str:
        """Write a number with the language's decimal mark."""
        written = f"{value:.10g}" if decimals is None else f"{value:.{decimals}f}"
        return written.replace(".", self.text("interface.decimal_mark"))

    def reworded(self, stand_ins: Mapping[str, str]) -> Self:
        """Return a copy in which each key has its stand-in's text, where the study has one."""
        own = {
            key: self.entries[other] for key, other in stand_ins.items() if other in self.entries
        }
        return replace(self, entries={**self.entries, **own})


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put values into the gaps of a text. A gap without a value stays as it is."""
    return GAP.sub(lambda gap: str(values.get(gap[1], gap[0])), text)


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values of nested tables, each with its dotted key, such as `consent.title`."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
