"""Write small studies on the course model, for testing the rules under [recommending]."""

import shutil

import numpy as np
import pandas as pd
import tomlkit

from recommender_core.experiment.records import Recommendation
from recommender_core.experiment.screens.parts.respondent import Respondent
from tests.support.studies import ROOT, Walk

BUNDLED = ROOT / "studies"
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


def write_study(
    folder,
    arm=LOGIT,
    steps=(CHOICES, LIST),
    pools=True,
    column=False,
    counts=False,
    equal_groups=False,
    studies=BUNDLED,
    **tables,
):
    """Write a study with the items and the model of `courses` in the folder `studies`.

    Popularity is known only from `counts` in the model, or from a `column` of the catalogue.
    """
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "questionnaires/mood.toml").write_text(_MOOD)
    (folder / "questionnaires/about_you.toml").write_text(_ABOUT_YOU)
    items = pd.read_csv(studies / "courses/items.csv")[["item", "title", "pool"]]
    items = items.assign(popularity=COUNTS[::-1]) if column else items
    (items if pools else items.drop(columns="pool")).to_csv(folder / "items.csv", index=False)
    with np.load(studies / "courses/model.npz") as model:
        arrays = {name: model[name] for name in model if name != "met_by"}
    if counts:
        arrays["met_by"] = COUNTS
    if equal_groups:
        arrays["mean_sign"] = 0.0
    np.savez(folder / "model.npz", **arrays)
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
    shutil.copy(BUNDLED / "jokes/model.npz", folder)
    items = pd.read_csv(BUNDLED / "jokes/items.csv")[["item", "title"]]
    items.to_csv(folder / "items.csv", index=False)
    return folder


class Predictable(Respondent):
    """Its answers do not depend on how many random numbers a screen draws."""

    def choose(self, options, visit):
        return min(options)

    def rate(self, entry, points, visit):
        return points[int(entry.item[1:]) % len(points)]

    def answer(self, asked, visit):
        return "female" if asked.question.name == "gender" else "30"


def walk_of(study, seed):
    return Walk(study, seed, respondent=Predictable(np.random.default_rng(seed)))


def recommended(walk):
    """By step, the items in the order shown."""
    lists = {}
    for row in walk.stored(Recommendation):
        lists.setdefault(row.step, []).append(row.item)
    return lists
