"""One arm takes longer, and one person takes a break of an hour."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy import stats

from recommender_core.analysis.report.times import report_times
from tests.analysis.exports import Data, report_of, section_of
from tests.tools.simulation.rehearsing import NO_LOSSES, hypothesis, made_up_study

HINT = 'hint = ["on", "off"]'
STEPS = [
    '{ name = "tip", type = "text", text = "A hint.", when = { hint = "on" } }',
    '{ name = "task", type = "questions", ask = "fit" }',
]
HYPOTHESES = {
    "slower": hypothesis("task.seconds", HINT, 0, "different"),
    "same": hypothesis("task.seconds", HINT, 0.3, "equivalent"),
    "mediated": hypothesis("fit", HINT, 0, "different", 'through = "task.seconds"'),
    "declared_raw": hypothesis("task.seconds", HINT, 0, "different", "log_times = false"),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("times") / "study"
    study = made_up_study(folder, STEPS, '[factors]\nhint = ["on", "off"]', HYPOTHESES)
    slower = {"outcome": "task.seconds", "d": 1, "where": {"hint": "on"}}
    data = Data.simulated(study, 388, rates=NO_LOSSES, effects=[slower])
    rested = next(person for person in data.people if person["cell"] == "off")
    for row in data.tables["events"]:
        if (row["participant"], row["step"]) == (rested["participant"], "task"):
            row["response_ms"] += 3_600_000 * (row["event"] == "submitted")
    return data


@pytest.fixture(scope="module")
def report(data, tmp_path_factory):
    return report_of(data, tmp_path_factory.mktemp("report"), figures="built")


@pytest.fixture(scope="module")
def seconds(report):
    rows = report.table("observations").query("measure == 'task.seconds'")
    return [rows["value"][rows["hint"] == level] for level in ("on", "off")]


def test_a_time_is_tested_on_the_log_scale_with_the_raw_test_beside_it(report, seconds):
    row = report.table("hypotheses", "name").loc["slower"]
    logged = stats.ttest_ind(*map(np.log, seconds), equal_var=False)
    assert row["p"] == pytest.approx(logged.pvalue, rel=1e-6, abs=0) and row["p"] < 1e-9
    assert row["raw_p"] == pytest.approx(stats.ttest_ind(*seconds, equal_var=False).pvalue)
    assert row["raw_p_holm"] > row["raw_p"] > 0.5
    assert "The two tests disagree" in report.sentences("With times in raw seconds")[0]


def test_the_sentence_and_the_figure_give_geometric_means_and_their_ratio(report, seconds):
    means = [stats.gmean(each) for each in seconds]
    row = report.table("hypotheses", "name").loc["slower"]
    assert row["ratio_low"] < row["ratio"] == pytest.approx(means[0] / means[1])
    cells = report.table("hypothesis_cells").query("name == 'slower'")
    assert cells["estimate"].tolist() == pytest.approx(means)
    (sentence,) = report.sentences("Hypothesis “slower” was")
    assert (
        f"the hint over no hint, was {row['ratio']:.3f}, 95% CI [{row['ratio_low']:.3f}" in sentence
    )


def test_a_break_does_not_make_different_times_equivalent(report):
    row = report.table("hypotheses", "name").loc["same"]
    assert row["p"] > 0.99 and not row["supported"]
    assert f"and {np.exp(row['bound']):.3f}." in report.sentences("Hypothesis “same” was")[0]


def test_a_time_that_mediates_is_logged_too(report):
    paths = report.table("hypothesis_checks", "name", "check")["estimate"]
    slower = report.table("hypotheses", "name").loc["slower", "estimate"]
    assert paths["mediated", "a"] == pytest.approx(slower)
    assert "natural logarithm" in (report.folder / "methods.md").read_text("utf-8")


def test_a_study_can_declare_raw_seconds(report):
    table = report.table("hypotheses", "name")
    assert table.loc["declared_raw", "p"] == table.loc["slower", "raw_p"]
    assert table.loc["declared_raw", ["ratio", "raw_p"]].isna().all()


def test_waiting_for_the_server_is_no_part_of_the_completion_time(data, report, tmp_path):
    waited = data.only()
    for person in waited.people:
        later = datetime.fromisoformat(person["finished_at"]) + timedelta(hours=1)
        person["finished_at"] = later.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    found = section_of(waited, report_times, tmp_path).table("completion_times")
    assert found.equals(report.table("completion_times"))
