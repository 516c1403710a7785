"""What every screen shares that shows a recommender's output: making a list, and storing it.

A list is kept in a step's state as JSON: its recommender, its items, their notes, every arm's score
and rank of each, and its qualities.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.plan.timeline import in_different_repeats
from recommender_core.experiment.records import Measurement, Recommendation, Row, Score
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.elicitation.options import pool_too_small
from recommender_core.experiment.screens.recommendations.notes import note_for
from recommender_core.experiment.screens.turn import ItemView, Turn
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.models.recommenders import (
    PersonalRecommenders,
    Ranking,
    RecommenderError,
    needs,
    qualities_available,
)

Listed = dict[str, Any]
CHOICES_OR_RATINGS = "choices or ratings"
_ARMS_WITH_COLUMNS = ("biased", "debiased")
QUALITIES = {
    "popularity": "The mean percentile of popularity of the list's items",
    "diversity": "The mean distance between two of the list's items, from 0 to 1",
    "utility": "The mean predicted utility of the list's items under the base model",
}


def sole_recommender(plan: Plan) -> list[str]:
    """What a step shows that names none."""
    return list(plan.recommenders) if len(plan.recommenders) == 1 else []


def needs_of(recommenders: Sequence[str], plan: Plan) -> frozenset[str]:
    """What the person must have given. The models follow from the recommenders themselves."""
    found: set[str] = set()
    for name in set(recommenders) & plan.recommenders.keys():
        found |= needs(name, plan.recommenders) & {"choices", "ratings"}
        rerank = plan.recommenders[name].rerank
        if rerank and rerank.type == "calibration":
            found.add(CHOICES_OR_RATINGS)
    return frozenset(found)


def list_problems(
    study: Study, recommenders: Sequence[str], length: int, setting: str = "recommender"
) -> Iterator[Finding]:
    known = ", ".join(study.plan.recommenders) or "none yet"
    if not recommenders:
        yield setting, f"Name one of [recommenders] ({known}), or add the factor `recommender`."
    for name in recommenders:
        if name not in study.plan.recommenders:
            yield setting, f"`{name}` is not under [recommenders], which has: {known}."
    yield from pool_too_small(study, RECOMMENDATION, length, "")


def unasked_pick(screen: Screen[Any]) -> Iterator[Finding]:
    settings = screen.settings
    if settings.question and not settings.pick and not screen.place.levels_of.get("pick"):
        yield "question", "It words the pick, so it has no effect without pick = true."


def quality_measures(step: str, study: Study) -> Iterator[Measure]:
    lacks_counts = not study.models.missing and not study.resources.popularity
    for quality in qualities_available(study.plan.recommenders, study.catalogue):
        if quality == "popularity" and lacks_counts:
            continue
        yield Measure(name=f"{step}.{quality}", step=step, meaning=QUALITIES[quality])


def shown_earlier(turn: Turn) -> set[str]:
    return {
        item
        for step, items in turn.run.memory.items_by_step.items()
        if step != turn.name
        for item in items
    }


def entries(listed: Listed, turn: Turn) -> list[tuple[ItemView, str]]:
    """Each item with its note."""
    notes = listed.get("notes", {})
    return [(turn.item_view(item), notes.get(item, "")) for item in listed["items"]]


def _own_items(turn: Turn) -> set[str]:
    """What the person has picked or rated, except in the lists of this block's other repeats.

    The picks from those lists are outcomes that the study compares with the pick from this one.
    So one of them must not decide what the next can be.
    """
    plan, run = turn.study.plan, turn.run
    counted = (
        step for step in run.memory.list_picks if not in_different_repeats(plan, step, turn.name)
    )
    return run.own_items | {run.memory.list_picks[step] for step in counted}


def _withheld(turn: Turn, places: int, exclude: Collection[str]) -> list[str]:
    """The items of the pool that the person picked or rated.

    A study whose pool may then be too small cannot be launched. Whoever is in one all the same
    gets as many of their own items as it takes to fill the page.
    """
    if not turn.study.plan.recommending.exclude_own_items:
        return []
    pool, own_items = turn.study.catalogue.pool(RECOMMENDATION), _own_items(turn)
    available = [item for item in pool if item not in exclude]
    can_be_spared = max(len(available) - places, 0)
    withheld = [item for item in available if item in own_items][:can_be_spared]
    # What `fresh` excludes is not listed anyway. An own item among it must not stretch {match}.
    return withheld + [item for item in exclude if item in own_items]


class Lister:
    """The study's recommenders at work for the person of one turn."""

    def __init__(
        self, turn: Turn, count: int, exclude: Collection[str] = (), places: int | None = None
    ) -> None:
        """Re-rankers fill the first `count` places. The page needs `places`, by default as many."""
        assert turn.study.recommender is not None
        self._turn, self._count, self._exclude = turn, count, exclude
        self._rankings: dict[str, Ranking] = {}
        repeat = turn.page.placed.repeat
        self.person: PersonalRecommenders = turn.study.recommender.for_person(
            turn.run.profile,
            turn.run.person.seed,
            stream=f" {repeat}" if repeat else "",
            withheld=_withheld(turn, places or count, exclude),
        )

    def ranking(self, recommender: str) -> Ranking:
        """Raises RecommenderError, which pauses the person."""
        if recommender not in self._rankings:
            self._rankings[recommender] = self.person.ranking(
                recommender, self._count, self._exclude
            )
        return self._rankings[recommender]

    def listed(self, recommender: str, items: Sequence[str]) -> Listed:
        """Call it last in `prepare`: it notes that the person meets this recommender."""
        run, plan = self._turn.run, self._turn.study.plan
        given = {"choices": run.memory.choices, "ratings": run.memory.ratings}
        given[CHOICES_OR_RATINGS] = run.memory.choices or run.memory.ratings
        for other in plan.recommenders:
            if all(given[need] for need in needs_of([other], plan)):
                with suppress(RecommenderError):  # Another arm's fault must not stop this one.
                    self.ranking(other)
        views: dict[str, dict[str, list[float]]] = {item: {} for item in items}
        for name in (name for name in plan.recommenders if name in self._rankings):
            ranking = self._rankings[name]
            for item in items:
                place = ranking.items.index(item)
                views[item][name] = [round(float(ranking.scores[place]), 6), place + 1]
        self._turn.note_drawn(items)
        if recommender not in run.memory.recommenders_met:
            run.memory.recommenders_met.append(recommender)
        on_this_page = run.memory.lists_met.setdefault(self._turn.name, [])
        if recommender not in on_this_page:
            on_this_page.append(recommender)
        return {"recommender": recommender, "items": list(items), "views": views}

    def top(self, recommender: str) -> Listed:
        items = self.ranking(recommender).items[: self._count]
        qualities = {name: round(q, 6) for name, q in self.person.qualities(items).items()}
        notes = {item: note_for(item, recommender, self.person, self._turn) for item in items}
        return self.listed(recommender, items) | {"qualities": qualities, "notes": notes}


def recommendation_rows(listed: Listed, number: int = 1) -> list[Recommendation]:
    """`number` is the list's place on its page."""
    rows = []
    for position, item in enumerate(listed["items"], start=1):
        row = Recommendation(item=item, position=position, list=number)
        row.role = listed.get("roles", {}).get(item, "top")
        row.recommender = listed["recommender"]
        row.note = listed.get("notes", {}).get(item) or None
        for arm, (score, rank) in listed["views"].get(item, {}).items():
            if arm in _ARMS_WITH_COLUMNS:
                setattr(row, f"score_{arm}", score)
                setattr(row, f"rank_{arm}", rank)
        rows.append(row)
    return rows


def score_rows(listed: Listed, number: int = 1) -> list[Row]:
    """Every arm's view of the items, and the list's qualities."""
    rows: list[Row] = [
        Score(list=number, item=item, recommender=arm, score=score, rank=rank)
        for item in listed["items"]
        for arm, (score, rank) in listed["views"].get(item, {}).items()
    ]
    qualities = listed.get("qualities", {}).items()
    return rows + [Measurement(measure=name, list=number, value=value) for name, value in qualities]
