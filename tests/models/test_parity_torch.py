"""Test the differentiable fold-in against the live study's, and what the fit may change."""

from pathlib import Path

import numpy as np
import pytest

from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import Factors
from recommender_core.models.choice.settings import ParitySettings
from recommender_core.models.fitting.parity import StandIns, fit_parity

ITEMS, PEOPLE = 12, 40


@pytest.fixture(scope="module")
def people():
    """Return a model, and stand-ins who differ in their numbers of sets and of options."""
    rng = np.random.default_rng(0)
    base = Factors(rng.normal(size=(ITEMS, 3)), rng.normal(size=ITEMS), np.zeros(ITEMS), 1.5)
    user = np.repeat(np.arange(PEOPLE), rng.integers(2, 7, PEOPLE))
    options = rng.random((len(user), ITEMS)).argsort(axis=1)[:, :4]
    options[::3, 3] = NO_OPTION
    sign = np.where(np.arange(PEOPLE) % 2, 1.0, -1.0)
    place = (base.vectors[options[:, :3], 0] * sign[user, None]).argmax(axis=1)
    chosen = options[np.arange(len(user)), place]
    choices = Choices(("",) * PEOPLE, ("",) * ITEMS, user, options, chosen)
    return base, StandIns(choices, sign, np.full(PEOPLE, 1 / PEOPLE), (20, 20))


def live_embeddings(factors, choices):
    own = [choices.subset(choices.user == user) for user in range(PEOPLE)]
    return np.array([fold_in(factors, each.options, each.chosen) for each in own])


@pytest.mark.parametrize("distance", [0.02, 1])
def test_the_fold_in_and_its_gradient_are_the_live_studys(people, distance):
    import torch

    from recommender_core.models.fitting.parity_torch import _FoldIn

    base, stand_ins = people
    rng = np.random.default_rng(1)
    moved = np.c_[base.vectors, base.intercepts] + rng.normal(0, distance, (ITEMS, 4))

    def live(items):
        factors = Factors(items[:, :-1], items[:, -1], base.group_effects, base.fold_in_penalty)
        return live_embeddings(factors, stand_ins.choices)

    items = torch.tensor(moved, dtype=torch.float32, requires_grad=True)
    embeddings = _FoldIn(base, stand_ins).embeddings(items)
    assert embeddings.detach().numpy() == pytest.approx(live(moved), abs=0.01)

    embeddings.square().sum().backward()
    direction = items.grad.numpy() / items.grad.norm().item()
    above, below = ((live(moved + step * direction) ** 2).sum() for step in (1e-3, -1e-3))
    assert items.grad.norm().item() == pytest.approx((above - below) / 2e-3, rel=0.02)


def test_the_gap_closes_with_the_strength_and_nothing_else_moves(people):
    base, stand_ins = people
    sign = stand_ins.sign

    def centred_scores(folding, scoring):
        scores = scoring.scores(live_embeddings(folding, stand_ins.choices))
        return scores - scores.mean(axis=1, keepdims=True)

    def gap(scores):
        return np.abs(scores[sign > 0].mean(axis=0) - scores[sign < 0].mean(axis=0)).mean()

    before = centred_scores(base, base)
    faint, weak, full = (
        centred_scores(*fit_parity(base, stand_ins, np.arange(ITEMS), settings, Path()))
        for settings in (ParitySettings(strength=strength) for strength in (1e-5, 0.03, 1))
    )
    assert faint == pytest.approx(before, abs=0.01)
    assert gap(full) < 0.1 * gap(before) < gap(weak) < 0.7 * gap(before)
