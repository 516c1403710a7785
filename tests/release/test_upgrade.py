"""`recstudy upgrade` changes how a study is written, and nothing that it does."""

import re
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.files.project import create_project
from recommender_core.study import load_study
from tests.release.frozen import copy_of_study, put_studies_into, recorded, unpacked
from tests.release.returning import go_on, last_page
from tests.support.server import Server, rows_of
from tests.support.studies import ROOT, Walk, copy_study, edit_toml

RENDERER = Renderer(ROOT, lambda study, image: image)
SEEDS = (1, 2)
UNUSUAL = """# Über the study
format = 1  # old
kind = 'choice'
title = "A # in \\"quotes\\""
languages = [
  "de",  # first
  "en",
]
pages.entry = ["about_you"]  # dotted
debiasing = { method = "projection", fold_in_penalty = 3 }  # inline

[factors]  # reversed
intervention = ["yes", "no"]
recommender = ["debiased", "biased"]
display = []

[groups]
question = "gender"
labels = ["female", "male"]

# no practice
[choices]
comprehension_attempts = 0  # none
sets = 3  # few

[recommendations]
rerank_top = 0  # no ranking
rerank_bottom = 0

# of the other design
[ratings]
initial = 7

[training]
dimensions = 4
# the end
"""


def unusual(folder):
    (folder / "study.toml").write_bytes(UNUSUAL.replace("\n", "\r\n").encode("utf-8-sig"))
    items = pd.read_csv(folder / "items.csv").drop(columns="pool")
    items.assign(fee="1,5").to_csv(folder / "items.csv", sep=";", index=False)
    edit_toml(folder / "texts/en.toml", {"debrief.compared": None, "debrief.explained": None})


def as_pilot(folder):
    (folder / "model.npz").unlink()


def one_arm_on_another_panel(folder):
    panel = {"type": "other", "id_parameter": "rid", "completed": "https://panel.example/?id={id}"}
    changes = {"factors": {"recommender": ["biased"]}, "prolific": None, "panel": panel}
    edit_toml(folder / "study.toml", changes)


def unasked_questionnaire(folder):
    changes = {"pages.each_recommendation": ["pilot_experience"], "pilot.survey": []}
    edit_toml(folder / "study.toml", changes | {"ratings.initial": 5})


VARIANTS = {
    "unasked": ("jokes", unasked_questionnaire),
    "one arm": ("courses", one_arm_on_another_panel),
    "courses": ("courses", lambda folder: None),
    "jokes": ("jokes", lambda folder: None),
    "unusual": ("courses", unusual),
    "courses pilot": ("courses", as_pilot),
    "jokes pilot": ("jokes", as_pilot),
}


def prepared(variant, tmp_path):
    name, change = VARIANTS[variant]
    folder = copy_of_study(name, tmp_path / "studies")
    change(folder)
    return folder


def experience(study, seed):
    """Return every page as HTML, every row, and the participant's record."""
    walk, pages = Walk(study, seed, language=("en", "de")[seed % 2]), []
    while walk.person.screen != "exit":
        pages.append(RENDERER.screen(walk.procedure, walk.run))
        walk.submit()
    pages.append(RENDERER.screen(walk.procedure, walk.run))
    return pages, walk.rows, asdict(walk.person) | {"study_fingerprint": None}


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_seed_gives_the_same_pages_and_rows(variant, tmp_path, recstudy):
    folder = prepared(variant, tmp_path)
    before, files = load_study(folder), files_in(folder)
    expected = [experience(before, seed) for seed in SEEDS]
    assert recstudy("upgrade", folder).status == 0
    assert "format = 2" in (folder / "study.toml").read_text("utf-8")
    after = load_study(folder)
    assert [experience(after, seed) for seed in SEEDS] == expected

    assert "already" in recstudy("upgrade", folder).out
    backup = Path(shutil.move(folder / "before-upgrade", tmp_path))
    assert files_in(folder) | files_in(backup) == files


