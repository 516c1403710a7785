"""Show a list of recommendations, with notes, a pick, and questions on each item or the whole."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Measurement, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import (
    NOTE,
    allow_any_gaps,
    note_doubts,
    note_problems,
)
from recommender_core.experiment.screens.parts.picks import (
    constant_pick_measures,
    pick_measures,
    pick_rows,
)
from recommender_core.experiment.screens.parts.question import Section
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    constant_qualities,
    list_entries,
    list_problems,
    pick_question_doubts,
    quality_measures,
    recommendation_rows,
    score_rows,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.shelves import (
    SHELF,
    title_key,
)
from recommender_core.experiment.screens.recommendations.list_settings import (
    CAROUSELS,
    ListSettings,
)
from recommender_core.experiment.screens.screen import ItemUse, OwnText
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.models.recommenders.filters import Only, filter_problems

NONE_OF_THESE = "none"


class ListScreen(ScreenWithQuestions[ListSettings]):
    """A ListScreen shows one recommender's best items on one page. Its state is a StoredList."""

    type = "list"
    settings_model = ListSettings
    host = "recommendations/Suggestions"
    counter = "recommendations.counter"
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
        "recommendations.counter": bilingual(
            "List {number} of {count}", "Liste {number} von {count}"
        ),
        "recommendations.scroll_back": bilingual("Scroll back", "Zurückblättern"),
        "recommendations.scroll_on": bilingual("Scroll on", "Weiterblättern"),
        NOTE: bilingual("", ""),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        if "items" in visit.state:
            return
        exclude = visit.items_of_other_steps() if self.settings.fresh else ()
        maker = ListMaker(visit, self.settings.length, exclude)
        if self.settings.shelves_shown:
            visit.state.update(maker.shelved_list(self.shelf_sources))
        else:
            visit.state.update(maker.top_list(self.recommenders[0]))

    @property
    def shelf_sources(self) -> list[tuple[str, Only]]:
        """Each shelf's recommender and filter."""
        return [
            (recommender, shelf.only)
            for shelf in self.settings.shelves_shown
            for recommender in self.settings.recommender_of(shelf, self.plan)
        ]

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
        """Add the entries, also by shelf. A list without shelves is one shelf with no title."""
        entries = list_entries(visit.state, self.item_views(visit))
        shelf_of = visit.state.get("shelves", {})
        by_shelf = groupby(entries, key=lambda entry: shelf_of.get(entry[0].id))
        return super().view(visit) | {
            "entries": entries,
            "shelves": [
                (visit.texts.text(title_key(number)) if number else "", list(on_shelf))
                for number, on_shelf in by_shelf
            ],
            "layout": self.settings.layout,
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
        for item, number in visit.state.get("shelves", {}).items():
            rows.append(Measurement(measure=SHELF, list=1, item=item, value=number))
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
        settings = self.settings
        return ItemUse(shown=settings.most_items, avoids="shown" if settings.fresh else None)

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        texts = super().own_texts(written)
        texts[NOTE] = allow_any_gaps(texts[NOTE], written)
        for number, shelf in enumerate(self.settings.shelves_shown, start=1):
            key = self.shelf_title_key(number)
            texts[title_key(number)] = OwnText(key, shelf.title, required=True, gaps=())
        return texts

    def shelf_title_key(self, number: int) -> str:
        """Return the key under which a language file holds the title of this shelf."""
        return f"{self.text_key('shelves')}.{number}"

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from quality_measures(self.name, study)
        if self.settings.pick:
            yield from pick_measures(self.name, study.catalogue, self.settings.may_decline)

    def constant_measures(self, study: Study) -> dict[str, str]:
        causes = constant_pick_measures(self.name, study.catalogue, self.settings.most_items)
        if not self.settings.fresh:
            causes |= constant_qualities(self.name, self.recommenders, study)
        return causes

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        if not settings.shelves_shown:
            yield from list_problems(study, self.recommenders, settings.length)
        for number, shelf in enumerate(settings.shelves_shown, start=1):
            names = settings.recommender_of(shelf, self.plan)
            setting = f"shelves[{number}].recommender" if shelf.recommender else "recommender"
            yield from list_problems(study, names, settings.most_items, setting)
            for key, message in filter_problems(shelf.only, study.catalogue):
                yield f"shelves[{number}].{key}", message
        yield from self._idle_shelf_settings()
        yield from note_problems(study, self.text_key("note"), self.recommenders)

    def _idle_shelf_settings(self) -> Iterator[Finding]:
        """Report shelves that nobody sees, and a recommender by level that no shelf follows."""
        shelves, shown = self.settings.shelves, self.settings.shelves_shown
        if shelves and not shown:
            variants: list[Any] = Outline(self.plan).variants[self.name]
            if not any(variant.shelves_shown == shelves for variant in variants):
                cure = "Give them that layout, or remove them."
                yield "shelves", f'Only layout = "{CAROUSELS}" has shelves. {cure}'
        is_by_level = self.place.levels_of.get("recommender")
        if shown and is_by_level and all(shelf.recommender for shelf in shown):
            cause = "The step's recommender differs by level, but every shelf names its own"
            cure = "Leave `recommender` out of a shelf, or give the step a fixed one."
            yield "shelves", f"{cause}, so the levels get the same items. {cure}"

    def doubts(self, study: Study) -> Iterator[Finding]:
        yield from note_doubts(study, self.text_key("note"), self.recommenders)
        yield from pick_question_doubts(self)
