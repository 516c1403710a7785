"""Compute our figures on the inputs in reference/, beside R's. The benchmark uses this too."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.result import with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.analysis.statistics.scales import assess
from tests.analysis.statistics.studies import ARM, LISTS, STYLE, declare, observe

FOLDER = Path(__file__).parent / "reference"
EXPECTED = json.loads((FOLDER / "inference.json").read_text())


def read(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


def scales():
    items = read("items")
    return {name: items.filter(regex=f"^{name[0]}") for name in ("quality", "trust", "ease")}


def run(type, rows, value, compare, without=(), options=(), about=None, **keys):
    rows = rows.assign(value=rows[value]).drop(columns=list(without))
    observations = replace(observe(type, dict(rows.items()), options), **(about or {}))
    return run_test(declare(compare, **keys), observations, draws=99)


def our_figures():
    people = read("people")
    arms = people.drop(columns="size")
    repeated = read("repeated").rename(columns={"order": "repeat"})
    means = repeated.groupby(["person", "style", "arm"], as_index=False)[["y", "m"]].mean()
    both = ("before", "region")
    pick = run("pick", read("picks"), "value", LISTS)
    # Only where everybody is asked equally often does each person count equally.
    grid = pd.MultiIndex.from_product([range(1, 31), ["x", "y"], range(4)])
    answered = repeated[(repeated["style"] == "x") | (repeated["m"] >= 0)]
    place = answered.groupby(["person", "style"]).cumcount()
    skipped = answered.set_index(["person", "style", place])[["y"]].reindex(grid)
    skipped = skipped.reset_index(names=["person", "style", "place"])
    skipped["arm"] = np.where(skipped["person"] <= 11, "a", "b")
    timed = arms.assign(seconds=np.exp(arms["y"]).round(1))
    time = run("number", timed, "seconds", ARM, about={"times": {"value": 0.1}})
    lean = read("items")[["q1"]].reset_index(names="person")
    lists = pd.concat([lean.assign(recommender="a"), lean.assign(recommender="b", q1=8 - lean.q1)])
    bounded = {"expect": "equivalent", "smallest_effect": 0.2}
    results = {
        "skipped": run("number", skipped, "y", STYLE, ["arm"]),
        "skipped_mixed": run("number", skipped, "y", ARM | STYLE),
        "time": time,
        "time_raw": time.raw,
        "comparative": run(
            "number", lists.reset_index(), "q1", LISTS, about={"mirrored": True}, **bounded
        ),
        "welch": run("number", arms, "y", ARM),
        "greater": run("number", arms, "y", ARM, expect="greater"),
        "equivalent": run("number", arms, "y", ARM, expect="equivalent", smallest_effect=0.8),
        "adjusted": run("number", people, "y", ARM, covariates=both),
        "interaction": run(
            "number", people, "y", ARM | {"size": ("long", "short")}, covariates=both
        ),
        "binary": run("binary", arms, "yes", ARM, covariates=("before",)),
        "choice": run("choice", arms, "colour", ARM, options=("red", "green", "blue")),
        "against_chance": run("binary", arms, "yes", {}, ["arm"]),
        "paired": run("number", means, "y", STYLE, ["arm"]),
        "mixed": run("number", means, "y", ARM | STYLE),
        "clustered": run("number", repeated, "y", STYLE, ["arm", "item"], covariates=("m",)),
        "order": run("number", repeated, "y", STYLE, ["arm", "item"]).checks[0],
        "per_item": run("number", repeated, "y", STYLE, ["arm"], covariates=("m",)),
        "binary_within": run("binary", repeated, "yes", STYLE, ["arm", "item"]),
        "pick": pick,
        "side": pick.checks[0],
        "position": pick.checks[1],
        "through": run("number", arms, "y", ARM, covariates=("before",), through="m"),
        "through_within": run("number", means, "y", STYLE, ["arm"], through="m"),
    }
    figures = {name: asdict(result) for name, result in results.items()}
    found = assess(scales())
    figures["scales"] = {
        **asdict(found.fit),
        **found.scales.iloc[0],
        **found.pairs.iloc[0],
        "loading": found.loadings["loading"],
        "ave": found.scales["ave"],
        "factor_correlation": found.pairs["factor_correlation"],
    }
    p = EXPECTED["holm"]["p"]
    corrected = with_holm_correction([replace(pick, p=value) for value in p])
    figures["holm"] = {"p": p, "p_holm": [result.p_holm for result in corrected]}
    return figures


def largest_relative_difference(ours, name):
    ratios = [np.divide(ours[name][key], value) for key, value in EXPECTED[name].items()]
    return np.abs(np.hstack(ratios) - 1).max()
