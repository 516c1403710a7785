"""Declared hypotheses, from the screens through the export to the report."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.main_tests import main_tests
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from tests.analysis.exports import Data, report_of
from tests.analysis.planted import HYPOTHESES, LISTS, SIZE, STYLE, walked, write_study
from tests.experiment.screens.examples import RATINGS, study_with


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return walked(load_study(write_study(tmp_path_factory.mktemp("kinds") / "kinds")), 120)


@pytest.fixture(scope="module")
def report(data, tmp_path_factory):
    return report_of(data, tmp_path_factory.mktemp("report"), figures="built")


@pytest.mark.parametrize(
    ("name", "truth", "model"),
    [
        ("within", 1, "linear, CR2 by person"),
        ("mixed", 0, "linear, CR2 by person"),
        ("per_item", 0.5, "linear, CR2 by person and item"),
        ("adjusted", 1, "linear, HC2"),
        ("by_pet", 0, "linear, HC2"),
        ("same", 0, "linear, CR2 by person, TOST"),
        ("mediated", 0.5, "indirect effect, bootstrap"),
        ("any_pick", 0.3, "logit, CR2 by person"),
        ("again", 0.4, "logit, HC2"),
        ("colour", 0.4, "logit per answer, HC2"),
        ("duel", np.tanh(0.75), "conditional logit, CR2 by person"),
        ("any_list", np.tanh(0.75) / 2, "conditional logit, CR2 by person"),
        ("leaning", 2, "linear, CR2 by person"),
        ("anchored", 2, "linear, CR2 by person and item"),
    ],
)
def test_a_planted_effect_is_found_and_its_sentence_agrees(report, name, truth, model):
    row = report.table("hypotheses", "name").loc[name]
    assert row["model"] == model and row["ci_low"] < truth < row["ci_high"]
    assert row["supported"] == (row["p_holm"] < 0.05) == (truth != 0 or name == "same")
    (sentence,) = report.sentences(f"Hypothesis “{name.replace('_', ' ')}” was")
    assert ("was supported" in sentence) == row["supported"]
    figures = f"was {row['estimate']:.3f}, {row['confidence']:.0%} CI [{row['ci_low']:.3f}"
    assert figures in sentence.replace("−", "-") and f"n = {row['n']}." in sentence


def test_the_hypotheses_come_first_with_their_checks_and_caveats(report, data):
    headings = re.findall(r"<summary><h2[^>]*>(.*)</h2>", report.html)
    assert headings[0] == "Hypotheses" and "Measures by condition (exploratory)" in headings
    checks = report.table("hypothesis_checks").groupby("name")["check"].agg(list)
    assert checks["per_item"] == ["order", "position"]
    assert checks["duel"] == checks["leaning"] == ["side"]
    assert "causal only if" in report.text and "Pet was not assigned at random" in report.text
    assert "the same since the first arrival" in report.text
    p = report.table("hypotheses", "name")["p"].to_dict()
    assert main_tests(data.export()) == pytest.approx(p, rel=1e-9)


def test_observations_hold_each_repeat_with_its_true_level(report, data):
    """Against the stored rows: the note that was shown tells the style."""
    style_of = {None: "plain", "": "plain", "Take it": "bold", "For you": "warm"}
    shown = {
        (row["participant"], row["step"]): style_of[row["note"]]
        for row in data.tables["recommendations"]
        if row["step"].startswith("offer")
    }
    size = {person["participant"]: person["cell"].split("/")[0] for person in data.people}
    for name in ("observations", "lists", "answers", "choices", "participants"):
        table = report.table(name)
        assert (table["size"] == table["participant"].map(size)).all(), name
        if name != "participants":
            true = [shown.get(key, "") for key in table[["participant", "step"]].itertuples(False)]
            assert table["style"].fillna("").tolist() == true, name
    rows = report.table("observations")
    assert rows[rows["measure"] == "trust"].groupby("participant").size().eq(3).all()
    columns = set(report.table("participants"))
    assert {"before.mood", "after.mood", "style_order"} <= columns
    assert not {"mood", "trust", "better", "style"} & columns


def test_a_within_comparison_is_a_paired_test_of_the_keyed_scores(report, data):
    answers = pd.DataFrame(data.tables["answers"]).query("questionnaire == 'trust'")
    keyed = answers["value"].where(answers["question"] != "trust_2", 8 - answers["value"])
    styles = pd.DataFrame(data.tables["conditions"]).query("factor == 'style'")
    scores = answers.assign(value=keyed).merge(styles, on=["participant", "step"])
    wide = scores.pivot_table("value", "participant", "level")
    paired = stats.ttest_rel(wide["bold"], wide["plain"])
    row = report.table("hypotheses", "name").loc["within"]
    assert row["estimate"] == pytest.approx((wide["bold"] - wide["plain"]).mean())
    assert row["estimate"] / row["se"] == pytest.approx(paired.statistic, rel=0.01)


def test_d_on_a_scale_between_two_lists_is_that_of_the_answers_against_the_midpoint(report):
    rows = report.table("observations").query("measure == 'better'")
    wide = rows.pivot(index="participant", columns="recommender", values="value")
    lean = wide.dropna(subset=["best", "cheap"])["best"].astype(float) - 3
    row = report.table("hypotheses", "name").loc["leaning"]
    assert row["standardised"] == pytest.approx(lean.mean() / lean.std(), rel=0.05)


def test_the_report_and_the_methods_name_the_modified_tests(report):
    methods = (report.folder / "methods.md").read_text("utf-8")
    for text in (report.text, methods):
        for words in ("Bell–McCaffrey degrees", "score test", "Wilson", "percentile bootstrap"):
            assert f"modified {words}" in text
    assert "For “per item” and “anchored”, the variance is the clustered variance by" in methods
    assert (
        "**By pet.** Mood (after) differs between" in methods and "We used a two-sided" in methods
    )


def test_lists_say_what_was_shown_and_picked(report, data):
    lists = report.table("lists")
    assert len(lists) == len(data.tables["recommendations"])
    chosen = {
        (r["participant"], r["step"], r["item"]) for r in data.tables["choices"] if r["chosen"]
    }
    picked = lists[(lists["picked"] == 1) & (lists["step"] != "duel")]
    assert set(picked[["participant", "step", "item"]].itertuples(False)) == chosen
    duel = lists[lists["step"] == "duel"]
    assert duel.groupby("participant")["picked"].sum().eq(3).all()
    assert set(duel["item"][duel["recommender"] == "best"]) == {"i27", "i28", "i29"}
    assert "best" in set(report.table("answers").query("question == 'fresher'")["text"])


def test_the_manipulation_check_and_the_scales(report):
    arms = report.table("arms", "recommender")
    assert arms["coverage"].to_dict() == {"best": 0.1, "cheap": 0.1, "chance": 1}
    overlap = report.table("arm_pairs", "first", "second")["overlap"]
    assert overlap["best", "cheap"] == 0 and 0.07 < overlap["best", "chance"] < 0.15
    scales = report.table("scales", "scale")
    assert (scales["n"] == 120).all() and ((scales["omega"] - scales["alpha"]).abs() < 0.02).all()
    htmt = report.table("scale_correlations", "first", "second")["htmt"]
    assert htmt["trust", "joy"] > 0.5 > htmt["mood", "joy"]
    assert report.table("cfa_fit")["cfi"][0] > 0.95
    positions = report.table("picks_by_position").groupby(["measure", "options"])["share"].sum()
    assert len(positions) == 4 and np.allclose(positions, 1)


def test_the_codebook_has_every_column_and_measure(report):
    book = report.table("codebook")
    for name in report.names() - {"codebook", "codebook_questions", "codebook_measures"}:
        assert list(book["column"][book["source"] == f"{name}.csv"]) == list(report.table(name))
    described = report.table("codebook_measures").dropna(subset="meaning")
    assert set(report.table("observations")["measure"]) <= set(described["measure"])


def test_a_hypothesis_that_changed_after_the_first_arrival_is_named(data, analyse, tmp_path):
    edited = {"within": f'outcome = "joy"\n{STYLE}', "again": HYPOTHESES["again"]}
    later = Description.of(load_study(write_study(tmp_path / "kinds", edited)))
    few = data.only(lambda person: person["participant"] < "p0012")
    few.people[-1]["study_fingerprint"] = later.study_fingerprint
    output = analyse(Data([*few.descriptions, later], few.tables), figures="drawn")
    assert re.search(
        "changed after the first arrival:.*duel was removed.*within was edited", output.text
    )
    assert "again was edited" not in output.text and "the same since" not in output.text
    assert output.table("hypotheses")["outcome"].tolist() == ["joy", "again"]
    assert "hypothesis_within" in output.names("figures")


@pytest.mark.parametrize("people", [0, 1, 5])
def test_too_few_people_give_a_cause_and_no_error(data, analyse, people):
    output = analyse(
        data.only(lambda person: int(person["participant"][1:]) < people), figures="built"
    )
    table = output.table("hypotheses")
    assert len(table) == len(HYPOTHESES) and (table["p"].isna() == table["cause"].notna()).all()


def test_a_factor_with_an_empty_cell_is_pooled_and_that_is_said(data):
    cats = {r["participant"] for r in data.tables["answers"] if r["text"] == "cat"}
    kept = data.only(lambda person: person["participant"] not in cats or "long" in person["cell"])
    sample = Sample(kept.export())
    (by_pet,) = (each for each in sample.plan.hypotheses if each.name == "by_pet")
    result = run_test(by_pet, observations_for(sample, by_pet))
    assert result.estimable and "The levels of size are pooled" in result.caveats[-1]


@pytest.mark.parametrize(
    "display", ['"binary"', '{ by = "variant", one = "binary", two = "star_only" }']
)
def test_anchors_need_no_factor_named_display(analyse, tmp_path, display):
    steps = [RATINGS, f'{{ type = "anchors", display = {display} }}']
    tables = '[factors]\nvariant = ["one", "two"]' * ("variant" in display)
    study = load_study(study_with(tmp_path / "study", steps, tables, "jokes"))
    output = analyse(walked(study, 12, Respondent))
    assert ("t_tests_artificial" in output.names()) == ("variant" not in display)
    assert len(output.table("ratings"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('outcome = "trust"', "Name a factor"),
        (f'outcome = "mood"\n{SIZE}', "asked in 2 steps"),
        (f'outcome = "before.mood"\n{SIZE}', "before assignment"),
        (f'outcome = "after.mood"\n{STYLE}', "not recorded with style = bold"),
        (f'outcome = "offer.picked"\n{STYLE}', "offer.picked.COLUMN"),
        (f'outcome = "duel.picked"\n{SIZE}', "Add `recommender` with two"),
        (f'outcome = "again"\n{SIZE}\nsmallest_effect = 2', "difference of shares"),
        ('outcome = "pet"\ncompare = { pet = ["cat", "dog"] }', "is the outcome"),
        (f'outcome = "joy"\n{STYLE}\ncovariates = "offer.joy"', "is the outcome"),
        (f'outcome = "joy"\n{SIZE}\nthrough = "before.mood"', "no effect can pass"),
        (f'outcome = "joy"\n{SIZE}\nthrough = "colour"', "two answers"),
        (f'outcome = "joy"\n{STYLE}\nthrough = "after.mood"', "not recorded with style"),
        (f'outcome = "better"\n{LISTS}\nthrough = "after.mood"', "for each recommender"),
        (f'outcome = "joy"\n{STYLE}\n[analysis]\noutcomes = "trust"', "several values"),
    ],
)
def test_what_the_design_cannot_test_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError) as refusal:
        load_study(write_study(tmp_path / "study", {"h": keys}))
    assert message in str(refusal.value)