@pytest.mark.parametrize("name", ["courses", "jokes"])
def test_the_bundled_studies_give_the_tables_that_they_gave_in_format_1(name, tmp_path, recstudy):
    exports = []
    released, bundled = copy_of_study(name, tmp_path), copy_study(name, tmp_path / "new" / name)
    # Format 1 had no hypotheses, and a simulation plants their effects.
    edit_toml(bundled / "study.toml", {"hypotheses": None})
    # The released model has the same factors, but lacks the counts that measure popularity.
    shutil.copy(bundled / "model.npz", released)
    for folder in (released, bundled):
        out = tmp_path / f"export{len(exports)}"
        assert recstudy("simulate", folder, "--participants", 8, "--out", out).status == 0
        (file,) = out.glob("*.csv")
        text = file.read_text("utf-8").replace(load_study(folder).fingerprint, "")
        exports.append([row for row in rows_of(text.encode()) if row["participant"]])
    assert len(exports[0]) > 300
    assert exports[1] == exports[0]


def test_no_comment_or_setting_is_lost(tmp_path, recstudy):
    folder = prepared("unusual", tmp_path)
    recstudy("upgrade", folder)
    text = (folder / "study.toml").read_text("utf-8")
    for comment in re.findall(r"# [^\"\n]+$", UNUSUAL, re.M):
        assert f"{comment}\n" in text
    assert "# few\nsets = 3" in text and "ratings = { initial = 7 }" in text
    study = load_study(folder)
    assert study.plan.title == 'A # in "quotes"' and study.training.dimensions == 4
    assert study.catalogue.cell("c001", "fee") == "1,5"
    assert (folder / text.split()[1]).is_file()


@pytest.mark.parametrize("variant", ["courses", "jokes", "unusual"])
def test_someone_on_any_page_goes_on_with_the_upgraded_study(variant, tmp_path, recstudy):
    folder = prepared(variant, tmp_path)
    walk = Walk(load_study(folder))
    recstudy("upgrade", folder)
    upgraded = Procedure(load_study(folder))
    while walk.person.screen != "exit":
        assert upgraded.obstacle(walk.run) is None, walk.person.screen
        walk.submit()


def test_what_format_2_refuses_leaves_the_folder_alone(tmp_path, recstudy):
    folder = prepared("courses", tmp_path)
    edit_toml(folder / "questionnaires/about_you.toml", {"questions.1.minimum": True})
    files = files_in(folder)
    refusal = recstudy("upgrade", folder)
    assert refusal.status == 1 and "about_you.toml" in refusal.err
    assert files_in(folder) == files


def test_a_project_with_a_releases_own_code_is_told_so(tmp_path, recstudy, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = prepared("jokes", tmp_path)
    (tmp_path / "recommender_core").mkdir()
    (tmp_path / "recommender_core/__init__.py").touch()  # Neither release states its version.
    assert "is older than recstudy" in recstudy("upgrade", "jokes").err
    assert "format = 1" in (folder / "study.toml").read_text("utf-8")
    assert "recstudy init" in recstudy("new", "mine", "--from", "prices").out
    checked = recstudy("check", "mine", "--strict")
    assert checked.status == 1 and "is older than recstudy" in checked.out


@pytest.mark.outside
def test_people_whom_the_release_left_midway_finish_in_the_upgraded_study(tmp_path, recstudy):
    create_project(tmp_path)
    put_studies_into(tmp_path)
    (tmp_path / "db.sqlite3").write_bytes(unpacked("sqlite/db.sqlite3"))
    for name in ("courses", "jokes"):
        assert recstudy("upgrade", tmp_path / "studies" / name).status == 0
    midway = [p for p in recorded("sqlite/people.json") if p["way"] and "pilot" not in p["study"]]
    # Only those who have their cell: the others' would depend on who else goes on.
    assigned = [p for p in midway if not re.search("Welcome|AboutYou", p["path"])]
    people = {(p["study"], p["path"].split("/")[-2]): p for p in assigned}.values()
    assert len(people) >= 8
    with Server(tmp_path) as server:
        for person in people:
            assert go_on(server, person) == person["shown"], person["id"]
            assert last_page(server, person) == person["last_page"]
