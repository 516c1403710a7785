"""Simulate studies with a slope, or with three or more levels. `studies.py` has the other kinds.

An effect always raises the first level, or its slope, so all pairs of the other levels are null.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from tests.analysis.statistics.studies import Study, declare, observe, skipped_by_low_raters

LEVELS = np.array(list("abcdefg"))
COLOURS = ("red", "green", "blue")


def normal(z):
    return z


def skewed(z):
    """Turn normal values into log-normal ones with skewness 2.3, mean 0 and SD 1."""
    return (np.exp(0.6 * z - 0.18) - 1) / np.sqrt(np.expm1(0.36))


def five_points(z):
    return np.digitize(z, [-1.5, -0.5, 0.5, 1.5]) - 2.0


def ceiling(z):
    """Turn normal values into five points, of which the top two take 73% of the answers."""
    return np.digitize(z, [-1.8, -1.2, -0.6, 0.3]) - 3.0


def arms_of(people, levels, unequal=False):
    """Return each person's arm. If unequal, the last arm is twice as large as the first."""
    sizes = np.linspace(1, 2 if unequal else 1, levels)
    return np.searchsorted(sizes.cumsum() / sizes.sum(), (np.arange(people) + 0.5) / people)


def study_of(type, rows, compared, truth, **keys):
    """Return the study that compares all levels of those `compared` factors which have several."""
    options = COLOURS if type == "choice" else ()
    observations = observe(type, rows, options)
    levels = {name: tuple(observations.factors[name]) for name in compared}
    compare = {name: own for name, own in levels.items() if len(own) > 1}
    return Study(
        declare(compare, **{"slope": "x"} if "x" in rows else {}, **keys), observations, truth
    )


def between(rng, people, effect, levels=3, unequal=False, noise=normal, number=None, fan=False):
    """If unequal, the smallest arm has three times the SD of the largest.

    With a `number`, the effect is a slope. With `fan`, values scatter more far from its mean.
    """
    arm = arms_of(people, levels, unequal)
    rows = {"person": np.arange(people), "arm": LEVELS[arm]}
    errors = noise(rng.normal(size=people)) * np.linspace(3 if unequal else 1, 1, levels)[arm]
    rows["value"] = effect * (arm == 0) + errors
    if number:
        x = number(rng.normal(size=people))
        rows["x"] = 40 + x
        rows["value"] = arm + effect * (arm == 0) * x + errors * (0.5 + 0.7 * abs(x) if fan else 1)
    return study_of("number", rows, ["arm"], effect)


def two_factors(rng, people, effect, levels=3, slope=False, compared=("arm", "size")):
    """A covariate goes with the number, and matters more in the first arm."""
    arm = arms_of(people, levels)
    long = np.arange(people) % 2 == 0
    rows = {
        "person": np.arange(people),
        "arm": LEVELS[arm],
        "size": np.where(long, "long", "short"),
    }
    rows["before"] = rng.normal(size=people)
    planted = effect * (arm == 0) * (long if "size" in compared else 1)
    rows["value"] = long + rows["before"] + rng.normal(size=people) * np.where(long, 2, 1)
    if slope:
        rows["x"] = rows["before"] + rng.normal(size=people)
        planted = planted * rows["x"] + rows["before"] * (arm == 0)
    rows["value"] += planted
    return study_of("number", rows, compared, effect, covariates=("before",))


def within(rng, people, effect, levels=3, noise=normal, number="", arms=1):
    """The levels' SDs run from 1 to 3, so there is no sphericity.

    The `number` of a slope is one per "person" or one per "answer". With several `arms`, the
    effect is in the first.
    """
    person, style = np.divmod(np.arange(people * levels), levels)
    arm = arms_of(people, arms, unequal=True)[person]
    rows = {"person": person, "style": LEVELS[style], "arm": LEVELS[arm]}
    level, slope, trait = rng.normal(size=(3, people))[:, person]
    errors = rng.normal(size=len(person)) * np.linspace(1, 3, levels)[style]
    planted = effect * (style == 0) * (arm == 0)
    if noise is not normal:  # These would differ in their means if they differed in their SDs.
        level, errors = 0, noise((level + rng.normal(size=len(person))) / np.sqrt(2))
    if number:
        rows["x"] = trait if number == "person" else rng.normal(size=len(person))
        planted = (planted + slope / 2) * rows["x"]
    rows["value"] = level + planted + errors
    return study_of("number", rows, ["style", "arm"], effect)


