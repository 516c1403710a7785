"""The first screen tells each result in a sentence that says no more than its test shows."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from recommender_core.analysis.report import plots
from recommender_core.analysis.report.finding import declared_findings
from recommender_core.analysis.report.hypothesis_figure import add_figure
from recommender_core.analysis.report.sentences import sentence_on
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.prose import spelled
from recommender_core.files.reports.figures import new_figure
from recommender_core.study import load_study
from tests.analysis.every_kind import SLOPES_AND_OMNIBUS
from tests.analysis.exports import Data, assert_has_no_gaps, report_of
from tests.analysis.planted import HYPOTHESES, walked, write_study

LABELS = '\n[measures]\njoy = { label = "<b>joy</b> *felt*" }\n'


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds") / "kinds"
    return walked(load_study(write_study(folder, HYPOTHESES | SLOPES_AND_OMNIBUS, LABELS)), 72)


@pytest.fixture(scope="module")
def report(data, tmp_path_factory):
    return report_of(data, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def findings(data):
    return {each.result.name: each for each in declared_findings(Sample(data.export()))}


def first_screen(report):
    return html.unescape(report.html[report.html.index("<main>") : report.html.index("<details")])


def sentences_of(report):
    pattern = r'href="#hypothesis-(\w+)".*\n<p class="finding">(.*)</p>'
    return dict(re.findall(pattern, first_screen(report).replace("−", "-")))


def test_every_hypothesis_has_one_sentence_with_the_figures_of_its_table(report):
    assert_has_no_gaps(report)
    table, sentences = report.table("hypotheses", "name"), sentences_of(report)
    assert list(sentences) == list(table.index) and not table["cause"].any()
    for name, row in table.iterrows():
        sentence = sentences[name]
        assert sentence.endswith(".") and ". " not in sentence
        p = float(re.search(r"Holm's p . (\.\d+)", sentence)[1])
        assert p == approx(row["p_holm"], abs=0.0011)
        assert (" not " not in sentence) == row["supported"], sentence
        assert f'id="hypothesis-{name}"' in report.html
        if row["F"] > 0:
            assert f"F({row['df_effect']:.0f}, {row['df']:.1f}) = {row['F']:.2f}" in sentence
        elif "percentage points" not in sentence:
            found = re.search(r"[dβ] = (\S+), 9.% CI \[(\S+), (\S+)\]", sentence).groups()
            size = row["standardised"]
            expected = np.array([row["estimate"], row["ci_low"], row["ci_high"]])
            assert list(map(float, found)) == approx(expected * size / row["estimate"], abs=0.005)
    assert f"Of {len(table)} hypotheses, {table['supported'].sum()} were" in first_screen(report)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("within", r"^Trust was higher with the bold style \(M = 4\...\) than with the plain"),
        ("backwards", "not significantly lower with the bold.*lies in the other direction"),
        ("by_pet", "did not differ significantly between those with pet “cat”"),
        ("any_pick", r"higher with the bold style \(\d\d\.\d%\).* percentage points"),
        ("any_list", r"best recommender \(.*\) was above chance \(50\.0%\)"),
        ("slope", r"was positively associated with trust \(b = 0\."),
        ("set_slope", "^The slope of willingness to pay on rating shown was positive"),
        ("styles", "varied by style, from .* to M = 4... with the bold style.*2 of the 3 pairs"),
        ("time", r"\(geometric M = \d\d\.\d s\)"),
    ],
)
def test_each_kind_is_worded_as_what_it_is(report, name, pattern):
    assert re.search(pattern, sentences_of(report)[name])


def test_an_interaction_gives_its_simple_differences(report):
    cells = report.table("hypothesis_cells", "name", "cell")["estimate"]["mixed"]
    long, short = (cells[f"bold/{size}"] - cells[f"plain/{size}"] for size in ("long", "short"))
    said = f"was {long:+.2f} with the long size and {short:+.2f} with the short size"
    assert said in sentences_of(report)["mixed"]


def test_what_fails_only_after_correction_states_no_direction_and_no_pair(findings):
    def after_correction(name):
        finding = findings[name]
        return sentence_on(replace(finding, result=replace(finding.result, p_holm=0.2)))

    assert any(pair.p_holm < 0.001 for pair in findings["styles"].result.pairs)
    assert "pairs" not in after_correction("styles")
    assert "higher" not in after_correction("per_item")
    assert "before correction, p < .001" in after_correction("per_item")
    assert "not shown to be equivalent" in after_correction("same")


def test_a_test_that_loses_many_people_says_so_in_labels(data, report, tmp_path):
    assert "Only people with all the values" not in first_screen(report)
    skipping = data.only()
    (description,) = skipping.descriptions
    (slope,) = (each for each in description.plan.hypotheses if each.name == "no_slope")
    labels = description.plan.labels.model_copy(update={"measures": {"value": "thrift"}})
    plan = description.plan.changed(hypotheses=(slope,), labels=labels)
    skippers = {person["participant"] for person in skipping.people[:30]}
    for row in skipping.tables["answers"]:
        if row["question"] == "value" and row["participant"] in skippers:
            row["value"] = None
    few = report_of(
        Data([description.model_copy(update={"plan": plan})], skipping.tables), tmp_path
    )
    assert "42 of 72 for “No slope”" in first_screen(few)
    assert "Thrift was not set at random" in few.text
    assert "The mean thrift, among the 42 who answered, was" in few.text


def test_pairs_and_slopes_have_tables(report):
    cells = report.table("hypothesis_cells", "name", "cell")["estimate"]["styles"]
    pairs = report.table("hypothesis_pairs", "name", "comparison")["estimate"]["styles"]
    assert pairs["style: plain − bold"] == approx(cells["plain"] - cells["bold"])
    slopes = report.table("hypothesis_slopes", "name", "cell")["estimate"]["moderated"]
    row = report.table("hypotheses", "name").loc["moderated"]
    assert row["estimate"] == approx(slopes["long"] - slopes["short"])
    assert row["slope"] == "before.mood"
    assert "so no pair is a finding" in report.text


def test_the_text_to_paste_has_the_same_and_keeps_a_label_as_text(report):
    text = (report.folder / "results.md").read_text("utf-8").replace("−", "-")
    assert sentences_of(report)["within"] in text and "Simulated data" in text
    assert r"\<b>joy\</b> \*felt\*" in text and "<b>" not in report.html
    for caveat in ("Pet was not assigned at random", "A mediator is measured"):
        assert text.count(caveat) == first_screen(report).count(caveat) == 1


class Drawing:
    """This stands in for a Document, and keeps the figure."""

    def figure(self, name, caption, draw, height):
        self.drawn = new_figure(height=height)
        draw(self.drawn)


def dots_of(finding):
    drawing = Drawing()
    add_figure(drawing, finding)
    panels = drawing.drawn.axes
    return [[line for line in axes.lines if line.get_alpha()] for axes in panels], panels


def test_a_figure_shows_each_person_and_their_own_difference(findings):
    ((values,), (differences,)), _ = dots_of(findings["within"])
    assert len(values.get_ydata()) == 2 * len(differences.get_ydata()) == 2 * 72
    assert differences.get_ydata().mean() == approx(findings["within"].result.estimate, abs=0.03)
    clouds, panels = dots_of(findings["moderated"])
    for (dots,), axes in zip(clouds, panels, strict=True):
        (x0, y0), (x1, y1) = axes.lines[-1].get_xydata()
        assert (y1 - y0) / (x1 - x0) == approx(np.polyfit(*dots.get_data(), 1)[0], abs=0.05)


@pytest.mark.parametrize("name", ["slope_of_colour", "slope_of_picks", "time_by_style"])
def test_the_rarer_kinds_can_be_drawn(findings, name):
    assert all(len(dots.get_xdata()) for (dots,) in dots_of(findings[name])[0])


def test_tied_answers_are_spread_but_stay_at_their_point():
    answers = np.repeat([1.0, 2.0, 3.0], 50)
    drawn = []
    for _ in range(2):
        axes = new_figure().subplots()
        plots.draw_people(axes, {"": [[*answers, np.nan]]})
        drawn.append(axes.lines[0].get_xydata())
    assert np.array_equal(*drawn) and len(np.unique(drawn[0], axis=0)) == 150
    assert np.array_equal(drawn[0][:, 1].round(), answers)


def without_hypotheses(data):
    """Return the export as a release wrote it that had no measures for the papers' outcomes."""
    (description,) = data.descriptions
    measures = [
        m for m in description.plan.measures if m.source not in ("ratings", "recommendations")
    ]
    plan = description.plan.changed(hypotheses=(), measures=measures)
    return Data([description.model_copy(update={"plan": plan})], data.tables)


@pytest.mark.parametrize("study", ["course_data", "joke_data"])
def test_an_export_without_hypotheses_leads_with_the_papers_comparisons(request, study, tmp_path):
    data = request.getfixturevalue(study)
    report = report_of(without_hypotheses(data), tmp_path)
    said = first_screen(report)
    assert "No hypothesis was declared in advance" in said and "supported" not in said
    assert report.table("hypotheses").empty
    declared = [finding.result.df for finding in declared_findings(Sample(data.export()))]
    assert sorted(report.table("main_comparisons")["df"]) == approx(sorted(declared))
    assert len(sentences_of(report)) == len(declared)
    methods = (report.folder / "methods.md").read_text("utf-8")
    assert f"We made {spelled(len(declared))} two-sided tests with Holm's" in methods


def test_a_study_without_people_says_so_and_claims_nothing(data, tmp_path):
    said = first_screen(report_of(data.only(lambda person: False), tmp_path / "nobody"))
    assert "none can be tested" in said and "Nobody has arrived" in said and "<img" not in said
    assert "no data yet" in first_screen(
        report_of(Data([], data.only(lambda _: False).tables), tmp_path / "empty")
    )
