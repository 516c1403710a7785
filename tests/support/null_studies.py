"""Simulate studies without an effect, in which the classical tests reject too often."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.anova import anova, robust_anova
from recommender_core.analysis.statistics.clustered_regression import regress
from recommender_core.analysis.statistics.design_matrix import LinearModel, Term

Outcome = dict[str, tuple[float, float]]
"""An Outcome maps each test's name to its classical and its robust p-value."""
FACTORS = {"recommender": ("a", "b"), "intervention": ("a", "b"), "gender": ("female", "male")}
DISPLAYS = tuple("abcdefg")


def unequal_groups(rng: np.random.Generator, sd_of_men: float = 1.5) -> LinearModel:
    """Return the model of a study with 20 men and 147 women. The women's SD is 0.75.

    People are balanced over the four cells, as the server would balance them.
    """
    gender = np.repeat(["male", "female"], [20, 147])
    cell = np.arange(len(gender)) % 4
    people = pd.DataFrame(
        {
            "gender": gender,
            "recommender": np.where(cell < 2, "a", "b"),
            "intervention": np.where(cell % 2, "a", "b"),
            "sexism": rng.normal(size=len(gender)),
            "quality": rng.normal(0, np.where(gender == "male", sd_of_men, 0.75)),
        }
    )
    terms: list[Term] = [("recommender",), ("intervention",), ("gender",), ("sexism",)]
    terms += [("recommender", "intervention"), ("recommender", "gender")]
    return LinearModel(people, "quality", [*terms, ("intervention", "gender")], FACTORS)


def ancova(rng: np.random.Generator) -> Outcome:
    """Simulate one study with unequal groups, and return the p-values of its ANCOVA."""
    model = unequal_groups(rng)
    table = anova(*model).join(robust_anova(model)).set_index("term")
    terms = ("recommender", "gender", "recommender:gender")
    return {term: (table.loc[term, "p"], table.loc[term, "p_robust"]) for term in terms}


def regression(rng: np.random.Generator) -> Outcome:
    """Simulate 65 people on seven displays, and return the p-values of their regression.

    The people differ in how they follow anchors, and on average do not follow them.
    """
    person = np.repeat(np.arange(65), 10)
    high = np.tile(np.repeat([0.0, 1.0], 5), 65)
    per_rating = {name: rng.normal(size=len(person)) for name in ("noise", "predicted", "mean")}
    per_person = {f"covariate_{n}": rng.normal(size=65)[person] for n in range(6)}
    personal_level = rng.normal(0, 0.3, 65)[person] + rng.normal(0, 0.3, 65)[person] * (high - 0.5)
    rating = rng.normal(personal_level + 0.5 * per_rating["predicted"], 0.55)
    display = np.array(DISPLAYS)[-1 - person % 7]
    columns = {"person": person, "display": display, "high": high, "rating": rating}
    frame = pd.DataFrame(columns | per_rating | per_person)
    terms: list[Term] = [("display",), ("high",), ("display", "high")]
    terms += [(name,) for name in (*per_rating, *per_person)]
    fit = regress(frame, "rating", terms, {"display": DISPLAYS})
    p = fit.coefficients.set_index("term")["p"]
    found = {}
    for term in ("high", "display[b]:high"):
        found[term] = (p[term], fit.robust_sum({term: 1})["p_robust"])
    differing = [f"display[{name}]:high" for name in DISPLAYS[1:]]
    average = fit.robust_sum({"high": 1.0} | dict.fromkeys(differing, 1 / 7))
    found["high, averaged over the displays"] = (np.nan, average["p_robust"])
    found["display × high, jointly"] = (np.nan, fit.robust_joint(differing)["p_robust"])
    return found


def rejection_rates(study: Callable[[np.random.Generator], Outcome], runs: int) -> pd.DataFrame:
    """Return the share of simulated studies in which each test has p < .05."""
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(runs):
        for test, (classical, robust) in study(rng).items():
            rows.append((test, classical, robust))
    p = pd.DataFrame(rows, columns=["test", "classical", "robust"]).set_index("test")
    return (p < 0.05).astype(float).mask(p.isna()).groupby("test", sort=False).mean()
