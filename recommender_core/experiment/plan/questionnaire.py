"""Define questionnaires: what is asked, who is screened out, and how answers are scored.

Each file in a study's folder `questionnaires/` is read into one Questionnaire.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from recommender_core.experiment.plan.by_level import BY, is_by_level, value_at_levels
from recommender_core.files.settings import Name, Option, Settings, Wording

Labels = list[str] | dict[str, list[str]]
"""A Likert scale has labels for its two ends or for every point, perhaps by language."""

TICKS_JOINED_BY = "|"
"""The answer to a `multiple` question is the names of the ticked options, joined by this."""
MAX_SLIDER_STEPS = 10_000

_TYPES_THAT_TAKE = {
    "points": ("likert",),
    "labels": ("likert", "slider"),
    "reverse": ("likert",),
    "options": ("choice", "multiple"),
    "shuffle": ("choice", "multiple"),
    "keep_last": ("choice", "multiple"),
    "at_least": ("multiple",),
    "at_most": ("multiple",),
    "screen_out": ("choice",),
    "minimum": ("number", "slider"),
    "maximum": ("number", "slider"),
    "step": ("slider",),
    "decimals": ("number",),
    "screen_out_below": ("number",),
    "screen_out_above": ("number",),
    "expected": ("likert", "choice"),
    "correct": ("choice", "multiple", "number", "slider"),
    "default": ("choice", "multiple", "number", "slider", "likert"),
    "max_length": ("text",),
}
"""Each of these settings makes sense only for some types of question."""


class Question(Settings):
    """A Question asks for a point on a scale or a slider, one or more options, a number or text."""

    name: Name
    type: Literal["likert", "choice", "multiple", "number", "slider", "text"] = "likert"
    text: Wording = {}
    variants: dict[Option, Wording] = {}
    """These wordings replace `text`, depending on the answer to the study's group question."""
    optional: bool = False
    points: int | None = Field(None, ge=2, le=11)
    """A Likert question may have its own points and labels, in place of its questionnaire's."""
    labels: Labels = {}
    """A slider may have labels for its two ends."""
    reverse: bool = False
    """If true, the answer counts as `points` + 1 minus the answer. It is stored as given."""
    expected: int | Option | None = None
    """An expected answer makes the question an attention check."""
    correct: JsonValue = None
    """A right answer makes the question part of a test, which is scored and ends nothing. It may be
    given `by` level."""
    default: float | Option | tuple[Option, ...] | None = None
    """Settings and branches go by this until the person answers. Only a control shows it."""
    options: dict[Option, Wording] = {}
    shuffle: bool = False
    """If true, the order of the options is drawn for each person."""
    keep_last: tuple[Option, ...] = ()
    """These options, such as "other", stay at the end when the others are shuffled."""
    at_least: int | None = Field(None, ge=0)
    """So many options must be ticked. By default it is 1, or 0 with `default = []`."""
    at_most: int | None = Field(None, ge=1)
    screen_out: tuple[Option, ...] = ()
    """Choosing one of these options ends the study."""
    minimum: float | None = None
    maximum: float | None = None
    step: float = Field(1, ge=0.0001)
    """A slider moves by this much, starting from `minimum`."""
    decimals: bool = False
    screen_out_below: float | None = None
    """A number below this ends the study, whereas one below `minimum` is only asked for again."""
    screen_out_above: float | None = None
    max_length: int = Field(2000, ge=1, le=10_000)

    @model_validator(mode="after")
    def _check_that_settings_suit_the_type(self) -> Self:
        if faults := list(self._faults()) or list(self._faults_of_given_answers()):
            raise ValueError(" ".join(faults))
        return self

    def _faults(self) -> Iterator[str]:
        """Yield a message for each setting that cannot work."""
        for key, types in _TYPES_THAT_TAKE.items():
            if key in self.model_fields_set and self.type not in types:
                yield f'`{key}` needs type = "{types[0]}", not "{self.type}".'
        if self.type == "choice" and len(self.options) < 2:
            yield "A single choice needs at least two `options`."
        if self.type == "multiple":
            yield from self._faults_of_multiple()
        if self.type in ("number", "slider") and self.lowest >= self.highest:
            yield "`minimum` must be below `maximum`."
        elif self.type == "slider":
            yield from self._faults_of_slider()
        if self.type == "choice" and self.options:
            for answer in (*self.screen_out, self.expected):
                if answer is not None and answer not in self.options:
                    yield f"{answer!r} is not among the options: {', '.join(self.options)}."
        for option in self.keep_last:
            if self.options and option not in self.options:
                yield f"{option!r} is not among the options: {', '.join(self.options)}."
        if self.keep_last and not self.shuffle:
            yield "`keep_last` needs shuffle = true."

    def _faults_of_multiple(self) -> Iterator[str]:
        if len(self.options) < 2:
            yield "A multiple choice needs at least two `options`."
        elif max(self.fewest_ticks, self.most_ticks) > len(self.options):
            yield f"`at_least` and `at_most` cannot exceed the {len(self.options)} options."
        elif self.fewest_ticks > self.most_ticks:
            yield "`at_least` cannot be above `at_most`."

    def _faults_of_slider(self) -> Iterator[str]:
        if self.minimum is None or self.maximum is None:
            yield "A slider needs `minimum` and `maximum`."
        elif (self.maximum - self.minimum) / self.step > MAX_SLIDER_STEPS:
            yield f"A slider may have {MAX_SLIDER_STEPS:,} steps. Raise `step`."
        elif self.slider_value(self.maximum) is None or self.slider_steps < 1:
            yield f"Steps of {self.step:g} do not lead from `minimum` to `maximum`. Change `step`."

    def _faults_of_given_answers(self) -> Iterator[str]:
        """Yield a message if `default` or `correct` is no answer that a person could give."""
        if self.default is not None and self.type != "likert":
            if cure := self._how_to_write(self.default):
                yield f"`default` must be {cure}."
            elif self.screens_out(self.as_answer(self.default)):
                yield "`default` cannot be an answer that screens people out."
        if self.correct is None:
            return
        if self.is_attention_check:
            yield "A question is a test with `correct`, or a check with `expected`. Remove one."
        cures = map(self._how_to_write, _values_at_any_level(self.correct))
        if cure := next(filter(None, cures), None):
            yield f"`correct` must be {cure}."

    def _how_to_write(self, written: Any) -> str | None:
        """Return what an answer to this question looks like, or None if `written` is one."""
        options = ", ".join(self.options)
        if self.type == "choice":
            is_option = isinstance(written, str) and written in self.options
            return None if is_option else f"one of the options: {options}"
        if self.type == "multiple":
            ticked = written if isinstance(written, list | tuple) else [written]
            if not all(isinstance(each, str) and each in self.options for each in ticked):
                return f"a list of some of the options: {options}"
            if not self.allows_ticks(len(set(ticked))):
                return f"a list of {self.fewest_ticks} to {self.most_ticks} options"
            return None
        is_number = isinstance(written, int | float) and not isinstance(written, bool)
        span = f"from {self.lowest:g} to {self.highest:g}"
        if self.type == "slider":
            is_stop = is_number and self.slider_value(written) is not None
            return None if is_stop else f"a number {span}, in steps of {self.step:g}"
        if is_number and self.lowest <= written <= self.highest:
            return None if self.decimals or written == int(written) else "a whole number"
        return f"a number {span}"

    def as_answer(self, written: Any) -> float | str:
        """Return what a file gives as `default` or `correct` in the form of a stored answer."""
        if self.type == "multiple":
            return self.joined([written] if isinstance(written, str) else written)
        return written if isinstance(written, str) else float(written)

    @property
    def default_answer(self) -> float | str | None:
        """Return the `default` in the form of a stored answer, or None if there is none."""
        return None if self.default is None else self.as_answer(self.default)

    def correct_answer(self, levels: Mapping[str, str]) -> float | str | None:
        """Return the right answer for someone with these levels, or None if it is no test."""
        if self.correct is None:
            return None
        return self.as_answer(value_at_levels(self.correct, levels))

    def joined(self, ticked: Collection[str]) -> str:
        """Return the answer to a `multiple` question in which these options are ticked."""
        return TICKS_JOINED_BY.join(option for option in self.options if option in ticked)

    @property
    def fewest_ticks(self) -> int:
        """Return how many options of a `multiple` question an answer needs."""
        if self.at_least is None:
            return 0 if self.default == () else 1
        return self.at_least

    @property
    def most_ticks(self) -> int:
        """Return how many options of a `multiple` question may be ticked."""
        return self.at_most or len(self.options)

    def allows_ticks(self, count: int) -> bool:
        """Return whether so many ticks are accepted. An optional question may have none."""
        return self.fewest_ticks <= count <= self.most_ticks or (self.optional and count == 0)

    @property
    def slider_steps(self) -> int:
        """Return how many steps lead from one end of a slider to the other."""
        return round((self.highest - self.lowest) / self.step)

    def slider_stop(self, steps: int) -> float:
        """Return the slider's value after so many steps: 0.3, and not 0.30000000000000004."""
        return round(self.lowest + steps * self.step, 10) + 0.0  # Adding 0.0 turns -0.0 into 0.0.

    def slider_value(self, number: float) -> float | None:
        """Return the slider's stop at this number, or None if it does not stop there."""
        steps = (number - self.lowest) / self.step
        if not -0.5 < steps < self.slider_steps + 0.5:
            return None
        is_stop = math.isclose(steps, round(steps), abs_tol=1e-6)
        return self.slider_stop(round(steps)) if is_stop else None

    @property
    def lowest(self) -> float:
        """Return the lowest number that is accepted as an answer."""
        return -1e9 if self.minimum is None else self.minimum

    @property
    def highest(self) -> float:
        """Return the highest number that is accepted as an answer."""
        return 1e9 if self.maximum is None else self.maximum

    @property
    def has_decimals(self) -> bool:
        """Return whether an answer can be a number that is not whole."""
        if self.type == "slider":
            return not (float(self.lowest).is_integer() and float(self.step).is_integer())
        return self.decimals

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


def ticked_in(answer: str) -> list[str]:
    """Return the options that are ticked in the answer to a `multiple` question."""
    return answer.split(TICKS_JOINED_BY) if answer else []


def _values_at_any_level(value: Any) -> Iterator[Any]:
    """Yield a plain value, or each of the values of a table by level."""
    if is_by_level(value):
        for level in value.keys() - {BY}:
            yield from _values_at_any_level(value[level])
    else:
        yield value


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
