"""Hold the words by which reports call a study's factors, levels, measures and hypotheses.

Labels are for the readers of a paper. No participant sees one, so they are no part of the study's
fingerprint. Whatever has no label is called by its name, in words.
"""

from collections.abc import Mapping
from typing import Annotated

from pydantic import StringConstraints

from recommender_core.files.settings import Settings

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]

_OWN_MEASURES = {
    "seconds": "time taken",
    "picked": "pick",
    "picked_any": "picking any item",
    "picked_position": "position of the picked item",
    "pick_seconds": "time to pick",
    "popularity": "popularity of the list",
    "diversity": "diversity of the list",
    "utility": "predicted utility of the list",
    "plays": "number of plays",
    "seconds_played": "time played",
    "price": "willingness to pay",
    "shown": "rating shown",
    "predicted": "predicted rating",
    "drift": "drift of the rating from the true prediction",
    "accuracy": "ranking accuracy",
    "understood": "understanding of the payment rule",
    "attempts": "number of attempts",
    "correct": "number of right answers",
}
"""The measures STEP.NAME that steps record by themselves, in words."""


class Labels(Settings):
    """Labels holds what a study calls its parts, and words those that it has not labelled."""

    factors: dict[str, str] = {}
    levels: dict[str, dict[str, str]] = {}
    """The labels stand by factor, and then by level."""
    measures: dict[str, str] = {}
    hypotheses: dict[str, str] = {}

    def factor(self, name: str) -> str:
        """Return the words for a factor, or for an entry question that stands in for one."""
        return self.factors.get(name) or self.measure(name)

    def level(self, factor: str, level: str) -> str:
        """Return the words for a level where its factor is named beside it, as in a table."""
        return self.levels.get(factor, {}).get(level) or _in_words(level)

    def condition(self, factor: str, level: str) -> str:
        """Return words for a level that can follow "with", such as "the biased recommender"."""
        if level in self.levels.get(factor, {}):
            return self.level(factor, level)
        if level == "no":
            return f"no {self.factor(factor)}"
        if level == "yes":
            return f"the {self.factor(factor)}"
        return f"the {_in_words(level)} {self.factor(factor)}"

    def cell(self, levels: Mapping[str, str]) -> str:
        """Return the words for one level of each of several factors, as on a figure's axis."""
        return ", ".join(self.level(factor, level) for factor, level in levels.items())

    def measure(self, name: str) -> str:
        """Return the words for a measure, such as "fsa of the picked item"."""
        if name in self.measures:
            return self.measures[name]
        _, _, own_name = name.partition(".")
        if own_name.startswith("picked."):
            return f"{_in_words(own_name.removeprefix('picked.'))} of the picked item"
        words = self.measures.get(own_name) or _OWN_MEASURES.get(own_name)
        return words or _in_words(own_name or name)

    def hypothesis(self, name: str) -> str:
        """Return the words for a hypothesis."""
        return self.hypotheses.get(name) or _in_words(name)


def _in_words(name: str) -> str:
    return name.replace("_", " ")
