"""Likes, dislikes and ratings: how they are stored, what they teach, and what is refused."""

import copy

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.actions import (
    MAX_PER_PAGE,
    ActionRequest,
    SentAction,
    take_actions,
)
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Interaction, Measurement, Recommendation
from recommender_core.experiment.screens.parts.actions import Refused
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from tests.experiment.screens.examples import RATINGS, study_with
from tests.support.interactive import CHOICES, PLAIN, film_study, listed, measured, on_page
from tests.support.studies import ROOT, Walk

LIKES = f'name = "offer", {PLAIN}, length = 4, react = ["like", "dislike"]'
DISPLAYS = [path.stem for path in sorted(ROOT.glob("rating_displays/displays/*.html"))]


def in_rounds(step, block="rounds = 3"):
    return f"{{ {block}, steps = [{{ {step} }}] }}"


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    steps = [CHOICES, in_rounds(f"{LIKES}, fresh = true")]
    return load_study(film_study(tmp_path_factory.mktemp("study") / "rounds", steps))


def test_each_change_is_logged_and_the_last_one_is_measured(rounds):
    walk = on_page(rounds, "offer.1")
    first, second, third, fourth = listed(walk)
    for item, value in (
        (1, "like"),
        (1, "like"),
        (2, "like"),
        (2, "dislike"),
        (3, "like"),
        (3, ""),
    ):
        walk.act("react", item, value)
    walk.act("view", 1, 1200).act("view", 1, 300).act("open", 2).act("view", 2, 500).submit()

    log = [(row.action, row.item) for row in walk.stored(Interaction)]
    assert log[:5] == [
        ("like", first),
        ("like", second),
        ("dislike", second),
        ("like", third),
        ("unreact", third),
    ]
    assert {(row.step, row.round) for row in walk.stored(Interaction)} == {("offer.1", 1)}
    assert measured(walk, "liked") == {first: 1, second: 0, third: 0, fourth: 0}
    assert measured(walk, "disliked") == {first: 0, second: 1, third: 0, fourth: 0}
    assert measured(walk, "seconds_seen") == {first: 1.5, second: 0.5, third: 0, fourth: 0}
    assert measured(walk, "opened") == {first: 0, second: 1, third: 0, fourth: 0}
    assert measured(walk, "likes") == {None: 1}


def test_an_item_that_never_came_into_view_is_no_evidence(rounds):
    walk = on_page(rounds, "offer.1")
    first, second, *_ = listed(walk)
    walk.act("view", 1, 900).act("view", 2, 900).act("react", 1, "like").submit()
    profile = walk.run.profile
    assert (profile.likes, profile.dislikes, profile.passed) == ((first,), (), (second,))


def test_without_scripts_the_form_brings_the_reactions_and_no_viewing_is_made_up(rounds):
    walk = on_page(rounds, "offer.1")
    first, second, *others = listed(walk)
    walk.submit(react_1="like", react_2="dislike", ms_watched="")
    profile = walk.run.profile
    assert (profile.likes, profile.dislikes) == ((first,), (second,))
    assert profile.passed == tuple(others)
    assert [row.response_ms for row in walk.stored(Interaction)] == [None, None]
    assert measured(walk, "seconds_seen") == {}


def test_whoever_saw_nothing_has_zeros_and_teaches_nothing(rounds):
    walk = on_page(rounds, "offer.1").submit(ms_watched="900")
    assert list(measured(walk, "seconds_seen").values()) == [0] * 4
    assert walk.run.profile.passed == ()


def test_the_form_of_an_outdated_device_erases_no_reaction(rounds):
    walk = on_page(rounds, "offer.1")
    first, second, *_ = listed(walk)
    walk.act("react", 1, "like").submit(react_1="", react_2="like")
    assert walk.run.profile.likes == (first, second)


@pytest.mark.parametrize(("learn", "lists"), [("", 2), (", learn = false", 1)])
def test_the_next_round_follows_the_reactions_unless_they_do_not_teach(tmp_path, learn, lists):
    steps = [CHOICES, in_rounds(f"{LIKES}, fresh = true{learn}")]
    study, second_lists = load_study(film_study(tmp_path / "study", steps)), set()
    for reaction in ("like", "dislike"):
        walk = on_page(study, "offer.1").act("react", 1, reaction).act("react", 2, reaction)
        second_lists.add(tuple(listed(walk.submit())))
    assert len(second_lists) == lists


