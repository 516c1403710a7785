"""A debrief says what that person met, on the last page or in a message to those who left."""

import shutil
from pathlib import Path

import pytest

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Condition
from recommender_core.study import load_study
from tests.commands.shortcuts import export_in_memory, reading_once
from tests.experiment.screens.examples import CHOICES, QUESTIONNAIRES, RATINGS, study_with
from tests.support.payouts import (
    SURVEY,
    arrive,
    lines_of,
    on_panel,
    with_late_assignment,
)
from tests.support.studies import ROOT, Walk, copy_study

RENDERER = Renderer(ROOT, str)
ALL_RANDOM = "None of the predictions that you saw was real."
ALL_ALTERED = "None of the predictions that you saw was the system’s real one."
SOME_REAL = "Not all the predictions that you saw"

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("empty_project", "reading_once")


def prices(*anchors, name="pay", more=""):
    return f'{{ name = "{name}", type = "price", items = 3, anchors = {list(anchors)}{more} }}'


def messages():
    """Return each message that `payments` has written, by the IDs that are to get it."""
    found = {}
    for ids_file in Path("payments").glob("debrief_*_ids.txt"):
        message_file = ids_file.with_name(ids_file.name.replace("_ids", "_message"))
        found[" ".join(ids_file.read_text().split())] = message_file.read_text("utf-8")
    return found


@pytest.mark.parametrize(
    ("steps", "truth"),
    [
        ([prices("high_artificial", "low_artificial", "control")], ALL_RANDOM),
        ([prices("high_artificial", "low_perturbed")], ALL_ALTERED),
        (['{ type = "anchors", accurate = 0 }'], ALL_ALTERED),
        ([prices("high_artificial", "accurate")], SOME_REAL),
        ([prices("high_artificial"), prices("accurate", name="again")], SOME_REAL),
    ],
)
def test_the_last_page_claims_no_real_prediction_where_there_was_none(tmp_path, steps, truth):
    walk = Walk(load_study(study_with(tmp_path / "s", [RATINGS, *steps], "", "jokes"))).finish()
    page = RENDERER.screen(walk.procedure, walk.run)
    assert [text for text in (ALL_RANDOM, ALL_ALTERED, SOME_REAL) if text in page] == [truth]


def test_each_leaver_of_courses_is_told_what_they_met_in_their_language(recstudy):
    study = load_study(copy_study("courses", Path("studies/courses")))
    misled = {"recommender": "biased", "intervention": "yes"}
    walks = [
        arrive(study, 1, "early", **misled).go_to("practice"),
        arrive(study, 2, "misled", **misled).go_to("explanation"),
        arrive(study, 3, "deutsch", language="de", **misled).go_to("explanation"),
        arrive(study, 4, "told_truth", **misled | {"recommender": "debiased"}).go_to("survey_1"),
        arrive(study, 5, "finished", **misled).finish(),
        arrive(study, 6, "declined").submit(consent="no"),
    ]
    export = export_in_memory(study, walks)
    assert "holds a PLACEHOLDER" in recstudy("payments", export).out
    found = messages()
    assert found.keys() == {"misled", "deutsch", "told_truth"}
    assert "That was not true. Everyone" in found["misled"] and "came from" not in found["misled"]
    assert "de-biased system" in found["told_truth"] and "not true" not in found["told_truth"]
    assert "Täuschung" in found["deutsch"] and not set("*#<") & set("".join(found.values()))
    shutil.move("studies/courses", "elsewhere")
    assert "Name its --folder" in recstudy("payments", export).out
    assert len(lines_of("payments", "debrief_*")) == 3
    recstudy("payments", export, "--folder", "elsewhere")
    assert messages() == found


