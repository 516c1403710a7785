"""The tests of Adomavicius et al. (2014), section 4.2, for any displays and rating scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.panel import Effects, Regression, regress
from recommender_core.analysis.statistics.terms import LinearModel, Term
from recommender_core.experiment import anchors
from recommender_core.models.rating.settings import AnchorSettings

TWO_BY_TWO = ("numeric_precise", "numeric_vague", "graphic_precise", "graphic_vague")


@dataclass(frozen=True)
class Manipulation:
    name: str
    outcome: str
    high: str
    low: str
    neutral: str


ARTIFICIAL = Manipulation(
    "artificial", "rating", anchors.HIGH_ARTIFICIAL, anchors.LOW_ARTIFICIAL, anchors.CONTROL
)
PERTURBED = Manipulation(
    "perturbed", "drift", anchors.HIGH_PERTURBED, anchors.LOW_PERTURBED, anchors.ACCURATE
)


def manipulations(sample: Sample) -> list[Manipulation]:
    """Those for which the study shows anchors, if it does so once and with one display each."""
    protocol = protocol_of(sample.description)
    counts = protocol.anchors
    if counts is None or not protocol.anchors_once or not sample.displays:
        return []
    return [m for m in (ARTIFICIAL, PERTURBED) if getattr(counts, m.high) or getattr(counts, m.low)]


def later_ratings(sample: Sample, ratings: pd.DataFrame | None = None) -> pd.DataFrame:
    """The included participants' ratings after the initial ones, with drift and controls."""
    ratings = sample.export.ratings if ratings is None else ratings
    columns = ["participant", "condition", "predicted", "shown", "item_mean", "rating"]
    later = ratings.loc[ratings["condition"].to_numpy() != anchors.INITIAL, columns]
    later = sample.rows_of_included(later, ["display", *sample.covariates])
    drift = later["rating"] - later["predicted"]
    return later.assign(drift=drift, condition=later["condition"].astype("category"))


class Anchoring:
    """One manipulation's ratings, and the models fitted to them."""

    def __init__(self, sample: Sample, ratings: pd.DataFrame, manipulation: Manipulation) -> None:
        self.sample, self.manipulation, self._ratings = sample, manipulation, ratings
        self.displays = sample.displays
        protocol = protocol_of(sample.description)
        self.settings = protocol.anchors or AnchorSettings()
        preferred = protocol.baseline_display or TWO_BY_TWO[0]
        self.baseline_first = sorted(self.displays, key=lambda display: display != preferred)
        self.has_two_by_two = set(TWO_BY_TWO) <= set(self.displays)

    @cached_property
    def means(self) -> pd.DataFrame:
        """By person: display, the mean outcome under high, low and neutral, and the gap."""
        people, ratings = self.sample.included, self._ratings
        person, outcome = (ratings[c].to_numpy() for c in ("person", self.manipulation.outcome))
        means = {}
        for role in ("high", "low", "neutral"):
            rows = (ratings["condition"] == getattr(self.manipulation, role)).to_numpy()
            counts = np.bincount(person[rows], minlength=len(people))
            sums = np.bincount(person[rows], outcome[rows], len(people))
            means[role] = sums / np.where(counts > 0, counts, np.nan)
        gap = means["high"] - means["low"]
        return pd.DataFrame({"display": people["display"], **means, "gap": gap})

    @cached_property
    def panel(self) -> pd.DataFrame:
        """One row per rating beside a high or a low anchor."""
        ratings, settings = self._ratings, self.settings
        rows = ratings[ratings["condition"].isin([self.manipulation.high, self.manipulation.low])]
        high = (rows["condition"] == self.manipulation.high).to_numpy()
        centre = np.where(high, np.mean(settings.high_range), np.mean(settings.low_range))
        return rows.assign(high=high.astype(float), noise=rows["shown"] - centre)

    def gaps(self, display: str) -> np.ndarray:
        return self.means["gap"].to_numpy()[self.means["display"].to_numpy() == display]

    def gap_model(self) -> LinearModel:
        outcome = "the gap between high and low anchors"
        means = self.means.rename(columns={"gap": outcome})
        return LinearModel(means, outcome, [("display",)], {"display": self.displays})

    def by_display(
        self, effects: Effects = "pooled", only: str | None = None, without: Sequence[str] = ()
    ) -> Regression:
        """`only` keeps the high or the low anchors, and so drops `high` from the model.

        `without` names covariates to leave out.
        """
        if only:
            rows = self.panel[self.panel["high"] == (only == "high")]
            return self._regress(rows, [("display",)], effects, without)
        return self._regress(
            self.panel, [("display",), ("high",), ("display", "high")], effects, without
        )

    def two_by_two(self, effects: Effects = "pooled", without: Sequence[str] = ()) -> Regression:
        place = pd.Index(TWO_BY_TWO).get_indexer(self.panel["display"])
        rows, place = self.panel[place >= 0], place[place >= 0]
        if len(rows) and (empty := [d for n, d in enumerate(TWO_BY_TWO) if n not in place]):
            raise NotEstimable(f"no included participant saw {empty[0]}")
        rows = rows.assign(numeric=1.0 * (place < 2), precise=1.0 * (place % 2 == 0))
        terms: list[Term] = [("numeric",), ("precise",), ("high",)]
        return self._regress(
            rows, [*terms, ("numeric", "high"), ("precise", "high")], effects, without
        )

    def _regress(
        self, rows: pd.DataFrame, terms: list[Term], effects: Effects, without: Sequence[str]
    ) -> Regression:
        controls = ["noise"] if self.manipulation is ARTIFICIAL else []
        controls += ["predicted", "item_mean"]
        controls += [name for name in self.sample.covariates if name not in without]
        levels = {name: self.sample.levels(name) for name in self.sample.covariates}
        return regress(
            rows,
            self.manipulation.outcome,
            [*terms, *((name,) for name in controls)],
            {**levels, "display": self.baseline_first},
            effects,
        )
