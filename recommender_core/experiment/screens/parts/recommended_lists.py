"""Make a recommender's list for one participant, check its settings, and store it.

The steps `list`, `compare` and `ranking` all use this module.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, Plan
from recommender_core.experiment.plan.timeline import in_different_repeats
from recommender_core.experiment.prose import joined
from recommender_core.experiment.records import Measurement, Recommendation, Row, Score
from recommender_core.experiment.run import FAVOURITE
from recommender_core.experiment.screens.parts.cards import ItemView
from recommender_core.experiment.screens.parts.item_notes import Note, notes_for
from recommender_core.experiment.screens.parts.picks import holds_numbers, pool_problems
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.answer_settings import FromAnswer, questions_in
from recommender_core.models.recommenders.catalogue_columns import numbers_in
from recommender_core.models.recommenders.filters import Only
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.ranking import Ranking
from recommender_core.models.recommenders.registry import (
    filters_of,
    is_same_for_everybody,
    needs,
    placebo_chain,
    qualities_available,
)

StoredList = dict[str, Any]
"""A list is kept in its step's state as JSON, with these keys:

recommender   the name of the recommender that made it, or None for random items
items         the items' IDs, in the order shown
views         for each item, each recommender's score and rank of it
notes         the line under each item (only in `list` and `compare`)
qualities     the list's popularity, diversity and utility (only in `list` and `compare`)
roles         why each item is there (only in `ranking`)
shelves       for each item, the number of its shelf (only in a `list` with shelves)
sources       for each item, the recommender of its shelf (only in a `list` with shelves)
drawings      for each item, which of the page's lists or batches brought it (only in `list`)
"""
_MET_BY = {"choices": "choices or likes", "ratings": "ratings or likes"}
"""A recommender that learns from choices, or from ratings, learns from reactions too."""
ANY_FEEDBACK = "choices or ratings or likes"
QUALITIES = {
    "popularity": "The mean percentile of popularity of the list's items",
    "diversity": "The mean distance between two of the list's items, from 0 to 1",
    "utility": "The mean predicted utility of the list's items under the base model",
    "stereotypy": "The mean group effect of the list's items, signed toward the person's own group",
}
_MEAN = "mean."
"""The measure of a list's mean in a column of the catalogue is named so, and then the column."""
_ARMS_WITH_COLUMNS = ("biased", "debiased")
"""The table `recommendations` has columns for these recommenders' scores and ranks."""


def named_or_only_recommender(name: str | FromAnswer | None, plan: Plan) -> list[str]:
    """Return the recommender that a step names, or else the study's only one, or else none.

    If it names a question, each of the options may be the recommender.
    """
    if isinstance(name, FromAnswer):
        return list(plan.answer_options.get(name.answer, ()))
    if name:
        return [name]
    return list(plan.recommenders) if len(plan.recommenders) == 1 else []


def needs_of_recommenders(recommenders: Sequence[str], plan: Plan) -> frozenset[str]:
    """Return what a person must have given before these recommenders can make a list.

    Trained models are not included, because the recommenders declare those themselves.
    """
    found: set[str] = set()
    for name in set(recommenders) & plan.recommenders.keys():
        found.update(_MET_BY[need] for need in needs(name, plan.recommenders) & _MET_BY.keys())
        rerank = plan.recommenders[name].rerank
        if rerank and rerank.type == "calibration":
            found.add(ANY_FEEDBACK)
    return frozenset(found)


def filters_of_recommenders(recommenders: Sequence[str], plan: Plan) -> list[Only]:
    """Return the filters that the items of any of these recommenders may have to pass."""
    declared = [name for name in recommenders if name in plan.recommenders]
    return [only for name in declared for only in filters_of(name, plan.recommenders)]


def can_be_short(filters: Sequence[Only]) -> bool:
    """Say whether a person's answers may leave too few items under these filters."""
    return any(any(questions_in(only)) for only in filters)