def test_every_way_of_leaving_after_invented_predictions_is_debriefed(recstudy):
    steps = [
        prices("high_artificial", more=', paid = true, delivery = "By post."'),
        '{ name = "rules", type = "quiz", ask = "rules", attempts = 1 }',
        '{ name = "pets", type = "questions", ask = "pet" }',
        SURVEY,
    ]
    pet = (
        "[[questions]]"
        + QUESTIONNAIRES["person"].split("[[questions]]")[2]
        + 'screen_out = ["dog"]'
    )
    study = load_study(
        with_late_assignment(on_panel(steps, files={"questionnaires/pet.toml": pet}))
    )
    failed, screened = arrive(study, 3, "failed").go_to("rules"), arrive(study, 4, "screened")
    failed.submit(
        **{field: "praise" for field, value in failed.answers().items() if value == "time"}
    )
    screened.go_to("pets").submit(q1="dog", answers_checked="yes")
    assert (failed.person.status, screened.person.status) == (
        "failed_comprehension",
        "screened_out",
    )
    walks = [
        arrive(study, 1, "saw_only_the_rule").go_to("pay"),
        arrive(study, 2, "dropped").go_to("pay-2"),
        *(failed, screened, arrive(study, 5, None).go_to("survey")),
    ]
    assert (
        "1 left early and are owed a debrief, but have no ID"
        in recstudy("payments", export_in_memory(study, walks)).out
    )
    ((ids, message),) = messages().items()
    assert ids == "dropped failed screened" and ALL_RANDOM in message


def test_a_step_with_fewer_items_than_anchors_tells_each_person_what_they_were_dealt(tmp_path):
    step = '{ type = "price", items = 1, anchors = ["high_artificial", "accurate", "control"] }'
    study = load_study(study_with(tmp_path / "s", [RATINGS, step], "", "jokes"))
    told = set()
    for seed in range(8):
        walk = Walk(study, seed).finish()
        (dealt,) = (row.level for row in walk.stored(Condition))
        page = RENDERER.screen(walk.procedure, walk.run)
        told.add((dealt, ALL_RANDOM in page, "misleading you" in page))
    assert told == {
        ("high_artificial", True, True),
        ("accurate", False, False),
        ("control", False, False),
    }


def test_whoever_left_among_true_and_altered_predictions_is_told_what_may_have_been(recstudy):
    steps = [RATINGS, prices("high_artificial", "accurate"), SURVEY]
    study = load_study(study_with(Path("studies/shop"), steps, "", "jokes"))
    walks = [arrive(study, 1, "midway").go_to("pay"), arrive(study, 2, "after").go_to("survey")]
    recstudy("payments", export_in_memory(study, walks))
    found = messages()
    assert "may not have been" in found["midway"] and SOME_REAL not in found["midway"]
    assert SOME_REAL in found["after"]


def test_a_pilot_s_dropout_is_not_sent_the_experiment_s_debrief(recstudy):
    folder = copy_study("courses", Path("studies/courses"))
    (folder / "model.npz").unlink()
    study = load_study(folder)
    recstudy("payments", export_in_memory(study, [arrive(study, 1, "ann").go_to("survey_1")]))
    assert lines_of("payments", "statuses.csv")[1:] == ["ann,active,"] and not messages()


def test_a_dropout_is_told_of_the_two_recommenders_that_they_saw_of_three(recstudy):
    arms = "[recommenders]\n" + "".join(
        f'{name} = {{ type = "random", debrief = {{ en = "You saw {name}.", de = "{name}" }} }}\n'
        for name in "xyz"
    )
    steps = [CHOICES, '{ name = "duel", type = "compare", lists = ["x", "y", "z"], show = 2 }']
    study = load_study(study_with(Path("studies/shop"), [*steps, SURVEY], arms))
    after, midway = arrive(study, 1, "after").go_to("survey"), arrive(study, 2, "at").go_to("duel")
    recstudy("payments", export_in_memory(study, [after, midway]))
    found = messages()
    told = {name for name in "xyz" if f"You saw {name}." in found["after"]}
    assert told == set(after.run.memory.recommenders_met) and "only some" not in found["after"]
    # A page that was never sent has left no record of its lists.
    assert "only some of these" in found["at"] and found["at"].count("You saw ") >= 3
