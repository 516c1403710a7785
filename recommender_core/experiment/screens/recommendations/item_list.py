"""A list of recommendations, with notes, a pick, and questions on each item and on the whole."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.asked import Section
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Ask, OwnText
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.recommendations import listing, notes, picking
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Names, Option, Wording

NONE_OF_THESE = "none"


class ListSettings(Listening):
    recommender: Option | None = None
    """By default the level of the factor `recommender`, or the study's only recommender."""
    length: int = Field(5, ge=1, le=30)
    fresh: bool = False
    """Leave out every item that an earlier step has shown to the person."""
    note: Wording = {}
    """A line under each item, with gaps: a column of the catalogue, {because} or {match}."""
    pick: Literal[False, True, "optional"] = False
    """The person picks one item. If "optional", they may pick none."""
    ask_each: Names = ()
    """Questionnaires under each item."""
    ask: Names = ()
    """Questionnaires below the list."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}
    """Above the pick."""


class ListScreen(AskingScreen[ListSettings]):
    type = "list"
    settings_model = ListSettings
    host = "recommendations/Suggestions"
    follows_factor = ("recommender",)
    rewords = {
        "title": "recommendations.title",
        "intro": "recommendations.intro",
        "question": "recommendations.question",
        "note": notes.NOTE,
    }
    defaults = {
        "recommendations.title": worded("Your recommendations", "Ihre Empfehlungen"),
        "recommendations.intro": worded(
            "Here are {count} recommendations. Please look through them.",
            "Hier sind {count} Empfehlungen. Bitte sehen Sie sie durch.",
        ),
        "recommendations.question": worded("Which one would you choose?", "Was würden Sie wählen?"),
        "recommendations.none": worded("None of these", "Nichts davon"),
        notes.NOTE: worded("", ""),
    }

    @property
    def recommenders(self) -> list[str]:
        named = self.settings.recommender
        return [named] if named else listing.sole_recommender(self.plan)

    @property
    def needs(self) -> frozenset[str]:
        return listing.needs_of(self.recommenders, self.plan)

    @property
    def asks(self) -> list[Ask]:
        each = [Ask(name, per_item=True) for name in self.settings.ask_each]
        return each + [Ask(name) for name in self.settings.ask]

    @property
    def items_shown(self) -> int:
        return self.settings.length

    @property
    def items_avoid(self) -> str | None:
        return "shown" if self.settings.fresh else None

    @property
    def _may_decline(self) -> bool:
        return self.settings.pick == "optional"

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        own = super().own_texts(written)
        return own | {notes.NOTE: notes.with_any_gaps(own[notes.NOTE], written)}

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from listing.quality_measures(self.name, study)
        if self.settings.pick:
            yield from picking.pick_measures(self.name, study.catalogue, self._may_decline)

    def problems(self, study: Study) -> Iterator[Finding]:
        yield from listing.list_problems(study, self.recommenders, self.settings.length)
        yield from notes.note_problems(study, self.text_key("note"), self.recommenders)

    def doubts(self, study: Study) -> Iterator[Finding]:
        yield from notes.note_doubts(study, self.text_key("note"), self.recommenders)
        yield from listing.unasked_pick(self)

    def describe(self) -> str:
        asked = ", ".join(ask.questionnaire for ask in self.asks)
        questions = f", with questions ({asked})" if asked else ""
        noted = ", each with a note" if self.settings.note else ""
        picked = ", of which one is picked" if self.settings.pick else ""
        return f"a list of {self.settings.length} recommendations{noted}{picked}{questions}"

    def prepare(self, turn: Turn) -> None:
        if "items" not in turn.state:
            shown = listing.shown_earlier(turn) if self.settings.fresh else ()
            lister = listing.Lister(turn, self.settings.length, shown)
            turn.state.update(lister.top(self.recommenders[0]))

    def sections(self, turn: Turn) -> list[Section]:
        per_item = [
            Section(name, turn.study.questionnaires[name], item, list=1)
            for item in turn.state["items"]
            for name in self.settings.ask_each
        ]
        whole = [Section(n, turn.study.questionnaires[n], list=1) for n in self.settings.ask]
        return per_item + whole

    def view(self, turn: Turn) -> dict[str, Any]:
        entries = listing.entries(turn.state, turn)
        items = [item for item, _ in entries]
        return super().view(turn) | {"items": items, "entries": entries, "pick": self.settings.pick}

    def _options(self, turn: Turn) -> dict[str, str | None]:
        """What each value of the field `pick` stands for."""
        options = {str(place): item for place, item in enumerate(turn.state["items"], start=1)}
        return options | {NONE_OF_THESE: None} if self._may_decline else options

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        options = self._options(turn)
        option = form.one_of("pick", options) if self.settings.pick else None
        ms = form.milliseconds("ms_pick")
        rows = super().accept(turn, form)
        rows += listing.recommendation_rows(turn.state)
        rows += listing.score_rows(turn.state)
        if option:
            rows += picking.pick_rows(turn, turn.state["items"], options[option], ms)
            if picked := options[option]:
                turn.run.memory.list_picks[turn.name] = picked
        return rows

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        fields = super().simulate(turn, who)
        if self.settings.pick:
            picked = who.pick(turn.state["items"], turn, self._may_decline)
            option_of = {item: option for option, item in self._options(turn).items()}
            fields |= {"pick": option_of[picked], "ms_pick": who.milliseconds_to_pick(turn)}
        return fields
