"""Rank the items for one participant under each recommender, and explain the ranks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.settings import Settings
from recommender_core.models.random_draws import generator_for
from recommender_core.models.recommenders.answer_settings import (
    plugin_settings_with,
    questions_in,
    settings_with,
)
from recommender_core.models.recommenders.declarations import Specs
from recommender_core.models.recommenders.filters import Only
from recommender_core.models.recommenders.participant import EstimatedTaste, reasons_in
from recommender_core.models.recommenders.placebo import Placebo, disturb
from recommender_core.models.recommenders.ranking import RankedRows, Ranking, best_first
from recommender_core.models.recommenders.registry import filters_of, placebo_chain
from recommender_core.models.recommenders.rerankers import rerank
from recommender_core.models.recommenders.scorer import Scorer

_SMALLEST_CONTRIBUTION = 1e-9
"""A change in a score below this share of the largest score is only rounding."""


class ParticipantRanker:
    """A ParticipantRanker makes one participant's rankings. `Recommenders.for_person` creates it.

    Its methods take the `name` of a recommender. Each recommender scores the pool only once, and
    no result depends on what was asked before it.
    """

    def __init__(
        self,
        specs: Specs,
        scorers: Mapping[str, Scorer],
        quality_names: Collection[str],
        taste: EstimatedTaste,
        seed: int,
        stream: str,
        withheld: Iterable[str],
    ) -> None:
        self._specs = specs
        self._scorers = scorers
        self._quality_names = quality_names
        self._inputs = taste.inputs
        self._taste = taste
        self._answers = taste.profile.answers
        self._withheld = set(withheld)
        self._seed = seed
        self._stream = stream
        self._scores: dict[str, Floats] = {}
        self._own_scorers: dict[str, Scorer] = {}
        self._rankings: dict[tuple[str, int, bytes], RankedRows] = {}
        self._contributions: dict[str, tuple[list[str], Floats]] = {}

    def ranking(
        self, name: str, count: int, exclude: Iterable[str] = (), only: Only | None = None
    ) -> Ranking:
        """Rank the items that the recommender may list for this participant.

        Those are the items of the pool that pass its filter and `only`, except `exclude` and the
        withheld ones. `count` is the length of the list that will be shown. Re-rankers and placebos
        work on so many of the first places. A filter may leave fewer items than that, or none.
        """
        ranked = self._listable(name, count, exclude, only or {})
        return Ranking(self._inputs.items_at(ranked.rows), ranked.scores.copy())

    def best_items(
        self, name: str, count: int, exclude: Iterable[str] = (), only: Only | None = None
    ) -> list[str]:
        """Return the first `count` items of that ranking, which are the list that is shown."""
        return self._inputs.items_at(self._listable(name, count, exclude, only or {}).rows[:count])

    def scores_and_ranks(
        self, name: str, items: Sequence[str], count: int, exclude: Collection[str] = ()
    ) -> list[tuple[float, int]]:
        """Return each item's score and its rank, from 1, in the recommender's `ranking`.

        The items that its filter keeps out come after those, so that any item which another
        recommender lists has a rank. Withheld and excluded items come last.
        """
        wanted = [self._inputs.row_of[item] for item in items]
        scores, ranks = self._scores_and_ranks(name, count, exclude, wanted)
        return list(zip(scores.tolist(), ranks.tolist(), strict=True))

    def pool_ranks(self, name: str, count: int) -> Floats:
        """Return those ranks for the whole pool, in its order, with NaN for a withheld item."""
        allowed = self._rows_without(self._withheld)
        ranks = np.full(len(self._inputs.pool), np.nan)
        _, ranks[allowed] = self._scores_and_ranks(name, count, (), allowed)
        return ranks

    def because(self, name: str, item: str) -> str | None:
        """Return the picked, rated or liked item without which this item's score would fall most.

        This fills the gap {because} of a note. The result is None if nothing raised the score.
        """
        if name not in self._contributions:
            self._contributions[name] = self._find_contributions(name)
        own_items, contributions = self._contributions[name]
        if not own_items:
            return None
        to_item = contributions[:, self._inputs.row_of[item]]
        smallest = _SMALLEST_CONTRIBUTION * np.abs(self._scores_of(name)).max()
        return own_items[to_item.argmax()] if to_item.max() > smallest else None

    def match(self, name: str, item: str) -> int:
        """Return where the item's score lies among those that the participant could get.

        This fills the gap {match} of a note. The lowest score gives 0, and the highest 100.
        """
        scores = self._scores_of(name)
        possible = scores[self._rows_without(self._withheld)]
        if np.ptp(possible) == 0:
            return 50
        above_lowest = scores[self._inputs.row_of[item]] - possible.min()
        return round(100 * above_lowest / np.ptp(possible))

    def qualities(self, items: Sequence[str]) -> dict[str, float]:
        """Return a list's `popularity`, `diversity`, `utility` and `stereotypy`, where known."""
        if not items:
            return {}
        known = self._inputs.list_qualities(items)
        if self._inputs.has_model:
            known["utility"] = float(self._taste.utilities(items).mean())
        qualities = {name: known[name] for name in self._quality_names if name in known}
        if (stereotypy := self._taste.stereotypy(items)) is not None:
            qualities["stereotypy"] = stereotypy
        return qualities

    def _scores_and_ranks(
        self, name: str, count: int, exclude: Collection[str], wanted: Rows | list[int]
    ) -> tuple[Floats, Rows]:
        rows, scores = self._listable(name, count, exclude, {})
        places = np.full(len(self._inputs.pool), -1)
        places[rows] = np.arange(len(rows))
        if (places[wanted] < 0).any():
            allowed = self._rows_without(self._withheld.union(exclude))
            for rows in (allowed, np.arange(len(places))):
                rest = best_first(self._scores_of(name), rows[places[rows] < 0])
                places[rest.rows] = len(scores) + np.arange(len(rest.rows))
                scores = np.concatenate([scores, rest.scores])
        return scores[places[wanted]], places[wanted] + 1

    def _listable(self, name: str, count: int, exclude: Iterable[str], only: Only) -> RankedRows:
        """Return the recommender's ranking of the rows that it may list."""
        rows = self._rows_without(self._withheld.union(exclude))
        filters = [*filters_of(name, self._specs), only]
        rows = rows[self._inputs.passes(filters, self._answers)[rows]]
        key = (name, count, rows.tobytes())
        if key not in self._rankings:
            self._rankings[key] = self._rank_rows(name, min(count, len(rows)), rows)
        return self._rankings[key]

    def _rows_without(self, items: Iterable[str]) -> Rows:
        row_of = self._inputs.row_of
        is_allowed = np.ones(len(row_of), dtype=bool)
        is_allowed[[row_of[item] for item in items if item in row_of]] = False
        return np.flatnonzero(is_allowed)

    def _rank_rows(self, name: str, count: int, rows: Rows) -> RankedRows:
        """Sort these rows by their scores, and then apply a placebo's noise and any re-ranker."""
        scores = self._scores_of(name)
        if count < 1:
            return best_first(scores, rows)
        scorer = self._scorers[name]
        if isinstance(scorer, Placebo):
            treated = self._rank_rows(scorer.settings.of, count, rows)
            ranked = disturb(scores, treated, count, self._new_generator(name))
        else:
            ranked = best_first(scores, rows)
        reranking = self._specs[name].rerank
        if reranking:
            return rerank(ranked, settings_with(reranking, self._answers), self._taste, count)
        return ranked

    def _new_generator(self, name: str) -> np.random.Generator:
        return generator_for(self._seed, name + self._stream)

    def _scorer_of(self, name: str) -> Scorer:
        """Return the recommender's scorer, with this participant's answers in its settings."""
        if name not in self._own_scorers:
            scorer = self._scorers[name]
            if isinstance(scorer, Placebo):
                treatment = placebo_chain(name, self._specs)[-1]
                scorer = scorer.starting_like(self._scorer_of(treatment))
            elif any(questions_in(self._specs[name].settings)):
                is_built_in = isinstance(scorer.settings, Settings)
                fill_in: Any = settings_with if is_built_in else plugin_settings_with
                scorer = scorer.with_settings(fill_in(scorer.settings, self._answers))
            self._own_scorers[name] = scorer
        return self._own_scorers[name]

    def _scores_of(self, name: str) -> Floats:
        if name not in self._scores:
            scorer = self._scorer_of(name)
            self._scores[name] = scorer.scores(self._taste, self._new_generator(name))
        return self._scores[name]

    def _find_contributions(self, name: str) -> tuple[list[str], Floats]:
        """Return the item of each possible reason, and a row of what it adds to every score."""
        scorer = self._scorer_of(name)
        reasons = list(reasons_in(self._taste.profile, scorer.reads))
        if not reasons:
            return [], np.empty((0, 0))
        scores = self._scores_of(name)
        reduced = scorer.scores_without_each(
            reasons, self._taste, lambda: self._new_generator(name)
        )
        return [reason.item for reason in reasons], scores - reduced
