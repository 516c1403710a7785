"""Show one question on a page, and read its answer."""

import re
from dataclasses import dataclass
from typing import Any

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.questionnaire import (
    TICKS_JOINED_BY,
    Question,
    Questionnaire,
    labels_key,
    ticked_in,
)
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.form import Form, neutral_values

_AS_A_SLIDER_SENDS = re.compile(r"-?\d{1,12}(\.\d{0,11}[1-9])?", re.ASCII)


def question_field(position: int) -> str:
    """Return the name of the field for the question at this position on its page.

    The question's own name, such as `attention`, would tell participants what it is for.
    """
    return f"q{position}"


def drawn_order(question: Question, run: Run) -> tuple[str, ...]:
    """Return the options of a question with `shuffle` in this person's order, and else nothing.

    The person keeps that order wherever the question is asked again.
    """
    if not question.shuffle:
        return ()
    movable = [option for option in question.options if option not in question.keep_last]
    places = run.rng(f"options of {question.name}").permutation(len(movable))
    return (*(movable[place] for place in places), *question.keep_last)


@dataclass(frozen=True, eq=False)
class Section:
    """A Section is one questionnaire on a page."""

    name: str
    questionnaire: Questionnaire
    item: str | None = None
    """The item that it is about, if any."""
    list: int | None = None
    """The list that it is about, if any, by its place on the page from 1."""
    per_list: bool = False
    """Whether the page asks it about several lists, so that no one answer is the person's."""


@dataclass(frozen=True, eq=False)
class QuestionOnPage:
    """A QuestionOnPage is a question as one participant is asked it on one page."""

    section: Section
    question: Question
    position: int
    """Its place among all the page's questions, from 1."""
    variant: str | None = None
    """The group whose wording is shown, or None for the general wording."""
    shows_names: bool = False
    """Whether the page holds the options' names, and not neutral values in their place."""
    order: tuple[str, ...] = ()
    """The order that was drawn for its options, if they are shuffled."""

    @property
    def field(self) -> str:
        return question_field(self.position)

    @property
    def points(self) -> list[str]:
        """The points of its Likert scale, from "1" upward."""
        count = self.section.questionnaire.points_of(self.question)
        return [str(point) for point in range(1, count + 1)]

    @property
    def options(self) -> tuple[str, ...]:
        """Its options in the order shown."""
        return self.order or tuple(self.question.options)

    @property
    def _option_values(self) -> dict[str, str]:
        """What the page holds for each option. That tells its place on the page, and no more."""
        values = self.options if self.shows_names else neutral_values(self.options)
        return dict(zip(self.options, values, strict=True))

    def field_value(self, answer: float | str | None) -> str:
        """Return what its field must hold to show this answer. It is the reverse of `read`."""
        if answer is None:
            return ""
        if not isinstance(answer, str):
            return _in_digits(answer)
        if not self.options:
            return answer
        values = self._option_values
        return TICKS_JOINED_BY.join(values[option] for option in ticked_in(answer))

    def view(self, texts: Texts) -> dict[str, Any]:
        """Return what the macro `question` in fields.html needs to draw it."""
        question = self.question
        prefix = f"questions.{question.name}"
        wording = f"{prefix}.variants.{self.variant}" if self.variant else f"{prefix}.text"
        options = [
            (value, texts.text(f"{prefix}.options.{option}"))
            for option, value in self._option_values.items()
        ]
        view = {
            "field": self.field,
            "type": question.type,
            "text": texts.text(wording, expected=question.expected),
            "optional": question.optional,
            "options": options,
            "keypad": "decimal" if question.has_decimals else "numeric",
            "signed": question.lowest < 0,
            "max_length": question.max_length,
        }
        if question.type == "likert":
            view["points"] = self.points
            view["labels"] = texts.labels(labels_key(self.section.name, question))
        elif question.type == "multiple":
            view["hint"] = texts.text(_ticks_key(question), **_ticks_wanted(question))
        elif question.type == "slider":
            span = _span_of(question)
            numbers = [texts.number(question.lowest), texts.number(question.highest)]
            labels = texts.labels(f"{prefix}.labels") if question.labels else ["", ""]
            view |= span
            view["ends"] = list(zip(numbers, labels, strict=True))
            view["hint"] = texts.text("slider.type", **span)
        return view

    def read(self, form: Form) -> float | str | None:
        """Return the answer: a number, an option's name or a text. None stands for no answer.

        The answer to a `multiple` question is its ticked options in one text, which may be empty.
        """
        question = self.question
        required = not question.optional
        match question.type:
            case "likert":
                point = form.one_of(self.field, self.points, required=required)
                return float(point) if point else None
            case "choice":
                return form.one_of(self.field, self.options, required=required)
            case "multiple":
                return self._read_ticks(form)
            case "slider":
                return self._read_slider(form)
            case "number":
                bounds = question.lowest, question.highest
                return form.number(
                    self.field, *bounds, decimals=question.decimals, required=required
                )
        return form.text(self.field, question.max_length, required=required)

    def _read_ticks(self, form: Form) -> str:
        question = self.question
        ticked = form.some_of(self.field, self.options)
        if not question.allows_ticks(len(ticked)):
            is_any_enough = question.fewest_ticks == 1 and not ticked
            key = "errors.required" if is_any_enough else _ticks_key(question)
            form.complain(self.field, key, **_ticks_wanted(question))
        return question.joined(ticked)

    def _read_slider(self, form: Form) -> float | None:
        """Read what the slider has sent, or what a person without scripts has typed instead."""
        question = self.question
        sent = form.raw(self.field, required=not question.optional)
        if not sent:
            return None
        # A slider may send 1.125, which as a typed number would be refused as ambiguous.
        number: float | None
        if _AS_A_SLIDER_SENDS.fullmatch(sent):
            number = float(sent)
        else:
            bounds = question.lowest, question.highest
            number = form.number(self.field, *bounds, decimals=True, required=False)
        stop = None if number is None else question.slider_value(number)
        if stop is None:
            form.complain(self.field, "slider.type", **_span_of(question))
        return stop


def _in_digits(number: float) -> str:
    """Write a number as a browser's slider does: 3 and 0.25, and never 3.0 or 1e+06."""
    return f"{number:.10f}".rstrip("0").removesuffix(".")


def _span_of(slider: Question) -> dict[str, str]:
    span = {"minimum": slider.lowest, "maximum": slider.highest, "step": slider.step}
    return {name: _in_digits(number) for name, number in span.items()}


def _ticks_wanted(question: Question) -> dict[str, int]:
    return {"fewest": question.fewest_ticks, "most": question.most_ticks}


def _ticks_key(question: Question) -> str:
    """Return the key of the text that says how many options to tick."""
    if question.fewest_ticks == question.most_ticks:
        return "multiple.exactly"
    if question.most_ticks < len(question.options):
        return "multiple.between" if question.fewest_ticks > 1 else "multiple.at_most"
    return "multiple.at_least" if question.fewest_ticks > 1 else "multiple.any"


PageAnswers = list[tuple[QuestionOnPage, float | str | None]]
"""Each of a page's questions, with the answer that was read for it."""
