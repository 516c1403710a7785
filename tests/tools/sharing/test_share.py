"""A shared folder gives the report's numbers, and nobody's identity."""

import hashlib
import json
import re
import shutil

import pandas as pd
import pytest

from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.export.writer import write_complete_table
from recommender_core.experiment.records import ROW_TYPES, Participant, columns_of
from recommender_core.study import load_study
from recommender_core.tools.sharing.anonymous import PRIVATE
from tests.analysis.planted import HYPOTHESES, walked, write_study
from tests.analysis.test_slopes_and_omnibus import HYPOTHESES as SLOPES_AND_OMNIBUS
from tests.project.test_git import added_by_git, files_in
from tests.support.commands import status_of, treating_figures
from tests.tools.sharing.test_r_script import run_r

PEOPLE, WITHDRAWN = 48, 3
TOKEN = "9f3c1a77e0b24d55"
PANEL = f"""
[panel]
type = "sona"
# Keep {TOKEN} secret.
completed = "https://lab.example/webstudy_credit.aspx?credit_token={TOKEN}&survey_code=X"
"""
DECLARED = HYPOTHESES | SLOPES_AND_OMNIBUS
KINDS = ("mixed", "per_item", "adjusted", "by_pet", "any_pick", "colour", "duel", "anchored")
KINDS += ("lists_in_duels", "joy_by_style", "on_a_reserved_name")
REMARK = "I live above the bakery"
HARMLESS = """
    study session_kind mode language status screen group stratum cell recommender intervention
    display comprehension_attempts comprehension_passed attention_failed anchors_unmet
    study_fingerprint model_fingerprint model_simulated study_changed devserver panel rewarded
    step task choice_set item position chosen response_ms role score_biased rank_biased
    score_debiased rank_debiased rank_given list condition page predicted shown shown_low
    shown_high shown_as unmet item_mean rating heard_before questionnaire question variant value
    event term amount factor level score rank measure round drawing action
"""
REWRITTEN = "participant session text note at arrived_at consented_at last_seen_at finished_at"


def secret(kind, number):
    return hashlib.sha256(f"{kind}{number}".encode()).hexdigest()[:24]


def write_study_and_export(lab, kinds, count):
    """Write a study with these hypotheses, and an export of it with every kind of secret."""
    write_study(lab / "planted", {name: DECLARED[name] for name in kinds}, PANEL)
    (lab / "planted/old_export.csv").write_text(secret("pid", 0))
    data = walked(load_study(lab / "planted"), count)
    people = data.tables["participants"]
    codes = {person["participant"]: secret("code", n)[:8] for n, person in enumerate(people)}
    for row in (row for rows in data.tables.values() for row in rows):
        row["participant"] = codes[row["participant"]]
    for number, person in enumerate(people):
        person |= {"prolific_pid": secret("pid", number), "prolific_study_id": secret("study", 0)}
        person |= {"prolific_session_id": secret("submission", number), "session": "k3v9x2qa"}
        person |= {"completion_code": "C0DE4711", "seed": 987_000_000 + number}
    remark = {"question": "remark", "value": None, "text": f"{REMARK}, ID {secret('pid', 0)}."}
    data.tables["answers"].append(data.tables["answers"][0] | remark)
    write_complete_table(data.descriptions, data.tables, lab / "export.csv")
    return lab


