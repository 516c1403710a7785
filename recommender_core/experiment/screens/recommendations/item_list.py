"""Show a list of recommendations, with notes, reactions, controls, a pick and questions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Measurement, Row
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.controls import (
    ADJUST,
    CONTROL_TEXTS,
    CONTROLS_SHOWN,
    change_by_action,
    control_answer,
    real_changes,
    store_changes,
)
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import (
    NOTE,
    note_doubts,
    note_problems,
)
from recommender_core.experiment.screens.parts.list_pages import ListPageScreen, timed
from recommender_core.experiment.screens.parts.picks import (
    constant_pick_measures,
    pick_measures,
    pick_rows,
)
from recommender_core.experiment.screens.parts.question import PageAnswers, QuestionOnPage, Section
from recommender_core.experiment.screens.parts.reactions import REACTION_TEXTS
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    StoredList,
    constant_qualities,
    filters_by_answer,
    list_entries,
    list_problems,
    named_or_only_recommender,
    pick_question_doubts,
    quality_measures,
    recommendation_rows,
    score_rows,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.shelves import (
    SHELF,
    RecommenderName,
    title_key,
)
from recommender_core.experiment.screens.recommendations.list_settings import (
    CAROUSELS,
    ListSettings,
)
from recommender_core.experiment.screens.screen import ItemUse, OwnText
from recommender_core.experiment.screens.visit import UNSTORED, PageVisit
from recommender_core.models.recommenders.answer_settings import FromAnswer, questions_in
from recommender_core.models.recommenders.filters import Only, filter_problems

NONE_OF_THESE = "none"
MORE = "more"


class ListScreen(ListPageScreen[ListSettings]):
    """A ListScreen shows one recommender's best items on one page.

    Its state is a StoredList. If the list can change, the state also has these keys:

    next       what `prepare` must draw: a new `list`, or a further `batch`
    drawing    how many lists and batches have been drawn
    batches    how many further batches the current list has got
    earlier    the items of the lists that were replaced
    """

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

    # Drawing the list.

    def lists(self, visit: PageVisit) -> list[StoredList]:
        return [visit.state]

    def prepare(self, visit: PageVisit) -> None:
        state, settings = visit.state, self.settings
        if "items" in state and "next" not in state:
            return
        is_batch = state.get("next") == "batch"
        so_far = state["items"] if is_batch else []
        exclude = {*so_far, *(visit.items_of_other_steps() if settings.fresh else ())}
        maker = ListMaker(self._informed(visit, is_batch), settings.length, exclude)
        if is_batch:
            stored = maker.continued_list(state, settings.note)
        elif settings.shelves_shown:
            shelves = settings.shelves_shown
            sources = [(self._source(each.recommender, maker), each.only) for each in shelves]
            stored = maker.shelved_list(sources, settings.note)
        else:
            stored = maker.top_list(self._source(None, maker), settings.note)
        if settings.can_change:
            self._note_change(visit, stored["items"], is_batch)
        state.update(stored)
        self.note_lists(visit)

    def _informed(self, visit: PageVisit, is_batch: bool) -> PageVisit:
        """Return a visit whose recommenders know what has been done on the page so far.

        Only a feed's batch learns from the page's reactions. A list that a control redraws does
        not, so that moving the control back brings the same list back.
        """
        memory = visit.run.memory
        informed = replace(
            memory,
            answers=memory.answers | self._control_answers(visit),
            ratings=dict(memory.ratings),
            list_ratings=dict(memory.list_ratings),
            reactions=dict(memory.reactions),
        )
        if is_batch:
            self.teach_reactions(visit, informed)
        return replace(visit, run=replace(visit.run, memory=informed))

    def _source(self, of_shelf: RecommenderName, maker: ListMaker) -> str:
        """Return this person's recommender for the list, or for a shelf that may name its own."""
        named = of_shelf or self.settings.recommender
        if isinstance(named, FromAnswer):
            return str(maker.answers[named.answer])
        return named_or_only_recommender(named, self.plan)[0]

    def _note_change(self, visit: PageVisit, items: list[str], is_batch: bool) -> None:
        """Count a new list or batch, before the state takes it."""
        state = visit.state
        drawing = state["drawing"] = state.get("drawing", 0) + 1
        drawings = state["drawings"] if is_batch else {}
        if "items" in state and not is_batch:
            state["earlier"] = list(self.numbers(visit))
        state["drawings"] = {item: drawings.get(item, drawing) for item in items}
        state["batches"] = state["batches"] + 1 if is_batch else 0
        state.pop("next", None)
        # Trying out the controls must not use up the items of later `fresh` lists.
        visit.run.memory.items_by_step[visit.name] = list(items)

    @property
    def shelf_sources(self) -> list[tuple[list[str], Only]]:
        """Each shelf's possible recommenders, and its filter."""
        shelves = self.settings.shelves_shown
        return [(self.settings.recommender_of(shelf, self.plan), shelf.only) for shelf in shelves]

    @cached_property
    def can_be_short(self) -> bool:
        """Whether a person's answers may leave too few items for the list."""
        has_shelf_filter = any(any(questions_in(only)) for _, only in self.shelf_sources)
        return has_shelf_filter or filters_by_answer(self.recommenders, self.plan)

    # Showing it.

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
            "has_more": self._has_more(visit),
            "layout": settings.layout,
            "pick": settings.pick if entries else False,
            "may_have_pick": settings.pick,
        }

    def _has_more(self, visit: PageVisit) -> bool:
        """Say whether a feed has a further batch. After one that came out short, it has none."""
        batches, settings = visit.state.get("batches", 0), self.settings
        is_full = len(visit.state["items"]) == settings.length * (1 + batches)
        return batches < settings.more and is_full

    # Controls, and scrolling for more.

    def _controls(self, visit: PageVisit) -> list[QuestionOnPage]:
        names = self.settings.controls
        on_page = self.questions_on_page(visit) if names else []
        return [asked for asked in on_page if asked.section.name in names]

    def _control_answers(self, visit: PageVisit) -> dict[str, float | str]:
        """Return the controls' changed answers. An optional one that was emptied counts as ""."""
        changed = visit.state.get("controls", {})
        defaults = visit.study.default_answers
        return {
            name: defaults.get(name, "") if new is None else new for name, new in changed.items()
        }

    @property
    def takes_actions(self) -> bool:
        return super().takes_actions or self.settings.can_change

    def saved_values(self, visit: PageVisit) -> dict[str, str]:
        controls = {
            asked.field: asked.field_value(control_answer(visit, asked))
            for asked in self._controls(visit)
        }
        return super().saved_values(visit) | controls

    def react(self, visit: PageVisit, action: Action) -> list[Row]:
        if action.kind == ADJUST:
            changes = real_changes(visit, change_by_action(self._controls(visit), action))
            return self._adjust(visit, changes, action)
        if action.kind != MORE:
            return super().react(visit, action)
        if "next" in visit.state or not self._has_more(visit):
            raise Refused
        visit.state["next"] = "batch"
        visit.redraw()
        return [action.row(MORE, list=1, value=visit.state["batches"] + 1)]

    def _adjust(self, visit: PageVisit, changes: PageAnswers, action: Action) -> list[Row]:
        """Move controls, and store the list that they replace. Several moves make one new list."""
        if not changes:
            return []
        rows = store_changes(visit, changes, action)
        if visit.state.get("next") != "list":
            replaced = recommendation_rows(visit.state)
            for row in replaced:
                row.role = "replaced"
            rows += replaced
        visit.state["next"] = "list"
        visit.redraw()
        return rows

    def _accept_moved_controls(self, visit: PageVisit, form: Form) -> list[Row]:
        """Move the controls that the form has moved, as it does in a browser without scripts.

        The page then comes again with its new list, and keeps all else that was entered.
        """
        if not form.raw(CONTROLS_SHOWN):
            return []
        sent = [
            (asked, asked.read(form))
            for asked in self._controls(visit)
            if form.raw(asked.field) or asked.question.type == "multiple"
        ]
        changes = real_changes(visit, sent)
        if not changes:
            return []
        reactions = self.read_reactions(visit, form)
        form.check()
        fields = ["pick", *(asked.field for asked in self.questions_on_page(visit))]
        visit.state[UNSTORED] = {field: form.raw(field) for field in fields}
        rows = self.store_reactions(visit, reactions)
        return rows + self._adjust(visit, changes, Action(ADJUST, ms=None))

    def may_move_on(self, visit: PageVisit) -> bool:
        return "next" not in visit.state

    # Accepting the page.

    def _pick_options(self, visit: PageVisit) -> dict[str, str | None]:
        """Return the item that each value of the field `pick` stands for."""
        numbers = self.numbers(visit)
        options = {str(numbers[item]): item for item in visit.state["items"]}
        if self.settings.may_decline:
            options[NONE_OF_THESE] = None
        return options

    def read_answers(self, visit: PageVisit, form: Form) -> PageAnswers:
        """Read the questions. A control's answer is the one by which the list was drawn."""
        answers = [
            (asked, control_answer(visit, asked))
            if asked.section.name in self.settings.controls
            else (asked, asked.read(form))
            for asked in self.questions_on_page(visit)
        ]
        form.check()
        return answers

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        if rows := self._accept_moved_controls(visit, form):
            return rows
        state, options = visit.state, self._pick_options(visit)
        option = form.one_of("pick", options) if self.settings.pick and state["items"] else None
        milliseconds = form.milliseconds("ms_pick")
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
            seen = visit.state.get("seen") or items
            offered = [item for item in items if item in seen or item == picked]
            memory.choices.append([offered, picked])

    # Simulating a person.

    def simulate_actions(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        return timed(self._simulate_use(visit, respondent))

    def _simulate_use(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        """Try the controls at random, leave them at the person's answers, and browse the list."""
        controls, rng = self._controls(visit), respondent.rng
        tries = max(respondent.adjustments(visit) - len(controls), 0) if controls else 0
        tried = [controls[rng.integers(len(controls))] for _ in range(tries)]
        moves = [(asked, Respondent.answer(respondent, asked, visit)) for asked in tried]
        for asked, value in moves + [(each, respondent.answer(each, visit)) for each in controls]:
            if value or asked.question.type == "multiple":
                ms = int(respondent.milliseconds())
                yield Action(ADJUST, value=value, field=asked.field, ms=ms)
        yield from self.simulate_browsing(visit, respondent, self.listed_items(visit))
        for _ in range(respondent.batches(self.settings.more, visit) if self.settings.more else 0):
            if self._has_more(visit):
                before = len(visit.state["items"])
                yield Action(MORE)
                yield from self.simulate_browsing(visit, respondent, visit.state["items"][before:])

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
