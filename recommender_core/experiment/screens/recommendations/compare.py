"""Show two or three lists side by side, under neutral names and in a drawn order.

The design is that of Ekstrand, Harper, Willemsen and Konstan (2014). Participants are asked about
lists A, B and C, and their answers are stored against the recommenders behind those lists.
"""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, Plan
from recommender_core.experiment.plan.questionnaire import Question, labels_key
from recommender_core.experiment.prose import (
    joined,
    spelled,
)
from recommender_core.experiment.records import Answer, Condition, Measurement, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import (
    NOTE,
    Note,
    note_doubts,
    note_facts,
    note_problems,
)
from recommender_core.experiment.screens.parts.list_pages import ListPageScreen
from recommender_core.experiment.screens.parts.picks import question_facts
from recommender_core.experiment.screens.parts.question import PageAnswers, QuestionOnPage, Section
from recommender_core.experiment.screens.parts.reactions import ReactionSettings
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    StoredList,
    fresh_facts,
    list_entries,
    list_problems,
    needs_of_recommenders,
    pick_question_doubts,
    quality_measures,
    recommendation_rows,
    score_rows,
)
from recommender_core.experiment.screens.parts.respondent import Offer, Respondent
from recommender_core.experiment.screens.parts.viewing import viewing_facts
from recommender_core.experiment.screens.screen import ItemUse
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, Ask
from recommender_core.files.settings import Names, Options, Wording
from recommender_core.models.random_draws import sample

MAX_SHOWN = 3
LETTERS = string.ascii_uppercase
"""These are the lists' neutral names, in the order shown."""
_OTHER_MEASURES = (
    "popularity",
    "diversity",
    "utility",
    "picked",
    "bonus",
    "plays",
    "seconds_played",
)
"""The table `measures` uses these names, so a choice among the lists may not have one."""
_LETTER_IN_LABEL = re.compile(r"(?<![A-Za-z])[AB](?![A-Za-z])")
_OPTION_FOR_A_LIST = re.compile(r"(?:list_?)?([abc])")


