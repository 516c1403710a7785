"""Simulate training data with known tastes, and keep `train` and `evaluate` quick."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recommender_core.files.catalogue import read_catalogue
from recommender_core.files.reports.report import Report
from recommender_core.models.fitting import feedback, hold_out
from recommender_core.tools.evaluation import arms
from recommender_core.tools.training.reading import read_choice_data
from tests.support.plans import IDS

USERS, ITEMS, SETS = 90, 24, 30
RATERS = 300


@pytest.fixture
def draws_figures():
    """A test that looks at a report's figures asks for this fixture."""


@pytest.fixture(autouse=True)
def skip_drawing(request, monkeypatch):
    """Build the reports' figures but draw none, which would take most of an evaluation's time."""
    if "draws_figures" not in request.fixturenames:
        monkeypatch.setattr(Report, "figure", lambda *arguments: None)


@pytest.fixture
def few_simulated_people(monkeypatch):
    """Let `evaluate` simulate only as many people as it takes to show the tested differences."""
    monkeypatch.setattr(arms, "PEOPLE_TO_EVALUATE", 100)


@pytest.fixture
def quick_training(monkeypatch):
    """Let `train` test its model and place the groups on few users, where neither is looked at."""
    monkeypatch.setattr(hold_out, "MAX_SCORED", 15)
    monkeypatch.setattr(feedback, "_PEOPLE_PER_GROUP_MEAN", 15)


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Simulate choices with two tastes and a known group effect. Odd items are recommended."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("planted")
    sign, effect = np.where(np.arange(USERS) % 4, 1, -1), rng.normal(0, 0.8, ITEMS)
    utility = rng.normal(size=(USERS, 2)) @ rng.normal(size=(2, ITEMS)) + np.outer(sign, effect)
    pools, choices, rankings = np.arange(ITEMS).reshape(-1, 2).T, [], []
    for user in range(USERS):
        for number in range(SETS):
            shown = rng.choice(pools[number % 2], 3 + (number % 5 > 0), replace=False)
            best = shown[np.argmax(utility[user, shown] + rng.gumbel(size=len(shown)))]
            choices += [(f"u{user}", number, item, int(item == best)) for item in shown]
        order = sorted(rng.choice(pools[1], 6, replace=False), key=lambda i: -utility[user, i])
        rankings += [(f"u{user}", item, rank) for rank, item in enumerate(order, 1)]
    items = [
        (n, f"<b>Course {n}</b>", ("elicitation", "recommendation")[n % 2], f"$\\x{n % 3}$")
        for n in range(ITEMS)
    ]
    users = [(f"u{n}", "Old" if own > 0 else "young") for n, own in enumerate(sign)]
    tables = {
        "choices": pd.DataFrame(choices, columns=["user", "choice_set", "item", "chosen"]),
        "rankings": pd.DataFrame(rankings, columns=["user", "item", "rank"]),
        "items": pd.DataFrame(items, columns=["item", "title", "pool", "category"]),
        "users": pd.DataFrame(users, columns=["user", "group"]),
    }
    paths = {name: folder / f"{name}.csv" for name in tables}
    for name, table in tables.items():
        table.to_csv(paths[name], index=False)
    catalogue = read_catalogue(paths["items"])
    data = read_choice_data(paths["choices"], catalogue.ids, paths["users"], paths["rankings"])
    return SimpleNamespace(
        tables=tables, paths=paths, data=data, catalogue=catalogue, effect=effect
    )


@pytest.fixture
def files(planted, tmp_path):
    """Return a function that gives the options naming the planted tables.

    A keyword passes a function that edits the table of that name, or None to omit the table.
    """

    def options(**edits):
        named = []
        for name, table in planted.tables.items():
            if name not in edits:
                named += [f"--{name}", planted.paths[name]]
            elif edits[name] is not None:
                edits[name](table.copy()).to_csv(tmp_path / f"{name}.csv", index=False)
                named += [f"--{name}", tmp_path / f"{name}.csv"]
        return named

    return options


@pytest.fixture(scope="session")
def world():
    """Simulate people with two tastes and a known group effect."""
    rng = np.random.default_rng(0)
    traits, effect = rng.normal(size=(len(IDS), 2)), rng.normal(0, 0.7, len(IDS))
    sign = np.where(np.arange(RATERS) % 3, 1, -1)
    liking = rng.normal(0, 0.7, (RATERS, 2)) @ traits.T + np.outer(sign, effect)
    liking += rng.normal(0, 0.5, len(IDS)) + rng.normal(0, 0.7, liking.shape)
    return SimpleNamespace(traits=traits, effect=effect, sign=sign, liking=liking)


@pytest.fixture(scope="session")
def world_tables(world, tmp_path_factory):
    """Return a folder with the world's tables, as public data sets spell them."""
    folder = tmp_path_factory.mktemp("world")
    user, item = np.nonzero(np.random.default_rng(1).random(world.liking.shape) < 0.7)
    stars = np.clip(np.round(6 + 1.3 * world.liking[user, item]) / 2, 0.5, 5)
    rows = pd.DataFrame({"userId": user, "movieId": np.array(IDS)[item], "rating": stars})
    rows.assign(timestamp=964982703).to_csv(folder / "ratings.csv", index=False)
    clicks = rows[stars >= 4].iloc[:, :2].set_axis(["user_id:token", "item_id:token"], axis=1)
    clicks.to_csv(folder / "clicks.inter", sep="\t", index=False)
    genders = pd.DataFrame({"gender": np.where(world.sign > 0, "F", "M")})
    genders.to_csv(folder / "users.csv", index_label="userId")
    pd.DataFrame(world.traits, IDS).to_csv(folder / "vectors.csv", index_label="item")
    return folder


@pytest.fixture
def in_data_folder(world_tables, tmp_path, monkeypatch):
    """Work in a folder with a copy of the world's tables."""
    shutil.copytree(world_tables, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
