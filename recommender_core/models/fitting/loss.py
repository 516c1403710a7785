"""Compute the loss of multinomial-logit matrix factorisation, and its analytic gradient."""

import numpy as np
from scipy import sparse

from recommender_core.files.arrays import Rows, Singles
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.choice.settings import TrainingSettings

_BATCH_SIZE = 12_000
"""So many choices are worked on at a time, which keeps their arrays in the processor's cache."""
_DENSE_LIMIT = 12
"""A full matrix of users by items is faster if it has at most so many cells per option shown."""


class LogitLoss:
    """LogitLoss is a function of the parameters: the choices' summed loss, plus the penalties.

    A user's row is (embedding, 1, sign) and an item's is (vector, intercept, group effect), so
    that a utility is one dot product. The users' rows are stacked above the items' in one matrix.
    """

    def __init__(self, choices: Choices, settings: TrainingSettings) -> None:
        user_count = len(choices.users)
        item_count = len(choices.items)
        dimensions = settings.dimensions
        self._user_count = user_count
        by_user = np.argsort(choices.user, kind="stable")
        self._batches = [
            _ChoiceBatch(choices.subset(by_user[start : start + _BATCH_SIZE]))
            for start in range(0, len(by_user), _BATCH_SIZE)
        ]

        self.penalties = np.zeros((user_count + item_count, dimensions + 2), np.float32)
        self.penalties[:, :dimensions] = settings.embedding_penalty
        self.penalties[user_count:, dimensions] = settings.intercept_penalty
        self.penalties[user_count:, dimensions + 1] = settings.group_penalty

        is_shown = choices.options != NO_OPTION
        options_seen = np.bincount(choices.user, is_shown.sum(axis=1), user_count)
        times_shown = np.bincount(choices.options[is_shown], minlength=item_count)
        self.showings = np.append(options_seen, times_shown)
        """A user's entry counts the options that they saw, and an item's how often it was shown."""

    def __call__(self, parameters: Singles) -> tuple[float, Singles]:
        """Return the loss and its gradient."""
        gradient = self.penalties * parameters
        value = np.einsum("rk,rk->r", gradient, parameters).sum(dtype=float) / 2
        items = parameters[self._user_count :]
        for batch in self._batches:
            batch_value, user_gradient, item_gradient = batch.loss(parameters[batch.users], items)
            value += batch_value
            gradient[batch.users] += user_gradient
            gradient[self._user_count :] += item_gradient
        return float(value), gradient


class _ChoiceBatch:
    """A _ChoiceBatch computes the loss of some choices, which must be sorted by their users."""

    def __init__(self, choices: Choices) -> None:
        self.users = slice(choices.user[0], choices.user[-1] + 1)
        # The matrices are options by sets, so that sums over a set's options run along long rows.
        options = np.ascontiguousarray(choices.options.T)
        is_padding = options == NO_OPTION
        self._is_padding = is_padding if is_padding.any() else None
        self._picked = (options == choices.chosen).astype(np.float32)

        user = choices.user - self.users.start
        options = np.where(is_padding, choices.chosen, options)
        item_count = len(choices.items)
        self._pairs: _DensePairs | _SparsePairs
        if (user[-1] + 1) * item_count <= _DENSE_LIMIT * options.size:
            self._pairs = _DensePairs(user, options, item_count)
        else:
            self._pairs = _SparsePairs(user, options, item_count)

    def loss(self, users: Singles, items: Singles) -> tuple[float, Singles, Singles]:
        """Return the loss, and its gradients by the users' rows and by the items' rows."""
        utilities = self._pairs.products(users, items)
        chosen_utility = np.einsum("os,os->s", utilities, self._picked)
        if self._is_padding is not None:
            utilities[self._is_padding] = -np.inf
        highest = utilities.max(axis=0)
        utilities -= highest
        # The errors are the predicted probabilities less the picks. They reuse the array for speed.
        errors = np.exp(utilities, out=utilities)
        totals = errors.sum(axis=0)
        errors /= totals
        errors -= self._picked
        value = (np.log(totals) + highest - chosen_utility).sum(dtype=float)
        return value, *self._pairs.gradients(errors, users, items)


class _DensePairs:
    """_DensePairs multiplies every user with every item, which is fastest with few items.

    `user` gives each set's user, sorted and counted from 0. `options` is options by sets.
    """

    def __init__(self, user: Rows, options: Rows, item_count: int) -> None:
        self._cells = user * item_count + options

    def products(self, users: Singles, items: Singles) -> Singles:
        """Return the product of each option's row with its user's, as options by sets."""
        return (users @ items.T).take(self._cells)

    def gradients(
        self, weights: Singles, users: Singles, items: Singles
    ) -> tuple[Singles, Singles]:
        """Return the gradients of the products' weighted sum, by `users` and by `items`."""
        matrix = np.zeros((len(users), len(items)), np.float32)
        np.add.at(matrix.ravel(), self._cells.ravel(), weights.ravel())
        return matrix @ items, matrix.T @ users


class _SparsePairs:
    """_SparsePairs gives what _DensePairs does, but multiplies only the pairs that were shown."""

    def __init__(self, user: Rows, options: Rows, item_count: int) -> None:
        self._user = user
        self._options = options
        row_starts = len(options) * np.append(0, np.bincount(user).cumsum())
        zeros = np.zeros(options.size, np.float32)
        shape = (len(row_starts) - 1, item_count)
        self._matrix = sparse.csr_array((zeros, options.T.ravel(), row_starts), shape)

    def products(self, users: Singles, items: Singles) -> Singles:
        by_set = users.take(self._user, axis=0)
        return np.array(
            [np.einsum("sk,sk->s", by_set, items.take(row, 0)) for row in self._options]
        )

    def gradients(
        self, weights: Singles, users: Singles, items: Singles
    ) -> tuple[Singles, Singles]:
        self._matrix.data = weights.T.ravel()
        return self._matrix @ items, self._matrix.T @ users