class CompareSettings(ReactionSettings):
    """These are the settings of a `compare` step."""

    lists: Options = Field(min_length=2)
    """These recommenders make the lists."""
    show: Literal[2, 3] | None = None
    """So many of `lists` are drawn for each person. By default all are shown."""
    length: int = Field(5, ge=1, le=30)
    fresh: bool = False
    """Leave out every item that an earlier step has shown to the person."""
    note: Note = {}
    """This line goes under each item. Its gaps are {because}, {match} or a catalogue's column."""
    pick: bool = False
    """The person picks one of the lists."""
    ask: Names = ()
    """These questionnaires compare the lists."""
    ask_each: Names = ()
    """These questionnaires are asked about each list on its own."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}
    """This question stands above the pick."""

    activity = Activity("see", "comparison of lists")

    @model_validator(mode="after")
    def _fit_on_a_page(self) -> Self:
        if self.shown > MAX_SHOWN:
            raise ValueError(f"A page holds {MAX_SHOWN} lists. Add show = 2 to draw two of these.")
        if self.shown > len(self.lists):
            raise ValueError(f"`show` is {self.show}, but `lists` names {len(self.lists)}.")
        if self.learn and not self.react:
            raise ValueError("There is nothing to `learn` from. Add `react`.")
        return self

    @property
    def shown(self) -> int:
        """The number of lists on the page."""
        return self.show or len(self.lists)

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in (*self.ask_each, *self.ask)]

    def recommenders(self, plan: Plan) -> list[str]:
        return list(self.lists)

    def needs(self, plan: Plan) -> frozenset[str]:
        return needs_of_recommenders(self.lists, plan) | self.reaction_needs

    def describe(self, n: Narrator) -> Facts:
        t, labels = n.tense, n.plan.labels
        sources = joined(labels.condition(RECOMMENDER, name) for name in self.lists)
        if self.shown < len(self.lists):
            sources = f"{spelled(self.shown)} recommenders drawn at random from {sources}"
        facts: Facts = {
            TASK: f"{t.see} {spelled(self.shown)} lists of "
            f"{n.some_items(self.length, 'recommended')} side by side",
            "lists": f"The lists {t.come} from {sources}.",
            "sides": f"They {t.stand} in random order, under neutral names.",
            **fresh_facts(n, self.fresh),
            **note_facts(n, self.note),
            **self.reaction_facts(n),
            **viewing_facts(n),
            "ask_each": n.questions("For each list", self.ask_each),
            "ask": n.questions("To compare the lists", self.ask),
            "pick": Unremarkable(f"Participants {t.are} not asked to pick a list."),
        }
        if self.pick:
            facts["pick"] = f"Participants {t.have} to pick one of the lists."
            facts |= question_facts(n, "compare.question", self.question)
        return facts | self.item_facts(n)


class CompareScreen(ListPageScreen[CompareSettings]):
    """A CompareScreen keeps one StoredList for each side under `lists` in its state."""

    type = "compare"
    settings_model = CompareSettings
    template = "recommendations/Compare.html"
    counter = "compare.counter"
    text_settings = {
        "title": "compare.title",
        "intro": "compare.intro",
        "question": "compare.question",
        "note": NOTE,
    }
    defaults = {
        "compare.title": bilingual("Compare these lists", "Vergleichen Sie diese Listen"),
        "compare.intro": bilingual(
            "Here are {count} lists of recommendations. Please look through each of them.",
            "Hier sind {count} Listen mit Empfehlungen. Bitte sehen Sie jede davon durch.",
        ),
        "compare.counter": bilingual(
            "Comparison {number} of {count}", "Vergleich {number} von {count}"
        ),
        "compare.too_few": bilingual(
            "Few recommendations match your choices, so not every list is full.",
            "Zu Ihrer Auswahl passt wenig, daher ist nicht jede Liste voll.",
        ),
        "compare.name": bilingual("List {letter}", "Liste {letter}"),
        "compare.about": bilingual("About list {letter}", "Zu Liste {letter}"),
        "compare.question": bilingual(
            "Which list would you rather have?", "Welche Liste hätten Sie lieber?"
        ),
        "compare.labels": {
            "en": ["Clearly list A", "Clearly list B"],
            "de": ["Eindeutig Liste A", "Eindeutig Liste B"],
        },
        NOTE: bilingual("", ""),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        """Draw which recommender gets which side, and make their lists."""
        if "lists" in visit.state:
            return
        settings = self.settings
        order = sample(settings.lists, settings.shown, visit.rng("sides"))
        exclude = visit.items_of_other_steps() if settings.fresh else ()
        maker = ListMaker(visit, settings.length, exclude, also_shown=order)
        visit.state["lists"] = [maker.top_list(name, settings.note) for name in order]
        self.store_predictions(visit)

    def lists(self, visit: PageVisit) -> list[StoredList]:
        return visit.state["lists"]

    def sections(self, visit: PageVisit) -> list[Section]:
        questionnaires = visit.study.questionnaires
        about_each = [
            Section(name, questionnaires[name], list=number, per_list=True)
            for number in range(1, self.settings.shown + 1)
            for name in self.settings.ask_each
        ]
        return about_each + [Section(name, questionnaires[name]) for name in self.settings.ask]

    def _comparisons_on_page(self, visit: PageVisit) -> list[QuestionOnPage]:
        return [asked for asked in self.questions_on_page(visit) if not asked.section.per_list]

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Add the lists, and relabel each comparing scale that does not run from A to B."""
        view = super().view(visit)
        comparisons = self._comparisons_on_page(visit)
        scales = {asked.field for asked in comparisons if _is_scale(asked.question)}
        for block in view["blocks"]:
            for question in block["questions"]:
                if question["field"] in scales and not _runs_from_a_to_b(question["labels"]):
                    question["labels"] = visit.texts.labels("compare.labels")
        item_views = self.item_views(visit)
        lists = [
            {"letter": letter, "entries": list_entries(stored, item_views)}
            for letter, stored in zip(LETTERS, visit.state["lists"], strict=False)
        ]
        shortest = min(len(each["entries"]) for each in lists)
        is_short = self.can_be_short and shortest < self.settings.length
        # Scales follow the lists, in a drawn order, so that neither list's items come first.
        order = sample(list(item_views), len(item_views), visit.rng("ratings"))
        to_rate = [item_views[item] for item in order]
        pick = self.settings.pick
        return view | {"lists": lists, "to_rate": to_rate, "is_short": is_short, "pick": pick}

    def read_answers(self, visit: PageVisit, form: Form) -> PageAnswers:
        recommenders = [stored["recommender"] for stored in visit.state["lists"]]
        answers: PageAnswers = []
        for asked, answer in super().read_answers(visit, form):
            if asked.section.per_list:
                answers.append((asked, answer))
            else:
                answers += _translate_sides(asked, answer, recommenders)
        return answers

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the answers and each list, and for each choice among the lists whether it won."""
        letters = list(LETTERS[: self.settings.shown])
        picked = form.one_of("pick", letters) if self.settings.pick else None
        rows = super().accept(visit, form)
        comparisons = [asked.question for asked in self._comparisons_on_page(visit)]
        choices_among_lists = {question.name for question in comparisons if _sides_of(question)}
        winners = {
            row.question: row.text
            for row in rows
            if isinstance(row, Answer) and row.question in choices_among_lists and row.text
        }
        if picked:
            winners["picked"] = visit.state["lists"][letters.index(picked)]["recommender"]
        for number, stored in enumerate(visit.state["lists"], start=1):
            recommender = stored["recommender"]
            rows.append(Condition(factor=RECOMMENDER, level=recommender, list=number))
            rows += recommendation_rows(stored, number)
            rows += score_rows(stored, number)
            for measure, winner in winners.items():
                has_won = winner == recommender
                rows.append(Measurement(measure=measure, list=number, value=float(has_won)))
        return rows

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        offers = [Offer(stored["recommender"], stored["items"]) for stored in visit.state["lists"]]
        fields = self.simulate_reactions(visit, respondent)
        for asked in self.questions_on_page(visit):
            sides = _sides_of(asked.question)
            compares = not asked.section.per_list
            if compares and sides:
                option_at = {place: option for option, place in sides.items()}
                preferred = respondent.prefer(offers, visit, asked.question.name)
                fields[asked.field] = option_at[preferred]
            elif compares and _is_scale(asked.question):
                fields[asked.field] = respondent.lean(asked, offers, visit)
            else:
                fields[asked.field] = respondent.answer(asked, visit)
        if self.settings.pick:
            fields["pick"] = LETTERS[respondent.prefer(offers, visit, f"{self.name}.picked")]
        return fields

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        settings = self.settings
        items = settings.shown * settings.length
        return ItemUse(shown=items, avoids="shown" if settings.fresh else None)

    def _per_list(self, measure: Measure, **changes: Any) -> Measure:
        """Return a copy of the measure that has one value for each list."""
        varied = {RECOMMENDER: self.settings.lists}
        return measure.model_copy(update={"per_list": True, "varied": varied, **changes})

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from map(self._per_list, quality_measures(self.name, study))
        yield from map(self._per_list, super().measures(study))
        if self.settings.pick:
            meaning = "Whether the list was picked"
            name = f"{self.name}.picked"
            yield self._per_list(Measure(name=name, step=self.name, type="pick", meaning=meaning))

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        if measure.questionnaire in self.settings.ask_each:
            return self._per_list(measure)
        if question is None or _is_scale(question):
            return self._per_list(measure, meaning="How far the answer favours the list")
        if _sides_of(question):
            meaning = "Whether the answer named the list"
            return self._per_list(
                measure, type="pick", source="measures", options=(), meaning=meaning
            )
        return measure

    def _comparing_questions(self, study: Study) -> Iterator[tuple[str, Question]]:
        """Yield each question of `ask`, with the name of its questionnaire."""
        for name in self.settings.ask:
            for question in study.questionnaires[name].questions:
                yield name, question

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        yield from list_problems(study, self.recommenders, settings.length, "lists")
        yield from note_problems(study, self.text_key("note"), self.recommenders, settings.note)
        yield from settings.reaction_problems(study, self.item_use.shown)
        options = ", ".join(LETTERS[: settings.shown].lower())
        for _, question in self._comparing_questions(study):
            sides = _sides_of(question)
            names_lists = question.type == "multiple" and len(_lists_named_by(question)) > 1
            if names_lists or question.type == "slider":
                cause = f"`{question.name}` cannot be tied to the lists, whose sides are drawn"
                yield "ask", f"{cause}. Use a scale or a single choice, or move it to `ask_each`."
            if _is_scale(question) and settings.shown > 2:
                cause = f"`{question.name}` is a scale, which has no end for a third list"
                cure = f"Make it a choice with the options {options}, or move it to `ask_each`."
                yield "ask", f"{cause}. {cure}"
            if sides and sorted(sides.values()) != list(range(settings.shown)):
                yield "ask", f"Give `{question.name}` one option for each list: {options}."
            if sides and question.name in _OTHER_MEASURES:
                yield "ask", f"The table `measures` uses the name `{question.name}`. Rename it."

    def doubts(self, study: Study) -> Iterator[Finding]:
        yield from note_doubts(study, self.text_key("note"), self.recommenders)
        yield from pick_question_doubts(self)
        yield from super().doubts(study)
        for name, question in self._comparing_questions(study):
            if _is_scale(question):
                key = labels_key(name, question)
                labels = [texts.labels(key) for texts in study.texts.values() if key in texts]
                if not all(map(_runs_from_a_to_b, labels)):
                    cause = f"A scale here runs from list A to list B, but the labels in `{name}`"
                    cure = "Name A in the first and B in the last, or move it to `ask_each`."
                    yield "ask", f"{cause} do not say so, and are replaced. {cure}"
            elif question.options and not (question.expected or _sides_of(question)):
                cause = f"The options of `{question.name}` are stored as they are"
                yield "ask", f"{cause}. If they mean the lists, name them `a`, `b` and `c`."


def _is_scale(question: Question) -> bool:
    """Say whether a comparing question is a scale that runs from the first list to the second."""
    return question.type == "likert" and not question.is_attention_check


def _sides_of(question: Question) -> dict[str, int]:
    """Return the options that name a list, each with that list's place from 0.

    The result is empty unless the question is a choice among the lists.
    """
    sides = _lists_named_by(question) if question.type == "choice" else {}
    return sides if len(sides) > 1 and not question.is_attention_check else {}


def _lists_named_by(question: Question) -> dict[str, int]:
    sides = {}
    for option in question.options:
        named = _OPTION_FOR_A_LIST.fullmatch(option)
        if named:
            sides[option] = "abc".index(named[1])
    return sides


def _runs_from_a_to_b(labels: Sequence[str]) -> bool:
    """Say whether labels run like "Much more A than B" to "Much more B than A"."""
    first = _LETTER_IN_LABEL.findall(labels[0])
    last = _LETTER_IN_LABEL.findall(labels[-1])
    return first[:1] == ["A"] and last[:1] == ["B"]


def _translate_sides(
    asked: QuestionOnPage, answer: float | str | None, recommenders: Sequence[str]
) -> PageAnswers:
    """Turn an answer about the sides into answers that do not depend on which side was which.

    A choice among the lists becomes the recommender's name. A scale gives each list the answer as
    if that list had been at its high end.
    """
    if _is_scale(asked.question):
        mirrored = len(asked.points) + 1 - answer if isinstance(answer, float) else None
        return [(_about_list(asked, 1), mirrored), (_about_list(asked, 2), answer)]
    sides = _sides_of(asked.question)
    if isinstance(answer, str) and answer in sides:
        return [(asked, recommenders[sides[answer]])]
    return [(asked, answer)]


def _about_list(asked: QuestionOnPage, number: int) -> QuestionOnPage:
    return replace(asked, section=replace(asked.section, list=number, per_list=True))
