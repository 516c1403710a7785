"""No label is drawn as boxes. Matplotlib warns of each glyph that it lacks."""

import warnings

import pytest
from matplotlib.text import Text

from recommender_core.files.reports import fonts
from recommender_core.files.reports.figures import new_figure, svg_of
from recommender_core.study import load_study
from tests.analysis.exports import Data
from tests.support.studies import copy_study

AGREE = "非常同意"


def drawn_texts():
    figure = new_figure(2, 2)
    axes = figure.subplots()
    axes.plot([0, 1], label=AGREE)
    axes.set_xticks([0, 1], [AGREE, "Zürich"])
    axes.set_title(f"7 = {AGREE}")
    figure.legend()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        svg_of(figure)
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.fixture
def no_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    fonts._fonts_for.cache_clear()
    yield
    fonts._fonts_for.cache_clear()


def test_an_installed_font_draws_chinese():
    if not fonts.can_draw(AGREE):
        pytest.skip("needs a Chinese font; run scripts/install_system_packages.sh")
    assert {AGREE, f"7 = {AGREE}", "Zürich"} <= drawn_texts()


def test_without_a_font_characters_are_spelled_out(no_fonts):
    assert {"[U+975E][U+5E38][U+540C][U+610F]", "Zürich"} <= drawn_texts()


def test_without_a_font_a_scales_ends_are_numbers(analyse, no_fonts, tmp_path):
    folder = copy_study("courses", tmp_path / "courses")
    path = folder / "questionnaires" / "future_use.toml"
    path.write_text(path.read_text("utf-8").replace("Strongly agree", AGREE), "utf-8")
    output = analyse(Data.simulated(load_study(folder), 2), draw=True)
    svg = (output.folder / "figures" / "answers_future_use.svg").read_text("utf-8")
    assert "Answer, from 1 to 7" in svg and AGREE in output.text
