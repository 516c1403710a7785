"""A question on a page: how it is shown, and how its answer is read."""

from dataclasses import dataclass
from typing import Any

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, labels_key
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.option_values import neutral_values


def field_at(position: int) -> str:
    # A question's name, such as `attention`, would tell participants what it is for.
    return f"q{position}"


@dataclass(frozen=True, eq=False)
class Section:
    """A questionnaire on a page, perhaps about one item or one list."""

    name: str
    questionnaire: Questionnaire
    item: str | None = None
    list: int | None = None
    per_list: bool = False
    """Whether the page asks it of several lists, so that no one answer is the person's."""


@dataclass(frozen=True, eq=False)
class Asked:
    section: Section
    question: Question
    position: int
    variant: str | None = None
    """The group whose wording is shown."""
    shows_names: bool = False
    """Whether the page holds the options' names, and not neutral values in their place."""

    @property
    def field(self) -> str:
        return field_at(self.position)

    @property
    def points(self) -> list[str]:
        count = self.section.questionnaire.points_of(self.question)
        return [str(point) for point in range(1, count + 1)]

    def view(self, texts: Texts) -> dict[str, Any]:
        question, key = self.question, f"questions.{self.question.name}"
        wording = f"{key}.variants.{self.variant}" if self.variant else f"{key}.text"
        values = question.options if self.shows_names else neutral_values(question.options)
        labels = [texts.text(f"{key}.options.{option}") for option in question.options]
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
            view |= {"points": self.points}
            view |= {"labels": texts.labels(labels_key(self.section.name, question))}
        return view

    def read(self, form: Form) -> float | str | None:
        question, required = self.question, not self.question.optional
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


Answers = list[tuple[Asked, float | str | None]]
