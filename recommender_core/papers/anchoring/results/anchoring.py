"""Fit the models of Adomavicius et al. (2014), section 4.2, for any displays and rating scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recommender_core.analysis.observations import with_drift
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.clustered_regression import Effects, Regression, regress
from recommender_core.analysis.statistics.design_matrix import LinearModel, Term
from recommender_core.experiment import anchors
from recommender_core.experiment.outline import occurs_once
from recommender_core.models.rating.settings import AnchorSettings
from recommender_core.papers.wording import ModelWords

DISPLAY = "display"
"""This is the name of the factor, and of the column, that says how predictions are drawn."""
TWO_BY_TWO = ("numeric_precise", "numeric_vague", "graphic_precise", "graphic_vague")
"""These displays cross a number or a graphic with a precise or a vague value."""

_WORDS_FOR_COLUMNS = {
    "high": "high anchor",
    "noise": "anchor's place in its range",
    "predicted": "true prediction",
}


@dataclass(frozen=True)
class Manipulation:
    """A Manipulation is one way to make high and low anchors."""

    name: str
    outcome: str
    """This column of `later_ratings` is compared between the conditions."""
    high: str
    low: str
    neutral: str
    """The ratings of this condition had no misleading anchor."""


ARTIFICIAL = Manipulation(
    "artificial", "rating", anchors.HIGH_ARTIFICIAL, anchors.LOW_ARTIFICIAL, anchors.CONTROL
)
"""The value shown is drawn at random from a high or a low range."""
PERTURBED = Manipulation(
    "perturbed", "drift", anchors.HIGH_PERTURBED, anchors.LOW_PERTURBED, anchors.ACCURATE
)
"""The value shown is the person's true prediction, moved up or down."""


def displays_of(sample: Sample) -> tuple[str, ...]:
    """Return the levels of the factor `display`, or else the one display that everybody saw.

    The result is empty if the display varies in any other way.
    """
    if DISPLAY in sample.factors:
        return sample.factors[DISPLAY]
    shown = {settings.display for settings in sample.outline.settings_of_type("anchors")}
    return tuple(shown) if len(shown) == 1 else ()


def display_of_each(sample: Sample) -> pd.Series:
    """Return the display of each row of `sample.included`, or "" if a person has no single one."""
    if DISPLAY in sample.factors:
        return sample.included[DISPLAY]
    displays = displays_of(sample)
    return pd.Series(displays[0] if displays else "", sample.included.index, dtype=object)


def manipulations(sample: Sample) -> list[Manipulation]:
    """Return the manipulations that the study shows.

    There are none unless it has one step with anchors, and one display for each person.
    """
    counts = sample.outline.first("anchors")
    if counts is None or not occurs_once(sample.plan, "anchors") or not displays_of(sample):
        return []
    return [m for m in (ARTIFICIAL, PERTURBED) if getattr(counts, m.high) or getattr(counts, m.low)]


def later_ratings(sample: Sample) -> pd.DataFrame:
    """Return the included people's ratings after the initial ones, ready for the models.

    They gain the person's display and covariates, and `drift`: the rating minus the true
    prediction.
    """
    ratings = sample.export.ratings
    columns = ["participant", "item", "condition", "predicted", "shown", "item_mean", "rating"]
    later = ratings.loc[ratings["condition"].to_numpy() != anchors.INITIAL, columns]
    later = with_drift(sample.rows_of_included(later, sample.covariates))
    later[DISPLAY] = display_of_each(sample).take(later["person"]).reset_index(drop=True)
    later["condition"] = later["condition"].astype("category")
    return later


