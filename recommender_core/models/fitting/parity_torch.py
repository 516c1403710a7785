"""Fine-tune a choice model's items against a penalty on the scores of people who are folded in.

This is the only module that imports torch. Start reading at `fine_tune`, and see
docs/paper-debiasing.md for the method.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from recommender_core.files.arrays import Rows, Singles
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.model import Factors, ParityFactors
from recommender_core.models.fitting.lbfgs import minimise
from recommender_core.models.fitting.newcomers import count_earlier_choices, fold_in_all
from recommender_core.models.own_code import RecommenderError, explaining_failures

if TYPE_CHECKING:
    from recommender_core.models.fitting.parity import StandIns

Penalty = Callable[[Tensor, Tensor], Tensor]
"""A penalty takes scores, people by items, and each person's group sign. It returns a scalar."""

_PENALTY_WEIGHT = 10.0
"""At a strength of 1, the penalty counts so much more than the change of the scores."""
_PARAMETER_WEIGHT = 0.05
"""The change of the parameters counts so much, which holds those that the data leave open."""
_MAX_STEPS = 40
_TOLERANCE = 3e-3
"""The search ends when steps gain less than this share of what the first step promised."""
_FIRST_STEP = 0.1
"""The first step moves no parameter further than this."""
_FOLD_IN_TOLERANCE = 0.03
"""A last Newton step above this share of the embeddings' length means that they are not exact."""
_MAX_GROWTH = 10
"""A penalty has no minimum if it spreads the scores so many times as wide, and keeps falling."""


def non_parity(scores: Tensor, sign: Tensor) -> Tensor:
    """Return the mean squared gap between the groups' mean scores of an item."""
    gaps = scores[sign > 0].mean(dim=0) - scores[sign < 0].mean(dim=0)
    return gaps.square().mean()


def fine_tune(
    base: Factors, stand_ins: "StandIns", pool: Rows, penalty: Penalty, strength: float
) -> ParityFactors:
    """Return the factors that lower the penalty with the least change to the stand-ins' scores.

    The loss has no term that the base model could still improve on. So whatever differs between
    a base arm and this one is the penalty's doing, and not that of further training.

    Two kinds of parameter are learned. One linear map changes all items alike, and acts through
    the fold-in. Each item of the pool also has a change of its own, which acts only on its score.
    In the fold-in, such own changes would learn which users picked a rare item, and that does
    nothing for newcomers.
    """
    with _one_torch_thread():
        fold_in = _FoldIn(base, stand_ins)
        start = _tensor(np.c_[base.vectors, base.intercepts])
        sign, weight = _tensor(stand_ins.sign), _tensor(stand_ins.weight)
        pool_rows = torch.as_tensor(pool)
        # On this scale, a step in the map moves the items about as far as one in their own changes.
        map_input = start[:, :-1] / max(float(np.linalg.norm(base.vectors, 2)), 1.0)
        no_change = torch.zeros(len(pool) + map_input.shape[1], start.shape[1])

        def items_after(changes: Tensor) -> tuple[Tensor, Tensor]:
            """Return the items as the fold-in uses them, and as they are scored."""
            own_changes, linear_map = changes[: len(pool)], changes[len(pool) :]
            mapped = start + map_input @ linear_map
            return mapped, mapped.index_add(0, pool_rows, own_changes)

        def scores_after(changes: Tensor) -> Tensor:
            mapped, scored = items_after(changes)
            scores = _utilities(fold_in.embeddings(mapped), scored[pool_rows])
            # Adding a constant to a person's scores changes no list, and must meet no penalty.
            return scores - scores.mean(dim=1, keepdim=True)

        base_scores = scores_after(no_change)

        def loss_and_gradient(point: Singles) -> tuple[float, Singles]:
            changes = torch.tensor(point).view_as(no_change).requires_grad_()
            scores = scores_after(changes)
            loss = (
                weight @ (scores - base_scores).square().mean(dim=1)
                + _PENALTY_WEIGHT * strength * penalty(scores, sign)
                + _PARAMETER_WEIGHT * changes.square().sum() / len(pool)
            )
            (gradient,) = torch.autograd.grad(loss, changes)
            return loss.item(), gradient.numpy().ravel()

        best = _search(loss_and_gradient, no_change.numpy().ravel())
        mapped, scored = items_after(torch.tensor(best).view_as(no_change))
    return ParityFactors(_as_factors(base, mapped), _as_factors(base, scored))


