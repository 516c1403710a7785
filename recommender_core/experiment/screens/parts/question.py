"""Show one question on a page, and read its answer."""

from dataclasses import dataclass
from typing import Any

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, labels_key
from recommender_core.experiment.screens.parts.form import Form, neutral_values


def question_field(position: int) -> str:
    """Return the name of the field for the question at this position on its page.

    The question's own name, such as `attention`, would tell participants what it is for.
    """
    return f"q{position}"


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

    @property
    def field(self) -> str:
        return question_field(self.position)

    @property
    def points(self) -> list[str]:
        """The points of its Likert scale, from "1" upward."""
        count = self.section.questionnaire.points_of(self.question)
        return [str(point) for point in range(1, count + 1)]

    def view(self, texts: Texts) -> dict[str, Any]:
        """Return what the macro `question` in fields.html needs to draw it."""
        question = self.question
        prefix = f"questions.{question.name}"
        wording = f"{prefix}.variants.{self.variant}" if self.variant else f"{prefix}.text"
        values = question.options if self.shows_names else neutral_values(question.options)
        labels = [texts.text(f"{prefix}.options.{option}") for option in question.options]
        view = {
            "field": self.field,
            "type": question.type,
            "text": texts.text(wording, expected=question.expected),
            "optional": question.optional,
            "options": list(zip(values, labels, strict=True)),
            "keypad": "decimal" if question.decimals else "numeric",
            "signed": question.lowest < 0,
            "max_length": question.max_length,
        }
        if question.type == "likert":
            view["points"] = self.points
            view["labels"] = texts.labels(labels_key(self.section.name, question))
        return view

    def read(self, form: Form) -> float | str | None:
        """Return the answer: a number, an option's name or a text. None stands for no answer."""
        question = self.question
        required = not question.optional
        match question.type:
            case "likert":
                point = form.one_of(self.field, self.points, required=required)
                return float(point) if point else None
            case "choice":
                return form.one_of(self.field, question.options, required=required)
            case "number":
                bounds = question.lowest, question.highest
                return form.number(
                    self.field, *bounds, decimals=question.decimals, required=required
                )
        return form.text(self.field, question.max_length, required=required)


PageAnswers = list[tuple[QuestionOnPage, float | str | None]]
"""Each of a page's questions, with the answer that was read for it."""