def test_what_one_arm_learns_does_not_reach_the_next(tmp_path):
    step = 'name = "offer", type = "list", length = 4, react = "like", pick = true'
    steps = [CHOICES, in_rounds(step, 'for_each = "recommender", rounds = 2'), f"{{ {PLAIN} }}"]
    tables = """
[recommenders.twin]
type = "logit"
[factors]
recommender = { levels = ["plain", "twin"], within = true }
"""
    walk = on_page(load_study(film_study(tmp_path / "study", steps, tables)), "offer.1")
    at_first, lists = walk.run.profile, []
    for _ in range(4):
        lists.append(listed(walk))
        if walk.person.screen == "offer.3":
            assert walk.run.profile == at_first
        walk.act("react", 2, "like").submit(pick="1")
    assert lists[0] == lists[2] != lists[1] == lists[3]
    assert not {*lists[0][:2]} & {*lists[1]}
    assert set(walk.run.profile.likes) == {lists[0][1], lists[1][1]}
    assert [row.round for row in walk.stored(Recommendation)][::4] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("block", "learn", "learned"),
    [(True, "", 1), (True, ", learn = false", 0), (False, "", 0), (False, ", learn = true", 1)],
)
def test_a_pick_teaches_in_rounds_or_when_told_to(tmp_path, block, learn, learned):
    step = f'name = "offer", {PLAIN}, pick = true{learn}'
    steps = [CHOICES, in_rounds(step) if block else f"{{ {step} }}"]
    study = load_study(film_study(tmp_path / "study", steps))
    walk = on_page(study, "offer.1" if block else "offer")
    items = tuple(listed(walk))
    assert (
        walk.submit(pick="2", ms_watched="").run.profile.choices[3:]
        == ((items, items[1]),) * learned
    )


def test_rounds_of_reactions_need_no_step_before_them(tmp_path):
    study = load_study(film_study(tmp_path / "study", [in_rounds(LIKES)]))
    assert len(Walk(study).finish().stored(Recommendation)) == 12


@pytest.mark.parametrize(
    "action",
    [
        ("react", 5, "like"),
        ("react", 0, "like"),
        ("react", "f01", "like"),
        ("react", 1, "love"),
        ("react", 1, "3"),
        ("view", 1, "-5"),
        ("view", 1, "1e9"),
        ("view", 1, "9" * 12),
        ("view", 9, "100"),
        ("adjust", "", "1", "q1"),
        ("more",),
        ("choose", 1),
    ],
)
def test_an_action_that_the_page_does_not_offer_changes_nothing(rounds, action):
    walk = on_page(rounds, "offer.1")
    before = copy.deepcopy(walk.run)
    with pytest.raises(Refused):
        walk.act(*action)
    assert walk.run == before


@pytest.mark.parametrize("fields", [{}, {"react_1": "like"}, {"react_1": "like|dislike"}])
def test_too_few_or_contrary_reactions_refuse_the_page(tmp_path, fields):
    study = load_study(film_study(tmp_path / "study", [CHOICES, f"{{ {LIKES}, at_least = 2 }}"]))
    walk = on_page(study, "offer")
    before = copy.deepcopy(walk.run)
    with pytest.raises(Invalid):
        walk.submit(**{"react_1": "", "react_2": ""} | fields)
    assert walk.run == before
    assert walk.submit().person.screen == "exit"


def test_an_item_on_two_compared_lists_has_one_reaction_that_counts_for_both(tmp_path):
    step = '{ name = "both", type = "compare", lists = ["plain", "twin"], react = "like" }'
    tables = '[recommenders.twin]\ntype = "logit"'
    walk = on_page(load_study(film_study(tmp_path / "study", [CHOICES, step], tables)), "both")
    item = listed(walk)[2]
    walk.submit(react_3="like|like")
    rows = [row for row in walk.stored(Measurement) if row.measure == "liked" and row.value]
    assert [(row.list, row.item) for row in rows] == [(1, item), (2, item)]
    assert len(walk.stored(Interaction)) == 1


