"""Test the fit of a choice model against its documented loss and planted effects."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting import loss
from recommender_core.models.fitting.from_choices import fit_both, train_choice_model
from recommender_core.models.fitting.logit import fit_logit, random_start, rebalance
from recommender_core.models.fitting.newcomers import first_choices, fold_in_all

DEFAULTS = TrainingSettings()


def fitted(data):
    return fit_both(data, DEFAULTS, random_start(data.choices, DEFAULTS, 0))


def live_fold_in(factors, data, sets):
    choices = data.choices
    own = [np.flatnonzero(choices.user == user)[:sets] for user in range(len(choices.users))]
    return np.array(
        [
            fold_in(factors, choices.options[rows], choices.chosen[rows], sign)
            for rows, sign in zip(own, data.groups.sign, strict=True)
        ]
    )


@pytest.mark.parametrize("dense_limit", [0, 1000], ids=["sparse", "dense"])
def test_the_fit_is_a_minimum_of_the_documented_loss(planted, monkeypatch, dense_limit):
    monkeypatch.setattr(loss, "_DENSE_LIMIT", dense_limit)
    monkeypatch.setattr(loss, "_BATCH_SIZE", 1000)  # Some users' choices fall into two batches.
    choices, sign = planted.data.choices, planted.data.groups.sign
    factors, embeddings = fit_logit(choices, DEFAULTS, random_start(choices, DEFAULTS, 0), sign)
    users = np.c_[embeddings, np.ones(90), sign]
    items = np.c_[factors.vectors, factors.intercepts, factors.group_effects]
    penalties = [DEFAULTS.embedding_penalty] * 32
    penalties += [DEFAULTS.intercept_penalty, DEFAULTS.group_penalty]
    shown = (choices.options[..., None] == np.arange(24)).any(axis=1)
    picked, whose = np.eye(24, dtype=bool)[choices.chosen], np.eye(90)[choices.user]

    def documented(flat):
        u, v = np.split(flat.reshape(-1, 34), [90])
        logs = log_softmax(np.where(shown, (u @ v.T)[choices.user], -np.inf), axis=1)
        errors = whose.T @ (np.exp(logs) - picked)
        free = np.arange(34) < 32
        value = (penalties * (free * (u**2).sum(axis=0) + (v**2).sum(axis=0))).sum() / 2
        gradient = np.r_[free * (errors @ v + penalties * u), errors.T @ u + penalties * v]
        return value - logs[picked].sum(), gradient.ravel()

    ours = np.r_[users, items].ravel()
    best = minimize(documented, ours, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    assert documented(ours)[0] - best.fun < 1e-4 * best.fun
    assert factors.group_effects == pytest.approx(best.x.reshape(-1, 34)[90:, -1], abs=0.05)


def test_the_planted_group_effect_is_found(planted):
    model = train_choice_model(planted.data, DEFAULTS)
    assert (model.groups, model.mean_sign) == (("old", "young"), pytest.approx(44 / 90))
    assert np.corrcoef(model.deconfounded.group_effects, planted.effect)[0, 1] > 0.9
    assert not model.base.group_effects.any()


def test_the_same_seed_gives_the_same_model_on_any_number_of_threads(planted):
    prints = []
    for seed, threads in ((1, 1), (1, 2), (2, 1)):
        with threadpool_limits(threads):
            prints.append(train_choice_model(planted.data, DEFAULTS, seed).fingerprint)
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.parametrize("name", sorted(set(TrainingSettings.model_fields) - {"tuning_share"}))
def test_each_setting_changes_the_model(planted, name):
    changed = TrainingSettings(**{name: 2 * getattr(DEFAULTS, name)})
    models = (train_choice_model(planted.data, settings) for settings in (DEFAULTS, changed))
    assert len({model.fingerprint for model in models}) == 2


@pytest.mark.parametrize("sets", [3, 10, 100])
def test_new_embeddings_are_as_long_as_trained_ones(planted, sets):
    model = train_choice_model(planted.data, DEFAULTS, fold_in_sets=sets)
    fits = fitted(planted.data).sharpened(DEFAULTS.sharpening)
    for part in ("base", "deconfounded"):
        new = live_fold_in(getattr(model, part), planted.data, sets)
        lengths = np.linalg.norm([new, getattr(fits, part).embeddings], axis=2).mean(axis=1)
        assert lengths[0] == pytest.approx(lengths[1], rel=0.03)


def test_the_evaluation_folds_in_as_the_live_study_does(planted):
    data, factors = planted.data, fitted(planted.data).deconfounded.factors
    first = first_choices(data.choices, np.arange(90), 10)
    live = live_fold_in(replace(factors, fold_in_penalty=2.0), data, 10)
    assert fold_in_all(factors, first, data.groups.sign, 2.0) == pytest.approx(live, abs=0.01)


def test_sharpening_is_a_power_of_the_singular_values(planted):
    fit = fitted(planted.data).base
    before, after = (
        np.linalg.svd(f.embeddings @ f.factors.vectors.T)[1] for f in (fit, fit.sharpened(1))
    )
    expected = before**2 * np.linalg.norm(before) / np.linalg.norm(before**2)
    assert after == pytest.approx(expected, abs=0.02 * before[0])


def test_one_choice_trains_and_unseen_items_stay_average(planted):
    choices = planted.data.choices.subset(np.array([0]))
    model = train_choice_model(replace(planted.data, choices=choices, groups=None), DEFAULTS)
    unseen = np.setdiff1d(np.arange(24), choices.options)
    assert model.base.intercepts.argmax() == choices.chosen[0]
    assert not model.base.vectors[unseen].any()
    assert model.base.fold_in_penalty == DEFAULTS.embedding_penalty


@pytest.mark.parametrize("people", [3, 40])
def test_balancing_keeps_the_utilities_and_lowers_the_penalties(people):
    rng = np.random.default_rng(0)
    users = np.c_[rng.normal(2, 3, (people, 5)), np.ones(people), rng.choice([-1, 1], people)]
    items = rng.normal(0, 0.3, (12, 7))
    new_users, new_items = rebalance(users, items, DEFAULTS)
    assert new_users @ new_items.T == pytest.approx(users @ items.T)
    u, v = new_users[:, :5], new_items[:, :5]
    assert u.T @ u == pytest.approx(v.T @ v)
    assert (u**2).sum() + (new_items**2).sum() < (users[:, :5] ** 2).sum() + (items**2).sum()
