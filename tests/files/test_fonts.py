"""A figure's labels are drawn in an installed font, or the report says that none was found."""

import warnings

import matplotlib
import pytest

from recommender_core.files.reports.writer import ResultsWriter

AGREE = "非常同意"


def warnings_of_a_chinese_figure(folder, only_in_report=False):
    results = ResultsWriter(folder, "Title")
    figure = results.new_figure(2, 2)
    axes = figure.subplots()
    axes.plot([0, 1], label=AGREE)
    axes.set_xticks([0, 1], [AGREE, "Zürich"])
    axes.set_title(f"7 = {AGREE}")
    figure.legend()
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Matplotlib warns of each character that it lacks.
        if only_in_report:
            results.report.figure(figure, "Answers")
            return results.report.warnings
        svg = results.write_figure("answers", figure, formats=["svg"]).decode()
    assert AGREE in svg and "Zürich" in svg
    return results.report.warnings


def test_an_installed_font_draws_chinese(tmp_path):
    if matplotlib.rcParams["font.family"] == ["sans-serif"]:
        pytest.skip("needs a Chinese font; run scripts/install_system_packages.sh")
    assert warnings_of_a_chinese_figure(tmp_path) == []


@pytest.mark.parametrize("only_in_report", [False, True])
def test_without_a_font_the_report_warns_once(tmp_path, only_in_report):
    with matplotlib.rc_context({"font.family": ["sans-serif"]}):
        (warning,) = warnings_of_a_chinese_figure(tmp_path, only_in_report)
    assert "appear as boxes" in warning and "Install" in warning