@pytest.fixture(scope="module")
def small_lab(tmp_path_factory):
    return write_study_and_export(tmp_path_factory.mktemp("small_lab"), ["by_pet"], 8)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Return a folder with a study, its export, its analysis and its shared folder."""
    lab = write_study_and_export(tmp_path_factory.mktemp("lab"), KINDS, PEOPLE)
    (lab / "withdrawn.txt").write_text("\n".join(secret("pid", n + 1) for n in range(WITHDRAWN)))
    given = lab / "export.csv", "--leave-out", lab / "withdrawn.txt"
    with treating_figures("skipped"):
        assert status_of("analyse", *given, "--out", lab / "own") == 0
    # The figures are drawn, since their labels are searched for secrets too.
    options = "--folder", lab / "planted", "--out", lab / "shared"
    with treating_figures("drawn"):
        assert status_of("share", *given, *options, draw=True) == 0
    return lab


def text_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".png")
    return "\n".join(path.read_text("utf-8") for path in files)


def test_no_id_code_token_time_or_free_text_is_in_any_file(lab):
    people, shared = read_export(lab / "export.csv").participants, text_of(lab / "shared")
    columns = ["participant", "session", "arrived_at", "finished_at", *PRIVATE[:-1]]
    secrets = {*people[columns].to_numpy().ravel(), *map(str, people["seed"].astype(int))}
    assert len(secrets) > 5 * PEOPLE
    assert list((lab / "shared/figures").glob("*.svg"))
    assert [text for text in (*secrets, TOKEN, REMARK, "2030-") if text in shared] == []
    assert not list((lab / "shared/study").glob("*.csv"))
    assert "[[hypotheses]]" in (lab / "shared/study/study.toml").read_text()


def test_git_takes_the_whole_shared_folder(lab, tmp_path, monkeypatch):
    """`analyse` hides its results from git, but a shared folder is meant to be published."""
    repository = shutil.copytree(lab / "shared", tmp_path / "repository")
    monkeypatch.chdir(repository)
    files = files_in(repository)
    assert {"report.html", "export.csv", "tables/hypotheses.csv", "study/study.toml"} <= files
    assert added_by_git() == files


def test_every_stored_column_has_been_judged():
    stored = {name for record in (Participant, *ROW_TYPES) for name in columns_of(record)}
    assert stored == {*PRIVATE, *HARMLESS.split(), *REWRITTEN.split()}


def test_the_results_are_the_researchers_own_and_the_withdrawn_gave_no_answer(lab):
    assert read_export(lab / "shared").answers["participant"].nunique() == PEOPLE - WITHDRAWN
    for table in ("hypotheses", "scales", "completion_times", "flow", "attrition"):
        own, shared = (pd.read_csv(lab / f"{x}/tables/{table}.csv") for x in ("own", "shared"))
        pd.testing.assert_frame_equal(shared, own, rtol=1e-9)


def test_a_choice_among_lists_keeps_its_answers(lab):
    own, shared = (read_export(lab / name).answers for name in ("export.csv", "shared"))
    given = shared["text"][shared["question"] == "fresher"]
    assert len(given) == PEOPLE - WITHDRAWN
    assert set(given) == set(own["text"][own["question"] == "fresher"]) >= {"best", "cheap"}


@pytest.mark.outside
def test_the_r_script_gives_the_reports_numbers(lab):
    result = run_r(lab / "shared")
    assert result.returncode == 0, result.stdout + result.stderr
    from_r = pd.read_csv(lab / "shared/hypotheses_from_r.csv")
    reported = pd.read_csv(lab / "own/tables/hypotheses.csv")
    assert list(from_r["name"]) == list(KINDS)
    pd.testing.assert_frame_equal(from_r, reported[from_r.columns], rtol=1e-6, check_dtype=False)
    assert "figures of tables/hypothesis_pairs.csv" in result.stdout


def test_the_data_package_describes_each_table_as_it_is(lab):
    resources = json.loads((lab / "shared/datapackage.json").read_text())["resources"]
    tables = {f"tables/{path.name}" for path in (lab / "shared/tables").glob("*.csv")}
    assert {resource["path"] for resource in resources} == {"export.csv", *tables}
    for resource in resources:
        path = lab / "shared" / resource["path"]
        assert re.fullmatch(r"[a-z0-9._-]+", resource["name"])
        assert resource["hash"] == f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        fields = resource["schema"]["fields"]
        numbers = {field["name"]: float for field in fields if field["type"] != "string"}
        assert list(pd.read_csv(path, dtype=numbers, low_memory=False)) == [
            field["name"] for field in fields
        ]


def test_methods_and_readme_open_by_saying_that_the_data_are_simulated(lab):
    methods = (lab / "own/methods.md").read_text("utf-8")
    assert methods.split("## Participants\n\n")[1].startswith("These data are simulated")
    assert f"In all, {PEOPLE} people opened the study" in methods
    assert f"This left {PEOPLE - WITHDRAWN} participants" in methods
    for fact in ("Williams (1949)", "Cronbach's α = .", "Chen, D. L.", "“stars” in the catalogue"):
        assert fact in methods
    assert "simulated" in (lab / "shared/README.md").read_text("utf-8").split("\n\n")[1]


def test_no_item_is_quoted_unless_the_catalogue_is_shared(lab):
    title = read_export(lab / "export.csv").description.materials.example_titles[0]
    assert f"“{title}”" in (lab / "own/methods.md").read_text("utf-8")
    assert f"“{title}”" not in (lab / "shared/methods.md").read_text("utf-8")
    assert not read_export(lab / "shared/export.csv").description.materials.example_titles


def test_text_and_catalogue_come_when_asked_for_and_rare_answers_are_named(small_lab, recstudy):
    options = "--with-text", "--with-catalogue", "--folder", small_lab / "planted"
    result = recstudy("share", small_lab / "export.csv", *options, "--out", small_lab / "more")
    shared = text_of(small_lab / "more")
    assert f"{REMARK}, ID REMOVED." in shared and secret("pid", 0) not in shared
    assert REMARK not in (small_lab / "more/report.html").read_text("utf-8")
    copied, original = (load_study(small_lab / name) for name in ("more/study", "planted"))
    assert copied.fingerprint == original.fingerprint
    assert "Someone who knows them might find their row" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--out", "planted"), "is not empty"),
        (("--out", "new", "--drop", "typo"), "Nobody answered a question `typo`"),
        (("--out", "new", "--with-catalogue"), "Name the study's --folder"),
    ],
)
def test_a_mistake_is_refused_and_leaves_nothing(
    small_lab, recstudy, monkeypatch, arguments, message
):
    monkeypatch.chdir(small_lab)
    result = recstudy("share", "export.csv", *arguments)
    assert result.status == 1 and message in result.err
    assert not (small_lab / "new").exists()
