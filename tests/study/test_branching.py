"""Steps, passages and settings that go by an answer, and the checks that one is always there."""

import pytest

from recommender_core.analysis.export.reader import read_export
from recommender_core.experiment.description import Description
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import EXPERIMENT, Recommendation
from recommender_core.study.languages import texts_in_use
from recommender_core.tools.payments.debriefing import write_debriefs
from recommender_core.tools.payments.people import people_in
from recommender_core.tools.preview.pages import distinct_pages
from tests.study.test_describing import described
from tests.support.payouts import arrive, write_export
from tests.support.studies import Walk
from tests.support.surveys import (
    ASSIGN,
    LISTS,
    RENDERER,
    asking,
    choice,
    findings,
    html_of,
    listing,
    multiple,
    pages_met,
    slider,
    survey,
    text,
)

QUESTIONS = {
    "has_pet": choice("yes", "no"),
    "pet": choice("cat", "dog"),
    "go_on": choice("yes", "no", default="yes"),
    "mood": choice("good", "bad", optional=True),
    "system": choice("best", "chance"),
    "variety": slider(),
    "tuned": slider(default=0.5),
    "too_wide": slider(0, 10, 1, default=0),
    "genres": multiple("comedy", "drama", default=[]),
    "remark": {"type": "text"},
    "attentive": choice("yes", "no", expected="yes"),
    "basis": choice("a", "b", correct={"by": "arm", "one": "a"}),
}
YES = {"has_pet": "yes"}
BY_PET = {"by": "pet", "cat": "Meow.", "dog": "Woof."}


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    """A follow-up question, and a list that depends on it."""
    steps = [asking("has_pet"), asking("pet", when=YES), ASSIGN]
    steps.append(listing(when=YES, recommender={"by": "pet", "cat": "best", "dog": "chance"}))
    debrief = [{"name": "cats", "when": {"pet": "cat"}, "text": "We made up the cats."}]
    folder = tmp_path_factory.mktemp("pets")
    return survey(folder, steps, QUESTIONS, recommenders=LISTS, debrief=debrief)


def test_a_follow_up_question_is_on_no_path_that_skips_it(pets):
    assert pets.plan.paths_in(EXPERIMENT) == [
        {"has_pet": "yes", "pet": "cat"},
        {"has_pet": "yes", "pet": "dog"},
        {"has_pet": "no"},
    ]


@pytest.mark.parametrize(
    ("has_pet", "pet", "told"),
    [
        ("yes", "cat", {"The best films.", "We made up the cats.", "Your own answers had a part"}),
        ("yes", "dog", {"Films drawn by lot.", "Your own answers had a part"}),
        ("no", "", set()),
    ],
)
def test_people_meet_their_branch_and_are_debriefed_on_it(pets, has_pet, pet, told):
    walk = Walk(pets)
    pages = pages_met(walk, has_pet=[has_pet], pet=[pet])
    assert pages == (["ask_has_pet", "ask_pet", "offer"] if pet else ["ask_has_pet"])
    shown = {row.recommender for row in walk.stored(Recommendation)}
    assert shown == {"cat": {"best"}, "dog": {"chance"}, "": set()}[pet]
    passages = ["The best films.", "Films drawn by lot.", "We made up the cats."]
    passages += ["Your own answers had a part", "Chance decided"]
    assert {passage for passage in passages if passage in html_of(walk)} == told


def test_the_preview_shows_every_branch_and_who_meets_it(pets):
    pages = distinct_pages(Procedure(pets), RENDERER, "en")
    seen_by = {page.step: page.seen_by for page in pages if page.step != "exit"}
    assert seen_by["ask_has_pet"] == ""
    assert seen_by["ask_pet"] == "has_pet = yes"
    on_cats = {page.seen_by for page in pages if "We made up the cats." in str(page.html)}
    assert on_cats == {"pet = cat"}


def test_a_leaver_is_owed_the_debrief_of_their_own_branch(pets, tmp_path):
    walk = arrive(pets, 1, "leaver").submit().submit(q1="yes").submit(q1="cat")
    assert walk.person.screen == "offer"
    export = read_export(write_export(pets, [walk], tmp_path / "export.csv"))
    (person,) = people_in(export)
    list(write_debriefs(export, [person], pets.texts, (), tmp_path, tmp_path))
    message = (tmp_path / "debrief_1_en_message.txt").read_text("utf-8")
    assert "We made up the cats." in message
    assert "The best films." in message
    assert "Films drawn by lot." not in message


def test_the_description_says_that_branches_were_not_randomised(pets):
    design, procedure, _ = described(Description.of(pets))
    assert "answer to “About pet?” decided what they saw. This was not randomised" in design
    assert "After “Dog”." in design
    assert "If the answer on has pet was “Yes”, participants then answered" in procedure


def test_the_debrief_recalls_a_branch_that_a_later_answer_has_left(tmp_path):
    steps = [{"rounds": 2, "steps": [asking("pet"), text("story", when={"pet": "cat"})]}]
    debrief = [{"name": "untrue", "when": {"pet": "cat"}, "text": "The story was untrue."}]
    study = survey(tmp_path, steps, QUESTIONS, debrief=debrief)
    walk = Walk(study)
    assert pages_met(walk, pet=["cat", "dog"]) == ["ask_pet.1", "story.1", "ask_pet.2"]
    assert "The story was untrue." in html_of(walk)
    walk = Walk(study)
    pages_met(walk, pet=["dog", "dog"])
    assert "The story was untrue." not in html_of(walk)


