"""A study that is edited after 14 of 20 people: each is scored by the version that they met."""

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.cautions import cautions
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.screens.parts.respondent import Respondent
from tests.analysis.edited_study import (
    answers_of,
    edited_midway,
    edited_study,
    mood_from_rows,
    unkeyed_mood,
)
from tests.analysis.exports import Output, report_of
from tests.analysis.planted import walked
from tests.support.commands import status_of
from tests.tools.sharing.test_r_script import run_r

EARLY, LATE = 14, 6


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    study = edited_study(tmp_path_factory.mktemp("first") / "edited")
    return study, walked(study, EARLY, Respondent)


@pytest.fixture(scope="module")
def edited(first, tmp_path_factory):
    def both(*edits):
        study = edited_study(tmp_path_factory.mktemp("later") / "edited", *edits)
        late = walked(study, LATE, Respondent)
        for row in (row for rows in late.tables.values() for row in rows):
            row["participant"] = row["participant"].replace("p", "q")
            row |= {k: v.replace("2030", "2031") for k, v in row.items() if k.endswith("at") and v}
        return first[1].only() + late

    return both


def values(sample, name):
    rows = observations(sample, sample.plan.measures_named(name))
    return rows.set_index("participant")["value"]


@pytest.fixture(scope="module")
def shared(edited, tmp_path_factory):
    """Share a study that got a renamed step and more points, and return its data and package."""
    data = edited(("after", "later"), ("points = 5", "points = 7"))
    folder = tmp_path_factory.mktemp("shared")
    assert status_of("share", data.write(folder / "export.csv"), "--out", folder / "osf") == 0
    return data, folder / "osf"


@pytest.mark.outside
def test_r_agrees_on_a_renamed_step_with_more_points(shared):
    _, package = shared
    assert run_r(package).returncode == 0


def test_a_renamed_step_and_more_points_through_analyse_and_share(shared):
    data, package = shared
    output = Output(package)
    right = pd.concat(
        [mood_from_rows(data, "p", "after", 5), mood_from_rows(data, "q", "later", 7)]
    )
    np.testing.assert_allclose(output.table("participants")["later.mood"], right)
    size = [person["cell"] for person in data.people]
    means = right.groupby(size).mean()
    (result,) = output.table("hypotheses").to_dict("records")
    assert (result["n"], result["estimate"]) == (20, pytest.approx(means["many"] - means["few"]))

    changes = output.table("version_changes", "change")["consequence"].to_dict()
    assert changes == {
        "the step “later” was named “after”": "pooled",
        "the questionnaire “mood” had 5 points, and not 7": "not comparable",
    }
    assert "For 14 included participants" in output.text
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
    right = mood_from_rows(data, "p", "after", 5)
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
    right = mood_from_rows(data, "p", "before", 5)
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
    np.testing.assert_allclose(
        sample.included["mood"][:EARLY], mood_from_rows(data, "p", "after", 5)
    )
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
    assert hypothesis_results(Sample(data.export()))[0].n == n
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
    assert "6 further participants of these sessions" in said and "5 points" not in said


def test_someone_midway_is_scored_page_by_page(tmp_path):
    data = edited_midway(tmp_path)
    sample = Sample(data.export())
    before = mood_from_rows(data, "p", "before", 5).item()
    assert before != unkeyed_mood(data, "before")
    found = sample.included.loc[0, ["before.mood", "after.mood"]].tolist()
    assert found == pytest.approx([before, unkeyed_mood(data, "after")])
    assert "does not say which pages" not in " ".join(cautions(sample))