def source_facts(n: Narrator, recommenders: Sequence[str]) -> Facts:
    """Say which recommender a step shows. Where a study has just one, that goes without saying."""
    if not recommenders:
        return {}
    source = joined(n.plan.labels.condition(RECOMMENDER, name) for name in recommenders)
    if len(recommenders) > 1:
        source = f"the recommender that the participant {n.tense.has} chosen among {source}"
    fact = f"The {n.items} {n.tense.come} from {source}."
    return {RECOMMENDER: fact if len(n.plan.recommenders) > 1 else Unremarkable(fact)}


def fresh_facts(n: Narrator, fresh: bool) -> Facts:
    """Say whether a list leaves out the items that were shown before."""
    t = n.tense
    if fresh:
        return {"fresh": f"No {n.item} that the participant {t.has} already seen {t.is_} listed."}
    return {
        "fresh": Unremarkable(f"A list {t.can} hold {n.items} that {t.have} been shown before.")
    }


def list_problems(
    study: Study, recommenders: Sequence[str], length: int, setting: str = "recommender"
) -> Iterator[Finding]:
    """Check that the recommenders named in `setting` exist, and that the pool can fill a list."""
    known = ", ".join(study.plan.recommenders) or "none yet"
    if not recommenders:
        yield setting, f"Name one of [recommenders] ({known}), or add the factor `recommender`."
    for name in recommenders:
        if name not in study.plan.recommenders:
            yield setting, f"`{name}` is not under [recommenders], which has: {known}."
    yield from pool_problems(study, RECOMMENDATION, length, "")


def pick_question_doubts(screen: Screen[Any]) -> Iterator[Finding]:
    """Warn of a step that words the question above its pick, but has no pick."""
    settings = screen.settings
    if settings.question and not settings.pick and not screen.place.levels_of.get("pick"):
        yield "question", "It words the pick, so it has no effect without pick = true."


def quality_measures(step: str, study: Study) -> Iterator[Measure]:
    """Yield a measure for each quality of a list that this study can work out."""
    lacks_counts = not study.models.missing and not study.resources.popularity
    for quality in qualities_available(study.plan.recommenders, study.catalogue):
        if quality == "popularity" and lacks_counts:
            continue
        yield Measure(name=f"{step}.{quality}", step=step, meaning=QUALITIES[quality])
    if study.plan.groups and (study.models.missing or study.resources.has_groups):
        yield Measure(name=f"{step}.stereotypy", step=step, meaning=QUALITIES["stereotypy"])
    pool = study.catalogue.pool(RECOMMENDATION)
    for column in study.catalogue.own_columns:
        if holds_numbers(study.catalogue, column, pool):
            meaning = f"The mean of the list's items in the catalogue's column `{column}`"
            yield Measure(name=f"{step}.{_MEAN}{column}", step=step, meaning=meaning)


def constant_qualities(step: str, recommenders: Sequence[str], study: Study) -> dict[str, str]:
    """Return the qualities that cannot vary because everybody gets the same lists, with the cause.

    A list's utility is not among them, since it depends on the person's taste.
    """
    specs = [study.plan.recommenders.get(name) for name in recommenders]
    if not all(spec and is_same_for_everybody(spec) for spec in specs):
        return {}
    cause = "everybody gets the same list"
    means = [_MEAN + column for column in study.catalogue.own_columns]
    return {f"{step}.{name}": cause for name in ("popularity", "diversity", *means)}


