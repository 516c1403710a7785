"""Make a random study's catalogue and models."""

import csv
import io
from dataclasses import replace

import numpy as np

from recommender_core.experiment.trained_models import CHOICE_MODEL, MODEL_FILE, further_file
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.rating.model import RatingModel
from tests.support.random_studies.draft import WORDS
from tests.support.studies import ROOT

ITEMS = 100
"""A catalogue has as many items as the bundled models, which stand in for trained ones."""
AWKWARD_IDS = ["NA", "nan", "None", "007", "7", "1.0", "1e3", "-1", "a b", "é", "TRUE", "=A1"]
NUMBER_COLUMNS = ["year", "value", "price"]
GENRES = ["Drama", "Comedy", "NA", "Sci-Fi"]


def add_catalogue(draft):
    """Give the draft a catalogue with random columns, and at times with awkward ids or sound."""
    plain = [f"{draft.pick(['', 'i'])}{number}" for number in range(100, 100 + ITEMS)]
    draft.items = draft.pick([plain, (AWKWARD_IDS + plain)[:ITEMS], [*map(str, range(ITEMS))]])
    columns = {
        "item": lambda n: draft.items[n],
        "title": lambda n: f"{draft.pick(WORDS)} ({n})",
        **{name: lambda n: draft.number(1, 2000) for name in NUMBER_COLUMNS},
        "organic": lambda n: draft.pick(["yes", "no"]),
        "label": lambda n: draft.pick(["", "New"]),
    }
    columns |= draft.perhaps(
        pool=lambda n: "elicitation" if n % 10 < 3 else "recommendation",
        description=lambda n: draft.pick(WORDS),
        category=lambda n: draft.pick(GENRES),
        genres=lambda n: "|".join(draft.some(GENRES, 1, 2)),
        popularity=lambda n: draft.number(0, 500),
    )
    columns |= draft.perhaps(image=lambda n: draft.pick(["cover.jpg", "cover.jpg", ""]))
    columns["seal"] = lambda n: draft.pick(["cover.jpg", ""])
    draft.files["images/cover.jpg"] = (ROOT / "designs/common/images/f01.jpg").read_bytes()
    draft.files |= draft.perhaps(**{"style.css": ":root { --accent: teal }"})
    draft.settings |= draft.perhaps(card=new_card(draft))
    draft.has_sound = draft.chance(0.2)
    if draft.has_sound:
        columns["audio"] = lambda n: "tone.mp3"
        draft.files["media/tone.mp3"] = (
            ROOT / "tests/experiment/screens/samples/tone.mp3"
        ).read_bytes()
    table = io.StringIO()
    rows = ([cell(number) for cell in columns.values()] for number in range(ITEMS))
    csv.writer(table).writerows([list(columns), *rows])
    draft.files["items.csv"] = table.getvalue()


def new_card(draft):
    """Return random settings of a card."""
    return draft.perhaps(
        facts=draft.some([*NUMBER_COLUMNS, "label"], 0, 2),
        lines=draft.pick([0, 2, "all"]),
        cover=draft.pick(["portrait", "landscape", "square"]),
    )


def new_filter(draft):
    """Return a random `only`, which about half of the items pass."""
    return draft.pick([{"organic": "YES"}, {"label": ["new"]}])


def write_models(draft):
    """Write the bundled demo models, changed to this study's items, groups and scale."""
    for place, kind in enumerate(draft.study.models.needed):
        model = _choice_model(draft) if kind == CHOICE_MODEL else _rating_model(draft)
        path = draft.folder / (further_file(kind) if place else MODEL_FILE)
        path.parent.mkdir(exist_ok=True)
        met_by = np.array([draft.number(1, 500) for _ in draft.items])
        replace(model, items=tuple(draft.items), met_by=met_by).save(path)


def _choice_model(draft):
    model = ChoiceModel.load(ROOT / "studies/courses/model.npz")
    groups = draft.study.plan.groups
    return replace(model, groups=groups.labels) if groups else model


def _rating_model(draft):
    model = RatingModel.load(ROOT / "studies/jokes/model.npz")
    scale = draft.scale[:2]
    means = np.interp(model.means, model.scale, scale)
    baselines = np.interp(model.baselines, model.scale, scale)
    return replace(model, scale=scale, means=means, baselines=baselines)
