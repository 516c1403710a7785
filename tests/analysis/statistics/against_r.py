"""Compute our figures on the inputs in reference/, beside R's. The benchmark uses this too."""

import json
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.result import with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.analysis.statistics.scales import assess
from tests.analysis.statistics.studies import ARM, LISTS, STYLE, declare, observe

FOLDER = Path(__file__).parent / "reference"
EXPECTED = json.loads((FOLDER / "inference.json").read_text())
EXPECTED |= json.loads((FOLDER / "slopes_and_omnibus.json").read_text())
EXPECTED |= json.loads((FOLDER / "trends.json").read_text())
SIZE = {"size": ("long", "short")}
COLOURS = ("red", "green", "blue")


def read(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


def scales():
    items = read("items")
    return {name: items.filter(regex=f"^{name[0]}") for name in ("quality", "trust", "ease")}


def run(type, rows, value, compare, without=(), options=(), about=None, **keys):
    rows = rows.assign(value=rows[value]).drop(columns=list(without))
    observations = replace(observe(type, dict(rows.items()), options), **(about or {}))
    return run_test(declare(compare, **keys), observations, draws=99)


def figures_of(result):
    """Return a result's fields, with lists such as `pairs_p` for those of its pairs and slopes."""
    figures = asdict(result)
    for parts in ("pairs", "slopes"):
        for name, values in pd.DataFrame(figures.get(parts, ())).items():
            figures[f"{parts}_{name}"] = values.to_numpy()
    return figures


def in_seconds(logarithms):
    return np.exp(logarithms).round(1)


def slopes():
    people = read("people")
    plain = people.drop(columns=["arm", "size"])
    timed = plain.assign(y=in_seconds(plain["y"]), m=in_seconds(plain["m"]))
    per_item = read("styles").drop(columns="arm")
    styles = per_item.drop(columns="item")
    skipped = styles.assign(y=styles["y"].mask(styles["m"] < -1))
    two_styles = {"style": ("w", "x")}
    picks = read("picks").merge(people[["person", "m"]])
    on_m = partial(run, slope="m")
    return {
        "slope": on_m("number", plain, "y", {}),
        "slope_in_cells": on_m("number", people, "y", {}, covariates=("before", "region")),
        "slopes": on_m("number", people, "y", ARM, covariates=("before",)),
        "slopes_two_factors": on_m("number", people, "y", ARM | SIZE),
        "slope_of_yes": run("binary", plain, "yes", {}, slope="before"),
        "slope_of_choice": on_m("choice", plain, "colour", {}, options=COLOURS),
        "slope_of_times": on_m("number", timed, "y", {}, about={"times": {"value": 0.1, "m": 0.1}}),
        "slope_within": on_m("number", styles, "y", {}),
        "slopes_within": run("number", styles, "y", two_styles, slope="trait", covariates=("m",)),
        "slope_per_item": on_m("number", per_item, "y", {}),
        "slopes_skipped": run("number", skipped, "y", two_styles, slope="trait"),
        "slopes_of_picks": on_m("pick", picks, "value", LISTS),
    }


def omnibus_tests():
    people = read("people")
    arms = people.drop(columns="size")
    timed = arms.assign(y=in_seconds(arms["y"]))
    thirds = arms.assign(arm=np.array(list("abc"))[arms["person"] % 3])
    sevenths = arms.assign(arm=np.array(list("abcdefg"))[arms["person"] % 7])[:60]
    per_item = read("styles")
    mixed = per_item[per_item["place"] == 1].drop(columns="item")
    first = mixed.drop(columns="arm")
    skipped = first.assign(y=first["y"].mask(first["m"] < -1.5))
    all_arms, all_styles = {"arm": tuple("abc")}, {"style": tuple("wxyz")}
    numbers = partial(run, "number", value="y")
    adjusted = partial(numbers, people, covariates=("before", "region"))
    within = partial(numbers, compare=all_styles)
    return {
        "welch_anova": numbers(arms, compare=all_arms),
        "omnibus_of_times": numbers(timed, compare=all_arms, about={"times": {"value": 0.1}}),
        "omnibus_of_yes": run("binary", thirds, "yes", all_arms),
        "omnibus_of_choice": run("choice", thirds, "colour", all_arms, options=COLOURS),
        "omnibus_adjusted": adjusted(compare=all_arms),
        "omnibus_two_factors": adjusted(compare=all_arms | SIZE),
        "omnibus_small_cells": numbers(sevenths, compare={"arm": tuple("abcdefg")}),
        "omnibus_of_slopes": numbers(arms, compare=all_arms, slope="m", covariates=("before",)),
        "hotelling": within(first),
        "hotelling_of_yes": run("binary", first.assign(yes=1 * (first.y > 0)), "yes", all_styles),
        "hotelling_skipped": within(skipped),
        "omnibus_mixed": numbers(mixed, compare=all_arms | {"style": ("w", "x")}),
        "omnibus_mixed_within": numbers(mixed, compare=ARM | all_styles),
        "omnibus_clustered": within(per_item, without=["arm", "item"], covariates=("m",)),
        "omnibus_per_item": within(per_item, without=["arm"], covariates=("m",)),
        "omnibus_of_slopes_within": within(first, slope="trait"),
        "omnibus_of_picks": run("pick", read("picks"), "value", {"recommender": tuple("abc")}),
    }


def trends():
    rounds = read("rounds")
    per_item = rounds[rounds["style"] == "x"].drop(columns="style")
    per_list = rounds[rounds["place"] == 1].drop(columns="item")
    plain = per_list[per_list["style"] == "x"].drop(columns="style")
    left = plain[plain["round"] <= plain["last"]]
    trend = partial(run, slope="round", about={"is_trend": True})
    return {
        "trend": trend("number", plain, "y", {}, ["arm"]),
        "trends_between": trend("number", plain, "y", ARM),
        "trends_within": trend("number", per_list, "y", STYLE, ["arm"]),
        "trend_of_leavers": trend("number", left, "y", {}, ["arm"], covariates=("m",)),
        "trend_of_yes_per_item": trend("binary", per_item, "yes", {}, ["arm"]),
    }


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
    results |= slopes() | omnibus_tests() | trends()
    figures = {name: figures_of(result) for name, result in results.items()}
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
