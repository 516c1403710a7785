"""Trends over rounds, groups formed by an answer, and the newer questions, from study to report."""

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.hypotheses import hypothesis_results, observations_for
from recommender_core.analysis.observations import observations
from recommender_core.analysis.randomisation import FIXED_ORDER
from recommender_core.analysis.sample import Sample
from recommender_core.errors import InputErrors
from recommender_core.study import load_study
from recommender_core.tools.preview.planned_tests import planned_tests
from tests.analysis.exports import Output, assert_has_no_gaps
from tests.analysis.interactive import HYPOTHESES, QUESTIONS, SIZE, STUDY, Tiring, write_study
from tests.analysis.planted import walked
from tests.support.commands import status_of
from tests.tools.sharing.test_r_script import run_r

PEOPLE = 40


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return walked(load_study(write_study(tmp_path_factory.mktemp("rounds") / "s")), PEOPLE, Tiring)


@pytest.fixture(scope="module")
def output(data, tmp_path_factory):
    """The report of the shared folder, which has all that `analyse` writes."""
    folder = tmp_path_factory.mktemp("shared")
    assert status_of("share", data.write(folder / "export.csv"), "--out", folder / "osf") == 0
    return Output(folder / "osf")


def answers_to(data, question):
    """Return the stored answers to a question, with each person's size."""
    rows = pd.DataFrame(data.tables["answers"]).query("question == @question")
    sizes = {person["participant"]: person["cell"].split("/")[0] for person in data.people}
    return rows.assign(size=rows["participant"].map(sizes))


def test_a_trend_is_the_mean_of_the_peoples_own_slopes(data, output):
    by_person = answers_to(data, "joy").groupby(["size", "participant"])[["round", "value"]]
    own = by_person.apply(lambda rows: np.polyfit(rows["round"], rows["value"], 1)[0])
    found = output.table("hypotheses", "name")
    assert found.loc["tires", "estimate"] == pytest.approx(own.mean())
    assert found.loc["by_size", "estimate"] == pytest.approx(
        own["long"].mean() - own["short"].mean()
    )
    assert found.loc["by_size", "ci_low"] < -3 < found.loc["by_size", "ci_high"] < 0
    assert found.loc["last_and_first", "estimate"] == pytest.approx(
        2 * found.loc["by_size", "estimate"], rel=0.05
    )
    assert found["cause"].isna().all()
    assert_has_no_gaps(output)


@pytest.mark.outside
def test_r_gives_the_same_figures(output):
    result = run_r(output.folder)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_preregistration_plans_the_tests_that_run(data):
    sample = Sample(data.export())
    for planned, ran in zip(planned_tests(sample.plan), hypothesis_results(sample), strict=True):
        if ran.name != "chosen":  # Only the data tell whether people change their answer.
            assert planned.method == ran.method, ran.name
        assert planned.model in ran.model.split(", "), ran.name


def test_the_order_of_the_repeats_is_not_the_running_number(output):
    joy = output.table("observations").query("measure == 'joy'")
    for table in (joy, output.table("lists")):
        places = table.groupby("step")[["repeat", "round"]].agg(set).to_numpy().tolist()
        assert places == [[{repeat}, {number}] for repeat in (1, 2) for number in (1, 2, 3)]
    order = output.table("hypothesis_checks", "name", "check").loc["bold", "order"]
    assert order["ci_low"] < -5 < order["ci_high"] < -2


def test_every_table_with_steps_has_the_round(output):
    for name in ("answers", "events", "measures", "choices", "recommendations", "screen_times"):
        table = output.table(name)
        assert set(table["round"].dropna()) == {1, 2, 3} and "round_factor" not in table
    assert set(output.table("arms_by_round")["round"]) == {1, 2, 3}


def test_the_means_by_round_are_those_of_the_answers(data, output):
    found = output.table("measures_by_round").query("measure == 'joy'")
    expected = answers_to(data, "joy").groupby(["size", "round"])["value"].mean()
    np.testing.assert_allclose(found.groupby(["size", "round"])["mean"].mean(), expected)
    assert "The measures over the rounds" in output.text and "Joy over the rounds" in output.text


def test_what_was_not_randomised_is_said_wherever_it_is_compared(output):
    results, methods = (
        (output.folder / n).read_text("utf-8") for n in ("results.md", "methods.md")
    )
    for text in (results, methods):
        assert f"{FIXED_ORDER} The difference in that change by size or style does rest" in text
        assert "Algorithm was not assigned at random" in text
        assert "Only people with certain answers to again have a value of sorry" in text
    for section in ("Manipulation check", "Measures by condition"):
        assert "Algorithm was not assigned" in output.html.split(section)[-1].split("<table")[0]
    assert "The groups by algorithm were not randomised" in output.text