def rounds(rng, people, effect, levels=1):
    """Five rounds, in which each person has a trend of their own."""
    person, x = np.divmod(np.arange(people * 5), 5)
    arm = arms_of(people, levels, unequal=True)[person]
    level, trend = rng.normal(size=(2, people))[:, person]
    rows = {"person": person, "arm": LEVELS[arm], "x": x + 1}
    rows["value"] = level + (effect * (arm == 0) + trend / 2) * x + rng.normal(size=len(x))
    return study_of("number", rows, ["arm"], effect)


def per_item(rng, people, effect, levels=3, items=24, own=False, slope=False, factor="arm"):
    """Six items each, which differ in their level, and in their effect at each level.

    With `own`, each level has items of its own. The factor "style" varies within people.
    """
    person, place = np.divmod(np.arange(people * 6), 6)
    level = arms_of(people, levels)[person] if factor == "arm" else place % levels
    item = rng.random((people, items)).argsort(axis=1)[:, :6].ravel()
    rows = {"person": person, factor: LEVELS[level], "item": item + items * level * own}
    of_person, own_slope = rng.normal(size=(2, people))[:, person] / 2
    of_item = rng.normal(size=items * levels)[rows["item"]] / 2
    planted = effect * (level == 0) + rng.normal(size=(items, levels))[item, level] / 3
    if slope:
        rows["x"] = rng.normal(size=len(person))
        planted = (planted + own_slope) * rows["x"]
    rows["value"] = of_person + of_item + planted + rng.normal(size=len(person))
    return study_of("number", rows, [factor], effect)


def yes_or_no(rng, people, effect, levels=3, base=0.4, unequal=False, slope=False, factor="arm"):
    if factor == "arm":
        person, level = np.arange(people), arms_of(people, levels, unequal)
    else:
        person, level = np.divmod(np.arange(people * levels), levels)
    rows = {"person": person, factor: LEVELS[level]}
    truth = effect * base if slope else effect / 2
    planted = truth * (level == 0)
    if slope:
        rows["x"] = rng.uniform(-1, 1, len(person))
        planted = planted * rows["x"]
    keen = rng.choice([0.6, 1.4], people)[person]
    rows["value"] = (rng.random(len(person)) < base * keen + planted).astype(float)
    return study_of("binary", rows, [factor], truth)


def choice(rng, people, effect, levels=3, slope=False):
    arm = arms_of(people, levels)
    rows = {"person": np.arange(people), "arm": LEVELS[arm]}
    if slope:
        rows["x"] = rng.uniform(-1, 1, people)
    shift = np.array([0.5, -0.25, -0.25]) * effect
    shares = 1 / 3 + np.outer((arm == 0) * rows.get("x", 1), shift)
    rows["value"] = np.array(COLOURS)[(rng.random((people, 1)) > shares.cumsum(axis=1)).sum(axis=1)]
    return study_of("choice", rows, ["arm"], dict(zip(COLOURS, shift, strict=True)))


def pick(rng, people, effect, levels=3, sets=1, slope=False):
    """The first place is favoured. The number of a slope is a trait of the person."""
    shown = rng.random((people * sets, levels)).argsort(axis=1)
    trait = np.repeat(rng.uniform(-1, 1, people), sets)[:, None]
    shares = np.exp(0.5 * (np.arange(levels) == 0))
    for_first = np.where(shown == 0, 1, -1 / (levels - 1))
    shares = shares / shares.sum() + effect / 3 * for_first * (trait if slope else 1)
    picked = (rng.random((len(shown), 1)) > shares.cumsum(axis=1)).sum(axis=1)
    rows = {
        "person": np.repeat(np.arange(people), sets * levels),
        "choice_set": np.tile(np.repeat(np.arange(sets), levels), people),
        "position": np.tile(np.arange(levels) + 1, people * sets),
        "recommender": LEVELS[shown.ravel()],
        "value": (np.arange(levels) == picked[:, None]).ravel().astype(float),
    }
    if slope:
        rows["x"] = np.repeat(trait, levels)
    return study_of("pick", rows, ["recommender"], effect / 3 * levels / (levels - 1))


