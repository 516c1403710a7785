"""A study that is edited after 14 of 20 people: each is scored by the version that they met."""

import itertools

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.cautions import cautions
from recommender_core.analysis.hypotheses import results
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.description import Description
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.study import load_study
from recommender_core.tools.simulation.export_file import tables_of
from recommender_core.tools.simulation.session import SimulatedVisit
from tests.analysis.exports import Data, Output, report_of
from tests.analysis.planted import walked
from tests.support.commands import status_of
from tests.support.studies import Walk
from tests.tools.sharing.test_r_script import run_r

EARLY, LATE = 14, 6
FILES = {
    "study": """
format = 2
title = "Edited"
steps = [
  { type = "consent" },
  { name = "before", type = "questions", ask = ["about", "mood"] },
  { type = "assign" },
  { name = "offer", type = "list", recommender = "r", length = { by = "size", few = 2, many = 4 } },
  { name = "after", type = "questions", ask = ["mood", "extra"] },
]
hypotheses = [{ name = "lift", outcome = "after.mood", compare = { size = ["many", "few"] } }]
recommenders.r = { type = "random" }
factors.size = ["few", "many"]
""",
    "about": """questions = [
{ name = "pet", type = "choice", text = "Pet?", options = { cat = "A cat", dog = "A dog" } }]""",
    "mood": """points = 5
score = "mean"
labels = ["No", "Yes"]
questions = [
{ name = "m1", text = "Glad" },
{ name = "m2", text = "Sad", reverse = true },
{ name = "m3", text = "Calm" },
]""",
    "extra": 'labels = ["No", "Yes"]\nquestions = [{ name = "again", text = "Again?" }]',
}


def study_with(folder, *edits):
    """Each edit is a text and its replacement, in the files and in their names."""
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "items.csv").write_text("item,title\n" + "".join(f"i{n},T{n}\n" for n in range(8)))
    for name, text in FILES.items():
        for old, new in edits:
            name, text = name.replace(old, new), text.replace(old, new)
        (folder / ("" if name == "study" else "questionnaires") / f"{name}.toml").write_text(text)
    return load_study(folder)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    study = study_with(tmp_path_factory.mktemp("first") / "edited")
    return study, walked(study, EARLY, Respondent)


@pytest.fixture
def edited(first, tmp_path):
    numbers = itertools.count()

    def both(*edits):
        late = walked(study_with(tmp_path / f"{next(numbers)}/edited", *edits), LATE, Respondent)
        for row in (row for rows in late.tables.values() for row in rows):
            row["participant"] = row["participant"].replace("p", "q")
            row |= {k: v.replace("2030", "2031") for k, v in row.items() if k.endswith("at") and v}
        return first[1].only() + late

    return both


def answers_of(data, prefix, step):
    rows = pd.DataFrame(data.tables["answers"])
    rows = rows[rows["participant"].str.startswith(prefix) & (rows["step"] == step)]
    return rows.pivot(index="participant", columns="question", values="value").astype(float)


def mood_by_hand(data, prefix, step, points):
    given = answers_of(data, prefix, step)
    return (given["m1"] + (points + 1 - given["m2"]) + given["m3"]) / 3


def values(sample, name):
    rows = observations(sample, sample.plan.measures_named(name))
    return rows.set_index("participant")["value"]


def test_a_renamed_step_and_more_points_through_analyse_share_and_r(edited, tmp_path):
    data = edited(("after", "later"), ("points = 5", "points = 7"))
    assert status_of("share", data.write(tmp_path / "export.csv"), "--out", tmp_path / "osf") == 0
    output = Output(tmp_path / "osf")
    right = pd.concat([mood_by_hand(data, "p", "after", 5), mood_by_hand(data, "q", "later", 7)])
    np.testing.assert_allclose(output.table("participants")["later.mood"], right)
    size = [person["cell"] for person in data.people]
    means = right.groupby(size).mean()
    (result,) = output.table("hypotheses").to_dict("records")
    assert (result["n"], result["estimate"]) == (20, pytest.approx(means["many"] - means["few"]))
    assert run_r(tmp_path / "osf").returncode == 0

    changes = output.table("version_changes", "change")["consequence"].to_dict()
    assert changes == {
        "the step “later” was named “after”": "pooled",
        "the questionnaire “mood” had 5 points, and not 7": "not comparable",
    }
    assert "For 14 included participant(s)" in output.text
    assert output.table("screen_times", "screen").loc["later", "n"] == 20
    assert "It was scored differently in another version" in output.text
    assert "1 to 5: No … Yes; in version" in output.text
    by_version = output.table("scale_versions", "points")
    for points, prefix in ((5, "p"), (7, "q")):
        items = answers_of(data, prefix, "before")[["m1", "m2", "m3"]]
        items["m2"] = points + 1 - items["m2"]
        alpha = 1.5 * (1 - items.var().sum() / items.sum(axis=1).var())
        assert by_version.loc[points, ["n", "alpha"]].tolist() == pytest.approx([len(items), alpha])
    assert output.table("scales").loc[0, ["n", "alpha"]].tolist() == pytest.approx([20, alpha])


M1, M3 = '{ name = "m1", text = "Glad" },\n', '{ name = "m3", text = "Calm" },\n'
RESCORED = {
    "the score of “mood” was a mean, and not a sum": [('"mean"', '"sum"')],
    "“m2” had a reverse key for the same wording": [(", reverse = true", "")],
    "the items of “mood” were “m1”, “m2” and “m3”": [(M3, "")],
    "“m3” had no check": [('"Calm"', '"Calm", expected = 2')],
    "“m1” had another wording": [("Glad", "Happy")],
    "the step “offer” differed in “length”": [("many = 4", "many = 5")],
    "“m4” of the step “after” was not asked": [(M3, M3 + '{ name = "m4", text = "Fine" },\n')],
    "the step “after” also asked “again”": [(', "extra"', "")],
}


