"""Simulate studies of each kind, with a known true effect. The benchmark uses them too."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

from recommender_core.analysis.skipping import count_skips
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.experiment.plan.hypotheses import Hypothesis

ARM = {"arm": ("a", "b")}
STYLE = {"style": ("x", "y")}
LISTS = {"recommender": ("a", "b")}


@dataclass
class Study:
    hypothesis: Hypothesis
    observations: Observations
    truth: float | dict
    """For the shares of several options, this has one true value per option."""


def declare(compare=ARM, **keys):
    return Hypothesis(name="h", outcome="y", compare=compare, **keys)


def observe(type, rows, options=()):
    names = [name for name in ("arm", "size", "style", "recommender") if name in rows]
    factors = {name: np.unique(rows[name]).tolist() for name in names}
    return Observations(type, factors, pd.DataFrame(rows, copy=False), options)


def people_in_arms(people, small=None):
    person = np.arange(people)
    first = person < (small or people // 2)
    return {"person": person, "arm": np.where(first, "a", "b")}, first


def people_with_styles(people):
    person = np.repeat(np.arange(people), 3)
    style = np.tile(np.arange(3), people)
    rows = {"person": person, "style": np.array(["x", "y", "z"])[style]}
    return rows | {"repeat": (style + person) % 3 + 1}, style == 0


def between(rng, people, effect, small=None, sds=(1, 1)):
    rows, first = people_in_arms(people, small)
    rows["value"] = effect * first + rng.normal(size=people) * np.where(first, *sds)
    return Study(declare(), observe("number", rows), effect)


def unequal(rng, people, effect, sds=(2, 1)):
    return between(rng, 167, effect, small=20, sds=sds)


def adjusted(rng, people, effect):
    rows, first = people_in_arms(people)
    rows["size"] = np.where(rows["person"] % 3 == 0, "long", "short")
    rows["before"] = rng.normal(size=people)
    rows["region"] = rng.choice(["north", "south", "west"], people)
    noise = rng.normal(size=people) * np.where(rows["size"] == "long", 2, 1)
    rows["value"] = effect * first + rows["before"] + (rows["region"] == "west") + noise
    return Study(declare(covariates=("before", "region")), observe("number", rows), effect)


def interaction(rng, people, effect):
    rows, first = people_in_arms(people)
    long = rows["person"] % 2 == 0
    rows["size"] = np.where(long, "long", "short")
    rows["value"] = 1.0 * first + long + effect * first * long + rng.normal(size=people)
    return Study(declare(ARM | {"size": ("long", "short")}), observe("number", rows), effect)


def within(rng, people, effect):
    rows, first = people_with_styles(people)
    level, slope = rng.normal(size=(2, people))[:, rows["person"]]
    rows["value"] = level + (effect + slope / 2) * first + rng.normal(size=len(first))
    return Study(declare(STYLE), observe("number", rows), effect)


def mixed(rng, people, effect):
    rows, first = people_with_styles(people)
    treated = rows["person"] < people // 3
    rows["arm"] = np.where(treated, "a", "b")
    level, slope = rng.normal(size=(2, people))[:, rows["person"]]
    rows["value"] = level + (1 + (effect + slope) * treated) * first + rng.normal(size=len(first))
    return Study(declare(ARM | STYLE), observe("number", rows), effect)


def per_item(rng, people, effect, own_items=False):
    """Ten of 24 items each. Items differ in their effect, or each arm has items of its own."""
    person = np.repeat(np.arange(people), 10)
    first = person < people // 2
    item = rng.random((people, 24)).argsort(axis=1)[:, :10].ravel() + 24 * first * own_items
    level, slope = rng.normal(size=(2, 48))[:, item] / 2
    value = rng.normal(size=people)[person] / 2 + level + (effect + slope) * first
    rows = {"person": person, "arm": np.where(first, "a", "b"), "item": item.astype(str)}
    rows["value"] = value + rng.normal(size=len(person))
    return Study(declare(), observe("number", rows), effect)


def few_items(rng, people, effect):
    """Each arm shows everybody the same five items, as a recommender of popular items does."""
    person = np.repeat(np.arange(people), 5)
    first = person < people // 2
    item = np.tile(np.arange(5), people) + 5 * first
    value = (rng.normal(size=people)[person] + rng.normal(size=10)[item]) / 2 + effect * first
    rows = {"person": person, "arm": np.where(first, "a", "b"), "item": item}
    rows["value"] = value + rng.normal(size=len(person))
    return Study(declare(), observe("number", rows), effect)


def per_item_within(rng, people, effect, type="number"):
    """Four of 24 items under each of two styles. People and items differ in level and effect."""
    person = np.repeat(np.arange(people), 8)
    first = np.tile(np.arange(8) < 4, people)
    item = rng.random((people, 24)).argsort(axis=1)[:, :8].ravel()
    level, slope = rng.normal(size=(2, people))[:, person] + rng.normal(size=(2, 24))[:, item]
    noise = level / 2 + slope / 2 * (first - 0.5) + rng.normal(size=len(person))
    rows = {"person": person, "style": np.where(first, "x", "y"), "item": item}
    rows["position"] = np.tile(np.arange(4) + 1, 2 * people)
    rows["value"] = noise + effect * first
    if type == "number":
        return Study(declare(STYLE), observe(type, rows), effect)
    rows["value"] = (rows["value"] > 0).astype(float)
    return Study(declare(STYLE), observe(type, rows), ndtr(effect / np.sqrt(1.625)) - 0.5)


def skewed(rng, people, effect):
    rows, first = people_in_arms(people)
    rows["value"] = effect * first + rng.lognormal(size=people)
    return Study(declare(), observe("number", rows), effect)


def comparative(rng, people, effect):
    """Five points for list a against list b, stored as how far the answer favours each."""
    answer = 1 + rng.binomial(4, 0.5 + effect / 8, people)
    rows = {"person": np.tile(np.arange(people), 2), "recommender": np.repeat(["a", "b"], people)}
    rows["value"] = np.concatenate([answer, 6 - answer])
    return Study(declare(LISTS), replace(observe("number", rows), mirrored=True), effect)


def binary(rng, people, effect, base=0.4, small=None):
    rows, first = people_in_arms(167 if small else people, small)
    rows["value"] = (rng.random(len(first)) < base + effect / 2 * first).astype(float)
    return Study(declare(), observe("binary", rows), effect / 2)


@cache
def mean_share(log_odds):
    """Return the mean share of yes when a standard normal term is added to the log odds."""
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    return expit(log_odds + points) @ weights / weights.sum()


def binary_adjusted(rng, people, effect):
    rows, first = people_in_arms(people)
    rows["before"] = rng.normal(size=people)
    rows["value"] = rng.binomial(1, expit(rows["before"] + 2 * effect * first))
    truth = mean_share(2 * effect) - 0.5
    return Study(declare(covariates=("before",)), observe("binary", rows), truth)


def binary_within(rng, people, effect):
    rows, first = people_with_styles(people)
    level = rng.normal(size=people)[rows["person"]]
    rows["value"] = rng.binomial(1, expit(level + 2 * effect * first))
    return Study(declare(STYLE), observe("binary", rows), mean_share(2 * effect) - 0.5)


def choice(rng, people, effect, compare=ARM):
    rows, first = people_in_arms(people)
    options = ("red", "green", "blue")
    shift = np.array([0.5, -0.25, -0.25]) * effect
    shares = 1 / 3 + np.outer(first | (not compare), shift)
    rows["value"] = np.array(options)[(rng.random((people, 1)) > shares.cumsum(axis=1)).sum(axis=1)]
    truth = dict(zip(options, shift, strict=True))
    return Study(declare(compare), observe("choice", rows, options), truth)


def pick(rng, people, effect, lists=2, sets=1, compare=LISTS):
    """The first place is favoured. With several sets, people differ in their taste for list a."""
    shown = rng.random((people * sets, lists)).argsort(axis=1)
    taste = np.repeat(rng.normal(size=people), sets)[:, None] * (sets > 1)
    side = 0.5 * (np.arange(lists) == 0)
    utility = (logit(0.5 + effect / 3) + taste) * (shown == 0) + side
    picked = (utility + rng.gumbel(size=shown.shape)).argmax(axis=1)
    rows = {
        "person": np.repeat(np.arange(people), sets * lists),
        "choice_set": np.tile(np.repeat(np.arange(sets), lists), people),
        "position": np.tile(np.arange(lists) + 1, people * sets),
        "recommender": np.array(["a", "b", "c"])[shown.ravel()],
        "value": (np.arange(lists) == picked[:, None]).ravel().astype(float),
    }
    rivals = np.log(np.exp(side).sum() - np.exp(side))
    link = mean_share if sets > 1 else expit
    share = np.mean([link(odds) for odds in logit(0.5 + effect / 3) + side - rivals])
    other = (1 - share) / (lists - 1)
    against_chance = {"a": share - 1 / lists, "b": other - 1 / lists, "c": other - 1 / lists}
    return Study(
        declare(compare), observe("pick", rows), share - other if compare else against_chance
    )


def pick_an_item(rng, people, effect):
    """Three lists of five items each, of which two have style x."""
    marked = rng.random((3 * people, 5)).argsort(axis=1) < 2
    picked = (2 * effect * marked + rng.gumbel(size=marked.shape)).argmax(axis=1)
    rows = {
        "person": np.repeat(np.arange(people), 15),
        "choice_set": np.tile(np.repeat(np.arange(3), 5), people),
        "position": np.tile(np.arange(5) + 1, 3 * people),
        "style": np.where(marked.ravel(), "x", "y"),
        "value": (np.arange(5) == picked[:, None]).ravel().astype(float),
    }
    odds = np.exp(2 * effect)
    return Study(declare(STYLE), observe("pick", rows), (odds - 1) / (2 * odds + 3))


def through(rng, people, effect, missing="a"):
    """Without an effect, one path is 0 and the other strong: the hardest null."""
    a = 2 * effect if effect or missing == "a" else 1.0
    b = 0.6 if effect or missing == "a" else 0.0
    rows, first = people_in_arms(people)
    rows["m"] = a * first + rng.normal(size=people)
    rows["value"] = 0.3 * first + b * rows["m"] + rng.normal(size=people)
    return Study(declare(through="m"), observe("number", rows), a * b)


def through_within(rng, people, effect):
    """A trait raises both mediator and outcome. Without an effect, that is all that links them."""
    rows, first = people_with_styles(people)
    trait = rng.normal(size=people)[rows["person"]]
    rows["m"] = trait + first + rng.normal(size=len(first))
    rows["value"] = trait + 0.3 * first + effect * rows["m"] + rng.normal(size=len(first))
    return Study(declare(STYLE, through="m"), observe("number", rows), effect)


def skipped_by_low_raters(rng, people, effect, kind=within, style="y", share=0.7):
    """People differ widely in their level, and the lower half skip this share at one style."""
    study = kind(rng, people, effect)
    rows = study.observations.rows
    level = rng.normal(size=people)[rows["person"]]
    skips = (level < 0) & (rows["style"].to_numpy() == style) & (rng.random(len(rows)) < share)
    rows["value"] = np.where(skips, np.nan, rows["value"].to_numpy() + 2 * level)
    return study


def yes_or_no_skipped(rng, people, effect):
    """Per item. Those who seldom say yes skip most items of style y."""
    person = np.repeat(np.arange(people), 8)
    first = np.tile(np.arange(8) < 4, people)
    keen = (rng.random(people) < 0.5)[person]
    rows = {"person": person, "style": np.where(first, "x", "y")}
    rows["item"] = rng.random((people, 24)).argsort(axis=1)[:, :8].ravel()
    yes = rng.random(len(person)) < 0.2 + 0.5 * keen + effect / 2 * first
    rows["value"] = np.where(~keen & ~first & (rng.random(len(person)) < 0.7), np.nan, yes)
    return Study(declare(STYLE), observe("binary", rows), effect / 2)


def picks_skipped(rng, people, effect):
    """A pick at each style. Those who dislike list a often make none at style y."""
    person = np.repeat(np.arange(people), 2)
    first = np.tile([True, False], people)
    keen = (rng.random(people) < 0.5)[person]
    takes_a = rng.random(2 * people) < 0.2 + 0.5 * keen + effect / 2 * first
    is_a = rng.random((2 * people, 2)).argsort(axis=1) == 0
    skips = ~keen & ~first & (rng.random(2 * people) < 0.7)
    rows = {
        "person": np.repeat(person, 2),
        "choice_set": np.repeat(first, 2).astype(int),
        "position": np.tile([1, 2], 2 * people),
        "style": np.repeat(np.where(first, "x", "y"), 2),
        "recommender": np.where(is_a.ravel(), "a", "b"),
        "value": np.where(skips[:, None], np.nan, is_a == takes_a[:, None]).ravel(),
    }
    return Study(declare(LISTS | STYLE), observe("pick", rows), effect)


def timed(rng, people, effect, kind=between, column="value"):
    """The column holds seconds whose logarithm has an SD of 0.5. One person takes a break."""
    study = kind(rng, people, effect)
    rows = study.observations.rows
    seconds = 40 * np.exp(rows[column].to_numpy() / 2)
    takes_a_break = rng.integers(len(rows))
    if column == "value":
        seconds[takes_a_break] += 3600
    rows[column] = seconds
    observations = replace(study.observations, times={column: 0.1})
    return Study(study.hypothesis, observations, study.truth / (2 if column == "value" else 1))


def listened(rng, people, effect):
    """A third never play the clip, whatever their arm."""
    rows, first = people_in_arms(people)
    plays = rng.random(people) < 2 / 3
    rows["value"] = plays * 20 * np.exp(effect * first + rng.normal(size=people) / 2)
    return Study(declare(), replace(observe("number", rows), times={"value": 1.0}), effect * 2 / 3)


KINDS = {
    "Number, between": between,
    "Number, 20 against 147, SDs 2 to 1": unequal,
    "Number, 20 against 147, SDs 1 to 2": partial(unequal, sds=(1, 2)),
    "Number, second factor and covariates": adjusted,
    "Number, difference of differences": interaction,
    "Number, log-normal": skewed,
    "Number, five points between two lists": comparative,
    "Number, within": within,
    "Number, mixed": mixed,
    "Number per item, shared items": per_item,
    "Number per item, items by arm": partial(per_item, own_items=True),
    "Number per item, five items per arm": few_items,
    "Number per item, within": per_item_within,
    "Yes or no, between": binary,
    "Yes or no, 10% yes, 20 against 147": partial(binary, base=0.1, small=20),
    "Yes or no, with a covariate": binary_adjusted,
    "Yes or no, within": binary_within,
    "Yes or no per item, within": partial(per_item_within, type="binary"),
    "Single choice, between": choice,
    "Single choice, against equal shares": partial(choice, compare={}),
    "Pick of two lists": pick,
    "Pick of three lists": partial(pick, lists=3),
    "Pick, four per person": partial(pick, sets=4),
    "Pick, against chance": partial(pick, lists=3, compare={}),
    "Pick among items, two of five marked": pick_an_item,
    "Through, null: no effect on the mediator": through,
    "Through, null: no slope": partial(through, missing="b"),
    "Through, within": through_within,
    "Through, within, skipped by low raters": partial(skipped_by_low_raters, kind=through_within),
    "Through, a time": partial(timed, kind=through, column="m"),
    "Skipped by low raters, within": skipped_by_low_raters,
    "Skipped by low raters, mixed": partial(skipped_by_low_raters, kind=mixed),
    "Skipped by low raters, per item": partial(skipped_by_low_raters, kind=per_item_within),
    "Skipped, yes or no per item": yes_or_no_skipped,
    "Skipped, picks": picks_skipped,
    "Time, between, with a break of an hour": timed,
    "Time, within, with a break of an hour": partial(timed, kind=within),
    "Time, a third are 0": listened,
    "Time as a covariate": partial(timed, kind=adjusted, column="before"),
}


def results(kind, runs, effect, people=60, draws=999):
    """Yield each simulated study's result, and the truth that it estimates."""
    for run in range(runs):
        rng = np.random.default_rng([run, effect > 0])
        study = kind(rng, people, effect)
        result = run_test(
            study.hypothesis, study.observations, seed=run, draws=draws, details=False
        )
        by_option = isinstance(study.truth, dict)
        yield result, study.truth.get(result.option, np.nan) if by_option else study.truth


