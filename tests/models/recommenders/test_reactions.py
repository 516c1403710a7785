"""Test that likes, dislikes, passed items, favourites and a list's ratings teach every arm."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from recommender_core.models.choice.model import Factors, ParityFactors, ParityFit
from recommender_core.models.choice.settings import ParitySettings
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.participant import EstimatedTaste, Profile
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import catalogue_of, made_up_resources, specs_of

LEARNERS = {
    "base": {"type": "logit"},
    **{
        method: {"type": "logit", "debias": {"method": method}}
        for method in ("projection", "subtraction", "deconfounding", "parity", "squashed")
    },
    "placebo": {"type": "placebo", "of": "deconfounding"},
    "item_knn": {"type": "item_knn"},
}


def reacting(items, seed=0, each=5):
    """Return a profile with every kind of answer, each about other items."""
    rng = np.random.default_rng(seed)
    deck = iter(rng.permutation(items).tolist())

    def take(count):
        return [next(deck) for _ in range(count)]

    sets = [take(size) for size in (2, 4, 6)]
    favourites = take(3)
    list_ratings = dict(zip(take(4), (-1, -0.5, 0.5, 1), strict=True))
    return Profile(
        choices=[(shown, shown[0]) for shown in sets],
        ratings={item: 3 + 2 * value for item, value in list_ratings.items()},
        list_ratings=list_ratings,
        likes=favourites + take(each),
        favourites=favourites,
        dislikes=take(each),
        passed=take(each),
        group="male",
    )


@pytest.fixture
def learners(inputs, write):
    write(
        "methods.py",
        "import numpy\ndef squashed(m, users, s): return m.base.scores(numpy.tanh(users.base))",
    )
    base = inputs.choice_model.base
    tuned = replace(base, vectors=base.vectors * [0.2, 1, 1, 1])
    fit = ParityFit(ParityFactors(tuned, tuned), inputs.pool, 10, "")
    model = replace(inputs.choice_model, parity={ParitySettings(): fit})
    return Recommenders(specs_of(**LEARNERS), replace(inputs, choice_model=model))


def scores(recommenders, name, profile):
    """Return the scores in the pool's order. With a list of 0, a placebo adds no noise."""
    person = recommenders.for_person(profile, 1, withheld=())
    return np.array(person.scores_and_ranks(name, recommenders.inputs.pool, 0))[:, 0]


