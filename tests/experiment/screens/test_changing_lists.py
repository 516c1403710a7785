"""Lists that change while their page is open: by controls, or as a feed is scrolled."""

import copy
from itertools import groupby

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Answer, Event, Interaction, Recommendation, Score
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.study import load_study
from recommender_core.tools.preview.plugin_trial import try_plugins
from tests.support.interactive import CHOICES, PLAIN, STEERED, film_study, listed, measured, on_page
from tests.support.studies import ROOT, Walk

RENDERER = Renderer(ROOT, lambda *_: "")
ANIMATION, COMEDY = "option-2", "option-3"


@pytest.fixture(scope="module")
def steered(tmp_path_factory):
    step = (
        f'{{ name = "offer", {STEERED}, length = 8, react = "like", pick = true, ask = "liking" }}'
    )
    steps = [CHOICES, f"{{ rounds = 2, steps = [{step}] }}"]
    return load_study(film_study(tmp_path_factory.mktemp("study") / "steered", steps))


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    step = f'{{ name = "offer", {PLAIN}, layout = "feed", length = 3, more = 2, react = "like" }}'
    return load_study(film_study(tmp_path_factory.mktemp("study") / "feed", [CHOICES, step]))


def adjust(walk, field, value):
    return walk.act("adjust", field=field, value=value)


def lists_stored(walk):
    rows = groupby(walk.stored(Recommendation), lambda row: (row.drawing, row.role))
    return [(*key, [row.item for row in group]) for key, group in rows]


def test_every_list_that_was_shown_is_stored_with_the_final_answers(steered):
    walk = on_page(steered, "offer.1")
    shown = [listed(walk), listed(adjust(walk, "q1", "1")), listed(adjust(walk, "q2", COMEDY))]
    assert shown[0] != shown[1] != shown[2]
    assert all("Comedy" in steered.catalogue.cell(item, "genres") for item in shown[2])
    walk.submit()
    assert lists_stored(walk) == [
        (1, "replaced", shown[0]),
        (2, "replaced", shown[1]),
        (3, "top", shown[2]),
    ]
    answers = {row.question: (row.value, row.text) for row in walk.stored(Answer)}
    assert (answers["wanted_variety"], answers["wanted_genres"]) == ((1, None), (None, "comedy"))
    assert measured(walk, "adjustments") == {None: 2}
    # The next round's controls stand where they were left.
    assert walk.screen.saved_values(walk.procedure.at(walk.run)[1])["q2"] == COMEDY


def test_moving_a_control_back_brings_the_same_list_with_its_likes(steered):
    walk = on_page(steered, "offer.1")
    at_first = listed(walk)
    walk.act("view", 2, 800).act("react", 1, "like")
    assert listed(adjust(adjust(walk, "q2", ANIMATION), "q2", "")) == at_first
    assert 'name="react_1" value="like" checked' in RENDERER.fragment(walk.procedure, walk.run)


def test_several_moves_before_a_redraw_store_no_list_that_nobody_saw(steered):
    walk = on_page(steered, "offer.1")
    for value in ("0.3", "0.6"):
        walk.rows += walk.procedure.act(walk.run, Action("adjust", "", value, "q1"), walk.now)
    adjust(walk, "q1", "0.9").submit()
    assert [(drawing, role) for drawing, role, _ in lists_stored(walk)] == [
        (1, "replaced"),
        (2, "top"),
    ]


def test_a_like_on_a_list_that_has_just_been_replaced_still_means_its_item(steered):
    walk = on_page(steered, "offer.1")
    at_first = listed(walk)
    gone = next(item for item in at_first if item not in listed(adjust(walk, "q2", ANIMATION)))
    walk.act("react", at_first.index(gone) + 1, "like").submit()
    assert walk.run.profile.likes == (gone,)
    assert measured(walk, "liked")[gone] == 1
    assert measured(walk, "likes") == {None: 0}


def test_a_filter_that_leaves_too_few_items_says_so_and_never_blocks(steered):
    walk = on_page(steered, "offer.1")
    assert 'id="too-few"' not in RENDERER.fragment(walk.procedure, walk.run)
    few = listed(adjust(walk, "q2", ANIMATION))
    assert len(few) == 7
    assert "the list has only 7" in RENDERER.fragment(walk.procedure, walk.run)
    numbers = walk.screen.numbers(walk.procedure.at(walk.run)[1])
    walk.submit(**{f"react_{numbers[item]}": "like" for item in few})
    assert measured(walk, "length") == {None: 7}
    assert listed(walk) == []
    assert "No recommendation matches" in RENDERER.screen(walk.procedure, walk.run)
    assert walk.submit().person.screen == "exit"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("q1", "1.1"),
        ("q1", "-0.1"),
        ("q1", "0.55"),
        ("q1", "nan"),
        ("q1", ""),
        ("q2", "western"),
        ("q3", "1"),
        ("", "1"),
    ],
)
def test_an_answer_that_a_control_cannot_have_changes_nothing(steered, field, value):
    walk = on_page(steered, "offer.1")
    before = copy.deepcopy(walk.run)
    with pytest.raises(Refused):
        adjust(walk, field, value)
    assert walk.run == before