def _search(
    loss_and_gradient: Callable[[Singles], tuple[float, Singles]], start: Singles
) -> Singles:
    """Minimise the loss, on a scale that makes the first step small whatever the penalty's is."""
    first_loss, first_gradient = loss_and_gradient(start)
    if not first_gradient.any():
        return start
    scale = _FIRST_STEP / float(np.abs(first_gradient).max())

    def scaled(point: Singles) -> tuple[float, Singles]:
        is_start = point is start
        loss, gradient = (first_loss, first_gradient) if is_start else loss_and_gradient(point)
        return scale * loss, scale * gradient

    tolerance = _TOLERANCE * scale**2 * float(first_gradient @ first_gradient)
    return minimise(scaled, start, tolerance, _MAX_STEPS)[0]


class _FoldIn:
    """_FoldIn finds the stand-ins' embeddings in a way that torch can differentiate.

    It takes two Newton steps from embeddings that were exact for nearby items. Their Hessians are
    kept until the items have moved so far that two steps no longer suffice.

    `items` is always a matrix whose rows hold an item's vector and then its intercept.
    """

    def __init__(self, base: Factors, stand_ins: "StandIns") -> None:
        self._base = base
        self._choices = choices = stand_ins.choices
        place = count_earlier_choices(choices)
        # The axes are people, options and sets, as torch's softmax is slow along a short last one.
        shape = (len(choices.users), choices.options.shape[1], place.max() + 1)
        options = np.full(shape, NO_OPTION)
        options[choices.user, :, place] = choices.options
        is_chosen = np.zeros(shape, dtype=bool)
        is_chosen[choices.user, :, place] = choices.options == choices.chosen[:, None]
        # A missing set becomes one with a single option, which says nothing about the person.
        is_chosen[:, 0] |= ~is_chosen.any(axis=1)
        self._padding = _tensor(np.where((options == NO_OPTION) & ~is_chosen, -np.inf, 0))
        self._is_chosen = _tensor(is_chosen)
        self._options = torch.as_tensor(options.clip(0)).flatten(1)
        self._exact = torch.zeros(shape[0], base.vectors.shape[1])
        self._solve_exactly(base)

    def embeddings(self, items: Tensor) -> Tensor:
        embeddings, last_step = self._two_steps(items)
        if last_step.norm() > _FOLD_IN_TOLERANCE * self._exact.norm():
            self._solve_exactly(_as_factors(self._base, items))
            embeddings, _ = self._two_steps(items)
        return embeddings

    def _two_steps(self, items: Tensor) -> tuple[Tensor, Tensor]:
        """Return the embeddings after two Newton steps, and the second of those steps."""
        embeddings = self._exact
        for _ in range(2):
            errors = (self._probabilities(embeddings, items) - self._is_chosen).flatten(1)
            by_item = torch.zeros(len(errors), len(items)).scatter_add(1, self._options, errors)
            gradient = by_item @ items[:, :-1] + self._base.fold_in_penalty * embeddings
            step = (gradient[:, None] @ self._inverse_hessians)[:, 0]
            embeddings = embeddings - step
        return embeddings, step

    def _probabilities(self, embeddings: Tensor, items: Tensor) -> Tensor:
        shown = _utilities(embeddings, items).gather(1, self._options)
        return (shown.view_as(self._padding) + self._padding).softmax(dim=1)

    def _solve_exactly(self, factors: Factors) -> None:
        """Fold the stand-ins in as the live study would, and invert the Hessians at the result."""
        penalty = factors.fold_in_penalty
        no_group = np.zeros(len(self._exact))
        start = self._exact.double().numpy()
        self._exact = _tensor(fold_in_all(factors, self._choices, no_group, penalty, start))
        items = _tensor(np.c_[factors.vectors, factors.intercepts])
        probabilities = self._probabilities(self._exact, items)
        vectors = items[:, :-1][self._options]
        weighted = vectors * probabilities.flatten(1)[..., None]
        means = weighted.view(*probabilities.shape, -1).sum(dim=1)
        ridge = penalty * torch.eye(vectors.shape[-1])
        self._inverse_hessians = torch.linalg.inv(vectors.mT @ weighted - means.mT @ means + ridge)


