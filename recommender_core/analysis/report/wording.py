"""Turn a study's identifiers into words for sentences, tables and figures."""

import re
from collections.abc import Iterable, Mapping

from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.prose import joined

_WORDS = {
    "top_hits": "the accuracy score",
    "graphic_precise": "precise graphic",
    "graphic_vague": "vague graphic",
    "numeric_precise": "precise numeric",
    "numeric_vague": "vague numeric",
    "star_numeric": "stars-and-number",
    "star_only": "stars-only",
}
"""These identifiers would read badly with spaces in place of their underscores."""
_FACTOR_AT_LEVEL = re.compile(r"(\w+)\[(\w+)\]")


def spoken(name: object) -> str:
    """Return an identifier in words, as in "future use" for `future_use`."""
    return _WORDS.get(str(name), str(name).replace("_", " "))


def shortened(text: str, characters: int) -> str:
    """Cut a label that is too long for a figure."""
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def listed(names: Iterable[str]) -> str:
    """Return identifiers in words, as in "age, gender and future use"."""
    return joined(map(spoken, names))


def measure_name(labels: Labels, name: str) -> str:
    """Return a measure's label, with its step where many stand together: "time taken (offer)"."""
    step, _, own_name = name.partition(".")
    if not own_name or name in labels.measures:
        return labels.factor(name)
    return f"{labels.measure(name)} ({spoken(step)})"


def level_name(factor: str, level: str) -> str:
    """Return a level in words, as in "the binary display" or "no intervention"."""
    if level == "no":
        return f"no {spoken(factor)}"
    if level == "yes":
        return f"the {spoken(factor)}"
    return f"the {spoken(level)} {spoken(factor)}"


def cell_name(cell: Mapping[str, str]) -> str:
    """Return a cell in words, as in "the biased recommender and no intervention"."""
    return listed(level_name(factor, level) for factor, level in cell.items())


def term_name(term: str, words: Mapping[str, str] | None = None) -> str:
    """Return a model's term in words, as in "display (binary) × high" for `display[binary]:high`.

    `words` overrides the words for single parts of the term.
    """
    parts = []
    for part in term.split(":"):
        if match := _FACTOR_AT_LEVEL.fullmatch(part):
            parts.append(f"{spoken(match[1])} ({spoken(match[2])})")
        elif words and part in words:
            parts.append(words[part])
        else:
            parts.append(spoken(part))
    return " × ".join(parts)
