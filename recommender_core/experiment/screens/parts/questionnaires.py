"""ScreenWithQuestions is the base of every screen that asks questionnaires.

It shows the questions, reads and scores the answers, and screens out a participant whose answers
show that the study is not meant for them.
"""

from collections.abc import Iterator
from typing import Any

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.questionnaire import TICKS_JOINED_BY, Question
from recommender_core.experiment.records import SCREENED_OUT, Answer, Event, Row
from recommender_core.experiment.screens.parts.form import ANSWERS_CHECKED, Complaint, Form, Invalid
from recommender_core.experiment.screens.parts.question import (
    PageAnswers,
    QuestionOnPage,
    Section,
    drawn_order,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.scored_tests import score_rows_of_test
from recommender_core.experiment.screens.screen import Screen, SettingsType
from recommender_core.experiment.screens.visit import PageVisit


class ScreenWithQuestions(Screen[SettingsType]):
    """A ScreenWithQuestions asks the questionnaires that its settings name in `asks`.

    A subclass that has fields of its own extends `view`, `accept` and `simulate`.
    """

    def sections(self, visit: PageVisit) -> list[Section]:
        """Return the page's questionnaires in the order shown. Override it to ask about items."""
        names = [ask.questionnaire for ask in self.asks if not ask.per_item]
        return [Section(name, visit.study.questionnaires[name]) for name in names]

    def questions_of(self, section: Section, visit: PageVisit) -> list[Question]:
        """Return one section's questions in the order shown."""
        return list(section.questionnaire.questions)

    def shows_names(self, question: Question, visit: PageVisit) -> bool:
        """Say whether the page must hold the names of this question's options."""
        return visit.run.memory.has_basic_page

    def questions_on_page(self, visit: PageVisit) -> list[QuestionOnPage]:
        """Return all the page's questions in the order shown, worded for the person's group."""
        group = visit.run.person.group
        on_page: list[QuestionOnPage] = []
        for section in self.sections(visit):
            for question in self.questions_of(section, visit):
                asked = QuestionOnPage(
                    section,
                    question,
                    position=len(on_page) + 1,
                    variant=group if group in question.variants else None,
                    shows_names=self.shows_names(question, visit),
                    order=drawn_order(question, visit.run),
                )
                on_page.append(asked)
        return on_page

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Give the template one entry in `blocks` for each section."""
        by_section: dict[Section, list[QuestionOnPage]] = {}
        for asked in self.questions_on_page(visit):
            by_section.setdefault(asked.section, []).append(asked)
        blocks = [
            _section_view(section, questions, visit.texts)
            for section, questions in by_section.items()
        ]
        return {"blocks": blocks}

    def read_answers(self, visit: PageVisit, form: Form) -> PageAnswers:
        """Read the answer to each question, and raise Invalid if the form has any complaint."""
        answers = [(asked, asked.read(form)) for asked in self.questions_on_page(visit)]
        form.check()
        return answers

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the answers. This checks the form, so a subclass reads its own fields first."""
        answers = self.read_answers(visit, form)
        events = _screen_out_if_ineligible(visit, answers, form)
        if visit.run.person.status == SCREENED_OUT:
            return events
        _remember_answers(visit, answers)
        return (
            answer_rows(answers)
            + score_rows_of_test(answers, visit.levels)
            + events
            + order_events(visit, answers)
        )

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        fields = {}
        is_ineligible = False
        for asked in self.questions_on_page(visit):
            typed = respondent.answer(asked, visit)
            fields[asked.field] = typed
            if typed:
                answer = float(typed) if asked.question.type == "number" else typed
                is_ineligible |= asked.question.screens_out(answer)
        if is_ineligible:
            # A simulated person makes no slips, and stands by an answer that screens them out.
            fields[ANSWERS_CHECKED] = "yes"
        return fields


def _section_view(
    section: Section, questions: list[QuestionOnPage], texts: Texts
) -> dict[str, Any]:
    prefix = f"questionnaires.{section.name}"
    return {
        "item": section.item,
        "list": section.list,
        "title": texts.text(f"{prefix}.title") if section.questionnaire.title else "",
        "intro": f"{prefix}.intro" if section.questionnaire.intro else "",
        "questions": [asked.view(texts) for asked in questions],
    }


def answer_rows(answers: PageAnswers) -> list[Row]:
    """Return one row of the table `answers` for each question, answered or not."""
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


def order_events(visit: PageVisit, answers: PageAnswers) -> list[Row]:
    """Return an event for each question with shuffled options, which holds the order shown."""
    orders = {asked.question.name: asked.order for asked, _ in answers if asked.order}
    terms = [f"{name}:{TICKS_JOINED_BY.join(order)}" for name, order in orders.items()]
    page = visit.page.name
    return [Event(event="options_shown", screen=page, term=term, response_ms=0) for term in terms]


def score_name(questionnaire: str, placed_name: str, asked_again: bool) -> str:
    """Return a score's name in the admin's tables. It includes the step if that is needed."""
    return f"{questionnaire}_{placed_name.replace('.', '_')}" if asked_again else questionnaire


def _remember_answers(visit: PageVisit, answers: PageAnswers) -> None:
    """Note the answers, the scale scores, the person's group and any failed attention check."""
    person, memory = visit.run.person, visit.run.memory
    groups = visit.study.plan.groups
    numbers_by_questionnaire: dict[str, list[tuple[str, float]]] = {}
    for asked, answer in answers:
        question, section = asked.question, asked.section
        if question.is_attention_check and answer != question.expected:
            person.attention_failed += 1
        if section.per_list:
            continue
        if isinstance(answer, float):
            numbers_by_questionnaire.setdefault(section.name, []).append((question.name, answer))
        if answer is not None and section.item is None:
            memory.answers[question.name] = answer
        if groups and question.name == groups.question and person.group is None:
            person.group = str(answer)
    for name, numbers in numbers_by_questionnaire.items():
        score = visit.study.questionnaires[name].score_of(numbers)
        if score is not None:
            memory.answers[name] = round(score, 6)
            memory.scores[score_name(name, visit.name, name in visit.asked_again)] = round(score, 6)


def _screen_out_if_ineligible(visit: PageVisit, answers: PageAnswers, form: Form) -> list[Row]:
    """Screen the person out if their answers demand it, and return the events to store.

    Typing 3 for 30 must not cost a person their place. So the first time, this raises Invalid to
    ask them to check, and nothing of those answers is kept. The request repeats all their answers
    and singles none out, so as not to tell which one would get them in.
    """
    person, memory = visit.run.person, visit.run.memory
    page = visit.page.name
    has_checked = form.raw(ANSWERS_CHECKED) == "yes"
    events: list[Row] = []
    if has_checked:
        events.append(Event(event="asked_to_check", screen=page, response_ms=0))
    reasons = [
        asked.question.name
        for asked, answer in answers
        if answer is not None and asked.question.screens_out(answer)
    ]
    if not reasons:
        return events
    # A basic page cannot say that it has asked, and so would ask for ever.
    if not has_checked and not memory.has_basic_page:
        repeated = list(_answers_in_words(answers, visit.texts))
        raise Invalid({ANSWERS_CHECKED: Complaint("errors.check", {"answers": repeated})})
    person.status = SCREENED_OUT
    person.group = None
    memory.forget_answers()
    return [*events, Event(event=SCREENED_OUT, screen=page, term=reasons[0], response_ms=0)]


def _answers_in_words(answers: PageAnswers, texts: Texts) -> Iterator[tuple[str, str]]:
    """Yield each question of a type that could screen out, with its answer as it was shown."""
    for asked, answer in answers:
        question = asked.question
        if question.type == "number" and isinstance(answer, float):
            yield asked.view(texts)["text"], texts.number(answer)
        elif question.type == "choice" and answer is not None:
            label = texts.text(f"questions.{question.name}.options.{answer}")
            yield asked.view(texts)["text"], label