def with_checks(function: Callable[..., object], name: str, file: Path) -> Penalty:
    """Wrap a researcher's penalty, so that each way in which it can fail gets a clear error."""
    first_value: float | None = None
    widest_spread = 0.0

    def fault(message: str) -> RecommenderError:
        return RecommenderError(message, file=file, place=name)

    def checked(scores: Tensor, sign: Tensor) -> Tensor:
        nonlocal first_value, widest_spread
        is_first_call = first_value is None
        # The function gets copies, and the same random numbers in each call.
        given = scores.detach().requires_grad_()
        with explaining_failures(file), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            value = function(given.clone(), sign.clone())
        if not isinstance(value, Tensor) or value.numel() != 1:
            got = type(value).__name__
            if isinstance(value, Tensor):
                got = f"a tensor of shape {tuple(value.shape)}"
            raise fault(
                f"A penalty must return one number as a torch tensor, and this returns {got}. "
                "Compute it from `scores` with torch's functions, and end with .mean() or .sum()."
            )
        if not value.isfinite():
            raise fault(
                f"This penalty returns {value.item()}. Look for a division by 0, the mean of "
                "nobody, or the logarithm or root of a negative score."
            )
        gradient = None
        if value.requires_grad:
            with explaining_failures(file):
                (gradient,) = torch.autograd.grad(value.sum(), given, allow_unused=True)
        if gradient is None and not is_first_call:  # A penalty may be a plain 0 once it is met.
            gradient = torch.zeros_like(given)
        if gradient is None or (is_first_call and not gradient.any()):
            raise fault(
                "This penalty has no gradient, so training could not lower it. Compute it from "
                "`scores` with smooth torch functions: no ranks, rounding, .detach() or numpy."
            )
        if not gradient.isfinite().all():
            raise fault(
                "This penalty's gradient is NaN or infinite. Look for a root or a division at 0, "
                "and add a small number there."
            )
        # Training keeps the mean of each row at 0, so only differences within a row can act.
        within_rows = gradient - gradient.mean(dim=1, keepdim=True)
        if is_first_call and within_rows.abs().max() < 1e-4 * gradient.abs().max():
            raise fault(
                "This penalty depends only on each person's mean score, which is always 0 and "
                "changes no list. Compare the groups item by item, with .mean(dim=0)."
            )
        spread = scores.std().item()
        if first_value is None:
            first_value, widest_spread = value.item(), _MAX_GROWTH * max(spread, 0.1)
        elif spread > widest_spread and value.item() < first_value - abs(first_value):
            raise fault(
                "This penalty falls without end as the scores grow, so training finds no minimum. "
                "Make it 0 where the scores are fair, and positive elsewhere."
            )
        # This has the penalty's value and gradient, and its backward pass runs no foreign code.
        return value.detach().sum().float() + (gradient * (scores - scores.detach())).sum()

    return checked


def _utilities(embeddings: Tensor, items: Tensor) -> Tensor:
    return torch.addmm(items[:, -1], embeddings, items[:, :-1].T)


def _as_factors(base: Factors, items: Tensor) -> Factors:
    numbers = items.detach().double().numpy()
    return replace(base, vectors=numbers[:, :-1], intercepts=numbers[:, -1])


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Add up sums in one order within the block, so that the number of cores changes no model."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
