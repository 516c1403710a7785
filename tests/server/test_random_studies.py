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
SEEDS_FOR_POWER = SEEDS if "RECSTUDY_SEEDS" in os.environ else SEEDS[:1]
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


def way_of(settings, cell, answers):
    """Each step that someone in this cell meets, with the levels at which they meet it.

    Branches go by `answers`, which the caller keeps up to date.
    """
    for part in settings["steps"]:
        within = {name: settings["factors"][name]["levels"] for name in part.get("for_each", [])}
        if "rounds" in part:
            within["round"] = [str(number) for number in range(1, part["rounds"] + 1)]
        for repeat in itertools.product(*within.values()):
            levels = cell | dict(zip(within, repeat, strict=True))
            for step in part.get("steps", [part]):
                when, known = step.get("when", {}), answers | levels
                if step["type"] != "assign" and all(known[f] in as_list(when[f]) for f in when):
                    yield {key: at_levels(value, known) for key, value in step.items()}, levels


def levels_in(rows):
    """Without the conditions of single lists and items."""
    conditions = grouped(rows, "table", "list", "item")["conditions", "", ""]
    return {row["factor"]: row["level"] for row in conditions}


def questions_in(folder):
    files = (path.read_text("utf-8") for path in folder.glob("questionnaires/*.toml"))
    return {each["name"]: each for file in files for each in tomllib.loads(file)["questions"]}


def assert_finishers_met_their_steps(settings, folder, export):
    finishers = [row for row in export if row["status"] == "completed"]
    assert finishers
    rows_by_person, questions = grouped(export, "participant"), questions_in(folder)
    for person in (person for person in finishers if person["mode"] == "experiment"):
        # A step in a block is stored as STEP.1, STEP.2 and so on, and the cell under no step.
        unmet = grouped(rows_by_person[person["participant"]], "step")
        cell, own_items = levels_in(unmet.pop("")), set()
        answers = {name: question.get("default") for name, question in questions.items()}
        for step, levels in way_of(settings, cell, answers):
            (stored_as,) = (
                name
                for name, rows in unmet.items()
                if name.partition(".")[0] == step.get("name", step["type"])
                and cell | levels_in(rows) == levels
            )
            rows = unmet.pop(stored_as)
            is_in_rounds = "round" in levels and "round" not in settings.get("factors", {})
            assert set(column(rows, "round")) == {levels["round"] if is_in_rounds else ""}
            tables = grouped(rows, "table")
            answers.update((row["question"], row["text"]) for row in tables["answers"])
            assert_step_stored_its_rows(step, answers | levels, tables)
            assert_reactions_follow_from_the_log(step, tables)
            if step["type"] != "quiz":  # Its measure `correct` counts the `expected` answers.
                assert_tests_are_scored(questions, levels, tables)
            if "exclude_own_items" not in settings.get("recommending", {}):
                assert "random" in step or not own_items & {
                    *column(tables["recommendations"], "item")
                }
            # What a repeat of `for_each` learns does not reach the next, but a round's does.
            if levels.keys() - cell.keys() <= {"round"} and is_in_rounds == ("." in stored_as):
                own_items |= items_learned_from(step, tables)
        assert not unmet


def items_learned_from(step, tables):
    if step["type"] in ("choices", "ratings", "favourites"):
        return {*column(grouped(tables["choices"], "chosen")["1"] + tables["ratings"], "item")}
    reacted = {item for item, last in last_reactions(tables).items() if last != "unreact"}
    return reacted if step.get("learn", True) else set()


def last_reactions(tables):
    kinds = ("like", "dislike", "rate", "unreact")
    return {row["item"]: row["action"] for row in tables["interactions"] if row["action"] in kinds}


def assert_reactions_follow_from_the_log(step, tables):
    measures, last = grouped(tables["measures"], "measure"), last_reactions(tables)
    for action, measure in {"like": "liked", "dislike": "disliked", "rate": "rated"}.items():
        has_it = {row["item"] for row in measures[measure] if float(row["value"])}
        assert has_it == {item for item in last if last[item] == action}
        if tables["recommendations"]:
            assert bool(measures[measure]) == (action in as_list(step.get("react", [])))


