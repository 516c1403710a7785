"""Make the studies of a release's fixtures, with that release's own commands.

All training data are simulated here, for the made-up films of the designs.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

DESIGNS = ("diversity", "explanations", "placebo", "popularity", "prices", "side_by_side")
START = """
format = 2
title = "A study for the release tests"
languages = ["en", "de"]
"""
OWN_STUDIES = {
    "from_ratings": """
steps = [
  { type = "consent" },
  { type = "assign" },
  { type = "choices", sets = 3, select = "informative" },
  { type = "ratings", initial = 5, ask_heard_before = false },
  { name = "offer", type = "list", length = 4, pick = "optional", ask = "quality" },
  { type = "ranking", random = 4 },
]
[recommenders]
taste = { type = "logit" }
neighbours = { type = "item_knn" }
[factors]
recommender = ["taste", "neighbours"]
""",
    "from_texts": """
steps = [
  { type = "consent" },
  { type = "assign" },
  { type = "quiz", ask = "rules", text = "You are paid for **your time**." },
  { type = "page", template = "own.html", ask = ["pets"] },
  { type = "choices", sets = 2 },
  { name = "offer", type = "list", length = 3, pick = true },
]
[recommenders]
alike = { type = "logit" }
own = { type = "plugins/mine.py:score", debrief = { en = "By length.", de = "Nach Länge." } }
[factors]
recommender = ["alike", "own"]
[panel]
type = "other"
id_parameter = "rid"
completed = "https://panel.example/done?rid={id}"
no_consent = "https://panel.example/out?rid={id}"
failed_comprehension = "https://panel.example/failed?rid={id}"
""",
    # Each of the following relies on a default that a later release corrects.
    "old_popularity": """
steps = [
  { type = "consent" },
  { type = "assign" },
  { type = "choices", sets = 3 },
  { name = "duel", type = "compare", lists = ["hits", "rare"], pick = true },
]
[recommenders]
hits = { type = "popular" }
rare = { type = "logit", rerank = { type = "long_tail", weight = 0.6 } }
""",
    "old_own_picks": """
steps = [
  { type = "consent" },
  { type = "assign" },
  { type = "choices", sets = 10 },
  { name = "offer", type = "list", length = 8, note = "{because}" },
]
[recommenders]
personal = { type = "logit" }
""",
    "old_centre": """
steps = [
  { type = "consent" },
  { type = "questions", ask = "about_you" },
  { type = "assign" },
  { type = "choices", sets = 3 },
  { name = "offer", type = "list", length = 10 },
]
[recommenders]
fair = { type = "logit", debias = {} }
[groups]
question = "gender"
labels = ["female", "male"]
""",
    "old_repeats": """
steps = [
  { type = "consent" },
  { type = "assign" },
  { for_each = "effort", steps = [
    { type = "choices", sets = { by = "effort", low = 2, high = 6 } },
    { name = "offer", type = "list", length = 5 },
  ] },
]
[recommenders]
personal = { type = "logit" }
[factors]
effort = { levels = ["low", "high"], within = true }
""",
}
FILES_OF_FROM_TEXTS = {
    "questionnaires/rules.toml": """
[[questions]]
name = "paid_for"
type = "choice"
text = { en = "What are you paid for?", de = "Wofür werden Sie bezahlt?" }
options.wrong = { en = "Praise", de = "Lob" }
options.correct = { en = "My time", de = "Meine Zeit" }
expected = "correct"
""",
    # A form that holds the name of one of these must never be read as an option's place.
    "questionnaires/pets.toml": """
[[questions]]
name = "pet"
type = "choice"
text = { en = "Your pet", de = "Ihr Haustier" }
options = { cat = { en = "Cat", de = "Katze" }, dog = { en = "Dog", de = "Hund" } }

[[questions]]
name = "animals"
type = "choice"
text = { en = "How many?", de = "Wie viele?" }
options.2 = { en = "Two", de = "Zwei" }
options.3 = { en = "Three", de = "Drei" }
options.1 = { en = "One", de = "Eins" }
""",
    "pages/own.html": """
<img src="images/square.png" alt="A blue square">
<fieldset>
  <legend>Your pet</legend>
  <label><input type="radio" name="pet" value="cat"> Cat</label>
  <label><input type="radio" name="pet" value="dog"> Dog</label>
</fieldset>
""",
    "plugins/mine.py": """
def score(profile, items, context):
    return [len(context.catalogue.title(item, "en")) + context.rng.random() for item in items]
""",
}


def make_studies(project, recstudy):
    """Add the designs and the studies above to a new project. `recstudy` runs a command in it."""
    studies = project / "studies"
    for design in DESIGNS:
        recstudy("new", design, "--from", design)
    for name, settings in OWN_STUDIES.items():
        shutil.copytree(project / "designs/common", studies / name)
        write(studies / name / "study.toml", START + settings)
    for path, text in FILES_OF_FROM_TEXTS.items():
        write(studies / "from_texts" / path, text)
    (studies / "from_texts/images").mkdir()
    Image.new("RGB", (40, 40), "steelblue").save(studies / "from_texts/images/square.png")
    drop_column(studies / "old_own_picks/items.csv", "pool")

    ratings = project / "simulated_film_ratings.csv"
    write_simulated_ratings(ratings, studies / "from_ratings/items.csv")
    for name in ("from_ratings", "old_popularity"):
        drop_column(studies / name / "items.csv", "popularity")
        recstudy("train", name, "--ratings", ratings.name, "--simulated")
    recstudy("train", "from_texts", "--texts", "--simulated")


def write(path: Path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.lstrip(), "utf-8")


def rows_in(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_rows(table, rows):
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def drop_column(table, column):
    rows = rows_in(table)
    place = rows[0].index(column)
    write_rows(table, [row[:place] + row[place + 1 :] for row in rows])


def write_simulated_ratings(table, catalogue):
    """How often a film is rated has nothing to do with how well it is liked."""
    rng = np.random.default_rng(0)
    films = [row[0] for row in rows_in(catalogue)[1:]]
    traits, appeal = rng.normal(size=(len(films), 3)), rng.normal(0, 0.5, len(films))
    chance_of_rating = rng.uniform(0.15, 0.9, len(films))
    rows = [["user", "item", "rating"]]
    for user in range(200):
        liking = 3 + appeal + traits @ rng.normal(0, 0.5, 3) + rng.normal(0, 0.5, len(films))
        stars = np.clip(np.round(liking), 1, 5).astype(int)
        rated = np.flatnonzero(rng.random(len(films)) < chance_of_rating)
        rows += [[f"u{user}", films[film], stars[film]] for film in rated]
    write_rows(table, rows)