class ListMaker:
    """A ListMaker runs the study's recommenders for the participant of one visit.

    Its methods raise RecommenderError if a recommender fails, and that pauses the participant.
    """

    def __init__(
        self,
        visit: PageVisit,
        length: int,
        exclude: Collection[str] = (),
        places: int | None = None,
        also_shown: Sequence[str] = (),
        scores_other_arms: bool = True,
    ) -> None:
        """Re-rankers fill the first `length` places. A page that needs more gives `places`.

        A page with several lists names their recommenders in `also_shown`. A list that may soon be
        replaced can leave the other arms' scores to `add_other_arms`.
        """
        assert visit.study.recommender is not None
        self._visit = visit
        self._length = length
        self._exclude = exclude
        self._also_shown = also_shown
        self._scores_other_arms = scores_other_arms
        profile, repeat = visit.run.profile, visit.page.placed.repeat
        self.answers = {**visit.study.default_answers, **profile.answers}
        self._recommenders = visit.study.recommender.for_person(
            replace(profile, answers=self.answers),
            visit.run.person.seed,
            stream=f" {repeat}" if repeat else "",
            withheld=_items_to_withhold(visit, places or length, exclude),
        )

    def ranking(self, recommender: str) -> Ranking:
        """Return one recommender's order of all the items that may be listed."""
        return self._recommenders.ranking(recommender, self._length, self._exclude)

    def top_list(self, recommender: str, note: Note) -> StoredList:
        """Return the list of a recommender's best items, with its notes and qualities."""
        items = self._recommenders.best_items(recommender, self._length, self._exclude)
        return self._list_with_notes(dict.fromkeys(items, recommender), [recommender], note)

    def continued_list(self, stored: StoredList, note: Note) -> StoredList:
        """Return a list with its recommender's next items. `exclude` must hold those so far."""
        batch = self.top_list(stored["recommender"], note)
        items = stored["items"] + batch["items"]
        joined_parts = {key: stored[key] | batch[key] for key in ("views", "notes")}
        return batch | joined_parts | {"items": items, "qualities": self._qualities(items)}

    def shelved_list(self, shelves: Sequence[tuple[str, Only]], note: Note) -> StoredList:
        """Return one list from shelves, each of which is given as its recommender and its filter.

        A shelf takes the best items that no shelf before it has taken.
        """
        numbers: dict[str, int] = {}
        sources: dict[str, str] = {}
        for number, (recommender, only) in enumerate(shelves, start=1):
            taken = [*self._exclude, *sources]
            for item in self._recommenders.best_items(recommender, self._length, taken, only):
                numbers[item], sources[item] = number, recommender
        recommenders = list(dict.fromkeys(sources.values())) or [shelves[0][0]]
        stored = self._list_with_notes(sources, recommenders, note)
        return stored | {"shelves": numbers, "sources": sources}

    def _list_with_notes(
        self, sources: Mapping[str, str], recommenders: Sequence[str], note: Note
    ) -> StoredList:
        """Return a list with its notes and qualities. `sources` has each item's recommender."""
        notes = notes_for(sources, self._recommenders, self._visit, note) if sources else {}
        stored = self.list_of(list(sources), recommenders)
        return stored | {"qualities": self._qualities(stored["items"]), "notes": notes}

    def _qualities(self, items: Sequence[str]) -> dict[str, float]:
        qualities = self._recommenders.qualities(items)
        declared = self._visit.declared_measures()
        for name in sorted(declared) if items else ():
            if name.startswith(_MEAN):
                column = name.removeprefix(_MEAN)
                qualities[name] = fmean(numbers_in(self._visit.study.catalogue, column, items))
        return {name: round(value, 6) for name, value in qualities.items() if name in declared}

    def list_of(self, items: list[str], recommenders: Sequence[str]) -> StoredList:
        """Return a list of items, and note that the participant meets these recommenders.

        Call it after all that can fail, so that a paused participant has met nothing.
        """
        views = self._scores_and_ranks(items, recommenders)
        memory = self._visit.run.memory
        self._visit.note_drawn(items)
        for met in (memory.recommenders_met, memory.lists_met.setdefault(self._visit.name, [])):
            met += [name for name in recommenders if name not in met]
        return {"recommender": recommenders[0], "items": items, "views": views}

    def add_other_arms(self, stored: StoredList) -> None:
        """Add the scores and ranks that a list still lacks. This calls no plug-in."""
        for item, views in self._scores_and_ranks(stored["items"], shown=()).items():
            stored["views"][item] = views | stored["views"][item]

    def _scores_and_ranks(
        self, items: Sequence[str], shown: Sequence[str]
    ) -> dict[str, dict[str, list[float]]]:
        """Return each item's score and rank under every recommender that can serve this person."""
        views: dict[str, dict[str, list[float]]] = {item: {} for item in items}
        for name in self._visit.study.plan.recommenders if items else ():
            if name in (*shown, *self._also_shown) or self._is_worth_scoring(name):
                with suppress(RecommenderError):  # Another arm's fault must not stop this one.
                    found = self._recommenders.scores_and_ranks(
                        name, items, self._length, self._exclude
                    )
                    for item, (score, rank) in zip(items, found, strict=True):
                        views[item][name] = [round(score, 6), rank]
        return views

    def _is_worth_scoring(self, name: str) -> bool:
        """Say whether an arm that is not shown can serve the person, and needs no plug-in for it.

        A plug-in may be slow, or cost money, so it is called only for those who see its list.
        """
        if not self._scores_other_arms:
            return False
        memory, plan = self._visit.run.memory, self._visit.study.plan
        chain = placebo_chain(name, plan.recommenders)
        if any(is_plugin(plan.recommenders[link].type) for link in chain):
            return False
        has = {
            "choices": bool(memory.choices),
            "ratings": bool(memory.ratings),
            "likes": bool(memory.reactions or memory.list_ratings),
        }
        needed = needs_of_recommenders([name], plan)
        return all(any(has[each] for each in need.split(" or ")) for need in needed)


