"""Show a list of recommendations, with notes, reactions, controls, a pick and questions."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Measurement, Row
from recommender_core.experiment.screens.parts.controls import (
    CONTROL_TEXTS,
)
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import (
    NOTE,
    note_doubts,
    note_problems,
)
from recommender_core.experiment.screens.parts.picks import (
    constant_pick_measures,
    pick_measures,
    pick_rows,
)
from recommender_core.experiment.screens.parts.question import Section
from recommender_core.experiment.screens.parts.reactions import REACTION_TEXTS
from recommender_core.experiment.screens.parts.recommended_lists import (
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
from recommender_core.experiment.screens.recommendations.changing_list import ChangingListScreen
from recommender_core.experiment.screens.recommendations.list_settings import (
    CAROUSELS,
    ListSettings,
)
from recommender_core.experiment.screens.screen import ItemUse, OwnText
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.models.recommenders.filters import Only, filter_problems

NONE_OF_THESE = "none"


class ListScreen(ChangingListScreen):
    """A ListScreen shows one recommender's best items on one page."""

    type = "list"
    settings_model = ListSettings
    counter = "recommendations.counter"
    text_settings = {
        "title": "recommendations.title",
        "intro": "recommendations.intro",
        "question": "recommendations.question",
        "note": NOTE,
    }
    defaults = (
        REACTION_TEXTS
        | CONTROL_TEXTS
        | {
            "recommendations.title": bilingual("Your recommendations", "Ihre Empfehlungen"),
            "recommendations.intro": bilingual(
                "Here are {count} recommendations. Please look through them.",
                "Hier sind {count} Empfehlungen. Bitte sehen Sie sie durch.",
            ),
            "recommendations.intro_changing": bilingual(
                "Here are your recommendations. Please look through them.",
                "Hier sind Ihre Empfehlungen. Bitte sehen Sie sie durch.",
            ),
            "recommendations.too_few": bilingual(
                "Few recommendations match your choices, so the list has only {count}.",
                "Zu Ihrer Auswahl passt wenig, daher hat die Liste nur {count}.",
            ),
            "recommendations.no_match": bilingual(
                "No recommendation matches your choices.",
                "Zu Ihrer Auswahl passt keine Empfehlung.",
            ),
            "recommendations.more": bilingual("Show more", "Mehr anzeigen"),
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
    )

    # Showing the page.

    def sections(self, visit: PageVisit) -> list[Section]:
        questionnaires, settings = visit.study.questionnaires, self.settings
        controls = [Section(name, questionnaires[name], list=1) for name in settings.controls]
        per_item = [
            Section(name, questionnaires[name], item, list=1)
            for item in self.listed_items(visit)
            for name in settings.ask_each
        ]
        on_the_whole = [Section(name, questionnaires[name], list=1) for name in settings.ask]
        return controls + per_item + on_the_whole

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Add the entries, also by shelf. A list without shelves is one shelf with no title."""
        state, settings = visit.state, self.settings
        entries = list_entries(state, self.item_views(visit))
        shelf_of = state.get("shelves", {})
        by_shelf = groupby(entries, key=lambda entry: shelf_of.get(entry[0].id))
        view = super().view(visit)
        intro = "recommendations.intro"
        if settings.can_change:
            intro = visit.texts.most_exact(intro, "recommendations.intro_changing")
        is_short = self.can_be_short and len(entries) < settings.first_items
        return view | {
            "intro": intro,
            "count": settings.first_items if settings.can_change else len(entries),
            "controls": view["blocks"][: len(settings.controls)],
            "blocks": view["blocks"][len(settings.controls) :],
            "entries": entries,
            "shelves": [
                (visit.texts.text(title_key(number)) if number else "", list(on_shelf))
                for number, on_shelf in by_shelf
            ],
            "drawings": state.get("drawings", {}),
            "is_short": is_short or not entries,
            "is_growing": settings.more > 0,
            "is_endless": settings.is_endless,
            "has_more": self._has_more(visit),
            "layout": settings.layout,
            "pick": settings.pick if entries else False,
            "may_have_pick": settings.pick,
        }

    # Accepting the page.

    def _pick_options(self, visit: PageVisit) -> dict[str, str | None]:
        """Return the item that each value of the field `pick` stands for."""
        numbers = self.numbers(visit)
        options = {str(numbers[item]): item for item in visit.state["items"]}
        if self.settings.may_decline:
            options[NONE_OF_THESE] = None
        return options

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        if rows := self._accept_moved_controls(visit, form):
            return rows
        state, options = visit.state, self._pick_options(visit)
        option = form.one_of("pick", options) if self.settings.pick and state["items"] else None
        milliseconds = form.milliseconds("ms_pick")
        self.complete_scores(visit)
        rows = super().accept(visit, form)
        rows += recommendation_rows(state)
        rows += score_rows(state)
        for item, number in state.get("shelves", {}).items():
            rows.append(Measurement(measure=SHELF, list=1, item=item, value=number))
        counts = {"adjustments": state.get("adjustments", 0), "length": len(state["items"])}
        declared = visit.declared_measures()
        rows += [Measurement(measure=n, list=1, value=counts[n]) for n in counts if n in declared]
        if option:
            picked = options[option]
            rows += pick_rows(visit, state["items"], picked, milliseconds)
            if picked:
                self._remember_pick(visit, picked)
        return rows

    def _remember_pick(self, visit: PageVisit, picked: str) -> None:
        memory, items = visit.run.memory, visit.state["items"]
        memory.list_picks[visit.name] = picked
        if self.settings.learns_pick(self.is_in_rounds):
            seen = self.items_seen(visit)
            offered = [item for item in items if item in seen or item == picked]
            memory.choices.append([offered, picked])

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        fields = super().simulate(visit, respondent) | self.simulate_reactions(visit, respondent)
        for asked in self._controls(visit):
            del fields[asked.field]
        if self.settings.pick and visit.state["items"]:
            picked = respondent.pick(visit.state["items"], visit, self.settings.may_decline)
            option_of = {item: option for option, item in self._pick_options(visit).items()}
            fields["pick"] = option_of[picked]
            fields["ms_pick"] = respondent.milliseconds_to_pick(visit)
        return fields

    # When the study is loaded and checked.

    @property
    def shelf_sources(self) -> list[tuple[list[str], Only]]:
        """Each shelf's possible recommenders, and its filter."""
        shelves = self.settings.shelves_shown
        return [(self.settings.recommender_of(shelf, self.plan), shelf.only) for shelf in shelves]

    @property
    def filters(self) -> list[Only]:
        return self.settings.filters(self.plan)

    @property
    def provides(self) -> tuple[str, ...]:
        picks = ("choices",) if self.settings.learns_pick(self.is_in_rounds) else ()
        return (*self.settings.provides, *picks)

    @property
    def teaches_itself(self) -> bool:
        return super().teaches_itself or (self.settings.learns_reactions and self.settings.more > 0)

    @property
    def item_use(self) -> ItemUse:
        settings = self.settings
        return ItemUse(shown=settings.most_items, avoids="shown" if settings.fresh else None)

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        texts = super().own_texts(written)
        for number, shelf in enumerate(self.settings.shelves_shown, start=1):
            key = self.shelf_title_key(number)
            texts[title_key(number)] = OwnText(key, shelf.title, required=True, gaps=())
        return texts

    def shelf_title_key(self, number: int) -> str:
        """Return the key under which a language file holds the title of this shelf."""
        return f"{self.text_key('shelves')}.{number}"

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from quality_measures(self.name, study)
        yield from super().measures(study)
        if self.settings.controls:
            meaning = "How often a control was changed"
            yield Measure(name=f"{self.name}.adjustments", step=self.name, meaning=meaning)
        if self.can_be_short or self.settings.can_change:
            meaning = "How many items the list had when the page was sent"
            yield Measure(name=f"{self.name}.length", step=self.name, meaning=meaning)
        if self.settings.pick:
            yield from pick_measures(self.name, study.catalogue, self.settings.may_decline)

    def constant_measures(self, study: Study) -> dict[str, str]:
        causes = constant_pick_measures(self.name, study.catalogue, self.settings.most_items)
        settings = self.settings
        if not (settings.fresh or settings.can_change or self.can_be_short or self.provides):
            causes |= constant_qualities(self.name, self.recommenders, study)
        return causes

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        if not settings.shelves_shown:
            yield from list_problems(study, self.recommenders, settings.most_items)
        for number, shelf in enumerate(settings.shelves_shown, start=1):
            names = settings.recommender_of(shelf, self.plan)
            setting = f"shelves[{number}].recommender" if shelf.recommender else "recommender"
            yield from list_problems(study, names, settings.most_items, setting)
            for key, message in filter_problems(shelf.only, study.catalogue):
                yield f"shelves[{number}].{key}", message
        yield from self._idle_shelf_settings()
        yield from note_problems(study, self.text_key("note"), self.recommenders, settings.note)
        yield from settings.reaction_problems(study, settings.first_items)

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
        yield from super().doubts(study)
