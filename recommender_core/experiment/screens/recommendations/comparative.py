"""Questions that compare lists: asked about the sides, and stored against the recommenders."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace

from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.asking import Answers

LETTERS = string.ascii_uppercase
"""The lists' neutral names, in the order shown."""
_LETTER = re.compile(r"(?<![A-Za-z])[AB](?![A-Za-z])")
_SIDE = re.compile(r"(?:list_?)?([abc])")


def is_scale(question: Question) -> bool:
    """It runs from the first list to the second."""
    return question.type == "likert" and not question.is_attention_check


def sides_of(question: Question) -> dict[str, int]:
    """For a choice among the lists: the options that name one, each with its place from 0."""
    sides = {}
    for option in question.options:
        named = _SIDE.fullmatch(option)
        if named:
            sides[option] = "abc".index(named[1])
    return sides if len(sides) > 1 and not question.is_attention_check else {}


def runs_from_a_to_b(labels: Sequence[str]) -> bool:
    """As "Much more A than B" to "Much more B than A" does."""
    return [_LETTER.findall(label)[:1] for label in (labels[0], labels[-1])] == [["A"], ["B"]]


def against_recommenders(asked: Asked, answer: float | str | None, shown: Sequence[str]) -> Answers:
    """A scale gives each list the answer as if that list had been at its high end."""
    if is_scale(asked.question):
        mirrored = len(asked.points) + 1 - answer if isinstance(answer, float) else None
        return [(_about(asked, 1), mirrored), (_about(asked, 2), answer)]
    sides = sides_of(asked.question)
    if isinstance(answer, str) and answer in sides:
        return [(asked, shown[sides[answer]])]
    return [(asked, answer)]


def _about(asked: Asked, number: int) -> Asked:
    return replace(asked, section=replace(asked.section, list=number, per_list=True))
