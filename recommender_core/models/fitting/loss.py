"""The loss of multinomial-logit matrix factorisation, with its analytic gradient."""

import numpy as np

from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.lbfgs import Singles
from recommender_core.models.fitting.pairs import pairs_of

_BLOCK = 12_000
"""So many choices are worked on at a time, which keeps their arrays in the processor's cache."""


class Loss:
    """The summed loss of the choices, plus the penalties.

    A user's row is (embedding, 1, sign) and an item's is (vector, intercept, group effect), so
    that a utility is one dot product. Users' and items' rows are stacked in one matrix.
    """

    def __init__(self, choices: Choices, settings: TrainingSettings) -> None:
        self._users = len(choices.users)
        items, k = len(choices.items), settings.dimensions
        order = np.argsort(choices.user, kind="stable")
        self._blocks = [
            _Block(choices.subset(order[start : start + _BLOCK]))
            for start in range(0, len(order), _BLOCK)
        ]
        self.penalties = np.full((self._users + items, k + 2), settings.embedding_penalty, "f4")
        self.penalties[:, k:] = settings.intercept_penalty, settings.group_penalty
        self.penalties[: self._users, k:] = 0
        shown = choices.options != NO_OPTION
        by_user = np.bincount(choices.user, shown.sum(axis=1), self._users)
        self.showings = np.append(by_user, np.bincount(choices.options[shown], minlength=items))

    def __call__(self, rows: Singles) -> tuple[float, Singles]:
        """The value and the gradient."""
        gradient = self.penalties * rows
        value = np.einsum("rk,rk->r", gradient, rows).sum(dtype=float) / 2
        for block in self._blocks:
            own, by_user, by_item = block.loss(rows[block.users], rows[self._users :])
            value += own
            gradient[block.users] += by_user
            gradient[self._users :] += by_item
        return float(value), gradient


class _Block:
    """Choices in the order of their users."""

    def __init__(self, choices: Choices) -> None:
        self.users = slice(choices.user[0], choices.user[-1] + 1)
        # Options by sets, so that sums over a set's options run along long rows.
        options = np.ascontiguousarray(choices.options.T)
        padding = options == NO_OPTION
        self._padding = padding if padding.any() else None
        self._picked = (options == choices.chosen).astype(np.float32)
        filled = np.where(padding, choices.chosen, options)
        self._pairs = pairs_of(choices.user - self.users.start, filled, len(choices.items))

    def loss(self, users: Singles, items: Singles) -> tuple[float, Singles, Singles]:
        """The value, and its gradients by the users' and the items' rows."""
        utilities = self._pairs.products(users, items)
        chosen = np.einsum("os,os->s", utilities, self._picked)
        if self._padding is not None:
            utilities[self._padding] = -np.inf
        highest = utilities.max(axis=0)
        utilities -= highest
        errors = np.exp(utilities, out=utilities)
        totals = errors.sum(axis=0)
        errors /= totals
        errors -= self._picked
        value = (np.log(totals) + highest - chosen).sum(dtype=float)
        return value, *self._pairs.gradients(errors, users, items)
