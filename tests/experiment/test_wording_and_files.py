"""Wording that a folder need not hold, and the files that pages carry."""

import re

import pytest
from bs4 import BeautifulSoup

from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import GAP
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.screens.parts.form import Complaint
from recommender_core.experiment.step_types import default_texts
from recommender_core.files.layout import APPS
from recommender_core.study import load_study
from study_pages.versions import archive
from tests.support.studies import ROOT, Walk, copy_study, edit_toml


def test_each_default_has_the_same_gaps_in_both_languages_and_falls_back_to_english():
    english, german = default_texts("en").defaults, default_texts("de-ch").defaults
    for key, text in english.items():
        assert set(GAP.findall(str(text))) == set(GAP.findall(str(german[key]))), key
    assert german["interface.next"] == "Weiter"
    assert default_texts("fr").defaults == english


def test_a_language_file_may_replace_a_default(tmp_path):
    folder, key = copy_study("courses", tmp_path / "courses"), "errors.ambiguous_number"
    assert key not in load_study(folder).texts["en"].entries
    edit_toml(folder / "texts/en.toml", {key: "{whole} or {fraction}?"})
    walk = Walk(load_study(folder)).submit()
    doubt = {"q2": Complaint(key, {"whole": "1500", "fraction": "1.5"})}
    assert "1500 or 1.5?" in Renderer(ROOT, str).screen(walk.procedure, walk.run, {}, doubt)
    edit_toml(folder / "texts/en.toml", {key: "{typo}"})
    with pytest.raises(InputError, match=r"Remove \{typo}"):
        load_study(folder)


def test_inline_takes_a_project_path(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/a.css").write_text("new>")
    (tmp_path / "page.html").write_text('{{ inline("app/a.css") }}')
    assert Renderer(tmp_path, str).template("page.html") == "new>"


def test_a_copy_holds_any_file_and_links_to_media_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setitem(archive._MAX_BYTES, "media", 10)
    folder, copy = tmp_path / "study", tmp_path / "copy"
    files = {"plugins/a/größe.bin": b"x" * 99, "images/a.png": b"small", "media/a.mp4": b"x" * 11}
    for name, content in (files | {".git/HEAD": b"", "__pycache__/a.pyc": b""}).items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(content)
    archive.unpack(archive.Archive(folder, archive.listing_of(folder)).content(), copy, folder)
    assert {name: (copy / name).read_bytes() for name in archive.listing_of(copy)} == files
    assert [name for name in files if (copy / name).is_symlink()] == ["media/a.mp4"]


def page_of(walk, **options):
    html = Renderer(ROOT, str).screen(walk.procedure, walk.run, **options)
    return BeautifulSoup(html, "html.parser").main


def test_whoever_must_return_their_submission_is_not_also_told_to_enter_a_code(courses):
    declined = page_of(Walk(courses).submit(consent="no")).get_text()
    assert "confirm the return" in declined and "enter this code" not in declined
    finished = page_of(Walk(courses).finish()).get_text()
    assert "enter this code" in finished and "confirm the return" not in finished


def test_without_scripts_the_summary_links_to_each_question_by_name(courses):
    walk = Walk(courses).submit()
    required = Complaint("errors.required", {})
    page = page_of(walk, complaints={"q2": required, "q1": required})
    names = [legend.get_text() for legend in page.select("legend, .legend")]
    assert [link.get_text() for link in page.select("#problems a")] == names
    assert all(page.select(link["href"]) for link in page.select("#problems a"))
    assert page.select_one(".count").get_text() == "Left to check: 2"


def test_no_script_or_style_that_reaches_a_participant_speaks_of_the_design():
    telling = re.compile(
        r"\b(groups|arms?|conditions?|treatments?|experiment\w*|anchor\w*)\b", re.I
    )
    folders = [ROOT / "study_pages/templates", *(ROOT / app for app in APPS)]
    inlined = [
        path for folder in folders for path in folder.iterdir() if path.suffix in (".js", ".css")
    ]
    assert len(inlined) > 15
    assert [path.name for path in inlined if telling.search(path.read_text("utf-8"))] == []
