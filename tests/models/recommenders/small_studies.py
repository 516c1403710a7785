"""Small studies on the released course model, each of which one default does or does not change.

`shown_by_0.2.0.json` holds what recstudy 0.2.0 made of them. Running this file with that release
on the path prints it.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from recommender_core.experiment.records import Recommendation
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.study import load_study
from tests.support.studies import Walk

RELEASED = Path(__file__).parents[2] / "release/0.1.0/studies"
LOGIT = {"type": "logit"}
CHOICES = {"type": "choices", "sets": 10}
LIST = {"type": "list", "length": 5}
PICK = LIST | {"name": "pick", "pick": True}
FRESH = LIST | {"fresh": True}
RATINGS = {"type": "ratings", "initial": 30}
FEW_OR_MANY = {"type": "choices", "sets": {"by": "effort", "few": 2, "many": 10}}
EFFORT = {"effort": {"levels": ["few", "many"], "within": True}}
LONG_TAIL = LOGIT | {"rerank": {"type": "long_tail"}}
COUNTS = np.random.default_rng(0).permutation(100) + 1
ASKS = {"type": "questions", "ask": ["mood"]}
_MOOD = '[[questions]]\nname = "mood"\ntype = "number"\ntext = "Mood"\nminimum = 0\nmaximum = 99\n'
_ABOUT_YOU = """
[[questions]]
name = "gender"
type = "choice"
text = "Your gender"
options = { female = "Female", male = "Male" }
"""
_PLUGINS = {
    "by_mood": "[-abs(n - profile.answers.get('mood', 0)) for n in range(len(items))]",
    "by_place": "list(range(len(items)))",
}


def block(*steps):
    return {"for_each": "effort", "steps": list(steps)}


def plugin(name):
    return {"type": f"plugins/{name}.py:score"}


# The arguments of `write_study`, by the rule under [recommending] that changes what they show.
CHANGED = {
    "popular": ("popularity", {"arm": {"type": "popular"}, "counts": True}),
    "popular_by_column": ("popularity", {"arm": {"type": "popular"}, "column": True}),
    "long_tail": ("popularity", {"arm": LONG_TAIL, "counts": True}),
    "calibration": (
        "popularity",
        {"arm": LOGIT | {"rerank": {"type": "calibration", "on": "popularity"}}, "counts": True},
    ),
    "no_pools": ("exclude_own_items", {"pools": False}),
    "rated": ("exclude_own_items", {"steps": [RATINGS, CHOICES, LIST]}),
    "picked_from_a_list": ("exclude_own_items", {"steps": [CHOICES, PICK, LIST]}),
    "debias": ("centre", {"arm": LOGIT | {"debias": {}}}),
    "choices_in_block": ("separate_repeats", {"steps": [block(FEW_OR_MANY, LIST)]}),
    "answers_in_block": (
        "separate_repeats",
        {"arm": plugin("by_mood"), "steps": [block(LIST, ASKS)]},
    ),
}
UNCHANGED = {
    "two_pools": {"counts": True},
    "long_tail_by_column": {"arm": LONG_TAIL, "column": True},
    "popular_without_counts": {"arm": {"type": "popular"}},
    "long_tail_without_counts": {"arm": LONG_TAIL},
    "no_pools_and_no_picks": {"arm": {"type": "random"}, "pools": False, "steps": [LIST]},
    "ratings_after_the_list": {"steps": [CHOICES, LIST, RATINGS]},
    "fresh_without_pools": {"pools": False, "steps": [CHOICES, FRESH]},
    "fresh_after_a_pick": {"steps": [CHOICES, PICK, FRESH]},
    "a_pick_in_each_repeat": {"steps": [CHOICES, block(PICK)]},
    "named_midpoint": {"arm": LOGIT | {"debias": {"centre": "midpoint"}}},
    "named_population": {"arm": LOGIT | {"debias": {"centre": "population"}}},
    "projection": {"arm": LOGIT | {"debias": {"method": "projection"}}},
    "equal_groups": {"arm": LOGIT | {"debias": {}}, "equal_groups": True},
    "choices_before_block": {"steps": [CHOICES, block(LIST, ASKS)]},
    "list_after_block": {"steps": [block(FEW_OR_MANY), LIST]},
    "plugin_without_answers": {"arm": plugin("by_place"), "steps": [block(LIST, ASKS)]},
}


def write_study(
    folder,
    arm=LOGIT,
    steps=(CHOICES, LIST),
    pools=True,
    column=False,
    counts=False,
    equal_groups=False,
    **tables,
):
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "questionnaires/mood.toml").write_text(_MOOD)
    (folder / "questionnaires/about_you.toml").write_text(_ABOUT_YOU)
    items = pd.read_csv(RELEASED / "courses/items.csv")[["item", "title", "pool"]]
    items = items.assign(popularity=COUNTS[::-1]) if column else items
    (items if pools else items.drop(columns="pool")).to_csv(folder / "items.csv", index=False)
    with np.load(RELEASED / "courses/model.npz") as released:
        arrays = dict(released) | ({"met_by": COUNTS} if counts else {})
    np.savez(folder / "model.npz", **arrays | ({"mean_sign": 0.0} if equal_groups else {}))
    for name, scores in _PLUGINS.items():
        if arm == plugin(name):
            (folder / "plugins").mkdir()
            code = f"def score(profile, items, context):\n    return {scores}\n"
            (folder / f"plugins/{name}.py").write_text(code)
    settings = {"format": 2, "title": "Example", "recommenders": {"arm": arm}}
    if any("for_each" in step for step in steps):
        settings["factors"] = EFFORT
    settings["groups"] = {"question": "gender", "labels": ["female", "male"]}
    entry = {"name": "entry", "type": "questions", "ask": ["about_you"]}
    settings["steps"] = [{"type": "consent"}, entry, {"type": "assign"}, *steps]
    (folder / "study.toml").write_text(tomlkit.dumps(settings | tables))
    return folder


def with_rating_model(folder):
    """Exchange the courses for the jokes, which have a rating model and no pools."""
    shutil.copy(RELEASED / "jokes/model.npz", folder)
    items = pd.read_csv(RELEASED / "jokes/items.csv")[["item", "title"]]
    items.to_csv(folder / "items.csv", index=False)
    return folder


class Predictable(Respondent):
    """Its answers do not depend on how many random numbers a screen draws."""

    def choose(self, options, turn):
        return min(options)

    def rate(self, entry, points, turn):
        return points[int(entry.item[1:]) % len(points)]

    def answer(self, asked, turn):
        return "female" if asked.question.name == "gender" else "30"


def walk_of(study, seed):
    return Walk(study, seed, respondent=Predictable(np.random.default_rng(seed)))


def recommended(walk):
    """By step, the items in the order shown."""
    lists = {}
    for row in walk.stored(Recommendation):
        lists.setdefault(row.step, []).append(row.item)
    return lists


def shown_by(folder):
    """The study's fingerprint, and every list that three people get."""
    study = load_study(folder)
    walks = [walk_of(study, seed).finish() for seed in range(3)]
    lists = [" ".join(items) for walk in walks for items in recommended(walk).values()]
    return {"fingerprint": study.fingerprint, "lists": lists}


if __name__ == "__main__":
    every_study = {name: arguments for name, (_, arguments) in CHANGED.items()} | UNCHANGED
    with tempfile.TemporaryDirectory() as scratch:
        folders = {n: write_study(Path(scratch, n), **given) for n, given in every_study.items()}
        print(json.dumps({name: shown_by(folder) for name, folder in folders.items()}, indent=1))
