"""Say what a model is worth: its gain over one list for everybody, for people it has never seen."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.reports.progress import with_progress
from recommender_core.models.fitting.hold_out import MAX_SCORED, UserSplit, cross_validation_splits

MIN_SCORED = 10
"""A model that can be tested on fewer users counts as unvalidated."""
_NOTICEABLE_RATIO = 1.05
_NOTICEABLE_CHANGE = 0.1

JudgedItems = tuple[Rows, Floats]
"""JudgedItems pairs some items with how much one person likes each."""


class GainWording(NamedTuple):
    """A GainWording holds the words in which the gains on one kind of data are reported."""

    baseline: str
    """The ranking that needs no model is called, for example, "the best-rated items"."""
    unit: str


class ListGains(NamedTuple):
    """ListGains says how much more one person likes three rankings' tops than the average item."""

    model: float
    """The first ranking is the model's, for this person."""
    baseline: float
    """The second needs no model, and goes for example by mean rating."""
    impersonal: float
    """The third is the model's, for someone of whom it knows nothing."""
    changed: float
    """Personalisation has replaced this share of the impersonal top."""


class Worth(NamedTuple):
    """A Worth sums up the gains of all scored people. The model file stores it by these names."""

    people: int
    gain: float
    baseline: float
    """Of the two rankings that are the same for everybody, the better one gains so much."""
    difference_interval: tuple[float, float]
    """The gain less the baseline has this 95% interval."""
    ratio_interval: tuple[float, float] | None
    """The gain over the baseline has an interval only if the baseline clearly beats chance."""
    changed: float

    def describe(self, wording: GainWording, after: str) -> str:
        """Return two sentences for the researcher. `after` is, for example, "10 choices"."""
        if self.ratio_interval:
            low, high = self.ratio_interval
            gain = f"{self.gain / self.baseline:.2f} times as much as {wording.baseline}"
        else:
            low, high = self.difference_interval
            gain = f"{self.gain - self.baseline:+.2f} beyond {wording.baseline}"
        return (
            f"For {self.people:,} people left out of training, after {after}, the model gains "
            f"{gain} (95% interval {low:.2f} to {high:.2f}): {self.gain:.2f} against "
            f"{self.baseline:.2f} {wording.unit}. Personalisation changes {self.changed:.0%} of "
            "their top items."
        )

    @property
    def weakness(self) -> str:
        """Return why participants would not notice the personalisation, or "" if they would."""
        if self.difference_interval[0] <= 0:
            return "the model is not clearly better than one list for everybody"
        if self.ratio_interval and self.gain < _NOTICEABLE_RATIO * self.baseline:
            lead = self.gain / self.baseline - 1
            return f"the model gains only {lead:.0%} more than one list for everybody"
        if self.changed < _NOTICEABLE_CHANGE:
            return f"it changes only {self.changed:.0%} of the top items"
        return ""


def measure_gains(
    judged: Sequence[JudgedItems], top: int, personal: Floats, baseline: Floats, impersonal: Floats
) -> ListGains:
    """Return one person's gains, as a mean over the lists of items that they judged.

    The last three arguments are the scores of all items under the rankings of `ListGains`. A
    ranking's top is its best `top` items of a list, but at most half of that list.
    """
    gains_by_list = []
    for items, liking in judged:
        count = min(top, max(len(items) // 2, 1))
        personal_top = np.argsort(-personal[items], kind="stable")[:count]
        baseline_top = np.argsort(-baseline[items], kind="stable")[:count]
        impersonal_top = np.argsort(-impersonal[items], kind="stable")[:count]
        mean_liking = liking.mean()
        gains = ListGains(
            model=liking[personal_top].mean() - mean_liking,
            baseline=liking[baseline_top].mean() - mean_liking,
            impersonal=liking[impersonal_top].mean() - mean_liking,
            changed=len(set(personal_top) - set(impersonal_top)) / count,
        )
        gains_by_list.append(gains)
    return ListGains(*np.mean(gains_by_list, axis=0))


def cross_validate(
    user_count: int, gains_in: Callable[[UserSplit], Iterable[ListGains]], seed: int
) -> Worth | None:
    """Return a model's worth, or None if too few users can be scored.

    `gains_in` is one of the functions of `validation.py`, with its data already given.
    """
    if user_count < MIN_SCORED:
        return None
    splits = cross_validation_splits(user_count, seed)
    steps: Iterable[UserSplit] = splits
    if user_count > MAX_SCORED:
        steps = with_progress(splits, len(splits), "Testing on people left out")
    people: list[ListGains] = []
    for split in steps:
        people += gains_in(split)
    return worth_of(people) if len(people) >= MIN_SCORED else None


def worth_of(people: Sequence[ListGains]) -> Worth:
    """Compare the model with the better of the two rankings that are the same for everybody."""
    model, without_model, impersonal, changed = np.array(people).T
    baseline = max(without_model, impersonal, key=np.mean)
    critical_t = stats.t.ppf(0.975, len(people) - 1)
    difference = model - baseline
    margin = critical_t * (difference.std(ddof=1) / len(people) ** 0.5)
    return Worth(
        people=len(people),
        gain=float(model.mean()),
        baseline=float(baseline.mean()),
        difference_interval=(float(difference.mean() - margin), float(difference.mean() + margin)),
        ratio_interval=_fieller_interval(model, baseline, critical_t),
        changed=float(changed.mean()),
    )


def _fieller_interval(
    numerator: Floats, denominator: Floats, critical_t: float
) -> tuple[float, float] | None:
    """Return Fieller's interval for a ratio of paired means, or None if it is unbounded.

    It holds the ratios r for which a t-test does not tell numerator − r·denominator from 0.
    """
    means = np.array([numerator.mean(), denominator.mean()])
    terms = np.outer(means, means) - critical_t**2 * np.cov(numerator, denominator) / len(numerator)
    if means[1] <= 0 or terms[1, 1] <= 0:
        return None
    root = np.sqrt(max(terms[0, 1] ** 2 - terms[0, 0] * terms[1, 1], 0))
    return float((terms[0, 1] - root) / terms[1, 1]), float((terms[0, 1] + root) / terms[1, 1])