skipped = partial(skipped_by_low_raters, kind=within, style="b", share=0.5)


def two_of_five(rng, people, effect):
    """Each person meets two of five levels, as when two lists are drawn for a page."""
    study = within(rng, people, effect, levels=5)
    met = rng.random((people, 5)).argsort(axis=1).ravel() < 2
    return replace(
        study, observations=replace(study.observations, rows=study.observations.rows[met])
    )


def anchored(rng, people, effect):
    """As in `jokes`: three items at each of two styles, whose gap may differ in seven arms."""
    study = per_item(rng, people, 0, levels=2, factor="style")
    rows = study.observations.rows
    rows["arm"] = LEVELS[arms_of(people, 7)[rows["person"]]]
    own_gap = rng.normal(size=people)[rows["person"]] / 2
    rows["value"] += (rows["style"] == "a") * (0.5 + own_gap + effect * (rows["arm"] == "a"))
    return study_of("number", dict(rows.items()), ["style", "arm"], effect)


def timed(rng, people, effect, kind=between):
    """The outcome and any number of a slope are seconds, whose logarithms are normal."""
    study = kind(rng, people, effect)
    rows = study.observations.rows
    times = {column: 0.1 for column in ("value", "x") if column in rows}
    for column in times:
        rows[column] = 40 * np.exp((rows[column] - rows[column].mean()) / 2)
    return replace(study, observations=replace(study.observations, times=times))


slope = partial(between, levels=1, number=normal)
SLOPES = {
    "Slope": slope,
    "Slope, fanning out": partial(slope, fan=True),
    "Slope, skewed number, fanning out": partial(slope, number=skewed, fan=True),
    "Slope, both skewed": partial(slope, number=skewed, noise=skewed),
    "Slope, five points on five points": partial(slope, number=five_points, noise=ceiling),
    "Slope, a time on a time": partial(timed, kind=slope),
    "Slope, over rounds": rounds,
    "Slope, six items": partial(per_item, levels=1, items=6, slope=True),
    "Slope, yes or no": partial(yes_or_no, levels=1, slope=True),
    "Slope, 10% yes": partial(yes_or_no, levels=1, base=0.1, slope=True),
    "Slope, single choice": partial(choice, levels=1, slope=True),
    "Slopes, between": partial(slope, levels=2),
    "Slopes, unequal, fanning out": partial(slope, levels=2, unequal=True, fan=True),
    "Slopes, second factor and covariate": partial(
        two_factors, levels=2, slope=True, compared=["arm"]
    ),
    "Slopes, difference of differences": partial(two_factors, levels=2, slope=True),
    "Slopes, within, on a trait": partial(within, levels=2, number="person"),
    "Slopes, within, on an answer": partial(within, levels=2, number="answer"),
    "Slopes, over rounds": partial(rounds, levels=2),
    "Slopes, per item, skipped by low raters": partial(
        skipped, kind=partial(per_item, levels=2, slope=True, factor="style")
    ),
    "Slopes, yes or no": partial(yes_or_no, levels=2, slope=True),
    "Slopes, pick of two lists": partial(pick, levels=2, slope=True),
}