@pytest.mark.parametrize("deconfounded", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_embedding_is_the_optimum_that_a_general_optimiser_finds(inputs, seed, deconfounded):
    profile = reacting(inputs.pool, seed)
    model = inputs.choice_model
    factors = model.deconfounded if deconfounded else model.base
    offsets = factors.intercepts - deconfounded * factors.group_effects

    def loss(unknowns):
        embedding, threshold = unknowns[:-1], unknowns[-1]
        utility = factors.vectors @ embedding + offsets
        odds = dict(zip(model.items, utility - offsets.mean() + threshold, strict=True))
        fit = sum(log_softmax(utility[model.rows(shown)])[0] for shown, _ in profile.choices)
        fit += log_softmax(utility)[model.rows(profile.favourites)].sum()
        fit += sum(log_expit(odds[i]) for i in profile.likes if i not in profile.favourites)
        fit += sum(log_expit(-odds[i]) for i in profile.dislikes)
        fit += sum(0.5 * log_expit(-odds[i]) for i in profile.passed)
        for item, value in profile.list_ratings.items():
            fit += 2 * ((1 + value) * log_expit(odds[item]) + (1 - value) * log_expit(-odds[item]))
        return 0.7 / 2 * embedding @ embedding + threshold**2 / 2 - fit

    found = EstimatedTaste(profile, inputs).embedding(0.7, deconfounded)
    assert found == pytest.approx(minimize(loss, np.zeros(5), tol=1e-8).x[:-1], abs=1e-4)


@pytest.mark.parametrize("kind", ["likes", "dislikes", "favourites"])
def test_it_stays_finite_when_someone_reacts_alike_to_everything(inputs, kind):
    base = inputs.choice_model.base
    huge = Factors(100 * base.vectors, 100 * base.intercepts, base.group_effects, 1e-3)
    inputs = replace(inputs, choice_model=replace(inputs.choice_model, base=huge))
    embedding = EstimatedTaste(Profile(**{kind: inputs.pool[:70]}), inputs).embedding()
    assert np.linalg.norm(embedding) < 100


@pytest.mark.parametrize("name", LEARNERS)
def test_each_reaction_moves_its_item_the_right_way_under_every_method(learners, name):
    def score(**reaction):
        return scores(learners, name, Profile(group="male", **reaction))[7]

    item = ["i7"]
    assert score(dislikes=item) < score(passed=item) < score() < score(likes=item)
    assert score() < score(likes=item, favourites=item)
    low, high = (score(ratings={"i7": 3 + 2 * r}, list_ratings={"i7": r}) for r in (-1, 1))
    assert low < score() < high


def test_a_ratings_step_and_a_pass_over_ones_own_pick_teach_the_logit_nothing(learners, profile):
    plain = scores(learners, "base", Profile(profile.choices))
    assert (scores(learners, "base", profile) == plain).all()
    assert (
        scores(learners, "base", replace(profile, passed=[profile.choices[0][1]])) == plain
    ).all()


def test_only_passed_items_can_come_again(learners):
    profile = reacting(learners.inputs.pool)
    gone = set(learners.inputs.pool) - set(learners.for_person(profile, 1).ranking("base", 5).items)
    picks = [picked for _, picked in profile.choices]
    assert gone == {*picks, *profile.likes, *profile.dislikes, *profile.ratings}


def test_favourites_stay_out_even_if_own_items_may_come_again(inputs):
    lenient = replace(inputs, rules=Recommending(exclude_own_items=False))
    profile = reacting(inputs.pool)
    person = Recommenders(specs_of(arm={"type": "logit"}), lenient).for_person(profile, 1)
    assert set(inputs.pool) - set(person.ranking("arm", 5).items) == set(profile.favourites)


def without(profile, item):
    return replace(
        profile,
        choices=[choice for choice in profile.choices if choice[1] != item],
        ratings={i: r for i, r in profile.ratings.items() if i != item},
        list_ratings={i: r for i, r in profile.list_ratings.items() if i != item},
        likes=[i for i in profile.likes if i != item],
        favourites=[i for i in profile.favourites if i != item],
    )


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("has_rated", [False, True])
def test_because_names_the_liked_item_that_raises_the_score_most(learners, name, has_rated):
    pool = learners.inputs.pool
    profile = reacting(pool) if has_rated else replace(reacting(pool), ratings={}, list_ratings={})
    liked = [picked for _, picked in profile.choices] + list(profile.likes)
    liked += [item for item, value in profile.list_ratings.items() if value > 0]
    whole = scores(learners, name, profile)
    raises = {item: whole - scores(learners, name, without(profile, item)) for item in liked}
    person = learners.for_person(profile, 1)
    reasons = [person.because(name, item) for item in pool]
    assert set(reasons) <= {*liked, None}
    for kind in [profile.ratings] if has_rated else [profile.favourites, profile.likes[3:]]:
        assert set(reasons) & set(kind)
    for row, reason in enumerate(reasons):
        most = max(0, *(each[row] for each in raises.values()))
        named = raises[reason][row] if reason else 0
        # The choice model's leave-one-out is an approximation, so it may confuse near ties.
        assert named == pytest.approx(most, abs=1e-9 if name == "item_knn" else 0.02)


@pytest.mark.parametrize("name", ["base", "item_knn"])
def test_what_was_turned_down_is_never_the_reason(learners, name):
    profile = Profile(
        choices=[(["i1", "i2"], "i1")],
        dislikes=["i1", "i3"],
        passed=["i4"],
        ratings={"i5": 1.0},
        list_ratings={"i5": -1.0},
    )
    person = learners.for_person(profile, 1)
    assert {person.because(name, item) for item in learners.inputs.pool} == {None}


def test_reasons_take_one_search_however_many_reactions_there_are(tmp_path, monkeypatch):
    inputs = made_up_resources(tmp_path, items=200)
    solve, calls = np.linalg.solve, []
    monkeypatch.setattr(np.linalg, "solve", lambda *a: calls.append(a) or solve(*a))
    specs = specs_of(base={"type": "logit"}, knn={"type": "item_knn"})
    person = Recommenders(specs, inputs).for_person(reacting(inputs.pool, each=40), 1)
    for name in specs:
        assert person.because(name, person.ranking(name, 5).items[0])
    assert len(calls) < 15


def test_calibration_follows_likes_and_good_ratings_alone(tmp_path):
    catalogue = catalogue_of(genres=["x", "x", "y", "z", "y", "z"], rank=list("654321"))
    spec = {"type": "column", "column": "rank", "rerank": {"type": "calibration", "weight": 1}}
    arms = Recommenders(specs_of(arm=spec), SharedInputs(catalogue, catalogue.ids, tmp_path))

    def first(**reactions):
        return arms.for_person(Profile(**reactions), 1).ranking("arm", 1).items[0]

    assert first(likes=["e"], dislikes=["f"]) == "c"
    assert first(ratings={"f": 5}, list_ratings={"f": 1}) == "d"
    assert first(ratings={"f": 1}, list_ratings={"f": -1}, passed=["e"]) == "a"
    assert first(choices=[("ef", "e")], dislikes=["e"]) == "a"


@pytest.mark.parametrize("model", ["choice_model", "rating_model"])
def test_utility_follows_the_reactions(inputs, model):
    arms = Recommenders(specs_of(arm={"type": "best_rated"}), replace(inputs, **{model: None}))
    low, high = (
        arms.for_person(Profile(**{kind: ["i7"]}), 1).qualities(["i7"])["utility"]
        for kind in ("dislikes", "likes")
    )
    assert low < high


def test_stereotypy_is_the_mean_group_effect_toward_ones_own_group(inputs):
    inputs.choice_model.deconfounded.group_effects[:3] = [0.5, 0.2, -0.1]

    def qualities(group, model=inputs.choice_model):
        arms = Recommenders(specs_of(arm={"type": "logit"}), replace(inputs, choice_model=model))
        return arms.for_person(Profile(group=group), 1).qualities(["i0", "i1", "i2"])

    assert qualities("female")["stereotypy"] == pytest.approx(0.2)
    assert qualities("male")["stereotypy"] == pytest.approx(-0.2)
    assert "stereotypy" not in qualities("diverse")
    assert "stereotypy" not in qualities("male", replace(inputs.choice_model, groups=()))


def test_a_kept_solution_serves_only_the_very_same_evidence(tmp_path, monkeypatch):
    monkeypatch.setattr("recommender_core.models.recommenders.shared_inputs._FOLD_INS_KEPT", 50)
    shared = made_up_resources(tmp_path)
    first = reacting(shared.pool)
    swapped = {"likes": [*first.favourites, *first.dislikes], "dislikes": first.likes[3:]}
    profiles = [
        first,
        replace(first, **swapped),
        replace(first, favourites=first.favourites[1:]),
        replace(first, dislikes=(), passed=[*first.dislikes, *first.passed]),
        replace(first, choices=[(shown, shown[-1]) for shown, _ in first.choices]),
        replace(first, list_ratings={item: -value for item, value in first.list_ratings.items()}),
        replace(first, group=shared.choice_model.groups[0]),
        replace(first, group=shared.choice_model.groups[1]),
        *(reacting(shared.pool, seed) for seed in range(1, 20)),
    ]
    for profile in profiles:
        for how in ((None, False), (None, True), (9.0, False)) * 2:
            alone = EstimatedTaste(profile, replace(shared)).embedding(*how)
            assert EstimatedTaste(profile, shared).embedding(*how).tolist() == alone.tolist()
    assert len(shared.recent_solutions) == 50
