"""What `check` accepts works to the end: in oTree, in a rehearsal, in the report and when shared.

RECSTUDY_SEEDS=100-139 tries other studies than the usual ones. What each study should do is
worked out here from its study.toml, without the code that runs it.
"""

import csv
import itertools
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from operator import itemgetter
from statistics import mean

import pytest

from recommender_core.experiment.step_types import screen_types
from recommender_core.tools.sharing.r_script import SCRIPT
from tests.support.random_studies import write_random_study
from tests.support.random_studies.sections import CODES
from tests.support.server import environment, lend_bytecode
from tests.support.studies import ROOT

FIRST, LAST = map(int, os.environ.get("RECSTUDY_SEEDS", "0-4").split("-"))
SEEDS = range(FIRST, LAST + 1)
BOTS, ARRIVALS = 2, 40

each_study = pytest.mark.parametrize("name", [f"random_{seed}" for seed in SEEDS])


@pytest.fixture(scope="module")
def studies(project):
    """The content of each study.toml, by the study's name."""
    shutil.rmtree(project / "studies")
    return {
        f"random_{seed}": write_random_study(project / f"studies/random_{seed}", seed)
        for seed in SEEDS
    }


@pytest.fixture(scope="module")
def bots(project, studies):
    """The folder with the export of all studies' bots."""
    lend_bytecode(project)
    command = [sys.executable, "-P", ROOT / "tests/support/play_bots.py", str(BOTS), "bots"]
    played = subprocess.run(
        [*command, *studies], cwd=project, env=environment(), capture_output=True, text=True
    )
    assert played.returncode == 0, played.stderr[-3000:]
    return project / "bots"


@pytest.fixture
def run(project, studies, recstudy, monkeypatch):
    """A command that must succeed, in the project."""
    monkeypatch.chdir(project)

    def run(*arguments, draw=False):
        result = recstudy(*arguments, draw=draw)
        assert result.status == 0, result
        return result.out

    return run


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grouped(rows, *columns):
    groups = defaultdict(list)
    for row in rows:
        groups[itemgetter(*columns)(row)].append(row)
    return groups


def column(rows, name):
    return [row[name] for row in rows]


def at_levels(value, levels):
    while isinstance(value, dict) and "by" in value:
        value = value[levels[value["by"]]]
    return value


def as_list(value):
    return [value] if isinstance(value, str) else value


def way_of(settings, cell):
    """Each step that someone in this cell meets, with the levels at which they meet it."""
    for part in settings["steps"]:
        within = {name: settings["factors"][name]["levels"] for name in part.get("for_each", [])}
        for repeat in itertools.product(*within.values()):
            levels = cell | dict(zip(within, repeat, strict=True))
            for step in part.get("steps", [part]):
                when = step.get("when", {})
                if step["type"] != "assign" and all(levels[f] in as_list(when[f]) for f in when):
                    yield {key: at_levels(value, levels) for key, value in step.items()}, levels


def levels_in(rows):
    """Without the conditions of single lists and items."""
    conditions = grouped(rows, "table", "list", "item")["conditions", "", ""]
    return {row["factor"]: row["level"] for row in conditions}


def assert_finishers_met_their_steps(settings, export):
    finishers = [row for row in export if row["status"] == "completed"]
    assert finishers
    rows_by_person = grouped(export, "participant")
    for person in (person for person in finishers if person["mode"] == "experiment"):
        # A step in a block is stored as STEP.1, STEP.2 and so on, and the cell under no step.
        unmet = grouped(rows_by_person[person["participant"]], "step")
        cell, own_items = levels_in(unmet.pop("")), set()
        for step, levels in way_of(settings, cell):
            (stored_as,) = (
                name
                for name, rows in unmet.items()
                if name.partition(".")[0] == step.get("name", step["type"])
                and cell | levels_in(rows) == levels
            )
            tables = grouped(unmet.pop(stored_as), "table")
            assert_step_stored_its_rows(step, levels, tables)
            if "exclude_own_items" not in settings.get("recommending", {}):
                assert "random" in step or not own_items & {
                    *column(tables["recommendations"], "item")
                }
            if step["type"] in ("choices", "ratings") and "." not in stored_as:
                picked = grouped(tables["choices"], "chosen")["1"]
                own_items.update(column(picked + tables["ratings"], "item"))
        assert not unmet


