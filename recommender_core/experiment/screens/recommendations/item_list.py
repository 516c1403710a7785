"""Show a list of recommendations, with notes, a pick, and questions on each item or the whole."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import (
    NOTE,
    allow_any_gaps,
    note_doubts,
    note_facts,
    note_problems,
)
from recommender_core.experiment.screens.parts.picks import (
    constant_pick_measures,
    pick_measures,
    pick_rows,
    question_facts,
)
from recommender_core.experiment.screens.parts.playback import PlaybackSettings
from recommender_core.experiment.screens.parts.question import Section
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    constant_qualities,
    fresh_facts,
    list_entries,
    list_problems,
    named_or_only_recommender,
    needs_of_recommenders,
    pick_question_doubts,
    quality_measures,
    recommendation_rows,
    score_rows,
    source_facts,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import ItemUse, OwnText
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, Ask
from recommender_core.files.settings import Names, Option, Wording

NONE_OF_THESE = "none"


class ListSettings(PlaybackSettings):
    """These are the settings of a `list` step."""

    recommender: Option | None = None
    """By default it is the level of the factor `recommender`, or the study's only recommender."""
    length: int = Field(5, ge=1, le=30)
    fresh: bool = False
    """Leave out every item that an earlier step has shown to the person."""
    note: Wording = {}
    """This line goes under each item. Its gaps are {because}, {match} or a catalogue's column."""
    pick: Literal[False, True, "optional"] = False
    """The person picks one item. If "optional", they may pick none."""
    ask_each: Names = ()
    """These questionnaires are asked under each item."""
    ask: Names = ()
    """These questionnaires are asked below the list."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}
    """This question stands above the pick."""

    follows_factor = ("recommender",)
    activity = Activity("see", "list of recommendations")

    @property
    def asks(self) -> list[Ask]:
        per_item = [Ask(name, per_item=True) for name in self.ask_each]
        return per_item + [Ask(name) for name in self.ask]

    @property
    def may_decline(self) -> bool:
        return self.pick == "optional"

    def recommenders(self, plan: Plan) -> list[str]:
        return named_or_only_recommender(self.recommender, plan)

    def needs(self, plan: Plan) -> frozenset[str]:
        return needs_of_recommenders(self.recommenders(plan), plan)

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        facts: Facts = {
            TASK: f"{t.see} a list of {n.some_items(self.length, 'recommended')}",
            **source_facts(n, self.recommenders(n.plan)),
            **fresh_facts(n, self.fresh),
            **note_facts(n, self.note),
            "pick": Unremarkable(f"Participants {t.are} not asked to pick any."),
        }
        if self.may_decline:
            facts["pick"] = f"Participants {t.can} pick one of the {n.items} or decline them all."
        elif self.pick:
            facts["pick"] = f"Participants {t.have} to pick one of the {n.items}."
        if self.pick:
            facts |= question_facts(n, "recommendations.question", self.question)
        facts["ask_each"] = n.questions(f"Under each {n.item}", self.ask_each)
        facts["ask"] = n.questions("Below the list", self.ask)
        return facts | self.playback_facts(n)


class ListScreen(ScreenWithQuestions[ListSettings]):
    """A ListScreen shows one recommender's best items on one page. Its state is a StoredList."""

    type = "list"
    settings_model = ListSettings
    host = "recommendations/Suggestions"
    text_settings = {
        "title": "recommendations.title",
        "intro": "recommendations.intro",
        "question": "recommendations.question",
        "note": NOTE,
    }
    defaults = {
        "recommendations.title": bilingual("Your recommendations", "Ihre Empfehlungen"),
        "recommendations.intro": bilingual(
            "Here are {count} recommendations. Please look through them.",
            "Hier sind {count} Empfehlungen. Bitte sehen Sie sie durch.",
        ),
        "recommendations.question": bilingual(
            "Which one would you choose?", "Was würden Sie wählen?"
        ),
        "recommendations.none": bilingual("None of these", "Nichts davon"),
        NOTE: bilingual("", ""),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        if "items" in visit.state:
            return
        exclude = visit.items_of_other_steps() if self.settings.fresh else ()
        maker = ListMaker(visit, self.settings.length, exclude)
        visit.state.update(maker.top_list(self.recommenders[0]))

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return visit.state["items"]

    def sections(self, visit: PageVisit) -> list[Section]:
        questionnaires = visit.study.questionnaires
        per_item = [
            Section(name, questionnaires[name], item, list=1)
            for item in self.items_on_page(visit)
            for name in self.settings.ask_each
        ]
        on_the_whole = [Section(name, questionnaires[name], list=1) for name in self.settings.ask]
        return per_item + on_the_whole

    def view(self, visit: PageVisit) -> dict[str, Any]:
        views = visit.item_views(self.items_on_page(visit))
        return super().view(visit) | {
            "items": list(views.values()),
            "entries": list_entries(visit.state, views),
            "pick": self.settings.pick,
        }

    def _pick_options(self, visit: PageVisit) -> dict[str, str | None]:
        """Return the item that each value of the field `pick` stands for."""
        options = {str(place): item for place, item in enumerate(visit.state["items"], start=1)}
        if self.settings.may_decline:
            options[NONE_OF_THESE] = None
        return options

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        options = self._pick_options(visit)
        option = form.one_of("pick", options) if self.settings.pick else None
        milliseconds = form.milliseconds("ms_pick")
        rows = super().accept(visit, form)
        rows += recommendation_rows(visit.state)
        rows += score_rows(visit.state)
        if option:
            picked = options[option]
            rows += pick_rows(visit, visit.state["items"], picked, milliseconds)
            if picked:
                visit.run.memory.list_picks[visit.name] = picked
        return rows

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        fields = super().simulate(visit, respondent)
        if self.settings.pick:
            picked = respondent.pick(visit.state["items"], visit, self.settings.may_decline)
            option_of = {item: option for option, item in self._pick_options(visit).items()}
            fields["pick"] = option_of[picked]
            fields["ms_pick"] = respondent.milliseconds_to_pick(visit)
        return fields

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(shown=self.settings.length, avoids="shown" if self.settings.fresh else None)

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        texts = super().own_texts(written)
        texts[NOTE] = allow_any_gaps(texts[NOTE], written)
        return texts

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from quality_measures(self.name, study)
        if self.settings.pick:
            yield from pick_measures(self.name, study.catalogue, self.settings.may_decline)

    def constant_measures(self, study: Study) -> dict[str, str]:
        causes = constant_pick_measures(self.name, study.catalogue, self.settings.length)
        if not self.settings.fresh:
            causes |= constant_qualities(self.name, self.recommenders, study)
        return causes

    def problems(self, study: Study) -> Iterator[Finding]:
        yield from list_problems(study, self.recommenders, self.settings.length)
        yield from note_problems(study, self.text_key("note"), self.recommenders)

    def doubts(self, study: Study) -> Iterator[Finding]:
        yield from note_doubts(study, self.text_key("note"), self.recommenders)
        yield from pick_question_doubts(self)
