"""Two or three lists side by side, under neutral names and in a drawn order.

After Ekstrand, Harper, Willemsen and Konstan (2014).
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure
from recommender_core.experiment.plan.questionnaire import Question, labels_key
from recommender_core.experiment.records import Answer, Condition, Measurement, Row
from recommender_core.experiment.screens.asked import Asked, Section
from recommender_core.experiment.screens.asking import Answers, AskingScreen
from recommender_core.experiment.screens.contract import Ask, OwnText
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.recommendations import comparative, listing, notes
from recommender_core.experiment.screens.recommendations.comparative import LETTERS
from recommender_core.experiment.screens.respondent import Offer, Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Names, Options, Wording
from recommender_core.models.choice.choice_sets import sample

MAX_SHOWN = 3
_OTHER_MEASURES = (*listing.QUALITIES, "picked", "bonus", "plays", "seconds_played")


class CompareSettings(Listening):
    lists: Options = Field(min_length=2)
    """Recommenders."""
    show: Literal[2, 3] | None = None
    """So many of `lists`, drawn for each person. By default all."""
    length: int = Field(5, ge=1, le=30)
    fresh: bool = False
    """Leave out every item that an earlier step has shown to the person."""
    note: Wording = {}
    """A line under each item, with gaps."""
    pick: bool = False
    """The person picks one of the lists."""
    ask: Names = ()
    """Questionnaires that compare the lists."""
    ask_each: Names = ()
    """Questionnaires about each list on its own."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}
    """Above the pick."""

    @model_validator(mode="after")
    def _fit_on_a_page(self) -> Self:
        if self.shown > MAX_SHOWN:
            raise ValueError(f"A page holds {MAX_SHOWN} lists. Add show = 2 to draw two of these.")
        if self.shown > len(self.lists):
            raise ValueError(f"`show` is {self.show}, but `lists` names {len(self.lists)}.")
        return self

    @property
    def shown(self) -> int:
        return self.show or len(self.lists)