_KINDS_AND_LEVELS = {
    "Means, between": (between, 3, 5, 7),
    "Means, unequal": (partial(between, unequal=True), 3, 5, 7),
    "Means, skewed": (partial(between, noise=skewed), 3, 5, 7),
    "Means, five points near the ceiling": (partial(between, noise=ceiling), 3, 5, 7),
    "Means, within": (within, 3, 5, 7),
    "Means, within, skewed": (partial(within, noise=skewed), 7),
    "Means, within, five points near the ceiling": (partial(within, noise=ceiling), 7),
    "Means, shared items": (per_item, 3),
    "Means, six items per arm": (partial(per_item, items=6, own=True), 5),
    "Shares, between": (yes_or_no, 3, 5, 7),
    "Shares, 10% yes, unequal groups": (partial(yes_or_no, base=0.1, unequal=True), 3, 7),
    "Shares, within": (partial(yes_or_no, factor="style"), 3, 5, 7),
    "Shares, within, 10% yes": (partial(yes_or_no, base=0.1, factor="style"), 5),
    "Shares, single choice": (choice, 3),
    "Shares, pick of a list": (pick, 3, 5, 7),
    "Lines, between": (partial(between, number=normal), 3, 5, 7),
    "Lines, unequal, fanning out": (
        partial(between, number=normal, unequal=True, fan=True),
        3,
        5,
        7,
    ),
    "Lines, skewed number, fanning out": (partial(between, number=skewed, fan=True), 3, 7),
    "Lines, within": (partial(within, number="person"), 5),
    "Lines, over rounds": (rounds, 5),
    "Lines, per item": (partial(per_item, slope=True), 3),
    "Lines, yes or no": (partial(yes_or_no, slope=True), 5),
}
OMNIBUS = {
    **{
        f"{name}, {levels} levels": partial(kind, levels=levels)
        for name, (kind, *counts) in _KINDS_AND_LEVELS.items()
        for levels in counts
    },
    "Means, 3 by 2, with a covariate": two_factors,
    "Means, 3 within by 3 between": partial(within, arms=3),
    "Means, 3 within, six items": partial(per_item, items=6, factor="style"),
    "Means, 3 within, skipped by low raters": skipped,
    "Means, two of 5 within": two_of_five,
    "Means, 2 within by 7 between, per item": anchored,
    "Means, 3 times": timed,
    "Lines, 3 arms, second factor and covariate": partial(
        two_factors, slope=True, compared=["arm"]
    ),
    "Lines, pick of 3 lists": partial(pick, slope=True),
}
"""Those whose names begin with "Lines" compare slopes."""
TYPICAL = {
    name: (SLOPES | OMNIBUS)[name]
    for name in (
        "Slope, a time on a time",
        "Slope, 10% yes",
        "Slope, single choice",
        "Slopes, difference of differences",
        "Slopes, per item, skipped by low raters",
        "Slopes, pick of two lists",
        "Means, unequal, 7 levels",
        "Means, 3 within by 3 between",
        "Means, two of 5 within",
        "Means, 2 within by 7 between, per item",
        "Shares, between, 5 levels",
        "Shares, single choice, 3 levels",
        "Shares, pick of a list, 5 levels",
        "Lines, 3 arms, second factor and covariate",
        "Lines, per item, 3 levels",
    )
}
"""Together these take each path through the code. Tests that would be slow for all use them."""
SKEWED_AND_UNEQUAL = {
    f"Means, skewed and unequal, {levels} levels": partial(
        between, levels=levels, noise=skewed, unequal=True
    )
    for levels in (2, 3, 7)
}
"""These exceed the level, as Welch's own tests do. The benchmark says by how much."""
WITH_PAIRS = (
    "Means, unequal, 5 levels",
    "Means, within, 5 levels",
    "Shares, between, 5 levels",
    "Lines, unequal, fanning out, 5 levels",
)


def false_pairs(kind, runs, effect=1.0):
    """Return how often a pair without the first level is significant after Holm's correction.

    The omnibus test is not asked, so this is the rate at its worst: when that test has full power.
    """
    errors = 0
    for run in range(runs):
        study = kind(np.random.default_rng([run, 2]), 60, effect)
        pairs = run_test(study.hypothesis, study.observations).pairs
        null = [pair for pair in pairs if all("a" not in two for two in pair.compare.values())]
        errors += any(pair.p_holm < 0.05 for pair in null)
    return errors / runs