@pytest.mark.parametrize("said", RESCORED)
def test_earlier_people_keep_their_score_and_the_change_is_named(edited, said):
    data = edited(*RESCORED[said])
    sample = Sample(data.export())
    right = mood_by_hand(data, "p", "after", 5)
    np.testing.assert_allclose(values(sample, "after.mood")[right.index].astype(float), right)
    assert said in " ".join(cautions(sample))


def test_everything_renamed_loses_nobody_and_needs_no_warning(edited):
    names = ("before", "start"), ("after", "end"), ("offer", "show"), ("mood", "feeling")
    # The items swap their names, as when they are renumbered.
    swap = ("m1", "m0"), ("m2", "m1"), ("m0", "m2")
    data = edited(*names, *swap, ("pet", "animal"), ("cat =", "feline ="), ("extra", "more"))
    sample = Sample(data.export())
    given = answers_of(data, "p", "after")
    np.testing.assert_allclose(values(sample, "end.m2")[given.index].astype(float), given["m1"])
    right = mood_by_hand(data, "p", "before", 5)
    np.testing.assert_allclose(sample.included["start.feeling"][:EARLY], right)
    for name in ("end.feeling", "again", "animal", "show.seconds"):
        assert len(values(sample, name)) == EARLY + LATE
    assert sample.history.hypotheses_of(data.descriptions[0]) == sample.plan.hypotheses
    assert set(sample.included["animal"]) == {"feline", "dog"}
    assert not [caution for caution in cautions(sample) if "included participant" in caution]


def test_a_step_is_recognised_when_it_is_renamed_and_loses_a_questionnaire(edited):
    sample = Sample(edited(("after", "later"), (', "extra"', "")).export())
    assert len(values(sample, "later.seconds")) == EARLY + LATE


def test_a_removed_pretest_is_not_mixed_into_the_outcome(edited):
    data = edited(('["about", "mood"]', '["about"]'), ("after.mood", "mood"))
    sample = Sample(data.export())
    np.testing.assert_allclose(sample.included["mood"][:EARLY], mood_by_hand(data, "p", "after", 5))
    assert "the step “before” also asked the questionnaire “mood”" in " ".join(cautions(sample))


def test_an_option_that_is_gone_stays_the_answer_of_those_who_chose_it(edited, first):
    sample = Sample(edited(('dog = "A dog"', 'fish = "A fish"')).export())
    chosen = [row["text"] for row in first[1].tables["answers"] if row["question"] == "pet"]
    assert list(sample.included["pet"][:EARLY]) == chosen and "dog" in chosen
    assert "“pet” had the options “cat” and “dog”" in " ".join(cautions(sample))


@pytest.mark.parametrize(
    ("edit", "n", "said"),
    [
        (("few", "some"), 13, "“size” could also be “few”, which no hypothesis compares"),
        (("size", "count"), 6, "there was no factor “count”"),
    ],
)
def test_levels_and_factors_are_never_guessed_and_the_loss_is_named(edited, edit, n, said):
    data = edited(edit)
    assert results(Sample(data.export()))[0].n == n
    assert said in " ".join(cautions(Sample(data.export())))


def test_dropouts_at_a_renamed_step_are_counted_together(edited, tmp_path):
    data = edited(("after", "later"))
    for person, screen in ((data.people[0], "after"), (data.people[-1], "later")):
        person |= {"status": "active", "screen": screen, "finished_at": None}
    stopped = report_of(data, tmp_path).table("dropout_screens", "screen")
    assert stopped["unfinished"].to_dict() == {"later": 2}


def test_one_version_can_be_analysed_alone_and_the_others_are_named(
    edited, first, recstudy, tmp_path
):
    path = edited(("points = 5", "points = 7")).write(tmp_path / "export.csv")
    options = "--fingerprint", first[0].fingerprint, "--out", tmp_path / "results"
    said = recstudy("analyse", path, *options).out
    assert Output(tmp_path / "results").table("hypotheses")["n"].tolist() == [EARLY]
    assert "6 further participant(s) of these sessions" in said and "5 points" not in said


@pytest.mark.parametrize("is_noted", [True, False])
def test_someone_midway_is_scored_page_by_page(first, tmp_path, is_noted):
    second = study_with(tmp_path / "edited", ('"Sad", reverse = true', '"Merry"'))
    walk = Walk(first[0]).go_to("after")
    walk.procedure = Procedure(second)
    walk.finish()
    rows = [r for r in walk.rows if is_noted or getattr(r, "event", "") != "other_version"]
    tables = {
        name: list(own) for name, own in tables_of([SimulatedVisit(walk.person, rows)]).items()
    }
    data = Data([Description.of(first[0]), Description.of(second)], tables)
    sample = Sample(data.export())
    unkeyed = {
        s: answers_of(data, "p", s)[["m1", "m2", "m3"]].mean(axis=1) for s in ("before", "after")
    }
    before = mood_by_hand(data, "p", "before", 5) if is_noted else unkeyed["before"]
    assert not unkeyed["before"].equals(mood_by_hand(data, "p", "before", 5))
    found = sample.included.loc[0, ["before.mood", "after.mood"]].tolist()
    assert found == pytest.approx([before.item(), unkeyed["after"].item()])
    assert ("does not say which pages" in " ".join(cautions(sample))) != is_noted
