"""The releases' studies, exports and command lines work with today's package."""

from functools import cache

import lxml.html
import pytest
from matplotlib.figure import Figure

from recommender_core.analysis.export import read_export
from recommender_core.analysis.main_tests import main_tests
from recommender_core.study import load_study
from recommender_core.tools.evaluation import arms
from recommender_core.tools.power import templates
from recommender_core.tools.preview import pages
from tests.release import frozen, library
from tests.release.frozen import (
    CHANGED_BY_A_CORRECTED_DEFAULT,
    COMMANDS,
    RELEASE,
    RELEASES,
    SECOND_RELEASE,
    recorded,
    studies_of,
)
from tests.support.server import rows_of


def in_each_release(names_in):
    """Run a test for each release and each name that `names_in(release)` gives."""
    cases = [
        pytest.param(release, name, id=f"{release.name}-{name}")
        for release in RELEASES
        for name in names_in(release)
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


@cache
def fingerprint_today(release, name):
    return load_study(release / "studies" / name).fingerprint


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    """Return, for each release, a folder with its studies and exports."""
    folders = {release: tmp_path_factory.mktemp("released") for release in RELEASES}
    for release, folder in folders.items():
        frozen.put_studies_into(folder, release)
        frozen.put_exports_into(folder, release)
    return folders


@pytest.fixture(autouse=True)
def project(projects, release, monkeypatch):
    monkeypatch.chdir(projects[release])
    return projects[release]


@pytest.fixture(autouse=True)
def few_simulated_people(monkeypatch):
    """Let the commands simulate fewer people, since no test here looks at what they estimate."""
    monkeypatch.setattr(arms, "PEOPLE_TO_EVALUATE", 20)
    monkeypatch.setattr(arms, "_PEOPLE_TO_CHECK", 10)
    for name in ("ONLY_ROWS", "VALUES"):
        monkeypatch.setattr(templates, f"_PEOPLE_IF_{name}_ARE_COPIED", 60)


@in_each_release(studies_of)
def test_a_fingerprint_stays_unless_the_study_shows_something_else(release, name):
    has_changed = fingerprint_today(release, name) != recorded("fingerprints.json", release)[name]
    assert has_changed == (name in CHANGED_BY_A_CORRECTED_DEFAULT)


@in_each_release(lambda release: recorded("main_tests.json", release))
def test_an_old_export_gives_the_old_results(project, release, name):
    expected = recorded("main_tests.json", release)[name]
    results = main_tests(read_export(project / f"{name}.csv").select(name))
    assert expected
    assert {test: results[test] for test in expected} == pytest.approx(expected, rel=1e-6, abs=0)


@in_each_release(lambda release: library.PARTS)
def test_a_program_written_against_the_release_gives_the_same(project, release, name):
    results, expected = library.results_of(name, project), recorded("library.json", release)[name]
    assert expected and results.keys() == expected.keys()
    for key, values in expected.items():
        assert results[key] == pytest.approx(values, abs=1e-5), key


@in_each_release(lambda release: ["sqlite", "postgresql"])
def test_an_old_export_is_read_whole(tmp_path, release, name):
    content = frozen.unpacked(f"{name}/export.csv", release)
    (tmp_path / "export.csv").write_bytes(content)
    export, rows = read_export(tmp_path / "export.csv"), rows_of(content)
    for table in recorded(f"{name}/columns.json", release).keys() - {"wide"}:
        expected = [row["participant"] for row in rows if row["table"] == table]
        assert expected and list(getattr(export, table)["participant"]) == expected


@in_each_release(lambda release: recorded("flags.json", release))
def test_every_flag_stays_and_none_becomes_required(recstudy, monkeypatch, release, name):
    monkeypatch.setenv("COLUMNS", "200")
    old = recorded("flags.json", release)[name]
    flags = frozen.flags_in(recstudy(*name.split(), "--help").out)
    assert not old.keys() - flags.keys()
    assert not [flag for flag, required in flags.items() if required > old.get(flag, 0)]


def save_blank(_figure, target, **_options):
    """Stand in for drawing a figure, which is slow. Only the names of its files matter here."""
    blank = b"<svg></svg>"
    if hasattr(target, "write"):
        target.write(blank)
    else:
        target.write_bytes(blank)


@in_each_release(COMMANDS.get)
def test_a_command_writes_the_old_files_and_columns(recstudy, monkeypatch, tmp_path, release, name):
    monkeypatch.setattr(Figure, "savefig", save_blank)
    result = recstudy(*COMMANDS[release][name].split(), "--out", tmp_path / "out", draw=True)
    assert result.status == 0, result.err
    written = frozen.files_in(tmp_path / "out")
    for file, columns in recorded("files.json", release)[name].items():
        assert file in written
        assert not set(columns) - set(written[file]), file


@pytest.mark.parametrize("release", [RELEASE])
@pytest.mark.parametrize("name", COMMANDS[RELEASE])
def test_the_first_releases_results_are_never_overwritten(recstudy, tmp_path, name):
    """That release did not record which command wrote a folder's files."""
    old_files = [tmp_path / file for file in recorded("files.json")[name]]
    for file in old_files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("old")
    result = recstudy(*COMMANDS[RELEASE][name].split(), "--out", tmp_path)
    assert result.status == 1 and "Name another --out, or move the old files away" in result.err
    assert {file for file in tmp_path.rglob("*") if file.is_file()} == set(old_files)
    assert {file.read_text() for file in old_files} == {"old"}


@pytest.mark.parametrize("release", [SECOND_RELEASE])
def test_an_old_model_says_that_it_lacks_the_counts(recstudy):
    checked = recstudy("check", "old_popularity")
    assert checked.status == 1 and "The model lacks the counts" in checked.out
    assert "Whoever has begun it can finish" in checked.out


@in_each_release(lambda release: [name for name in studies_of(release) if name != "old_popularity"])
def test_an_old_study_passes_the_check(recstudy, release, name):
    checked = recstudy("check", name)
    assert checked.status == 0, checked.out + checked.err
    assert fingerprint_today(release, name) in checked.out


def excerpt_without_items(html, titles, make_excerpt=pages._make_excerpt):
    """Skip the slow cutting of a page with items, which is the same work in either format."""
    if 'class="item-title"' in html:
        html = f"{html.partition('<body>')[0]}<body><main><h1>A page with items</h1></main></body>"
    return make_excerpt(html, titles)


@pytest.mark.parametrize("release", [RELEASE])
@pytest.mark.parametrize("name", studies_of(RELEASE))
def test_a_study_in_format_1_can_be_previewed(recstudy, monkeypatch, tmp_path, name):
    monkeypatch.setattr(pages, "_make_excerpt", excerpt_without_items)
    previewed = recstudy("preview", name, "--out", tmp_path / "out")
    assert previewed.status == 0, previewed.err
    preview = (tmp_path / "out/preview.html").read_text("utf-8")
    assert recorded("fingerprints.json")[name] in lxml.html.fromstring(preview).text_content()
    assert "What is your gender?" in preview
