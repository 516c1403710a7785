"""No command overwrites another's results."""

from pathlib import Path

import pytest
import typer

from recommender_core.cli.guard import guard_results
from recommender_core.errors import InputError
from recommender_core.files import results
from recommender_core.files.project import new_folder

ADJUST = ("adjust", "sim", "--samples", 2, "--max-participants", 5, "--protocol", "paper")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_analyse_keeps_its_folder_with_or_without_a_record(studies, recstudy):
    recstudy("simulate", "jokes", "--participants", 0, "--out", "sim")
    assert recstudy("analyse", "sim", "--out", "out").status == 0
    for has_record in (True, False):
        if not has_record:
            Path("out", results.RECORD).unlink()
        before = contents("out")
        for command in (ADJUST, ("power", "jokes"), ("evaluate", "--choices", "unread.csv")):
            assert "`recstudy analyse` wrote this file" in recstudy(*command, "--out", "out").err
        assert contents("out") == before
        assert recstudy("analyse", "sim", "--out", "out").status == 0
    assert recstudy("payments", "sim", "--out", "out").status == 0
    assert recstudy("analyse", "sim", "--out", "sim").status == 0


@pytest.mark.parametrize(
    ("owner", "files"),
    [
        ("adjust", {"report.html": "<title>Post-hoc rating adjustment: jokes</title>"}),
        ("power", {"report.html": "", "power.csv": ""}),
        ("evaluate", {"report.html": "", "metrics.csv": "repetition,method,metric,value\n"}),
    ],
)
def test_the_first_releases_folders_are_refused_before_any_work(studies, recstudy, owner, files):
    Path("out").mkdir()
    for name, text in files.items():
        Path("out", name).write_text(text)
    assert f"`recstudy {owner}` wrote" in recstudy("analyse", "unread.csv", "--out", "out").err


def test_a_default_folder_and_a_studys_catalogue_are_kept_too(studies, recstudy):
    recstudy("simulate", "jokes", "--participants", 0, "--out", "power_jokes")
    assert "`recstudy simulate` wrote" in recstudy("power", "jokes").err
    result = recstudy("import", "jester", "r.csv", "--texts", "t.csv", "--out", "studies/jokes")
    assert "items.csv: `recstudy new` wrote" in result.err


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