class CompareScreen(AskingScreen[CompareSettings]):
    type = "compare"
    settings_model = CompareSettings
    host = "recommendations/Suggestions"
    template = "recommendations/Compare.html"
    rewords = {
        "title": "compare.title",
        "intro": "compare.intro",
        "question": "compare.question",
        "note": notes.NOTE,
    }
    defaults = {
        "compare.title": worded("Compare these lists", "Vergleichen Sie diese Listen"),
        "compare.intro": worded(
            "Here are {count} lists of recommendations. Please look through each of them.",
            "Hier sind {count} Listen mit Empfehlungen. Bitte sehen Sie jede davon durch.",
        ),
        "compare.name": worded("List {letter}", "Liste {letter}"),
        "compare.about": worded("About list {letter}", "Zu Liste {letter}"),
        "compare.question": worded(
            "Which list would you rather have?", "Welche Liste hätten Sie lieber?"
        ),
        "compare.labels": {
            "en": ["Clearly list A", "Clearly list B"],
            "de": ["Eindeutig Liste A", "Eindeutig Liste B"],
        },
        notes.NOTE: worded("", ""),
    }

    @property
    def recommenders(self) -> list[str]:
        return list(self.settings.lists)

    @property
    def needs(self) -> frozenset[str]:
        return listing.needs_of(self.recommenders, self.plan)

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in (*self.settings.ask_each, *self.settings.ask)]

    @property
    def items_shown(self) -> int:
        return self.settings.shown * self.settings.length

    @property
    def items_avoid(self) -> str | None:
        return "shown" if self.settings.fresh else None

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        own = super().own_texts(written)
        return own | {notes.NOTE: notes.with_any_gaps(own[notes.NOTE], written)}

    def _per_list(self, measure: Measure, **changes: Any) -> Measure:
        varied = {RECOMMENDER: self.settings.lists}
        return measure.model_copy(update={"per_list": True, "varied": varied, **changes})

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from map(self._per_list, listing.quality_measures(self.name, study))
        if self.settings.pick:
            meaning = "Whether the list was picked"
            name = f"{self.name}.picked"
            yield self._per_list(Measure(name=name, step=self.name, type="pick", meaning=meaning))

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        if measure.questionnaire in self.settings.ask_each:
            return self._per_list(measure)
        if question is None or comparative.is_scale(question):
            return self._per_list(measure, meaning="How far the answer favours the list")
        if comparative.sides_of(question):
            meaning = "Whether the answer named the list"
            return self._per_list(
                measure, type="pick", source="measures", options=(), meaning=meaning
            )
        return measure

    def _comparing(self, study: Study) -> Iterator[tuple[str, Question]]:
        for name in self.settings.ask:
            yield from ((name, question) for question in study.questionnaires[name].questions)

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        yield from listing.list_problems(study, self.recommenders, settings.length, "lists")
        yield from notes.note_problems(study, self.text_key("note"), self.recommenders)
        options = ", ".join(LETTERS[: settings.shown].lower())
        for _, question in self._comparing(study):
            sides = comparative.sides_of(question)
            if comparative.is_scale(question) and settings.shown > 2:
                cause = f"`{question.name}` is a scale, which has no end for a third list"
                cure = f"Make it a choice with the options {options}, or move it to `ask_each`."
                yield "ask", f"{cause}. {cure}"
            if sides and sorted(sides.values()) != list(range(settings.shown)):
                yield "ask", f"Give `{question.name}` one option for each list: {options}."
            if sides and question.name in _OTHER_MEASURES:
                yield "ask", f"The table `measures` uses the name `{question.name}`. Rename it."

    def doubts(self, study: Study) -> Iterator[Finding]:
        yield from notes.note_doubts(study, self.text_key("note"), self.recommenders)
        yield from listing.unasked_pick(self)
        for name, question in self._comparing(study):
            key = labels_key(name, question)
            labels = [texts.labels(key) for texts in study.texts.values() if key in texts]
            if comparative.is_scale(question):
                if not all(map(comparative.runs_from_a_to_b, labels)):
                    cause = f"A scale here runs from list A to list B, but the labels in `{name}`"
                    cure = "Name A in the first and B in the last, or move it to `ask_each`."
                    yield "ask", f"{cause} do not say so, and are replaced. {cure}"
            elif question.options and not (question.expected or comparative.sides_of(question)):
                cause = f"The options of `{question.name}` are stored as they are"
                yield "ask", f"{cause}. If they mean the lists, name them `a`, `b` and `c`."

    def describe(self) -> str:
        settings = self.settings
        text = f"{settings.shown} lists of {settings.length} recommendations side by side"
        if settings.shown < len(settings.lists):
            text += f", drawn from {len(settings.lists)} recommenders"
        text += ", in random order"
        if settings.pick:
            text += ", of which one is picked"
        asked = ", ".join(ask.questionnaire for ask in self.asks)
        return f"{text}, with questions ({asked})" if asked else text

    def prepare(self, turn: Turn) -> None:
        if "lists" not in turn.state:
            settings = self.settings
            order = sample(settings.lists, settings.shown, turn.rng("sides"))
            shown = listing.shown_earlier(turn) if settings.fresh else ()
            lister = listing.Lister(turn, settings.length, shown)
            turn.state["lists"] = [lister.top(recommender) for recommender in order]

    def sections(self, turn: Turn) -> list[Section]:
        questionnaires = turn.study.questionnaires
        about_each = [
            Section(name, questionnaires[name], list=number, per_list=True)
            for number in range(1, self.settings.shown + 1)
            for name in self.settings.ask_each
        ]
        return about_each + [Section(name, questionnaires[name]) for name in self.settings.ask]

    def view(self, turn: Turn) -> dict[str, Any]:
        view = super().view(turn)
        scales = {asked.field for asked in self._comparative_scales(turn)}
        for block in view["blocks"]:
            for question in block["questions"]:
                is_scale = question["field"] in scales
                if is_scale and not comparative.runs_from_a_to_b(question["labels"]):
                    question["labels"] = turn.texts.labels("compare.labels")
        lists = [
            {"letter": letter, "entries": listing.entries(listed, turn)}
            for letter, listed in zip(LETTERS, turn.state["lists"], strict=False)
        ]
        return view | {"lists": lists, "pick": self.settings.pick}

    def _comparative(self, turn: Turn) -> list[Asked]:
        return [asked for asked in self.asked(turn) if not asked.section.per_list]

    def _comparative_scales(self, turn: Turn) -> list[Asked]:
        return [asked for asked in self._comparative(turn) if comparative.is_scale(asked.question)]

    def read(self, turn: Turn, form: Form) -> Answers:
        shown = [listed["recommender"] for listed in turn.state["lists"]]
        answers: Answers = []
        for asked, answer in super().read(turn, form):
            if asked.section.per_list:
                answers.append((asked, answer))
            else:
                answers += comparative.against_recommenders(asked, answer, shown)
        return answers

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        letters = list(LETTERS[: self.settings.shown])
        picked = form.one_of("pick", letters) if self.settings.pick else None
        rows = super().accept(turn, form)
        among_lists = {
            asked.question.name
            for asked in self._comparative(turn)
            if comparative.sides_of(asked.question)
        }
        named = [r for r in rows if isinstance(r, Answer) and r.question in among_lists and r.text]
        for number, listed in enumerate(turn.state["lists"], start=1):
            recommender = listed["recommender"]
            rows.append(Condition(factor=RECOMMENDER, level=recommender, list=number))
            rows += listing.recommendation_rows(listed, number)
            rows += listing.score_rows(listed, number)
            wins = {answer.question: answer.text == recommender for answer in named}
            if picked:
                wins["picked"] = picked == letters[number - 1]
            for measure, won in wins.items():
                rows.append(Measurement(measure=measure, list=number, value=float(won)))
        return rows

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        offers = [Offer(listed["recommender"], listed["items"]) for listed in turn.state["lists"]]
        fields = {}
        for asked in self.asked(turn):
            sides = comparative.sides_of(asked.question)
            if asked.section.per_list or not (sides or comparative.is_scale(asked.question)):
                fields[asked.field] = who.answer(asked, turn)
            elif sides:
                option_at = {place: option for option, place in sides.items()}
                fields[asked.field] = option_at[who.prefer(offers, turn, asked.question.name)]
            else:
                fields[asked.field] = who.lean(asked, offers, turn)
        if self.settings.pick:
            fields["pick"] = LETTERS[who.prefer(offers, turn, f"{self.name}.picked")]
        return fields
