"""Simulate studies with rounds, in which people differ in their level and in their trend.

An effect raises the trend of the first level. With `leaving`, people with a low level stop
answering early, so the means of the later rounds rise although nobody changes.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.analysis.statistics.slope_and_omnibus_studies import LEVELS, arms_of, pick, skewed
from tests.analysis.statistics.studies import Study, declare, observe

ROUNDS = 4


def layout(rng, people, arms=1, styles=1, items=1):
    """Return the rows without values, and each row's own level and trend, and if it is treated."""
    shape = people, styles, ROUNDS, items
    person, style, number, _ = np.indices(shape).reshape(4, -1)
    arm = arms_of(people, arms, unequal=True)[person]
    rows = {"person": person, "arm": LEVELS[arm], "style": LEVELS[style], "round": number + 1.0}
    if items > 1:  # Nobody gets an item twice, and the items with a low number tend to come first.
        order = (np.arange(80) / 80 + rng.random((people, 80))).argsort(axis=1)
        rows["item"] = order[:, : styles * ROUNDS * items].ravel()
    level, trend = rng.normal(size=(2, people))[:, person]
    # The trends scatter twice as much in the first arm, which is the smallest.
    trend = trend * np.where(arm == 0, 0.6, 0.3)
    trend += rng.normal(size=(people, styles))[person, style] * 0.2
    return rows, level, trend, (arm == 0) & (style == 0)


def trend_study(type, rows, truth, **keys):
    observations = replace(observe(type, rows), is_trend=True)
    compare = {name: tuple(own) for name, own in observations.factors.items() if len(own) > 1}
    return Study(declare(compare, slope="round", **keys), observations, truth)


def with_leavers(rng, rows, level):
    last_round = np.ceil(ROUNDS * expit(1 + 1.5 * level))
    is_gone = (rows["round"] > last_round) | (rng.random(len(level)) < 0.05)
    return np.where(is_gone, np.nan, rows["value"])


def numbers(rng, people, effect, leaving=False, covariate=False, noise=lambda z: z, **design):
    rows, level, trend, treated = layout(rng, people, **design)
    errors = noise(rng.normal(size=len(level))) * np.sqrt(rows["round"] / 2)
    rows["value"] = level + (trend + effect * treated) * (rows["round"] - 1) + errors
    if "item" in rows:
        rows["value"] += rng.normal(size=80)[rows["item"]] / 2
    if covariate:
        rows["before"] = level + rows["round"] / 2 + rng.normal(size=len(level))
        rows["value"] += rows["before"]
    if leaving:
        rows["value"] = with_leavers(rng, rows, level)
    return trend_study("number", rows, effect, covariates=("before",) * covariate)


def likes(rng, people, effect, base=0.4, leaving=False, **design):
    """The share of yes is linear in the round, and stays between 0 and 1 for everybody."""
    rows, level, trend, treated = layout(rng, people, **design)
    truth = effect * base / 4
    own = np.tanh(trend) * base / 8 + truth * treated
    chance = base * (1 + np.tanh(level) / 2) + own * (rows["round"] - 2.5)
    if "item" in rows:
        chance += rng.uniform(-1, 1, 80)[rows["item"]] * base / 8
    rows["value"] = (rng.random(len(chance)) < chance).astype(float)
    if leaving:
        rows["value"] = with_leavers(rng, rows, level)
    return trend_study("binary", rows, truth)


def picks(rng, people, effect):
    """One of two lists is picked in each round, and no list gains on the other."""
    rows = pick(rng, people, effect, levels=2, sets=ROUNDS).observations.rows
    return trend_study("pick", dict(rows.assign(round=rows["choice_set"] + 1.0).items()), 0.0)


def as_a_factor(rng, people, effect, compared=("4", "1"), **options):
    """The rounds are compared as levels, and the first arm's change is tested against the other."""
    found = numbers(rng, people, effect / 3, arms=2, **options).observations
    rows = found.rows.assign(round=pd.Series(found.rows["round"].astype(int).astype(str)))
    factors = {**found.factors, "round": list("1234")}
    observations = replace(found, rows=rows, factors=factors, is_trend=False)
    return Study(declare({"round": compared, "arm": ("a", "b")}), observations, effect)


TRENDS = {
    "Trend": numbers,
    "Trend, skewed, low scorers leave": partial(numbers, noise=skewed, leaving=True),
    "Trend, with a covariate": partial(numbers, covariate=True, leaving=True),
    "Trend, yes or no": likes,
    "Trend, 10% yes per item, low scorers leave": partial(likes, base=0.1, items=6, leaving=True),
    "Trends, between": partial(numbers, arms=2),
    "Trends, between, low scorers leave": partial(numbers, arms=2, leaving=True),
    "Trends, within, low scorers leave": partial(numbers, styles=2, leaving=True),
    "Trends, within by between": partial(numbers, arms=2, styles=2),
    "Trends, between, per item": partial(numbers, arms=2, items=6),
    "Trends, between, yes or no": partial(likes, arms=2, leaving=True),
    "Trends, between, yes or no per item": partial(likes, arms=2, items=6),
    "Trends, within, yes or no per item": partial(likes, styles=2, items=6, leaving=True),
    "Trends, pick of two lists": picks,
    "Rounds 4 and 1 by arm, low scorers leave": partial(as_a_factor, leaving=True),
}
OMNIBUS_OF_TRENDS = {
    "Trends, three arms, low scorers leave": partial(numbers, arms=3, leaving=True),
    "Trends, three levels within": partial(numbers, styles=3),
    "Rounds 1 to 4 by arm": partial(as_a_factor, compared=tuple("1234")),
}
