"""Test what each built-in recommender and re-ranker gives, mostly by worked examples."""

from dataclasses import replace

import numpy as np
import pytest

from recommender_core.errors import InputError
from recommender_core.models.choice import methods
from recommender_core.models.choice.fold_in import FoldIn, fold_in
from recommender_core.models.choice.settings import DebiasingSettings
from recommender_core.models.recommenders import shared_inputs
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.manipulation_check import figures_by_arm, lists_for
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.registry import needs
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import GROUPS, catalogue_of, made_up_people, specs_of


def ranking(inputs, profile, count=5, seed=1, stream="", **table):
    recommenders = Recommenders(specs_of(arm=table), inputs)
    return recommenders.for_person(profile, seed, stream, withheld=()).ranking("arm", count)


def scores(inputs, profile, **table):
    by_item = dict(zip(*ranking(inputs, profile, **table), strict=True))
    return np.array([by_item[item] for item in inputs.pool])


@pytest.mark.parametrize("method", methods.BUILT_IN_METHODS)
def test_logit_gives_the_methods_scores_exactly(inputs, profile, method):
    model = inputs.choice_model
    options = np.array([model.rows(shown) for shown, _ in profile.choices])
    picks = model.rows([picked for _, picked in profile.choices])
    users = methods.UserEmbeddings(
        fold_in(model.base, options, picks, 0, 3)[None],
        fold_in(model.deconfounded, options, picks, 1, 3)[None],
        np.ones(1),
    )
    settings = DebiasingSettings(centre="population")
    base = methods.biased(model, users, settings)[0]
    debiased = methods.BUILT_IN_METHODS[method](model, users, settings)[0]

    def at(strength):
        debias = {"method": method, "centre": "population", "strength": strength}
        return scores(inputs, profile, type="logit", fold_in_penalty=3, debias=debias)

    assert (at(0) == base).all()
    assert (at(1) == debiased).all()
    assert at(0.25) == pytest.approx(0.75 * base + 0.25 * debiased)


def test_an_option_that_cannot_win_is_like_a_shorter_set(inputs, profile):
    inputs.choice_model.base.intercepts[0] = -500
    choices = [(["i1", "i2", "i3"], "i1")]
    ragged = scores(inputs, Profile([*choices, (["i4", "i5"], "i5")]), type="logit")
    padded = scores(inputs, Profile([*choices, (["i4", "i5", "i0"], "i5")]), type="logit")
    assert ragged == pytest.approx(padded)


def test_all_arms_share_one_fold_in_per_model(inputs, profile, monkeypatch):
    calls = []
    monkeypatch.setattr(shared_inputs, "FoldIn", lambda *a: calls.append(a) or FoldIn(*a))
    specs = specs_of(
        base={"type": "logit"},
        half={"type": "logit", "debias": {"strength": 0.5}},
        full={"type": "logit", "debias": {}},
        placebo={"type": "placebo", "of": "full"},
    )
    sets, chosen = zip(*profile.choices, strict=True)
    assert list(Recommenders(specs, inputs).recommend(sets, chosen, "male")) == list(specs)
    assert len(calls) == 2


def test_the_plain_types(inputs, profile):
    predicted = inputs.rating_model.predict(profile.ratings, inputs.pool)
    assert (scores(inputs, profile, type="item_knn") == predicted).all()
    intercepts = inputs.choice_model.base.intercepts
    assert (scores(inputs, profile, type="best_rated") == intercepts).all()
    by_ratings = scores(replace(inputs, choice_model=None), profile, type="best_rated")
    assert (by_ratings == inputs.rating_model.baselines).all()


def test_random_follows_the_seed_and_the_stream(inputs, profile):
    draws = [(1, ""), (1, ""), (2, ""), (1, "again")]
    orders = [ranking(inputs, profile, 5, *draw, type="random").items for draw in draws]
    assert orders[0] == orders[1]
    assert len(set(map(tuple, orders))) == 3


def test_a_column_may_have_decimal_commas_and_ties(tmp_path):
    catalogue = catalogue_of(unit_price=["2,5", "10", "−1", "2,5"])
    inputs = SharedInputs(catalogue, catalogue.ids, tmp_path)
    assert ranking(inputs, Profile(), type="column", column="Unit price").items == list("badc")


@pytest.mark.parametrize(
    "treated",
    [
        {"type": "logit", "debias": {}},
        {"type": "logit", "rerank": {"type": "long_tail"}},
        {"type": "column", "column": "year"},
    ],
)
def test_the_placebo_costs_as_much_with_other_items(inputs, treated):
    specs = specs_of(
        base={"type": "logit"}, treated=treated, placebo={"type": "placebo", "of": "treated"}
    )
    lists = lists_for(Recommenders(specs, inputs), made_up_people(inputs, 60), 5)
    figures = figures_by_arm(lists, len(inputs.pool), GROUPS)
    base = figures["base"]
    cost = base["utility"] - figures["treated"]["utility"]
    assert base["utility"] - figures["placebo"]["utility"] == pytest.approx(cost, rel=0.1)
    for listed in lists:
        if listed.arm == "placebo" and max(listed.ranks["treated"]) == 5:
            assert max(listed.ranks["base"]) == 5
    if "debias" in treated:
        assert figures["treated"]["u_par_rank"] < 0.4 * base["u_par_rank"]
        assert figures["placebo"]["u_par_rank"] > 2 * figures["treated"]["u_par_rank"]


