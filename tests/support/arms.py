"""Make up items, models and people for the tests of recommenders."""

import numpy as np

from recommender_core.files.catalogue import Catalogue, Item
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.shared_inputs import SharedInputs

GENRES = ["drama", "comedy", "action", "horror", "crime", "music"]
GROUPS = ("female", "male")


def specs_of(**tables):
    """Return the recommenders' declarations, from tables as study.toml has them."""
    specs = {}
    for name, table in tables.items():
        general = {key: table[key] for key in ("type", "only", "rerank", "debrief") if key in table}
        settings = {key: value for key, value in table.items() if key not in general}
        specs[name] = RecommenderSpec(settings=settings, **general)
    return specs


def catalogue_of(**columns):
    """Return a catalogue of the items a, b, c and so on, with these columns."""
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    items = []
    for number, row in enumerate(rows):
        name = chr(ord("a") + number)
        items.append(Item(name, {"": name}, category=row.pop("category", ""), cells=row))
    return Catalogue(items)


def made_up_resources(folder, items=80, dimensions=4):
    """Return the recommenders' shared inputs, with a made-up catalogue and both kinds of model."""
    rng = np.random.default_rng(0)
    ids = tuple(f"i{number}" for number in range(items))
    years = 1900 + rng.permutation(items)
    genre_pairs = rng.choice(GENRES, (items, 2))
    entries = []
    for item, year, genres in zip(ids, years, genre_pairs, strict=True):
        entries.append(
            Item(item, {"": item}, cells={"year": str(year), "genres": "|".join(genres)})
        )
    catalogue = Catalogue(entries)
    vectors = rng.normal(size=(items, dimensions)) * 1.5 / dimensions**0.5
    intercepts = rng.normal(scale=0.5, size=items)
    base = Factors(vectors, intercepts, np.zeros(items), 2.0)
    # The groups differ in the first dimension, which the deconfounded model holds apart.
    others = vectors.copy()
    others[:, 0] = 0
    deconfounded = Factors(others, intercepts, vectors[:, 0], 2.0)
    means = np.outer([1.0, -1.0], np.eye(dimensions)[0])
    met_by = np.random.default_rng(2).permutation(items)
    choice_model = ChoiceModel(ids, None, base, deconfounded, GROUPS, means, 0.2, met_by)
    similarities = (np.corrcoef(vectors) * 60).astype(np.int8)
    baselines = 3 + intercepts / 2
    rating_model = RatingModel(ids, (1.0, 5.0), baselines, baselines, similarities, None, met_by)
    return SharedInputs(catalogue, ids, folder, choice_model, rating_model)


def made_up_people(inputs, count):
    """Return profiles with ten choices and six ratings each. The two groups alternate."""
    rng = np.random.default_rng(1)
    model = inputs.choice_model
    people = []
    for number in range(count):
        taste = model.group_means[number % 2] + rng.normal(scale=0.6, size=len(model.group_means.T))
        utilities = dict(zip(model.items, model.base.scores(taste).tolist(), strict=True))
        dealt = [model.items[row] for row in rng.permutation(len(model.items))[:46]]
        sets = [dealt[start : start + 4] for start in range(0, 40, 4)]
        choices = [(shown, max(shown, key=lambda i: utilities[i] + rng.gumbel())) for shown in sets]
        ratings = {item: float(np.clip(round(3 + utilities[item]), 1, 5)) for item in dealt[40:]}
        people.append(Profile(choices, ratings, {"age": 30.0}, GROUPS[number % 2]))
    return people
