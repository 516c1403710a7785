"""A command writes all of its results or none, and touches no file that is not its own."""

from pathlib import Path

import pandas as pd
import pytest
import typer

from recommender_core.cli import guard_results
from recommender_core.errors import InputError
from recommender_core.files import results
from recommender_core.files.reports.writer import writing_results
from recommender_core.files.results import new_folder, written_by
from tests.support.studies import copy_study

ADJUST = ("adjust", "sim", "--samples", 2, "--max-participants", 5, "--protocol", "paper")
UNCLAIMED = "Nothing records it as that command's result"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_study("jokes", tmp_path / "studies/jokes")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def analyse_into(out, *names):
    with written_by("analyse", out), writing_results(out, "Title") as writer:
        for name in names:
            writer.write_text(name, "new")
        writer.write_contents()


def test_analyse_keeps_its_folder_with_or_without_a_record(project, recstudy):
    others = (ADJUST, ("power", "jokes"), ("evaluate", "--choices", "unread.csv"))
    recstudy("simulate", "jokes", "--participants", 0, "--out", "sim")
    assert recstudy("analyse", "sim", "--out", "out").status == 0
    before = contents("out")
    for command in others:
        assert "`recstudy analyse` wrote this file" in recstudy(*command, "--out", "out").err
    assert contents("out") == before
    assert recstudy("analyse", "sim", "--out", "out").status == 0
    assert recstudy("payments", "sim", "--out", "out").status == 0
    assert recstudy("analyse", "sim", "--out", "sim").status == 0

    Path("out", results.RECORD).unlink()
    before = contents("out")
    for command in (*others, ("analyse", "sim"), ("payments", "sim")):
        assert UNCLAIMED in recstudy(*command, "--out", "out").err
    assert contents("out") == before


def test_a_folder_without_a_record_is_refused_before_any_work(tmp_path, recstudy):
    (tmp_path / "report.html").write_text("<title>Post-hoc rating adjustment: jokes</title>")
    said = recstudy("analyse", "unread.csv", "--out", tmp_path).err
    assert "report.html: This file exists" in said and UNCLAIMED in said


def test_a_default_folder_and_a_studys_catalogue_are_kept_too(project, recstudy):
    recstudy("simulate", "jokes", "--participants", 0, "--out", "power_jokes")
    assert "`recstudy simulate` wrote" in recstudy("power", "jokes").err
    result = recstudy("import", "jester", "r.csv", "--texts", "t.csv", "--out", "studies/jokes")
    assert "items.csv: This file exists" in result.err


def test_a_rerun_removes_only_what_the_record_claims(tmp_path):
    analyse_into(tmp_path, "tables/old.csv")
    (tmp_path / "tables/mine.csv").write_text("mine")
    with (tmp_path / "contents.csv").open("a") as listed:
        listed.write("tables/mine.csv,My own table\n")
    analyse_into(tmp_path, "tables/new.csv")
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {"mine.csv", "new.csv"}


@pytest.mark.parametrize(
    ("mine", "cause"), [("figures/b.txt", UNCLAIMED), ("figures", "A file is in the way")]
)
def test_a_collision_that_shows_only_after_the_work_changes_nothing(tmp_path, mine, cause):
    analyse_into(tmp_path, "a.txt")
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        analyse_into(tmp_path, "figures/b.txt")
    assert contents(tmp_path) == before


def test_a_failed_run_writes_nothing(tmp_path):
    with pytest.raises(InputError), writing_results(tmp_path / "out", "Title") as writer:
        writer.write_text("a.txt", "half")
        raise InputError("The data are faulty.")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("digits", "numbers"), [(None, ["2.0", "0.123"]), (2, ["2", "0.12"])])
def test_simulated_results_say_so_in_every_table_and_figure(tmp_path, digits, numbers):
    table = pd.DataFrame({"text": ["=1", None], "number": [2.0, 0.123]})
    with writing_results(tmp_path, "Title", simulated=True) as writer:
        writer.write_table("t.csv", table, digits=digits)
        assert writer.new_figure().get_suptitle() == "Simulated data"
    expected = f"text,number,simulated\n'=1,{numbers[0]},1\n,{numbers[1]},1\n"
    assert (tmp_path / "t.csv").read_text() == expected


def test_a_new_command_is_guarded_without_being_listed(tmp_path):
    app = typer.Typer()
    for name in ("first", "second"):

        @app.command(name)
        def command(out: Path, file: str):
            with new_folder(out) as draft:
                (draft / file).write_text("result")

    guard_results(app)

    def run(name, file):
        app([name, str(tmp_path), file], standalone_mode=False)

    run("first", "a.txt")
    run("second", "b.txt")
    run("first", "a.txt")
    with pytest.raises(InputError, match="`recstudy first` wrote this file"):
        run("second", "a.txt")
    assert results.owners(tmp_path) == {"a.txt": "first", "b.txt": "second"}
