"""Write a small study in several versions, and score its answers without the analysis."""

import tomllib

import pandas as pd

from recommender_core.experiment.description import Description
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.study import load_study
from recommender_core.tools.simulation.export_file import SimulatedVisit, tables_of
from tests.analysis.exports import Data
from tests.support.studies import Walk, edit_toml

FILES = {
    "study": """
format = 2
title = "Edited"
steps = [
  { type = "consent" },
  { name = "before", type = "questions", ask = ["about", "mood"] },
  { type = "assign" },
  { name = "offer", type = "list", recommender = "r", length = { by = "size", few = 2, many = 4 } },
  { name = "after", type = "questions", ask = ["mood", "extra"] },
]
hypotheses = [{ name = "lift", outcome = "after.mood", compare = { size = ["many", "few"] } }]
recommenders.r = { type = "random" }
factors.size = ["few", "many"]
""",
    "about": """questions = [
{ name = "pet", type = "choice", text = "Pet?", options = { cat = "A cat", dog = "A dog" } }]""",
    "mood": """points = 5
score = "mean"
labels = ["No", "Yes"]
questions = [
{ name = "m1", text = "Glad" },
{ name = "m2", text = "Sad", reverse = true },
{ name = "m3", text = "Calm" },
]""",
    "extra": 'labels = ["No", "Yes"]\nquestions = [{ name = "again", text = "Again?" }]',
}


def edited_study(folder, *edits):
    """Load the study with each edit, a text and its replacement, made in its files and names."""
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "items.csv").write_text("item,title\n" + "".join(f"i{n},T{n}\n" for n in range(8)))
    for name, text in FILES.items():
        for old, new in edits:
            name, text = name.replace(old, new), text.replace(old, new)
        (folder / ("" if name == "study" else "questionnaires") / f"{name}.toml").write_text(text)
    return load_study(folder)


def answers_of(data, prefix, step):
    rows = pd.DataFrame(data.tables["answers"])
    rows = rows[rows["participant"].str.startswith(prefix) & (rows["step"] == step)]
    return rows.pivot(index="participant", columns="question", values="value").astype(float)


def mood_from_rows(data, prefix, step, points):
    given = answers_of(data, prefix, step)
    return (given["m1"] + (points + 1 - given["m2"]) + given["m3"]) / 3


def edited_midway(folder):
    """Return the data of one person, under whom the reverse key of `m2` went before `after`."""
    first = edited_study(folder / "first/edited")
    second = edited_study(folder / "second/edited", ('"Sad", reverse = true', '"Merry"'))
    walk = Walk(first).go_to("after")
    walk.procedure = Procedure(second)
    walk.finish()
    tables = tables_of([SimulatedVisit(walk.person, walk.rows)])
    descriptions = [Description.of(first), Description.of(second)]
    return Data(descriptions, {name: list(rows) for name, rows in tables.items()})


def unkeyed_mood(data, step):
    return answers_of(data, "p", step)[["m1", "m2", "m3"]].mean(axis=1).item()


def remove_explanation(folder):
    """Take the step `explanation`, and the debrief that refers to it, out of the courses study."""
    path = folder / "study.toml"
    study = tomllib.loads(path.read_text("utf-8"))
    steps = [step for step in study["steps"] if step.get("name") != "explanation"]
    edit_toml(path, {"steps": steps, "debrief": study["debrief"][:1]})