def test_without_scripts_a_moved_control_shows_the_page_again_and_keeps_the_answers(steered):
    walk = on_page(steered, "offer.1")
    at_first = listed(walk)
    walk.submit(controls="shown", q1="0", q2=COMEDY, q3="4", q4="", react_1="like")
    assert walk.person.screen == "offer.1" and not walk.stored(Answer)
    walk.procedure.prepare(walk.run, walk.now)
    assert listed(walk) != at_first
    assert 'name="q3" value="4" checked' in RENDERER.screen(walk.procedure, walk.run)
    walk.submit(controls="shown", q1="0", q2=COMEDY)
    assert walk.person.screen == "offer.2"
    assert walk.run.profile.likes == (at_first[0],)


def test_waiting_for_a_list_is_no_time_on_the_page(steered):
    walk = on_page(steered, "offer.1").submit(ms_waited="12000")
    assert [row for row in walk.stored(Event) if row.event == "submitted"][-1].response_ms == 18_000


def test_a_person_chooses_their_recommender(tmp_path):
    question = """
[[questions]]
name = "algorithm"
type = "choice"
default = "popular"
text = { en = "Which kind?", de = "Welche Art?" }
options = { popular = { en = "Hits", de = "Hits" }, plain = { en = "Mine", de = "Meine" } }
"""
    chosen = 'recommender = { answer = "algorithm" }, controls = "kind"'
    step = f'{{ name = "offer", type = "list", {chosen} }}'
    files = {"questionnaires/kind.toml": question}
    study = load_study(film_study(tmp_path / "study", [CHOICES, step], files=files))
    walk = adjust(on_page(study, "offer"), "q1", "option-2").submit()
    sources = {row.role: row.recommender for row in walk.stored(Recommendation)}
    assert sources == {"replaced": "popular", "top": "plain"}


def test_a_feed_grows_by_batches_from_the_profile_so_far(feed):
    second_batches = []
    for liked in (1, 3):
        walk = on_page(feed, "offer")
        at_first = listed(walk)
        for number in (1, 2, 3):
            walk.act("view", number, 900)
        walk.act("react", liked, "like").act("more")
        assert listed(walk)[:3] == at_first
        second_batches.append(listed(walk)[3:])
    assert second_batches[0] != second_batches[1]
    items = listed(walk.act("more"))
    with pytest.raises(Refused):
        walk.act("more")
    walk.submit()
    stored = [(row.item, row.position, row.drawing) for row in walk.stored(Recommendation)]
    assert stored == [(item, place + 1, place // 3 + 1) for place, item in enumerate(items)]
    assert len(set(items)) == 9
    assert [row.value for row in walk.stored(Interaction) if row.action == "more"] == [1, 2]


def test_a_list_that_a_filter_may_empty_cannot_be_priced(tmp_path):
    steps = [CHOICES, f'{{ name = "offer", {STEERED} }}', '{ type = "price", of = "offer" }']
    with pytest.raises(InputError, match="may leave nothing to price"):
        load_study(film_study(tmp_path / "study", steps))


def test_check_tries_a_plugin_at_both_ends_of_a_slider(tmp_path):
    arm = '[recommenders.mine]\ntype = "plugins/mine.py:score"\nv = { answer = "wanted_variety" }'
    code = (
        "def score(profile, items, context):\n"
        "    return [1 / (1 - context.settings['v'])] * len(items)"
    )
    step = '{ type = "list", recommender = "mine", controls = "tuning" }'
    study = load_study(film_study(tmp_path / "s", [step], arm, {"plugins/mine.py": code}))
    (problem,) = try_plugins(study).problems
    assert "ZeroDivisionError" in str(problem)


def test_a_plugin_for_notes_knows_where_an_untouched_control_stands(tmp_path):
    code = (
        "def explain(profile, items, context):\n"
        "    return [str(profile.answers['wanted_variety'])] * len(items)"
    )
    step = f'{{ {STEERED}, length = 2, note = {{ from = "plugins/why.py:explain" }} }}'
    study = load_study(film_study(tmp_path / "s", [CHOICES, step], files={"plugins/why.py": code}))
    walk = on_page(study, "list").submit()
    assert [row.note for row in walk.stored(Recommendation)] == ["0.0", "0.0"]


LATER = '{ type = "list", recommender = "steered" }'


def test_other_arms_score_the_final_list_as_they_would_without_controls(tmp_path):
    steps = {
        "with": [CHOICES, f'{{ {STEERED}, react = "like" }}'],
        "without": [CHOICES, '{ type = "questions", ask = "tuning" }', LATER],
    }
    scores = {}
    for name, own in steps.items():
        walk = Walk(load_study(film_study(tmp_path / name, own)))
        if name == "with":
            adjust(walk.go_to("list"), "q1", "0.8").act("react", 1, "like")
        else:
            walk.go_to("questions").submit(q1="0.8", q2="")
        walk.acts = False
        rows = walk.submit().stored(Score)
        scores[name] = {(row.item, row.recommender): (row.score, row.rank) for row in rows}
    assert scores["with"] == scores["without"] and len(scores["with"]) == 5 * 3