def false_positives(kind, runs, **options):
    return np.mean([result.supported for result, _ in results(kind, runs, 0.0, **options)])


def coverage(kind, runs, **options):
    """A study that is not estimable counts as a miss."""
    found = results(kind, runs, 0.4, **options)
    return np.mean([result.ci_low <= truth <= result.ci_high for result, truth in found])


def one_sided(rng, people, effect):
    return replace(unequal(rng, people, effect), hypothesis=declare(expect="greater"))


def at_the_bound(rng, people, effect):
    """The null of an equivalence: a true difference of exactly `smallest_effect`."""
    hypothesis = declare(expect="equivalent", smallest_effect=1)
    return replace(between(rng, people, 1.0), hypothesis=hypothesis)


ONE_SIDED = {"Greater, 20 against 147, SDs 2 to 1": one_sided, "Equivalent": at_the_bound}

CHECKS = {
    "Check of order": (within, "order"),
    "Check of position, numbers": (per_item_within, "position"),
    "Check of side, picks": (pick_an_item, "side"),
    "Check of position, picks": (pick_an_item, "position"),
}


def false_alarms(kind, name, runs):
    """Return how often a check is significant if there is no effect of order, side or position."""
    alarms = 0
    for run in range(runs):
        study = kind(np.random.default_rng(run), 60, 0.4)
        checks = run_test(study.hypothesis, study.observations).checks
        alarms += {check.name: check.p for check in checks}[name] < 0.05
    return alarms / runs


def false_warnings_of_skips(kind, runs):
    """People differ in how readily they skip, and no cell differs from another."""
    warnings = 0
    for run in range(runs):
        rng = np.random.default_rng(run)
        found = kind(rng, 60, 0.0).observations
        chance = rng.beta(1, 3, 60)[found.rows["person"]]
        skipped = pd.Series(rng.random(len(chance)) < chance)
        warnings += count_skips(found.rows, skipped, found.factors).p < 0.05
    return warnings / runs


SKIPS = {
    "Warning of skips, between": between,
    "Warning of skips, mixed": mixed,
    "Warning of skips, per item": per_item_within,
}