def _items_to_withhold(visit: PageVisit, places: int, exclude: Collection[str]) -> list[str]:
    """Return the items that must not be recommended, because the person picked or judged them.

    A study whose pool may then be too small cannot be launched. Whoever is in one all the same
    gets as many of their own items as it takes to fill the page, but never a favourite.
    """
    favourites = list(visit.run.memory.items_with(FAVOURITE))
    if not visit.study.plan.recommending.exclude_own_items:
        return favourites
    own_items, row_of = _items_picked_or_rated(visit), visit.study.resources.row_of
    excluded = row_of.keys() & set(exclude)
    can_be_spared = max(len(row_of) - len(excluded) - places, 0)
    withheld = sorted((own_items & row_of.keys()) - excluded, key=row_of.__getitem__)
    # Own items that `fresh` excludes are withheld too, so that they do not affect {match}.
    return [*withheld[:can_be_spared], *(excluded & own_items), *favourites]


def _items_picked_or_rated(visit: PageVisit) -> set[str]:
    """Return what the person has picked or rated, except in the lists of a block's other repeats.

    The picks from those lists are outcomes that the study compares with the pick from this one.
    So one of them must not decide what the next can be.
    """
    items = visit.run.own_items
    for step, picked in visit.run.memory.list_picks.items():
        if not in_different_repeats(visit.study.plan, step, visit.name):
            items.add(picked)
    return items


def list_entries(stored: StoredList, views: Mapping[str, ItemView]) -> list[tuple[ItemView, str]]:
    """Return each of a list's items with its note, for the template."""
    notes = stored.get("notes", {})
    return [(views[item], notes.get(item, "")) for item in stored["items"]]


def recommendation_rows(stored: StoredList, number: int = 1) -> list[Recommendation]:
    """Return a row for each item of a list. `number` is the list's place on its page."""
    rows = []
    for position, item in enumerate(stored["items"], start=1):
        row = Recommendation(item=item, position=position, list=number)
        row.role = stored.get("roles", {}).get(item, "top")
        row.recommender = stored.get("sources", {}).get(item, stored["recommender"])
        row.drawing = stored.get("drawings", {}).get(item, 1)
        row.note = stored.get("notes", {}).get(item) or None
        for arm, (score, rank) in stored["views"].get(item, {}).items():
            if arm in _ARMS_WITH_COLUMNS:
                setattr(row, f"score_{arm}", score)
                setattr(row, f"rank_{arm}", rank)
        rows.append(row)
    return rows


def score_rows(stored: StoredList, number: int = 1) -> list[Row]:
    """Return rows for every recommender's score of each item, and for the list's qualities."""
    rows: list[Row] = []
    for item in stored["items"]:
        for arm, (score, rank) in stored["views"].get(item, {}).items():
            rows.append(Score(list=number, item=item, recommender=arm, score=score, rank=rank))
    for name, value in stored.get("qualities", {}).items():
        rows.append(Measurement(measure=name, list=number, value=value))
    return rows
