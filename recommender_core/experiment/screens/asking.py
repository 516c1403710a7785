"""The one form system: the base of every screen that asks questionnaires."""

from collections.abc import Iterator
from typing import Any

from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import SCREENED_OUT, Answer, Row
from recommender_core.experiment.screens import screening
from recommender_core.experiment.screens.asked import Answers, Asked, Section
from recommender_core.experiment.screens.contract import S, Screen
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.option_values import was_opened_before_upgrade
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn


def score_name(questionnaire: str, placed_name: str, asked_again: bool) -> str:
    """A score's name in the admin's tables."""
    return f"{questionnaire}_{placed_name.replace('.', '_')}" if asked_again else questionnaire


class AskingScreen(Screen[S]):
    def sections(self, turn: Turn) -> list[Section]:
        """In the order shown. By default, each of `asks` that is not about items."""
        names = [ask.questionnaire for ask in self.asks if not ask.per_item]
        return [Section(name, turn.study.questionnaires[name]) for name in names]

    def questions_of(self, section: Section, turn: Turn) -> list[Question]:
        return list(section.questionnaire.questions)

    def shows_names(self, question: Question, turn: Turn) -> bool:
        """Whether the page must hold the names of this question's options."""
        return was_opened_before_upgrade(turn.run)

    def asked(self, turn: Turn) -> list[Asked]:
        group = turn.run.person.group
        pairs = [(s, q) for s in self.sections(turn) for q in self.questions_of(s, turn)]
        return [
            Asked(
                section,
                question,
                position,
                variant=group if group in question.variants else None,
                shows_names=self.shows_names(question, turn),
            )
            for position, (section, question) in enumerate(pairs, start=1)
        ]

    def view(self, turn: Turn) -> dict[str, Any]:
        return {"blocks": list(self._section_views(turn))}

    def _section_views(self, turn: Turn) -> Iterator[dict[str, Any]]:
        by_section: dict[Section, list[Asked]] = {}
        for asked in self.asked(turn):
            by_section.setdefault(asked.section, []).append(asked)
        for section, questions in by_section.items():
            key = f"questionnaires.{section.name}"
            yield {
                "item": section.item,
                "list": section.list,
                "title": turn.texts.text(f"{key}.title") if section.questionnaire.title else "",
                "intro": f"{key}.intro" if section.questionnaire.intro else "",
                "questions": [asked.view(turn.texts) for asked in questions],
            }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        """A subclass reads its own fields first, since this checks the form."""
        answers = self.read(turn, form)
        events = screening.screen(turn, answers, form)
        if turn.run.person.status == SCREENED_OUT:
            return events
        _take_note(turn, answers)
        return answer_rows(answers) + events

    def read(self, turn: Turn, form: Form) -> Answers:
        answers = [(asked, asked.read(form)) for asked in self.asked(turn)]
        form.check()
        return answers

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        typed = {asked: who.answer(asked, turn) for asked in self.asked(turn)}
        fields = {asked.field: answer for asked, answer in typed.items()}
        return fields | screening.simulated_check(typed)


def answer_rows(answers: Answers) -> list[Row]:
    return [
        Answer(
            questionnaire=asked.section.name,
            question=asked.question.name,
            variant=asked.variant,
            item=asked.section.item,
            list=asked.section.list,
            position=asked.position,
            value=answer if isinstance(answer, float) else None,
            text=answer if isinstance(answer, str) else None,
        )
        for asked, answer in answers
    ]


def _take_note(turn: Turn, answers: Answers) -> None:
    run, groups = turn.run, turn.study.plan.groups
    numbers: dict[str, list[tuple[str, float]]] = {}
    for asked, answer in answers:
        question = asked.question
        if question.is_attention_check and answer != question.expected:
            run.person.attention_failed += 1
        if asked.section.per_list:
            continue
        if isinstance(answer, float):
            numbers.setdefault(asked.section.name, []).append((question.name, answer))
        if answer is not None and asked.section.item is None:
            run.memory.answers[question.name] = answer
        if groups and question.name == groups.question and run.person.group is None:
            run.person.group = str(answer)
    for name, pairs in numbers.items():
        score = turn.study.questionnaires[name].score_of(pairs)
        if score is not None:
            run.memory.answers[name] = round(score, 6)
            run.memory.scores[score_name(name, turn.name, name in turn.asked_again)] = round(
                score, 6
            )
