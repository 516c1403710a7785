"""Hold the words by which reports call a study's factors, levels, measures, hypotheses and items.

Labels are for the readers of a paper. No participant sees one, so they are no part of the study's
fingerprint. Whatever has no label is called by its name, in words.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints

from recommender_core.experiment.prose import spoken
from recommender_core.files.settings import Settings

if TYPE_CHECKING:
    from recommender_core.experiment.plan.plan import Measure


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=300),
    AfterValidator(_on_one_line),
]

_OWN_MEASURES = {
    "seconds": "time taken",
    "picked": "pick",
    "picked_any": "picking any {item}",
    "picked_position": "position of the picked {item}",
    "pick_seconds": "time to pick",
    "popularity": "popularity of the list",
    "diversity": "diversity of the list",
    "utility": "predicted utility of the list",
    "plays": "number of plays",
    "seconds_played": "time played",
    "price": "willingness to pay",
    "rating": "rating given",
    "shown": "rating shown",
    "predicted": "predicted rating",
    "drift": "drift of the rating from the true prediction",
    "accuracy": "ranking accuracy",
    "understood": "understanding of the payment rule",
    "attempts": "number of attempts",
    "correct": "number of right answers",
    "liked": "liking a recommended {item}",
    "disliked": "disliking a recommended {item}",
    "opened": "opening a recommended {item}",
    "rated": "rating a recommended {item}",
    "seconds_seen": "time in view per {item}",
    "likes": "number of likes",
    "adjustments": "number of adjustments",
    "searches": "number of searches",
    "ticked": "number of favourites",
    "length": "length of the list",
    "stereotypy": "stereotypy of the list",
}
"""The measures STEP.NAME that steps record by themselves, in words."""
_ACT = re.compile(r"(picking|understanding|liking|disliking|opening|answering|rating a) ")
_LEVELS_WITHOUT = ("no", "none", "off", "without")
_LEVELS_WITH = ("yes", "on", "with")
_ARTICLE = re.compile(r"(the|an?) (?=\S)")


class Labels(Settings):
    """Labels holds what a study calls its parts, and words those that it has not labelled."""

    factors: dict[str, str] = {}
    levels: dict[str, dict[str, str]] = {}
    """The labels stand by factor or question, and then by level or option."""
    measures: dict[str, str] = {}
    hypotheses: dict[str, str] = {}
    item: str = "item"
    items: str = "items"
    """These two say what the catalogue holds, such as "film" and "films"."""

    # The plan fills these in from its design, so they are not stored.
    words_of_measures: dict[str, str] = Field({}, exclude=True)
    questions: frozenset[str] = Field(frozenset(), exclude=True)
    """A level of one of these is an answer, which tells of the person and not of a treatment."""

    def for_design(self, factors: Collection[str], measures: Sequence["Measure"]) -> Self:
        """Return these labels with words for each of the measures, so that no two read alike."""
        steps_recording = Counter(measure.name for measure in measures)
        words = {}
        unlabelled = {}
        for measure in measures:
            in_step = f"{measure.step}.{measure.name}"
            own = self._words_of(measure.name)
            if measure.question and measure.ticked and measure.name not in self.measures:
                option = self.level(measure.question, measure.ticked)
                own = f"{self._words_of(measure.question)}: {option}"
            if not measure.questionnaire:
                unlabelled[measure.name] = own
            elif steps_recording[measure.name] == 1:  # Both names then mean the same.
                label = self.measures.get(in_step) or own
                words[measure.name] = words[in_step] = label
            else:
                words[measure.name] = own
                words[in_step] = self.measures.get(in_step) or _at(words[measure.name], in_step)
        uses = Counter([*unlabelled.values(), *set(words.values())])
        for name, text in unlabelled.items():
            words[name] = text if uses[text] == 1 or name in self.measures else _at(text, name)
        questions = frozenset(m.name for m in measures if m.question and m.name not in factors)
        return self.model_copy(update={"words_of_measures": words, "questions": questions})

    def factor(self, name: str) -> str:
        """Return the words for a factor, or for an entry question that stands in for one."""
        return self.factors.get(name) or self.measure(name)

    def level(self, factor: str, level: str) -> str:
        """Return the words for a level where its factor is named beside it, as in a table."""
        label = self.levels.get(factor, {}).get(level)
        if label is None:
            return spoken(level)
        article = _ARTICLE.match(label)
        return label[article.end() :] if article else label

    def condition(self, factor: str, level: str) -> str:
        """Return words for a level that can follow "with", such as "the biased recommender".

        An answer's words follow "among" instead. `where` adds the right one of the two.
        """
        if label := self.levels.get(factor, {}).get(level):
            return label
        name, words = self.factor(factor), spoken(level)
        if factor in self.questions:
            return f"those with {name} “{words}”"
        if level in _LEVELS_WITHOUT or (factor, level) == ("anchor", "control"):
            return f"no {name}"
        if level in _LEVELS_WITH:
            return f"the {name}"
        return f"{name} {words}" if level[0].isdigit() or len(level) == 1 else f"the {words} {name}"

    def where(self, factor: str, level: str) -> str:
        """Return a phrase such as "with the biased recommender", "among women" or "in round 2"."""
        preposition = "in" if factor == "round" else "with"
        if factor in self.questions:
            preposition = "among"
        return f"{preposition} {self.condition(factor, level)}"

    def cell(self, levels: Mapping[str, str]) -> str:
        """Return the words for one level of each of several factors, as on a figure's axis."""
        return ", ".join(self.level(factor, level) for factor, level in levels.items())

    def measure(self, name: str) -> str:
        """Return the words for a measure, such as "fsa of the picked item"."""
        return self.words_of_measures.get(name) or self._words_of(name)

    def hypothesis(self, name: str) -> str:
        """Return the words for a hypothesis."""
        return self.hypotheses.get(name) or spoken(name)

    def _words_of(self, name: str) -> str:
        """Return a measure's label or its default words, whatever other measures are called."""
        if name in self.measures:
            return self.measures[name]
        _, _, own_name = name.partition(".")
        if own_name.startswith("picked."):
            return f"{spoken(own_name.removeprefix('picked.'))} of the picked {self.item}"
        if own_name.startswith("mean."):
            return f"mean {spoken(own_name.removeprefix('mean.'))} of the list"
        if own_name.startswith("correct."):
            return f"answering {self._words_of(own_name.removeprefix('correct.'))} correctly"
        if own_name in _OWN_MEASURES:
            return _OWN_MEASURES[own_name].format(item=self.item)
        return spoken(own_name or name)


def names_an_act(words: str) -> bool:
    """Tell whether a measure's words name something that a person does, as "picking any item"."""
    return bool(_ACT.match(words))


def plural_of(noun: str) -> str:
    """Return the regular plural of an English noun."""
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def _at(words: str, name: str) -> str:
    """Return a measure's words with its step, which stands before the dot in `name`."""
    return f"{words} ({spoken(name.partition('.')[0])})"