def test_a_page_counts_for_the_answer_that_it_went_by(data, tmp_path):
    """The question comes after the list here, so its answer decides the next round's."""
    question, offer = STUDY.split("[[steps.steps]]")[1], '[[steps]]\nname = "after"'
    later = STUDY.replace(f"[[steps.steps]]{question}", "")
    later = later.replace(offer, f"[[steps.steps]]{question}{offer}")
    with_default = [QUESTIONS["engine"][0].replace("type =", 'default = "best", type =')]
    folder = write_study(
        tmp_path / "s", study=later, questions=QUESTIONS | {"engine": with_default}
    )
    for each, first in ((data, 1), (walked(load_study(folder), 6, Tiring), 2)):
        sample = Sample(each.export())
        chosen = next(h for h in sample.plan.hypotheses if h.name == "chosen")
        rows = observations_for(sample, chosen).rows
        shown = sample.export.recommendations.drop_duplicates(["participant", "step"])
        rows = rows.merge(shown, on=["participant", "step"], suffixes=("_level", ""))
        expected = rows["recommender"].where(rows["round"] >= first, "")
        assert rows["algorithm"].tolist() == expected.tolist() and len(set(expected)) > 1


def test_each_option_of_a_multiple_choice_is_a_yes_or_no(data):
    sample = Sample(data.export())
    pets = answers_to(data, "pets")["text"].fillna("")
    assert "" in set(pets)
    expected = pets.str.contains("dog").map({True: "yes", False: "no"}).tolist()
    assert sample.included["pets.dog"].tolist() == expected
    assert (
        observations(sample, sample.plan.measures_named("pets.dog"))["value"].tolist() == expected
    )


def test_a_rare_tick_is_withheld_unless_a_test_needs_it(data, output, recstudy, tmp_path):
    assert output.table("answers")["text"].str.contains("snake").any()
    (description,) = data.descriptions
    untested = data.only(lambda person: person["seed"] < 16)
    untested.descriptions = [
        description.model_copy(update={"plan": description.plan.changed(hypotheses=())})
    ]
    result = recstudy("share", untested.write(tmp_path / "e.csv"), "--out", tmp_path / "osf")
    assert "snake (" in result.out + result.err
    shared = Output(tmp_path / "osf")
    assert not shared.table("answers")["text"].str.contains("snake").any()
    assert shared.table("participants")["pets.cat"].isna().sum() >= 5


def test_an_edit_of_the_rounds_keeps_each_persons_repeats(data, tmp_path):
    edited = STUDY.replace("rounds = 3", "rounds = 2")
    questions = QUESTIONS | {"about": [QUESTIONS["about"][0].replace("dog =", "hound =")]}
    hypotheses = {name: HYPOTHESES[name] for name in ("tires", "bold")}

    class Later(Tiring):
        def __init__(self, rng):
            super().__init__(rng)
            self.pets = "hound"

    late = walked(load_study(write_study(tmp_path / "s", hypotheses, edited, questions)), 6, Later)
    for row in (row for rows in late.tables.values() for row in rows):
        row["participant"] = row["participant"].replace("p", "q")
        row |= {k: v.replace("2030", "2031") for k, v in row.items() if k.endswith("at") and v}
    sample = Sample((data + late).export())
    joy = observations(sample, sample.plan.measures_named("joy"))
    repeats = joy[joy["step"] == "offer.3"].groupby(joy["participant"].str[0])["repeat"].agg(set)
    assert repeats.to_dict() == {"p": {1}, "q": {2}}
    (changes,) = sample.changes.values()
    assert "the step “offer” had 3 rounds, and not 2" in [change.text for change in changes]
    assert [result.n for result in hypothesis_results(sample)] == [PEOPLE + 6] * 2
    dogs = answers_to(data, "pets")["text"].str.contains("dog").sum()
    assert (sample.included["pets.hound"] == "yes").sum() == dogs + 6
    assert sample.history.hypotheses_of(data.descriptions[0])[0].slope == "round"


REFUSED = {
    'outcome = "sorry"\nslope = "round"': "`sorry` is not recorded in two rounds",
    'outcome = "joy"\nslope = "round"\ncompare.round = ["1", "2"]': "cannot also be compared",
    'outcome = "joy"\nslope = "round"\ncovariates = "pets.cat"': "so it adjusts nothing",
    f'outcome = "joy"\n{SIZE}\ncovariates = "round"': "allows for it already",
    'outcome = "joy"\ncompare.round = ["4", "1"]': "`4` is no level of round",
    'outcome = "sorry"\ncompare.round = ["2", "1"]': "not recorded with round = 2",
    'outcome = "sorry"\ncompare.again = ["yes", "no"]': "not recorded with again = yes",
    'outcome = "again"\ncompare.again = ["yes", "no"]': "is the outcome",
    'outcome = "joy"\ncompare.uses = ["news", "films"]': "no single-choice question",
}


def test_check_refuses_what_cannot_be_tested(tmp_path):
    hypotheses = {f"h{number}": keys for number, keys in enumerate(REFUSED)}
    with pytest.raises(InputErrors) as raised:
        load_study(write_study(tmp_path / "s", hypotheses))
    lines = str(raised.value).splitlines()
    for name, message in zip(hypotheses, REFUSED.values(), strict=True):
        assert any(f"hypotheses.{name}." in line and message in line for line in lines), message


def test_a_trend_needs_rounds(tmp_path):
    folder = write_study(
        tmp_path / "s", {"tires": HYPOTHESES["tires"]}, STUDY.replace("rounds = 3", "")
    )
    with pytest.raises(InputErrors, match="This study has no rounds"):
        load_study(folder)
