"""Write small paid studies, and exports that count their participants as real people."""

import csv
import tomllib
from dataclasses import asdict
from pathlib import Path

from recommender_core.analysis.export.writer import complete_table
from recommender_core.experiment.description import Description
from tests.experiment.screens.examples import study_with
from tests.support.studies import Walk, edit_toml

CODES = {"completed": "C1", "no_consent": "C2", "failed_comprehension": "C3", "screened_out": "C4"}
SURVEY = '{ name = "survey", type = "questions", ask = "liking" }'
PANEL_STUDY = "5f" * 12


def price_step(currency="$", name="pay"):
    """Return a paid price step as TOML. Whoever states 0 gets the whole 0.99 as a bonus."""
    paid = f'paid = true, delivery = "By post.", maximum = 0.99, currency = "{currency}"'
    return f'{{ name = "{name}", type = "price", items = 1, {paid} }}'


def on_panel(steps, name="shop", panel=None, files=None):
    """Write a study under studies/ in the working folder, by default with Prolific's codes."""
    folder = study_with(
        Path("studies", name), steps, "", "jokes", {"model.npz": None} | (files or {})
    )
    edit_toml(folder / "study.toml", {"panel": panel} if panel else {"prolific": CODES})
    return folder


def with_late_assignment(folder):
    """Move the assignment to just before the last step, as screening questions must precede it."""
    steps = tomllib.loads((folder / "study.toml").read_text("utf-8"))["steps"]
    steps.insert(-1, steps.pop(1))
    edit_toml(folder / "study.toml", {"steps": steps})
    return folder


def arrive(study, seed, panel_id, panel_study=PANEL_STUDY, **options):
    """Return the Walk of someone who arrives from a panel in a real session."""
    walk = Walk(study, seed, **options)
    person = walk.person
    person.prolific_pid = panel_id
    person.prolific_study_id = panel_study
    person.session_kind = "real"
    person.devserver = False
    return walk


def earn_bonus(study, seed, panel_id, panel_study=PANEL_STUDY):
    """Return the finished Walk of someone who states a price of 0, and so earns the bonus."""
    return arrive(study, seed, panel_id, panel_study).go_to("pay-2").submit(price_1="0").finish()


def write_export(study, walks, name="export.csv"):
    """Write the export of these walks to a file, and return the file's name."""
    tables = {"participants": [asdict(walk.person) for walk in walks]}
    for walk in walks:
        for row in walk.rows:
            owner = {"participant": walk.person.participant}
            tables.setdefault(row.table, []).append(asdict(row) | owner)
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(complete_table([Description.of(study)], tables))
    return name


def lines_of(folder, pattern):
    """Return the lines of all files in the folder that match the pattern."""
    files = sorted(Path(folder).glob(pattern))
    return [line for path in files for line in path.read_text("utf-8").splitlines()]
