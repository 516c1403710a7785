"""Blocks with rounds: their timeline, their pages, their checks and their description."""

import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.timeline import (
    in_different_repeats,
    placed_steps,
    repeats_meant,
)
from recommender_core.experiment.records import EXPERIMENT, Condition
from tests.study.test_describing import described
from tests.support.studies import Walk
from tests.support.surveys import (
    ASSIGN,
    asking,
    choice,
    findings,
    html_of,
    pages_met,
    survey,
    text,
)

TONE = {"tone": {"levels": ["warm", "cold"], "within": True}}
BY_TONE = {"by": "tone", "warm": "Hello!", "cold": "Hello."}


@pytest.fixture(scope="module")
def two_blocks(tmp_path_factory):
    """Three rounds for each of two tones, and then two more rounds."""
    first = [text("greeting", text=BY_TONE), text("last", when={"round": "3"})]
    second = [text("again", text={"by": "round", "1": "Once.", "2": "Twice."})]
    steps = [ASSIGN, {"for_each": "tone", "rounds": 3, "steps": first}]
    steps.append({"rounds": 2, "steps": second})
    return survey(tmp_path_factory.mktemp("rounds"), steps, factors=TONE)


def test_each_repeat_has_all_the_rounds_and_stores_its_levels(two_blocks):
    walk = Walk(two_blocks, tone_order="2")
    greetings = [f"greeting.{number}" for number in range(1, 7)]
    expected = [*greetings[:3], "last.3", *greetings[3:], "last.6", "again.1", "again.2"]
    assert pages_met(walk) == expected

    def levels(factor):
        rows = walk.stored(Condition)
        return [row.level for row in rows if row.factor == factor and row.step in greetings]

    assert levels("round") == ["1", "2", "3", "1", "2", "3"]
    assert levels("tone") == ["cold"] * 3 + ["warm"] * 3
    assert list(two_blocks.factors) == ["tone_order"], "Nobody is assigned an order of rounds."


def test_a_page_counts_the_rounds_of_its_own_block(two_blocks):
    walk = Walk(two_blocks)
    assert ">Part 2 of 2, round 1 of 3<" in html_of(walk.go_to("greeting.4"))
    page = html_of(walk.go_to("again.2"))
    assert ">Round 2 of 2<" in page
    assert "Twice." in page


def test_rounds_build_on_each_other_and_repeats_do_not(two_blocks):
    plan = two_blocks.plan
    assert not in_different_repeats(plan, "greeting.1", "last.3")
    assert in_different_repeats(plan, "greeting.3", "greeting.4")
    assert not in_different_repeats(plan, "again.1", "again.2")
    assert not in_different_repeats(plan, "greeting.6", "again.1")


def test_a_step_means_its_own_round_or_all_rounds_of_an_earlier_block(two_blocks):
    timeline = placed_steps(two_blocks.plan, EXPERIMENT)
    by_name = {placed.name: placed for placed in timeline}
    assert repeats_meant(timeline, "greeting", by_name["last.5"]) == [by_name["greeting.5"]]
    assert len(repeats_meant(timeline, "greeting", by_name["again.2"])) == 6


def test_the_description_tells_rounds_from_factors(two_blocks):
    design, procedure, _ = described(Description.of(two_blocks))
    assert "within-subjects design with one factor" in design
    assert "Round 2. " in design
    assert "Twice." in design
    assert "two parts, one for each level of the tone" in procedure
    assert "Each part had three rounds." in procedure
    assert "In round 3, participants were then shown" in procedure
    assert "Participants then went through two rounds." in procedure


def test_rounds_need_no_factor_and_no_assignment(tmp_path):
    study = survey(tmp_path, [{"rounds": 2, "steps": [text("note")]}])
    assert pages_met(Walk(study)) == ["note.1", "note.2"]


def test_a_study_without_rounds_may_have_a_factor_of_that_name(tmp_path):
    steps = [ASSIGN, text("note", when={"round": "late"})]
    study = survey(tmp_path, steps, factors={"round": ["early", "late"]})
    assert pages_met(Walk(study, round="late")) == ["note"]


def block(rounds=2, *steps, **more):
    return {"rounds": rounds, "steps": list(steps) or [text("note")]} | more


@pytest.mark.parametrize(
    ("steps", "tables", "message"),
    [
        ([block(1, text("note", when={"round": "2"}))], {}, "rounds"),
        ([block(51)], {}, "50"),
        ([{"steps": [text("note")]}], {}, "give `for_each`, `rounds` or both"),
        ([text("note", rounds=2)], {}, "Only a block has rounds"),
        ([block(2, block())], {}, "Blocks cannot be nested"),
        ([block(), ASSIGN], {}, "Rounds cannot come before `assign`"),
        ([block(), text("after", when={"round": "1"})], {}, "only within a block"),
        ([block(4), block(2, text("b", when={"round": "3"}))], {}, "Use one of: 1, 2."),
        ([block(3, text("a", text={"by": "round", "1": "A", "2": "B"}))], {}, "`3` has none"),
        ([ASSIGN, block()], {"factors": {"round": ["a"]}}, "Rename your own factor"),
        ([block(2, asking("round"))], {}, "Rename the question"),
    ],
)
def test_a_faulty_block_gets_one_clear_error(tmp_path, steps, tables, message):
    questions = {"round": choice("a", "b")} if "question" in message else {}
    (error,) = findings(tmp_path, steps, questions, **tables).errors.splitlines()
    assert message in error
