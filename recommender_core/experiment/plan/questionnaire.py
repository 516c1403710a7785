"""Define questionnaires: what is asked, who is screened out, and how answers are scored.

Each file in a study's folder `questionnaires/` is read into one Questionnaire.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recommender_core.files.settings import Name, Option, Settings, Wording

Labels = list[str] | dict[str, list[str]]
"""A Likert scale has labels for its two ends or for every point, perhaps by language."""

_TYPES_THAT_TAKE = {
    "points": ("likert",),
    "labels": ("likert",),
    "reverse": ("likert",),
    "options": ("choice",),
    "screen_out": ("choice",),
    "minimum": ("number",),
    "maximum": ("number",),
    "decimals": ("number",),
    "screen_out_below": ("number",),
    "screen_out_above": ("number",),
    "expected": ("likert", "choice"),
    "max_length": ("text",),
}
"""Each of these settings makes sense only for some types of question."""


class Question(Settings):
    """A Question asks for a point on a Likert scale, a single choice, a number or free text."""

    name: Name
    type: Literal["likert", "choice", "number", "text"] = "likert"
    text: Wording = {}
    variants: dict[Option, Wording] = {}
    """These wordings replace `text`, depending on the answer to the study's group question."""
    optional: bool = False
    points: int | None = Field(None, ge=2, le=11)
    """A Likert question may have its own points and labels, in place of its questionnaire's."""
    labels: Labels = {}
    reverse: bool = False
    """If true, the answer counts as `points` + 1 minus the answer. It is stored as given."""
    expected: int | Option | None = None
    """An expected answer makes the question an attention check."""
    options: dict[Option, Wording] = {}
    screen_out: tuple[Option, ...] = ()
    """Choosing one of these options ends the study."""
    minimum: float | None = None
    maximum: float | None = None
    decimals: bool = False
    screen_out_below: float | None = None
    """A number below this ends the study, whereas one below `minimum` is only asked for again."""
    screen_out_above: float | None = None
    max_length: int = Field(2000, ge=1, le=10_000)

    @model_validator(mode="after")
    def _check_that_settings_suit_the_type(self) -> Self:
        if faults := list(self._faults()):
            raise ValueError(" ".join(faults))
        return self

    def _faults(self) -> Iterator[str]:
        """Yield a message for each setting that cannot work."""
        for key, types in _TYPES_THAT_TAKE.items():
            if key in self.model_fields_set and self.type not in types:
                yield f'`{key}` needs type = "{types[0]}", not "{self.type}".'
        if self.type == "choice" and len(self.options) < 2:
            yield "A single choice needs at least two `options`."
        if self.type == "number" and self.lowest >= self.highest:
            yield "`minimum` must be below `maximum`."
        if self.type == "choice" and self.options:
            for answer in (*self.screen_out, self.expected):
                if answer is not None and answer not in self.options:
                    yield f"{answer!r} is not among the options: {', '.join(self.options)}."

    @property
    def lowest(self) -> float:
        """Return the lowest number that is accepted as an answer."""
        return -1e9 if self.minimum is None else self.minimum

    @property
    def highest(self) -> float:
        """Return the highest number that is accepted as an answer."""
        return 1e9 if self.maximum is None else self.maximum

    @property
    def is_attention_check(self) -> bool:
        return self.expected is not None

    @property
    def eligible_options(self) -> list[str]:
        """Return the options that do not screen a person out."""
        return [option for option in self.options if not self.screens_out(option)]

    @property
    def eligible_range(self) -> tuple[float, float]:
        """Return the lowest and the highest accepted number that do not screen a person out."""
        low, high = self.lowest, self.highest
        if self.screen_out_below is not None:
            low = max(low, self.screen_out_below)
        if self.screen_out_above is not None:
            high = min(high, self.screen_out_above)
        return low, high

    @property
    def can_screen_out(self) -> bool:
        """Return whether any answer to this question ends the study."""
        has_limit = self.screen_out_below is not None or self.screen_out_above is not None
        return bool(self.screen_out) or has_limit

    def screens_out(self, answer: float | str) -> bool:
        """Return whether this number or option ends the study."""
        if isinstance(answer, str):
            return answer in self.screen_out
        too_low = self.screen_out_below is not None and answer < self.screen_out_below
        too_high = self.screen_out_above is not None and answer > self.screen_out_above
        return too_low or too_high


class Questionnaire(Settings):
    """A Questionnaire holds questions that are shown together, and may score them as a scale."""

    title: Wording = {}
    intro: Wording = {}
    source: str = ""
    """The source says whose scale this is. Participants do not see it."""
    points: int = Field(7, ge=2, le=11)
    """The points and labels hold for each Likert question that has none of its own."""
    labels: Labels = {}
    score: Literal["mean", "sum"] | None = None
    """Without a score, each question is a measure only by itself."""
    questions: tuple[Question, ...] = Field(min_length=1, max_length=200)

    @property
    def scored(self) -> list[Question]:
        """Return the items of the scale, which are the Likert questions but no attention check."""
        return [q for q in self.questions if q.type == "likert" and not q.is_attention_check]

    def points_of(self, question: Question) -> int:
        """Return the number of points on a Likert question's scale."""
        return question.points or self.points

    def keyed(self, question: Question, value: Any) -> Any:
        """Return an answer, or an array of answers, reversed if the item has a reverse key."""
        if question.reverse:
            return self.points_of(question) + 1 - value
        return value

    def is_reversed_alone(self, question: Question) -> bool:
        """Return whether the reverse key also applies when the question is analysed by itself.

        In a questionnaire with a score, a reverse key is meant for that score, and the single items
        stay as given. Without a score, the key can only be meant for the question itself.
        """
        return question.reverse and not self.score and not question.is_attention_check

    def measured(self, question: Question, value: Any) -> Any:
        """Return what an answer counts as when its question is analysed by itself."""
        if self.is_reversed_alone(question):
            return self.keyed(question, value)
        return value

    def score_from(self, mean: Any) -> Any:
        """Return the score, given the mean of the keyed answers.

        A sum is computed from the mean, so that it is prorated over any items that were skipped.
        """
        return mean * len(self.scored) if self.score == "sum" else mean

    def score_of(self, answers: Iterable[tuple[str, float]]) -> float | None:
        """Return the score for these pairs of question name and answer, or None if none exists."""
        items = {question.name: question for question in self.scored}
        keyed = [self.keyed(items[name], value) for name, value in answers if name in items]
        if not self.score or not keyed:
            return None
        return float(self.score_from(sum(keyed) / len(keyed)))

    def wordings(self, name: str) -> Iterator[tuple[str, Wording | Labels]]:
        """Yield every text that a participant may read, after its key in a language file.

        `name` is the questionnaire's own name.
        """
        if self.title:
            yield f"questionnaires.{name}.title", self.title
        if self.intro:
            yield f"questionnaires.{name}.intro", self.intro
        if any(question.type == "likert" and not question.labels for question in self.questions):
            yield f"questionnaires.{name}.labels", self.labels
        for question in self.questions:
            key = f"questions.{question.name}"
            yield f"{key}.text", question.text
            if question.labels:
                yield f"{key}.labels", question.labels
            for option, wording in question.options.items():
                yield f"{key}.options.{option}", wording
            for group, wording in question.variants.items():
                yield f"{key}.variants.{group}", wording


def labels_key(questionnaire: str, question: Question) -> str:
    """Return the key under which a language file holds the labels of a Likert question."""
    if question.labels:
        return f"questions.{question.name}.labels"
    return f"questionnaires.{questionnaire}.labels"