@pytest.mark.parametrize("display", DISPLAYS)
def test_a_rating_beside_each_display_feeds_back(tmp_path, display):
    step = f'name = "offer", type = "list", length = 3, react = "rate", display = "{display}"'
    tables = '[recommenders]\nknn = { type = "item_knn" }'
    study = load_study(study_with(tmp_path / "study", [RATINGS, in_rounds(step)], tables, "jokes"))
    second_lists = []
    for rating in (1, 5):
        walk = on_page(study, "offer.1")
        items, known = listed(walk), dict(walk.run.memory.ratings)
        html = Renderer(ROOT, lambda *_: "").screen(walk.procedure, walk.run)
        assert html.count('class="prediction"') == 3
        walk.act("react", 1, rating).act("react", 2, rating).submit()
        predicted = study.models.rating.predict(known, items).clip(1, 5).round(1)
        assert measured(walk, "shown") == pytest.approx(dict(zip(items, predicted, strict=True)))
        assert measured(walk, "rating") == dict.fromkeys(items[:2], rating)
        assert walk.run.profile.list_ratings == dict.fromkeys(items[:2], (rating - 3) / 2)
        second_lists.append([row.score for row in walk.submit().rows if hasattr(row, "score")][3:])
    assert second_lists[0] != second_lists[1]


def test_a_lists_mean_of_a_column_is_stored(rounds):
    walk = on_page(rounds, "offer.1")
    years = [int(rounds.catalogue.cell(item, "year")) for item in listed(walk)]
    assert measured(walk.submit(), "mean.year") == {None: sum(years) / 4}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('react = ["rate", "like"]', "either rated"),
        ('react = "like", display = "binary"', "beside a rating"),
        ("at_least = 1", "Add `react`"),
        ('react = "like", at_least = 6', "only 5 items"),
        ("learn = true", "nothing to `learn` from"),
        ("more = 2", "Only a feed"),
        ('layout = "feed", more = 2, ask_each = "liking"', "come and go"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load_study(film_study(tmp_path / "study", [CHOICES, f"{{ {PLAIN}, {settings} }}"]))


@pytest.mark.parametrize("why", ['react = "like"', "fresh = true"])
def test_a_pool_that_the_rounds_would_exhaust_is_an_error(tmp_path, recstudy, why):
    for rounds, status in ((5, 0), (6, 1)):  # The pool has 56 items.
        steps = [CHOICES, in_rounds(f"{PLAIN}, length = 10, {why}", f"rounds = {rounds}")]
        result = recstudy("check", film_study(tmp_path / f"study{rounds}", steps))
        assert result.status == status
        assert ("pool is too small" in result.out + result.err) == bool(status)


@pytest.mark.parametrize(
    ("step", "tables", "is_recorded"),
    [
        ("", "", False),
        (', react = "like"', "", True),
        (', react = "like"', "[quality]\nviewing = false", False),
        ("", "[quality]\nviewing = true", True),
        ("", '[[hypotheses]]\nname = "h"\noutcome = "offer.seconds_seen"\nslope = "like"', True),
    ],
)
def test_viewing_is_recorded_exactly_if_the_consent_says_so(tmp_path, step, tables, is_recorded):
    steps = [CHOICES, f'{{ name = "offer", {PLAIN}, ask = "liking"{step} }}']
    walk = Walk(load_study(film_study(tmp_path / "study", steps, tables)))
    consent = Renderer(ROOT, lambda *_: "").screen(walk.procedure, walk.run)
    assert ("appear on your screen" in consent) == is_recorded
    assert ("what you mark" in consent) == bool(step)
    assert any(row.action == "view" for row in walk.finish().stored(Interaction)) == is_recorded


def test_whoever_consented_before_viewing_was_recorded_is_not_watched(rounds):
    walk = on_page(rounds, "offer.1")
    walk.run.memory.told_of_viewing = False
    assert "IntersectionObserver" not in Renderer(ROOT, lambda *_: "").screen(
        walk.procedure, walk.run
    )
    with pytest.raises(Refused):
        walk.act("view", 1, 100)


def test_a_page_takes_only_so_many_actions_and_its_form_still_brings_the_answers(rounds):
    walk = on_page(rounds, "offer.1")
    first = listed(walk)[0]
    walk.run.memory.actions_taken = MAX_PER_PAGE - 1
    sent = [
        SentAction(sender="a", count=n, kind="react", item="1", value=value)
        for n, value in ((1, "dislike"), (2, "like"))
    ]
    request = ActionRequest(step=walk.run.token, actions=sent)
    receipt = take_actions(walk.procedure, walk.run, request, walk.now)
    assert ([row.action for row in receipt.rows], receipt.refused) == (["dislike"], 1)
    assert walk.submit(react_1="like").run.profile.likes == (first,)
