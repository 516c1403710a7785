"""Test what every recommender promises, alone and under each re-ranker."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.registry import SETTINGS, needs, qualities_available
from recommender_core.models.recommenders.rerankers import RERANKERS
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import specs_of

EXAMPLES = {
    "logit": {"type": "logit"},
    "debiased": {"type": "logit", "debias": {"strength": 0.5}},
    "own_method": {"type": "logit", "debias": {"method": "halved"}},
    "placebo": {"type": "placebo", "of": "treated"},
    "item_knn": {"type": "item_knn"},
    "popular": {"type": "popular"},
    "best_rated": {"type": "best_rated"},
    "random": {"type": "random"},
    "column": {"type": "column", "column": "year"},
    "plugin": {"type": "plugins/near.py:score"},
}
PLUGIN = """
def score(profile, items, context):
    year = lambda item: float(context.catalogue.cell(item, "year"))
    liked = [picked for _, picked in profile.choices] + list(profile.ratings)
    return [
        context.rng.random() + sum(1 / (1 + abs(year(item) - year(own))) for own in liked)
        for item in items
    ]
"""


@pytest.fixture(params=[None, *RERANKERS])
def rerank(request):
    return {"rerank": {"type": request.param}} if request.param else {}


@pytest.fixture(params=EXAMPLES)
def specs(request, rerank, write):
    write("plugins/near.py", PLUGIN)
    write("methods.py", "def halved(m, users, s): return m.base.scores(users.base / 2)")
    treated = {"treated": {"type": "logit", "debias": {}}} if request.param == "placebo" else {}
    return specs_of(arm=EXAMPLES[request.param] | rerank, **treated)


def test_every_type_has_an_example_and_a_schema():
    assert set(SETTINGS) <= {example["type"] for example in EXAMPLES.values()}
    assert all(not model.model_json_schema()["additionalProperties"] for model in SETTINGS.values())


def test_it_ranks_the_pool_less_own_and_excluded_items(specs, inputs, profile):
    person = Recommenders(specs, inputs).for_person(profile, 1)
    pool = inputs.pool
    own = {*profile.ratings, *(picked for _, picked in profile.choices)}
    best = person.ranking("arm", 5).items[:5]
    for count, exclude in [(5, best), (0, []), (1, ["other"]), (99, []), (5, pool[1:]), (5, pool)]:
        ranking = person.ranking("arm", count, exclude)
        assert sorted(ranking.items) == sorted(set(pool) - own - set(exclude))
        assert np.isfinite(ranking.scores).sum() == len(ranking.items)
        if not specs["arm"].rerank and specs["arm"].type != "placebo":
            assert (np.diff(ranking.scores) <= 0).all()


def test_it_repeats_itself_and_changes_nothing(specs, inputs, profile):
    recommenders = Recommenders(specs, inputs)
    before = copy.deepcopy(profile)
    person = recommenders.for_person(profile, 1)
    first = person.ranking("arm", 5)
    expected = copy.deepcopy(first)
    first.items.reverse()
    first.scores[:] = 0
    person.because("arm", inputs.pool[0])
    recommenders.for_person(Profile(), 2).ranking("arm", 3)
    for asked in (person, recommenders.for_person(profile, 1)):
        assert asked.ranking("arm", 5).items == expected.items
        assert (asked.ranking("arm", 5).scores == expected.scores).all()
    assert profile == before


def test_what_it_says_it_needs_is_enough(specs, inputs, profile):
    needed = needs("arm", specs, inputs.catalogue)
    keeps_choice_model = bool(needed & {"choice_model", "any_model"})
    least = replace(
        inputs,
        choice_model=inputs.choice_model if keeps_choice_model else None,
        rating_model=inputs.rating_model if "rating_model" in needed else None,
    )
    person = Recommenders(specs, least).for_person(profile, 1)
    qualities = person.qualities(person.ranking("arm", 5).items[:5])
    assert (qualities.pop("stereotypy", None) is not None) == keeps_choice_model
    assert tuple(qualities) == qualities_available(specs, inputs.catalogue)
    assert np.isfinite(list(qualities.values())).all()


def test_its_debrief_is_there_unless_it_is_a_plugin(specs):
    debrief = default_debrief("arm", specs)
    assert set(debrief) == (set() if is_plugin(specs["arm"].type) else {"en", "de"})
    assert all(text.endswith(".") and "{" not in text for text in debrief.values())


@pytest.mark.parametrize("rerank", [{}])
def test_because_and_match_follow_from_the_scores(specs, inputs, profile):
    recommenders = Recommenders(specs, inputs)
    plain = recommenders
    if specs["arm"].type == "placebo":  # The disturbance is no doing of the person's.
        plain = Recommenders(specs_of(arm={"type": "logit"}), inputs)

    def scores(**changes):
        person = plain.for_person(replace(profile, **changes), 1, withheld=profile.own_items)
        ranking = person.ranking("arm", 5)
        return dict(zip(*ranking, strict=True))

    without = {
        picked: scores(choices=[choice for choice in profile.choices if choice[1] != picked])
        for _, picked in profile.choices
    } | {
        rated: scores(ratings={item: r for item, r in profile.ratings.items() if item != rated})
        for rated in profile.ratings
    }
    full = scores()
    lowest, highest = min(full.values()), max(full.values())
    person = recommenders.for_person(profile, 1)
    for item in full:
        reason = min(without, key=lambda own: without[own][item])
        raised = without[reason][item] < full[item] - 1e-7
        assert person.because("arm", item) == (reason if raised else None)
        share = (full[item] - lowest) / (highest - lowest)
        assert abs(person.match("arm", item) - 100 * share) <= 0.5 + 1e-9