def test_people_can_stop_the_rounds_and_each_repeat_starts_afresh(tmp_path):
    going_on = {"when": {"go_on": "yes"}}
    inner = [text("task", **going_on), asking("go_on", **going_on)]
    steps = [ASSIGN, {"for_each": "part", "rounds": 3, "steps": inner}]
    factors = {"part": {"levels": ["a", "b"], "within": True}}
    walk = Walk(survey(tmp_path, steps, QUESTIONS, factors=factors))
    pages = pages_met(walk, go_on=["no", "yes", "no"])
    assert [page for page in pages if "task" in page] == ["task.1", "task.4", "task.5"]


def test_a_skipped_question_leads_into_no_branch(tmp_path):
    study = survey(tmp_path, [asking("mood"), text("cheer", when={"mood": "bad"})], QUESTIONS)
    assert pages_met(Walk(study), mood=[""]) == ["ask_mood"]
    assert pages_met(Walk(study), mood=["bad"]) == ["ask_mood", "cheer"]


def steered_by(question):
    rerank = {"type": "diversity", "weight": {"answer": question}}
    return {"recommenders": {"best": LISTS["best"] | {"rerank": rerank}}}


WITH_LISTS = {"recommenders": LISTS}
ARMS = {"factors": {"arm": ["one", "two"]}}
ONLY_ONE = {"when": {"arm": "one"}}
CHOSEN = {"answer": "system"}
FAULTS = [
    ([text("a", when={"typo": "x"})], {}, "Nor does a step ask a question of this name"),
    ([asking("pet"), text("a", when={"pet": "cow"})], {}, "`cow` is no answer to pet"),
    ([asking("pet"), text("a", text={"by": "pet", "cat": "A"})], {}, "`dog` has none"),
    ([asking("variety"), text("a", when={"variety": "1"})], {}, 'Only a "choice" can decide'),
    ([text("a", when=YES), asking("has_pet")], {}, "which is not asked before it"),
    ([{"rounds": 2, "steps": [text("a", when=YES), asking("has_pet")]}], {}, "the first round"),
    (
        [asking("has_pet"), asking("pet", when=YES), text("a", text=BY_PET)],
        {},
        "may not have given",
    ),
    ([asking("mood"), text("a", text={"by": "mood"})], {}, "which is optional"),
    (
        [
            asking("has_pet"),
            asking("pet", when=YES),
            text("a", when={"has_pet": "no", "pet": "cat"}),
        ],
        {},
        "Nobody can have all of these",
    ),
    (
        [asking("has_pet"), asking("pet", when=YES), ASSIGN | {"strata": ["pet"]}],
        {},
        "`pet` is not known before assignment",
    ),
    ([listing(ask_each=["pet"]), text("a", text=BY_PET)], WITH_LISTS, "about each item or list"),
    ([listing()], steered_by("typo"), "typo"),
    ([listing(), asking("variety")], steered_by("variety"), "may not have given"),
    ([listing(controls=["variety"])], steered_by("variety"), "give the question a `default`"),
    ([listing(controls=["too_wide"])], steered_by("too_wide"), "too_wide"),
    (
        [ASSIGN, asking("variety", **ONLY_ONE), listing()],
        steered_by("variety") | ARMS,
        "may not have given",
    ),
    ([listing(recommender=CHOSEN)], WITH_LISTS, "No step asks a question `system`"),
    ([listing(recommender=CHOSEN), asking("system")], WITH_LISTS, "may not have given"),
    (
        [asking("system"), listing(recommender=CHOSEN)],
        {"recommenders": {"best": LISTS["best"]}},
        "`chance`",
    ),
    ([listing(controls=["remark"])], WITH_LISTS, "is free text"),
    ([listing(controls=["attentive"])], WITH_LISTS, "is an attention check"),
    ([asking("basis"), ASSIGN, text("a", **ONLY_ONE)], ARMS, "not known at this step"),
    ([ASSIGN, asking("basis"), text("a", **ONLY_ONE)], ARMS, "`two` has none"),
]


@pytest.mark.parametrize(("steps", "tables", "message"), FAULTS)
def test_an_answer_that_cannot_be_relied_on_gets_one_clear_error(tmp_path, steps, tables, message):
    (error,) = findings(tmp_path, steps, QUESTIONS, **tables).errors.splitlines()
    assert message in error


def test_a_fault_in_the_question_is_not_reported_again_at_its_branch(tmp_path):
    steps = [asking("pet"), text("a", text=BY_PET)]
    (error,) = findings(tmp_path, steps, {"pet": choice("cat")}).errors.splitlines()
    assert "at least two `options`" in error


def test_a_control_or_a_default_that_does_nothing_gets_a_warning(tmp_path):
    steps = [asking("go_on"), listing(controls=["tuned", "genres"])]
    errors, warnings = findings(tmp_path, steps, QUESTIONS, **steered_by("tuned"))
    assert errors == ""
    assert "No setting behind this list takes `genres`" in warnings
    assert "The `default` of `go_on` has no effect" in warnings
    assert "`tuned`" not in warnings


def test_a_translation_is_asked_for_only_where_its_text_can_be_shown(tmp_path):
    plain = survey(tmp_path / "plain", [listing()], **WITH_LISTS)
    steps = [{"rounds": 2, "steps": [listing(controls=["tuned"], react="like")]}]
    steered = survey(tmp_path / "steered", steps, QUESTIONS, **steered_by("tuned"))
    keys = {"slider.untouched", "controls.update", "reactions.like", "interface.round"}
    assert keys <= texts_in_use(steered, "fr").keys()
    assert keys.isdisjoint(texts_in_use(plain, "fr"))


def test_only_a_study_that_shows_items_needs_a_catalogue(tmp_path):
    assert findings(tmp_path / "none", [text("a")]).errors == ""
    assert "items.csv" in findings(tmp_path / "some", [{"type": "choices"}]).errors