def assert_step_stored_its_rows(step, levels, tables):
    asked = {*as_list(step.get("ask", [])), *step.get("ask_each", [])}
    assert set(column(tables["answers"], "questionnaire")) == asked
    lists = grouped(tables["recommendations"], "recommender")
    lengths = [len(set(column(rows, "item"))) for rows in lists.values()]
    match step["type"]:
        case "list" if step.get("layout") == "carousels" and "shelves" in step:
            own = step.get("recommender", levels.get("recommender"))
            sources = [shelf.get("recommender", own) for shelf in step["shelves"]]
            shelves = grouped(grouped(tables["measures"], "measure")["shelf"], "value")
            for number, rows in shelves.items():
                listed = column(lists[sources[int(float(number)) - 1]], "item")
                assert set(column(rows, "item")) <= set(listed) and len(rows) <= step["length"]
            assert sum(lengths) == sum(map(len, shelves.values())) > 0
        case "list":
            assert list(lists) == [step.get("recommender", levels.get("recommender"))]
            assert lengths == [step["length"]]
        case "compare":
            assert set(lists) <= set(step["lists"])
            assert lengths == [step["length"]] * step.get("show", len(step["lists"]))
        case "choices":
            assert column(tables["choices"], "chosen").count("1") == step["sets"]
        case "ratings":
            assert len(set(column(tables["ratings"], "item"))) == step["initial"]


def score_of(scale, answers):
    keyed, items = [], {q["name"]: q for q in scale["questions"] if "expected" not in q}
    for answer in answers:
        if answer["question"] in items and answer["value"]:
            value, is_reversed = float(answer["value"]), items[answer["question"]].get("reverse")
            keyed.append(scale.get("points", 7) + 1 - value if is_reversed else value)
    return mean(keyed) * (len(items) if scale["score"] == "sum" else 1) if keyed else None


def assert_scores_follow_from_the_answers(folder, export, observations):
    included = set(column(observations, "participant"))
    answers = [row for row in export if row["table"] == "answers"]
    for name, rows in grouped(answers, "questionnaire").items():
        scale = tomllib.loads((folder / f"questionnaires/{name}.toml").read_text("utf-8"))
        if "score" in scale:
            units = grouped(rows, "participant", "step", "list", "item")
            scores = [score_of(scale, units[unit]) for unit in units if unit[0] in included]
            reported = column(grouped(observations, "measure")[name], "value")
            expected = sorted(score for score in scores if score is not None)
            assert sorted(float(value) for value in reported if value) == pytest.approx(expected)


def assert_nobody_is_named(folder, export):
    names = {*column(export, "participant"), *column(export, "prolific_pid"), *CODES.values()}
    secret = re.compile("|".join(filter(None, names)).encode())
    for path in folder.rglob("*"):
        assert not (path.is_file() and secret.search(path.read_bytes())), path


def test_the_seeds_cover_every_screen_type(studies):
    parts = [part for settings in studies.values() for part in settings["steps"]]
    steps = [step for part in parts for step in part.get("steps", [part])]
    assert {step["type"] for step in steps} == set(screen_types())
    assert any("for_each" in part for part in parts) and any("when" in step for step in steps)


@each_study
def test_check_accepts_it(name, run):
    assert "Error" not in run("check", name)


@each_study
def test_bots_meet_the_declared_steps(name, studies, bots):
    failure = bots / f"{name}.failure"
    assert not failure.exists(), failure.read_text("utf-8")[-3000:]
    export = grouped(rows_of(bots / "consent_custom.csv"), "study")[name]
    assert_finishers_met_their_steps(studies[name], export)


@each_study
def test_a_rehearsal_is_analysed_and_shared(name, project, studies, run, tmp_path):
    settings, results, shared = studies[name], tmp_path / "results", tmp_path / "shared"
    run("simulate", name, "--participants", ARRIVALS, "--out", tmp_path / "export")
    (export_file,) = (tmp_path / "export").glob("*.csv")
    export = rows_of(export_file)
    assert_finishers_met_their_steps(settings, export)

    # Figures take half of a report's time, so only some studies get theirs drawn.
    run("analyse", export_file, "--out", results, draw=name.endswith(("1", "8")))
    assert len(rows_of(results / "tables/participants.csv")) == ARRIVALS
    run("share", export_file, "--out", shared)
    assert_nobody_is_named(shared, export)
    if "pilot" in column(export, "mode"):
        return

    observations = rows_of(results / "tables/observations.csv")
    assert_scores_follow_from_the_answers(project / "studies" / name, export, observations)
    if settings.get("hypotheses"):
        assert_hypotheses_are_tested(settings["hypotheses"], results, shared)


def assert_hypotheses_are_tested(declared, results, shared):
    """Each has a result or a cause, which the shared data and their R script give too."""
    tested, again = (rows_of(folder / "tables/hypotheses.csv") for folder in (results, shared))
    assert column(tested, "name") == column(declared, "name")
    for own, other in zip(tested, again, strict=True):
        assert bool(own["p"]) != bool(own["cause"]), own
        estimate = pytest.approx(float(own["estimate"] or "nan"), abs=1e-8, nan_ok=True)
        assert float(other["estimate"] or "nan") == estimate, own
    if any(column(tested, "p")):
        in_r = subprocess.run(["Rscript", SCRIPT], cwd=shared, capture_output=True, text=True)
        assert in_r.returncode == 0, in_r.stdout + in_r.stderr