FILMS = catalogue_of(
    stars=["6", "5", "4", "3", "2", "1"],
    genres=["Drama", "drama", "Drama | Crime", "Comedy", "Comedy", "Horror"],
    popularity=["900", "80", "70", "60", "50", "4"],
)


@pytest.mark.parametrize(
    ("rerank", "profile", "expected"),
    [
        ({"type": "diversity"}, Profile(), "adbcef"),
        ({"type": "diversity", "weight": 0}, Profile(), "abcdef"),
        ({"type": "diversity", "candidates": 3, "weight": 1}, Profile(), "acbdef"),
        ({"type": "long_tail", "weight": 0.8}, Profile(), "feabcd"),
        ({"type": "long_tail", "weight": 0.2}, Profile(), "abcdef"),
        ({"type": "calibration"}, Profile(), "abcdef"),
        ({"type": "calibration"}, Profile([("ae", "e"), ("bf", "b")]), "adbcef"),
        ({"type": "calibration", "weight": 1}, Profile(ratings={"e": 5, "a": 1}), "deabcf"),
        ({"type": "calibration", "on": "popularity"}, Profile([("ae", "e")]), "bcadef"),
    ],
)
def test_worked_examples_of_reranking_without_a_model(tmp_path, rerank, profile, expected):
    inputs = SharedInputs(FILMS, FILMS.ids, tmp_path)
    found = ranking(inputs, profile, 2, type="column", column="stars", rerank=rerank)
    assert "".join(found.items) == expected
    assert found.scores.tolist() == [float(FILMS.cell(item, "stars")) for item in expected]


def test_a_worked_example_of_qualities(tmp_path):
    recommenders = Recommenders(
        specs_of(arm={"type": "random"}), SharedInputs(FILMS, FILMS.ids, tmp_path)
    )
    assert recommenders.for_person(Profile(), 0).qualities(["a", "c", "f"]) == pytest.approx(
        {"popularity": 100 * (5.5 + 3.5 + 0.5) / 18, "diversity": (1 - 0.5**0.5 + 1 + 1) / 3}
    )


@pytest.mark.parametrize("missing", ["choice_model", "rating_model"])
def test_more_weight_trades_utility_for_the_aim_under_either_model(inputs, missing):
    people = made_up_people(inputs, 10)
    base = "item_knn" if missing == "choice_model" else "logit"
    for kind, quality, direction in [
        ("diversity", "diversity", 1),
        ("long_tail", "popularity", -1),
    ]:
        arms = {f"w{w}": {"type": base, "rerank": {"type": kind, "weight": w}} for w in (0, 0.5, 1)}
        recommenders = Recommenders(specs_of(**arms), replace(inputs, **{missing: None}))
        rows = figures_by_arm(lists_for(recommenders, people, 5), 80).values()
        assert (direction * np.diff([row[quality] for row in rows]) > 0).all()
        assert (np.diff([row["utility"] for row in rows]) < 0).all()


def test_a_reranker_needs_a_model_only_where_the_catalogue_cannot_do():
    bare = catalogue_of(category=["same", "same"])
    for kind in ("diversity", "long_tail", "calibration"):
        specs = specs_of(arm={"type": "random", "rerank": {"type": kind}})
        assert needs("arm", specs, FILMS) == set()
        assert needs("arm", specs, bare) == {"any_model"}


def test_a_missing_model_is_named(inputs):
    specs = specs_of(full={"type": "logit", "debias": {}}, sham={"type": "placebo", "of": "full"})
    assert needs("sham", specs) == {"choices", "choice_model", "groups"}
    groupless = replace(inputs.choice_model, groups=())
    for model, message in [(None, "a choice model"), (groupless, "trained with groups")]:
        with pytest.raises(InputError, match=f"recommenders.sham: .*{message}"):
            Recommenders(specs, replace(inputs, choice_model=model))


@pytest.mark.parametrize(
    "table", [{"type": "popular"}, {"type": "logit", "rerank": {"type": "long_tail"}}]
)
def test_a_model_that_knows_no_popularity_is_refused(inputs, table):
    inputs.choice_model.met_by[:] = 7
    with pytest.raises(InputError, match="equally popular"):
        Recommenders(specs_of(arm=table), inputs)


def test_best_rated_is_refused_where_no_item_is_better(inputs):
    inputs.choice_model.base.intercepts[:] = 0
    with pytest.raises(InputError, match="equally good"):
        Recommenders(specs_of(arm={"type": "best_rated"}), inputs)


def test_each_treatment_has_a_debrief_of_its_own():
    specs = specs_of(
        **{f"s{s}": {"type": "logit", "debias": {"strength": s}} for s in (0, 0.5, 1, 2)},
        **{k: {"type": "logit", "rerank": {"type": k}} for k in ("diversity", "long_tail")},
        sham={"type": "placebo", "of": "full"},
    )
    for language in ("en", "de"):
        assert len({default_debrief(name, specs)[language] for name in specs}) == len(specs)
    assert "50%" in default_debrief("s0.5", specs)["en"]
    assert "adjusted" not in default_debrief("s0", specs)["en"]