class Anchoring:
    """An Anchoring holds the ratings under one manipulation, and fits the paper's models."""

    def __init__(self, sample: Sample, ratings: pd.DataFrame, manipulation: Manipulation) -> None:
        """`ratings` comes from `later_ratings`."""
        self.sample = sample
        self.manipulation = manipulation
        self._ratings = ratings
        self.words = ModelWords(sample, _WORDS_FOR_COLUMNS)
        self.settings: AnchorSettings = sample.outline.first("anchors")
        self.displays = displays_of(sample)
        baseline = sample.plan.analysis.baseline_display or TWO_BY_TWO[0]
        self.baseline_first = sorted(self.displays, key=lambda display: display != baseline)
        """The regressions take the displays in this order, and compare them with the first."""
        self.has_two_by_two = set(TWO_BY_TWO) <= set(self.displays)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Return each person's display and mean outcome under `high`, `low` and `neutral`.

        The column `gap` is high minus low.
        """
        people = len(self.sample.included)
        person = self._ratings["person"].to_numpy()
        outcome = self._ratings[self.manipulation.outcome].to_numpy()
        means = {}
        for role in ("high", "low", "neutral"):
            rows = (self._ratings["condition"] == getattr(self.manipulation, role)).to_numpy()
            counts = np.bincount(person[rows], minlength=people)
            sums = np.bincount(person[rows], outcome[rows], people)
            means[role] = sums / np.where(counts > 0, counts, np.nan)
        gap = means["high"] - means["low"]
        return pd.DataFrame({DISPLAY: display_of_each(self.sample), **means, "gap": gap})

    @cached_property
    def high_and_low(self) -> pd.DataFrame:
        """Return the ratings beside a high or a low anchor.

        `high` is 1 or 0, and `noise` is the value shown minus the middle of its range.
        """
        ratings, settings = self._ratings, self.settings
        rows = ratings[ratings["condition"].isin([self.manipulation.high, self.manipulation.low])]
        is_high = (rows["condition"] == self.manipulation.high).to_numpy()
        middle = np.where(is_high, np.mean(settings.high_range), np.mean(settings.low_range))
        return rows.assign(high=is_high.astype(float), noise=rows["shown"] - middle)

    def gaps(self, display: str) -> np.ndarray:
        """Return the gap between high and low anchors of each person with this display."""
        return self.means["gap"].to_numpy()[self.means[DISPLAY].to_numpy() == display]

    def gap_model(self) -> LinearModel:
        """Return the one-way ANOVA of each person's gap by display."""
        outcome = "the gap between high and low anchors"
        means = self.means.rename(columns={"gap": outcome})
        return LinearModel(means, outcome, [(DISPLAY,)], {DISPLAY: self.displays})

    def regress_on_display(
        self, effects: Effects = "pooled", only: str | None = None, without: Sequence[str] = ()
    ) -> Regression:
        """Regress the outcome on the display, `high` and their interaction.

        `only` keeps the "high" or the "low" anchors, and so leaves just the display as a term.
        `without` names covariates to leave out.
        """
        rows = self.high_and_low
        if only:
            rows = rows[rows["high"] == (1 if only == "high" else 0)]
            return self._regress(rows, [(DISPLAY,)], effects, without)
        return self._regress(rows, [(DISPLAY,), ("high",), (DISPLAY, "high")], effects, without)

    def regress_two_by_two(
        self, effects: Effects = "pooled", without: Sequence[str] = ()
    ) -> Regression:
        """Regress the outcome on whether the display is numeric and precise, each with `high`."""
        # The first two displays are the numeric ones, and every other one is precise.
        place = pd.Index(TWO_BY_TWO).get_indexer(self.high_and_low[DISPLAY])
        rows = self.high_and_low[place >= 0]
        place = place[place >= 0]
        unseen = [display for number, display in enumerate(TWO_BY_TWO) if number not in place]
        if len(rows) and unseen:
            raise NotEstimable(f"no included participant saw {unseen[0]}")
        rows = rows.assign(
            numeric=(place < 2).astype(float), precise=(place % 2 == 0).astype(float)
        )
        terms: list[Term] = [("numeric",), ("precise",), ("high",)]
        terms += [("numeric", "high"), ("precise", "high")]
        return self._regress(rows, terms, effects, without)

    def _regress(
        self, rows: pd.DataFrame, terms: list[Term], effects: Effects, without: Sequence[str]
    ) -> Regression:
        """Fit these terms together with the paper's controls and the study's covariates."""
        controls = ["noise"] if self.manipulation is ARTIFICIAL else []
        controls += ["predicted", "item_mean"]
        controls += [name for name in self.sample.covariates if name not in without]
        levels = {name: self.sample.levels(name) for name in self.sample.covariates}
        return regress(
            rows,
            self.manipulation.outcome,
            [*terms, *((name,) for name in controls)],
            {**levels, DISPLAY: self.baseline_first},
            effects,
        )