def assert_tests_are_scored(questions, levels, tables):
    right = []
    for row in tables["answers"]:
        if "correct" in (question := questions[row["question"]]):
            correct = at_levels(question["correct"], levels)
            if "options" in question:
                right.append(row["text"].split("|") == as_list(correct))
            else:
                right.append(float(row["value"] or "nan") == correct)
    scores = column(grouped(tables["measures"], "measure")["correct"], "value")
    assert list(map(float, scores)) == ([sum(right)] if right else [])


def assert_step_stored_its_rows(step, levels, tables):
    """`levels` also holds the person's answers, up to those of this step."""
    asked = {*as_list(step.get("ask", [])), *step.get("controls", [])}
    final = [row for row in tables["recommendations"] if row["role"] != "replaced"]
    if final or step["type"] != "list":
        asked.update(step.get("ask_each", []))
    assert set(column(tables["answers"], "questionnaire")) == asked
    lists = grouped(final, "recommender")
    lengths = [len(set(column(rows, "item"))) for rows in lists.values()]
    own = step.get("recommender", levels.get("recommender"))
    if isinstance(own, dict):
        own = levels[own["answer"]]
    match step["type"]:
        case "list" if step.get("layout") == "carousels" and "shelves" in step:
            sources = [shelf.get("recommender", own) for shelf in step["shelves"]]
            shelves = grouped(grouped(tables["measures"], "measure")["shelf"], "value")
            for number, rows in shelves.items():
                listed = column(lists[sources[int(float(number)) - 1]], "item")
                assert set(column(rows, "item")) <= set(listed) and len(rows) <= step["length"]
            assert sum(lengths) == sum(map(len, shelves.values())) > 0
        case "list":
            assert list(lists) == [own]
            batches = len(set(column(final, "drawing")))
            assert lengths == [step["length"] * batches] and batches <= 1 + step.get("more", 0)
        case "compare":
            assert set(lists) <= set(step["lists"])
            assert lengths == [step["length"]] * step.get("show", len(step["lists"]))
        case "choices":
            assert column(tables["choices"], "chosen").count("1") == step["sets"]
        case "ratings":
            assert len(set(column(tables["ratings"], "item"))) == step["initial"]
        case "favourites":
            ticked = len(set(column(tables["choices"], "item")))
            assert step["at_least"] <= ticked <= step.get("at_most", 2 * step["at_least"])
    if isinstance(step.get("note"), dict) and "from" in step["note"]:
        assert all("</b> likes" in note for note in column(tables["recommendations"], "note"))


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


def test_the_seeds_cover_the_interactive_settings(project, studies):
    files = [*project.glob("studies/*/study.toml"), *project.glob("studies/*/questionnaires/*")]
    written = set(re.findall(r"\w+", " ".join(path.read_text("utf-8") for path in files)))
    assert written >= {"rounds", "react", "controls", "more", "from", "slider", "multiple"}
    parts = [part for settings in studies.values() for part in settings["steps"]]
    assert any(part.keys() >= {"rounds", "for_each"} for part in parts)


@each_study
def test_check_accepts_it(name, run):
    assert "Error" not in run("check", name)


@each_study
def test_bots_meet_the_declared_steps(name, project, studies, bots):
    failure = bots / f"{name}.failure"
    assert not failure.exists(), failure.read_text("utf-8")[-3000:]
    export = grouped(rows_of(bots / "consent_custom.csv"), "study")[name]
    assert_finishers_met_their_steps(studies[name], project / "studies" / name, export)


@each_study
def test_a_rehearsal_is_analysed_and_shared(name, project, studies, run, tmp_path):
    settings, results, shared = studies[name], tmp_path / "results", tmp_path / "shared"
    run("simulate", name, "--participants", ARRIVALS, "--out", tmp_path / "export")
    (export_file,) = (tmp_path / "export").glob("*.csv")
    export = rows_of(export_file)
    assert_finishers_met_their_steps(settings, project / "studies" / name, export)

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


@pytest.mark.parametrize("name", [f"random_{seed}" for seed in SEEDS_FOR_POWER])
def test_power_is_estimated_for_each_hypothesis_that_can_be_tested(name, run, tmp_path):
    run(
        "power",
        name,
        "--sizes",
        ARRIVALS,
        "--repetitions",
        10,
        "--jobs",
        1,
        "--out",
        tmp_path / "p",
    )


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
