"""The words for a study's identifiers, in sentences, tables and figures."""

import re
from collections.abc import Iterable, Mapping

_WORDS = {
    "top_hits": "the accuracy score",
    "graphic_precise": "precise graphic",
    "graphic_vague": "vague graphic",
    "numeric_precise": "precise numeric",
    "numeric_vague": "vague numeric",
    "star_numeric": "stars-and-number",
    "star_only": "stars-only",
}
_LEVEL_OF = re.compile(r"(\w+)\[(\w+)\]")


def spoken(name: object) -> str:
    return _WORDS.get(str(name), str(name).replace("_", " "))


def measure_name(name: str) -> str:
    """As in “picked stars” (offer), for offer.picked.stars."""
    step, _, own = name.partition(".")
    return f"“{spoken(own).replace('.', ' ')}” ({spoken(step)})" if own else f"“{spoken(name)}”"


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    *others, last = map(spoken, names)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def level_name(factor: str, level: str) -> str:
    """As in "with the binary display" and "with no intervention"."""
    article = {"no": "no", "yes": "the"}.get(level, f"the {spoken(level)}")
    return f"{article} {spoken(factor)}"


def cell_name(cell: Mapping[str, str]) -> str:
    return listed(level_name(factor, level) for factor, level in cell.items())


def term_name(term: str, words: Mapping[str, str] | None = None) -> str:
    """A model's term, such as display[binary]:high. `words` has those for the model's own parts."""
    parts = []
    for part in term.split(":"):
        if level := _LEVEL_OF.fullmatch(part):
            parts.append(f"{spoken(level[1])} ({spoken(level[2])})")
        else:
            parts.append((words or {}).get(part, spoken(part)))
    return " × ".join(parts)
