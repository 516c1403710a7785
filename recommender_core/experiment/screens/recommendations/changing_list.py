"""Draw the list of a `list` step, and draw it again when a control moves or a feed is scrolled."""

from collections.abc import Iterator
from dataclasses import replace

from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.controls import (
    ADJUST,
    CONTROLS_SHOWN,
    change_by_action,
    control_answer,
    extreme_moves,
    real_changes,
    store_changes,
)
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.list_pages import ListPageScreen, timed
from recommender_core.experiment.screens.parts.question import PageAnswers, QuestionOnPage
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    StoredList,
    named_or_only_recommender,
    recommendation_rows,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.shelves import (
    RecommenderName,
)
from recommender_core.experiment.screens.recommendations.list_settings import (
    ListSettings,
)
from recommender_core.experiment.screens.visit import UNSTORED, PageVisit
from recommender_core.models.recommenders.answer_settings import FromAnswer

MORE = "more"
"""This is the kind of the action that asks for a feed's next batch."""
_GLANCED_AT = 2
"""A simulated person looks at so many items before they touch a control."""


class ChangingListScreen(ListPageScreen[ListSettings]):
    """A ChangingListScreen is the half of ListScreen that decides which items are on the page.

    Its state is a StoredList. If the list can change, the state also has these keys:

    next       what `prepare` must draw: a new `list`, or a further `batch`
    drawing    how many lists and batches have been drawn
    batches    how many further batches the current list has got
    earlier    the items of the lists that were replaced
    """

    # Drawing the list.

    def lists(self, visit: PageVisit) -> list[StoredList]:
        return [visit.state]

    def prepare(self, visit: PageVisit) -> None:
        state, settings = visit.state, self.settings
        if "items" in state and "next" not in state:
            return
        is_batch = state.get("next") == "batch"
        maker = self._maker(visit, is_batch, scores_other_arms=not self._scores_late)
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
        self.store_predictions(visit)

    @property
    def _scores_late(self) -> bool:
        """Whether other arms score only the final list, which keeps each redraw quick."""
        return bool(self.settings.controls) and not self.settings.more

    def complete_scores(self, visit: PageVisit) -> None:
        """Let the other arms score the final list. Call it before the page's reactions teach."""
        if self._scores_late:
            self._maker(visit, is_batch=False).add_other_arms(visit.state)

    def _maker(self, visit: PageVisit, is_batch: bool, scores_other_arms: bool = True) -> ListMaker:
        so_far = visit.state["items"] if is_batch else []
        exclude = {*so_far, *(visit.items_of_other_steps() if self.settings.fresh else ())}
        informed, length = self._informed(visit, is_batch), self.settings.length
        return ListMaker(informed, length, exclude, scores_other_arms=scores_other_arms)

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

    # Controls, and scrolling for more.

    def _has_more(self, visit: PageVisit) -> bool:
        """Say whether a feed has a further batch. After one that came out short, it has none."""
        batches, settings = visit.state.get("batches", 0), self.settings
        is_full = len(visit.state["items"]) == settings.length * (1 + batches)
        return batches < settings.more and is_full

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

    # Simulating a person.

    def actions_to_try(self, visit: PageVisit) -> list[Action]:
        return [move for asked in self._controls(visit) for move in extreme_moves(asked)]

    def simulate_actions(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        return timed(self._simulate_use(visit, respondent))

    def _simulate_use(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        """Glance at the list, try the controls, leave them at the person's answers, and browse."""
        controls, rng = self._controls(visit), respondent.rng
        if controls:
            yield from self.simulate_browsing(visit, respondent, visit.state["items"][:_GLANCED_AT])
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
