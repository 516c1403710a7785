"""What a model is worth: its gain over one list for everybody, for people it has never seen."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from recommender_core.files.reports.progress import with_progress
from recommender_core.models.choice.model import Floats
from recommender_core.tools.training.needs import Rows

_FOLDS = 5
_MOST_TRAINED, _MOST_SCORED = 20_000, 2000
FEWEST_SCORED = 10
_NOTICEABLE_RATIO = 1.05
_NOTICEABLE_CHANGE = 0.1


class AccuracyMeasure(NamedTuple):
    baseline: str
    unit: str


class Gains(NamedTuple):
    """How much more one person likes the top of each ranking than the average item."""

    model: float
    baseline: float
    """The ranking that needs no model, such as by mean rating."""
    impersonal: float
    """The model's ranking for someone of whom it knows nothing."""
    changed: float
    """The share of the model's top that is not in the impersonal one."""


class Worth(NamedTuple):
    people: int
    gain: float
    baseline: float
    difference_interval: tuple[float, float]
    ratio_interval: tuple[float, float] | None
    """None if the baseline itself is not clearly better than chance."""
    changed: float

    def described(self, measure: AccuracyMeasure, after: str) -> str:
        if self.ratio_interval:
            low, high = self.ratio_interval
            gain = f"{self.gain / self.baseline:.2f} times as much as {measure.baseline}"
        else:
            low, high = self.difference_interval
            gain = f"{self.gain - self.baseline:+.2f} beyond {measure.baseline}"
        return (
            f"For {self.people:,} people left out of training, after {after}, the model gains "
            f"{gain} (95% interval {low:.2f} to {high:.2f}): {self.gain:.2f} against "
            f"{self.baseline:.2f} {measure.unit}. Personalisation changes {self.changed:.0%} of "
            "their top items."
        )

    @property
    def weakness(self) -> str:
        """Why participants would not notice the personalisation, if so."""
        if self.difference_interval[0] <= 0:
            return "the model is not clearly better than one list for everybody"
        if self.ratio_interval and self.gain < _NOTICEABLE_RATIO * self.baseline:
            lead = self.gain / self.baseline - 1
            return f"the model gains only {lead:.0%} more than one list for everybody"
        if self.changed < _NOTICEABLE_CHANGE:
            return f"it changes only {self.changed:.0%} of the top items"
        return ""


def gains_of(lists: Sequence[tuple[Rows, Floats]], top: int, *rankings: Floats) -> Gains:
    """`lists` pair items with a person's liking of them. `rankings` are scores, as in `Gains`."""
    figures = []
    for items, liking in lists:
        count = min(top, max(len(items) // 2, 1))
        tops = [np.argsort(-scores[items], kind="stable")[:count] for scores in rankings]
        changed = len(set(tops[0]) - set(tops[-1])) / count
        figures.append([*(liking[best].mean() - liking.mean() for best in tops), changed])
    return Gains(*np.mean(figures, axis=0))


def cross_validated(
    users: int, gains: Callable[[Rows, Rows], Iterable[Gains]], seed: int
) -> Worth | None:
    """`gains` trains on the first users and scores the second. None if too few can be scored."""
    if users < FEWEST_SCORED:
        return None
    splits = _splits(users, seed)
    steps: Iterable[tuple[Rows, Rows]] = splits
    if users > _MOST_SCORED:
        steps = with_progress(splits, len(splits), "Testing on people left out")
    found = [person for trained, scored in steps for person in gains(trained, scored)]
    return worth_of(found) if len(found) >= FEWEST_SCORED else None


def _splits(users: int, seed: int) -> list[tuple[Rows, Rows]]:
    """Everyone is scored once. Of many users, a sample tells enough."""
    folds = np.array_split(np.random.default_rng(seed).permutation(users), _FOLDS)
    count = min(_FOLDS, -(-_MOST_SCORED // len(folds[0])))
    return [
        (np.concatenate(folds[:n] + folds[n + 1 :])[:_MOST_TRAINED], folds[n][:_MOST_SCORED])
        for n in range(count)
    ]


def worth_of(people: Sequence[Gains]) -> Worth:
    """Against the better of the two rankings that are the same for everybody."""
    model, without_model, impersonal, changed = np.array(people).T
    baseline = max(without_model, impersonal, key=np.mean)
    t = stats.t.ppf(0.975, len(people) - 1)
    difference = model - baseline
    margin = t * stats.sem(difference)
    return Worth(
        people=len(people),
        gain=float(model.mean()),
        baseline=float(baseline.mean()),
        difference_interval=(float(difference.mean() - margin), float(difference.mean() + margin)),
        ratio_interval=_fieller(model, baseline, t),
        changed=float(changed.mean()),
    )


def _fieller(above: Floats, below: Floats, t: float) -> tuple[float, float] | None:
    """The ratios r for which a t-test does not tell the mean of above − r·below from 0."""
    means = np.array([above.mean(), below.mean()])
    terms = np.outer(means, means) - t**2 * np.cov(above, below) / len(above)
    if means[1] <= 0 or terms[1, 1] <= 0:
        return None
    root = np.sqrt(max(terms[0, 1] ** 2 - terms[0, 0] * terms[1, 1], 0))
    return float((terms[0, 1] - root) / terms[1, 1]), float((terms[0, 1] + root) / terms[1, 1])
