"""Make a recommender's list for one participant, check its settings, and store it.

The steps `list`, `compare` and `ranking` all use this module.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, Plan
from recommender_core.experiment.plan.timeline import in_different_repeats
from recommender_core.experiment.records import Measurement, Recommendation, Row, Score
from recommender_core.experiment.screens.parts.cards import ItemView
from recommender_core.experiment.screens.parts.item_notes import note_for
from recommender_core.experiment.screens.parts.picks import pool_problems
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.filters import Only
from recommender_core.models.recommenders.ranking import Ranking
from recommender_core.models.recommenders.registry import (
    is_same_for_everybody,
    needs,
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
"""
CHOICES_OR_RATINGS = "choices or ratings"
"""A recommender with this need can work with either."""
QUALITIES = {
    "popularity": "The mean percentile of popularity of the list's items",
    "diversity": "The mean distance between two of the list's items, from 0 to 1",
    "utility": "The mean predicted utility of the list's items under the base model",
}
_ARMS_WITH_COLUMNS = ("biased", "debiased")
"""The table `recommendations` has columns for these recommenders' scores and ranks."""


def named_or_only_recommender(name: str | None, plan: Plan) -> list[str]:
    """Return the recommender that a step names, or else the study's only one, or else none."""
    if name:
        return [name]
    return list(plan.recommenders) if len(plan.recommenders) == 1 else []


def needs_of_recommenders(recommenders: Sequence[str], plan: Plan) -> frozenset[str]:
    """Return what a person must have given before these recommenders can make a list.

    Trained models are not included, because the recommenders declare those themselves.
    """
    found: set[str] = set()
    for name in set(recommenders) & plan.recommenders.keys():
        found |= needs(name, plan.recommenders) & {"choices", "ratings"}
        rerank = plan.recommenders[name].rerank
        if rerank and rerank.type == "calibration":
            found.add(CHOICES_OR_RATINGS)
    return frozenset(found)


def source_facts(n: Narrator, recommenders: Sequence[str]) -> Facts:
    """Say which recommender a step shows. Where a study has just one, that goes without saying."""
    if not recommenders:
        return {}
    source = n.plan.labels.condition(RECOMMENDER, recommenders[0])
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


def constant_qualities(step: str, recommenders: Sequence[str], study: Study) -> dict[str, str]:
    """Return the qualities that cannot vary because everybody gets the same lists, with the cause.

    A list's utility is not among them, since it depends on the person's taste.
    """
    specs = [study.plan.recommenders.get(name) for name in recommenders]
    if not all(spec and is_same_for_everybody(spec) for spec in specs):
        return {}
    cause = "everybody gets the same list"
    return {f"{step}.popularity": cause, f"{step}.diversity": cause}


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
    ) -> None:
        """Re-rankers fill the first `length` places. A page that needs more gives `places`."""
        assert visit.study.recommender is not None
        self._visit = visit
        self._length = length
        self._exclude = exclude
        self._rankings: dict[str, Ranking] = {}
        repeat = visit.page.placed.repeat
        self._recommenders = visit.study.recommender.for_person(
            visit.run.profile,
            visit.run.person.seed,
            stream=f" {repeat}" if repeat else "",
            withheld=_items_to_withhold(visit, places or length, exclude),
        )

    def ranking(self, recommender: str) -> Ranking:
        """Return one recommender's order of all the items that may be listed."""
        if recommender not in self._rankings:
            self._rankings[recommender] = self._recommenders.ranking(
                recommender, self._length, self._exclude
            )
        return self._rankings[recommender]

    def top_list(self, recommender: str) -> StoredList:
        """Return the list of a recommender's best items, with its notes and qualities."""
        items = self.ranking(recommender).items[: self._length]
        return self._list_with_notes(dict.fromkeys(items, recommender))

    def shelved_list(self, shelves: Sequence[tuple[str, Only]]) -> StoredList:
        """Return one list from shelves, each of which is given as its recommender and its filter.

        A shelf takes the best items that no shelf before it has taken.
        """
        numbers: dict[str, int] = {}
        sources: dict[str, str] = {}
        for number, (recommender, only) in enumerate(shelves, start=1):
            taken = [*self._exclude, *sources]
            ranking = self._recommenders.ranking(recommender, self._length, taken, only)
            for item in ranking.items[: self._length]:
                numbers[item], sources[item] = number, recommender
        return self._list_with_notes(sources) | {"shelves": numbers, "sources": sources}

    def _list_with_notes(self, sources: Mapping[str, str]) -> StoredList:
        """Return a list with its notes and qualities. `sources` has each item's recommender."""
        qualities = self._recommenders.qualities(list(sources))
        notes = {
            item: note_for(item, recommender, self._recommenders, self._visit)
            for item, recommender in sources.items()
        }
        return self.list_of(sources) | {
            "qualities": {name: round(value, 6) for name, value in qualities.items()},
            "notes": notes,
        }

    def list_of(self, sources: Mapping[str, str]) -> StoredList:
        """Return a list of items, and note that the participant meets the recommender of each.

        Call it after all that can fail, so that a paused participant has met nothing.
        """
        if not sources:
            raise RecommenderError(f"No item is left to list in the step `{self._visit.name}`.")
        items, recommenders = list(sources), list(dict.fromkeys(sources.values()))
        views = self._scores_and_ranks(items)
        memory = self._visit.run.memory
        self._visit.note_drawn(items)
        for met in (memory.recommenders_met, memory.lists_met.setdefault(self._visit.name, [])):
            met += [name for name in recommenders if name not in met]
        return {"recommender": recommenders[0], "items": items, "views": views}

    def _scores_and_ranks(self, items: Sequence[str]) -> dict[str, dict[str, list[float]]]:
        """Return each item's score and rank under every recommender that can serve this person."""
        memory, plan = self._visit.run.memory, self._visit.study.plan
        is_given = {
            "choices": bool(memory.choices),
            "ratings": bool(memory.ratings),
            CHOICES_OR_RATINGS: bool(memory.choices or memory.ratings),
        }
        views: dict[str, dict[str, list[float]]] = {item: {} for item in items}
        for name in plan.recommenders:
            if all(is_given[need] for need in needs_of_recommenders([name], plan)):
                with suppress(RecommenderError):  # Another arm's fault must not stop this one.
                    self.ranking(name)
            if name in self._rankings:
                listed = self._rankings[name]
                ranking = self._recommenders.with_filtered_out(name, listed, self._exclude)
                for item in items:
                    place = ranking.items.index(item)
                    views[item][name] = [round(float(ranking.scores[place]), 6), place + 1]
        return views


def _items_to_withhold(visit: PageVisit, places: int, exclude: Collection[str]) -> list[str]:
    """Return the items that must not be recommended, because the person picked or rated them.

    A study whose pool may then be too small cannot be launched. Whoever is in one all the same
    gets as many of their own items as it takes to fill the page.
    """
    if not visit.study.plan.recommending.exclude_own_items:
        return []
    own_items = _items_picked_or_rated(visit)
    available = [item for item in visit.study.catalogue.pool(RECOMMENDATION) if item not in exclude]
    can_be_spared = max(len(available) - places, 0)
    withheld = [item for item in available if item in own_items][:can_be_spared]
    # Own items that `fresh` excludes are withheld too, so that they do not affect {match}.
    return withheld + [item for item in exclude if item in own_items]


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
