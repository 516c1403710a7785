"""Give a step the words with which it says what participants do in it.

A step's `describe` returns its *facts*: one sentence for each thing that a setting can change,
under a key of its own. The describer compares them between the conditions. It tells what they
share once, in the procedure, and what differs under the factor that changes it.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Self

from recommender_core.experiment.content.markdown import paragraphs_of
from recommender_core.experiment.materials import Materials
from recommender_core.experiment.plan.plan import Plan, all_steps
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.prose import Tense, joined, quoted, so_many
from recommender_core.files.settings import Wording

FactKey = str | tuple[str, str]
"""A fact about one level of what the step varies by item or list has (factor, level) as its key."""
Facts = dict[FactKey, str]
TASK = "task"
"""This is the key of a step's first fact. It has no subject, as in "saw a list of five films"."""
LONGEST_QUOTATION = 100
"""A text of more words than this goes into an appendix."""
_MOST_QUESTIONS_NAMED = 3


class Unremarkable(str):
    """An Unremarkable fact, such as that a list had no note, is told only if conditions differ."""


@dataclass(frozen=True)
class Narrator:
    """A Narrator knows the tense of a description, the study's labels, and one step's texts."""

    plan: Plan
    tense: Tense
    questionnaires: Mapping[str, Questionnaire]
    materials: Materials | None
    """This is None if an export does not hold them."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """These are the texts of the step that is being described, by the keys that its page uses."""
    appendices: dict[str, str] = field(default_factory=dict)
    """This maps each long text that has been referred to so far to the name of its appendix."""

    def for_step(self, mode: str, step: str, variant: int) -> Self:
        """Return a narrator with the texts of one variant of a step, and the same appendices."""
        if self.materials is None:
            return self
        keys = self.materials.text_keys[mode][step][variant]
        return replace(self, texts={role: self.materials.texts[key] for role, key in keys.items()})

    @property
    def item(self) -> str:
        return self.plan.labels.item

    @property
    def items(self) -> str:
        return self.plan.labels.items

    @property
    def picked_or_rated(self) -> str:
        """Say how items become a person's own in this study."""
        steps = list(all_steps(self.plan.steps))
        types = {step.type for step in steps}
        # `react` may be given by level, so this looks for the words anywhere within it.
        written = str([step.settings.get("react") for step in steps])
        reactions = set(re.findall(r"\w+", written))
        ways = {
            "picked": "choices" in types,
            "rated": "ratings" in types or "rate" in reactions,
            "liked": "favourites" in types or "like" in reactions,
        }
        return joined([way for way, is_used in ways.items() if is_used] or ["picked"], "or")

    def some_items(self, number: int, adjective: str = "") -> str:
        """Return words such as "five recommended films"."""
        return so_many(
            number, f"{adjective} {self.item}".strip(), f"{adjective} {self.items}".strip()
        )

    def text(self, key: str, in_settings: Wording = "") -> str:
        """Return one of the step's texts. Without materials, that is what study.toml gave."""
        if self.materials is not None:
            return self.texts.get(key, "")
        if isinstance(in_settings, str):
            return in_settings
        return in_settings.get(self.plan.languages[0], "")

    def reads(self, text: str, *, is_markdown: bool = False) -> str:
        """Complete "The text …" with the whole text or, if it is long, with its appendix."""
        paragraphs = paragraphs_of(text) if is_markdown else [text]
        whole = "\n".join(paragraphs)
        if len(whole.split()) <= LONGEST_QUOTATION:
            return f"{self.tense.reads} {quoted(whole)}"
        number = len(self.appendices)
        letter = ascii_uppercase[number] if number < len(ascii_uppercase) else number + 1
        return f"is given in {self.appendices.setdefault(whole, f'Appendix {letter}')}"

    def topics(self, questionnaires: Iterable[str]) -> str:
        """Return what some questionnaires are about, as in "gender, age and perceived quality"."""
        labels = self.plan.labels
        topics = []
        for name in questionnaires:
            questionnaire = self.questionnaires[name]
            questions = [
                question.name
                for question in questionnaire.questions
                if not question.is_attention_check and question.type != "text"
            ]
            is_one_topic = questionnaire.score or name in labels.measures
            if is_one_topic or not 0 < len(questions) <= _MOST_QUESTIONS_NAMED:
                topics.append(labels.measure(name))
            else:
                topics += map(labels.measure, questions)
        return joined(topics)

    def questions(self, where: str, questionnaires: tuple[str, ...]) -> str:
        """Return the fact that these questionnaires are asked at a place, such as "Below it"."""
        t = self.tense
        if not questionnaires:
            return Unremarkable(f"{where}, there {t.are} no questions.")
        return f"{where}, participants {t.answer} questions on {self.topics(questionnaires)}."
