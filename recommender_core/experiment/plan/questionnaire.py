"""Questionnaires: what is asked, who is screened out, and how answers are scored."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recommender_core.files.names import Name, Option, Wording
from recommender_core.files.settings import Settings

Labels = list[str] | dict[str, list[str]]


class Question(Settings):
    name: Name
    type: Literal["likert", "choice", "number", "text"] = "likert"
    text: Wording = {}
    variants: dict[Option, Wording] = {}
    optional: bool = False
    points: int | None = Field(None, ge=2, le=11)
    labels: Labels = {}
    reverse: bool = False
    expected: int | Option | None = None
    options: dict[Option, Wording] = {}
    screen_out: tuple[Option, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    decimals: bool = False
    screen_out_below: float | None = None
    screen_out_above: float | None = None
    max_length: int = Field(2000, ge=1, le=10_000)

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        if faults := list(self._faults()):
            raise ValueError(" ".join(faults))
        return self

    def _faults(self) -> Iterator[str]:
        for key, types in _TYPES_OF_KEY.items():
            if key in self.model_fields_set and self.type not in types:
                yield f'`{key}` needs type = "{types[0]}", not "{self.type}".'
        if self.type == "choice" and len(self.options) < 2:
            yield "A single choice needs at least two `options`."
        if self.type == "number" and not self.lowest < self.highest:
            yield "`minimum` must be below `maximum`."
        named = [*self.screen_out, *([self.expected] if self.expected is not None else [])]
        for answer in named if self.type == "choice" and self.options else ():
            if answer not in self.options:
                yield f"{answer!r} is not among the options: {', '.join(self.options)}."

    @property
    def lowest(self) -> float:
        return -1e9 if self.minimum is None else self.minimum

    @property
    def highest(self) -> float:
        return 1e9 if self.maximum is None else self.maximum

    @property
    def is_attention_check(self) -> bool:
        return self.expected is not None

    @property
    def eligible_options(self) -> list[str]:
        """Those that let a person go on."""
        return [option for option in self.options if not self.screens_out(option)]

    @property
    def eligible_range(self) -> tuple[float, float]:
        """The numbers that are accepted and let a person go on."""
        floors = self.lowest, self.screen_out_below
        ceilings = self.highest, self.screen_out_above
        return max(b for b in floors if b is not None), min(b for b in ceilings if b is not None)

    @property
    def can_screen_out(self) -> bool:
        return bool(self.screen_out) or (self.screen_out_below, self.screen_out_above) != (
            None,
            None,
        )

    def screens_out(self, answer: float | str) -> bool:
        if isinstance(answer, str):
            return answer in self.screen_out
        below, above = self.screen_out_below, self.screen_out_above
        return (below is not None and answer < below) or (above is not None and answer > above)


_TYPES_OF_KEY = {
    **dict.fromkeys(("points", "labels", "reverse"), ("likert",)),
    **dict.fromkeys(("options", "screen_out"), ("choice",)),
    **dict.fromkeys(("minimum", "maximum", "decimals"), ("number",)),
    **dict.fromkeys(("screen_out_below", "screen_out_above"), ("number",)),
    "expected": ("likert", "choice"),
    "max_length": ("text",),
}


class Questionnaire(Settings):
    title: Wording = {}
    intro: Wording = {}
    source: str = ""
    points: int = Field(7, ge=2, le=11)
    labels: Labels = {}
    score: Literal["mean", "sum"] | None = None
    questions: tuple[Question, ...] = Field(min_length=1, max_length=200)

    @property
    def scored(self) -> list[Question]:
        """The items of the scale."""
        return [q for q in self.questions if q.type == "likert" and not q.is_attention_check]

    def points_of(self, question: Question) -> int:
        return question.points or self.points

    def keyed(self, question: Question, value: Any) -> Any:
        """An answer, or an array of them, with the item's reverse key applied."""
        return self.points_of(question) + 1 - value if question.reverse else value

    def measured(self, question: Question, value: Any) -> Any:
        """What an answer counts as when its question is analysed by itself.

        In a questionnaire with a score, a reverse key is for that score, and the single items stay
        as given. Without a score the key can only be meant for the question itself.
        """
        return self.keyed(question, value) if self.is_reversed_alone(question) else value

    def is_reversed_alone(self, question: Question) -> bool:
        return question.reverse and not self.score and not question.is_attention_check

    def score_from(self, mean: Any) -> Any:
        """From the mean of the keyed answers, so a sum is prorated over skipped items."""
        return mean * len(self.scored) if self.score == "sum" else mean

    def score_of(self, answers: Iterable[tuple[str, float]]) -> float | None:
        """The score from (question, value) pairs."""
        items = {question.name: question for question in self.scored}
        keyed = [self.keyed(items[name], value) for name, value in answers if name in items]
        if not self.score or not keyed:
            return None
        return float(self.score_from(sum(keyed) / len(keyed)))

    def wordings(self, name: str) -> Iterator[tuple[str, Wording | Labels]]:
        """Every text that a participant may read, under its key in a language file."""
        for part in ("title", "intro"):
            if getattr(self, part):
                yield f"questionnaires.{name}.{part}", getattr(self, part)
        if any(question.type == "likert" and not question.labels for question in self.questions):
            yield f"questionnaires.{name}.labels", self.labels
        for question in self.questions:
            key = f"questions.{question.name}"
            yield f"{key}.text", question.text
            if question.labels:
                yield f"{key}.labels", question.labels
            for part in ("options", "variants"):
                for value, wording in getattr(question, part).items():
                    yield f"{key}.{part}.{value}", wording


def labels_key(questionnaire: str, question: Question) -> str:
    owner = f"questions.{question.name}" if question.labels else f"questionnaires.{questionnaire}"
    return f"{owner}.labels"
