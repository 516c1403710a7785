"""A choice model from people who made no choices, but rated or clicked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel, Counts, Factors, Floats
from recommender_core.models.fitting.worth import AccuracyMeasure, Gains, gains_of
from recommender_core.tools.training.needs import ChoiceNeed, Rows

_PEOPLE_PER_GROUP_MEAN = 1000
Picks = tuple[Rows, Rows]
"""The options shown, and those chosen."""


@dataclass(frozen=True, eq=False)
class Feedback(ABC):
    matrix: sparse.csr_array
    """Users by items. A stored 0 is a rating of 0."""
    known_by: Counts | None = None
    """Where a study dealt the items at random: how many users of each had met it before."""
    origin: ClassVar[str]
    measure: ClassVar[AccuracyMeasure]
    can_be_asked_any_set: ClassVar[bool]
    """Otherwise `picks` are from random sets, however the study selects its own."""

    @classmethod
    def of(cls, user: Rows, item: Rows, value: Floats, shape: tuple[int, int]) -> Self:
        cells = user.astype(np.int32), item.astype(np.int32)
        return cls(sparse.csr_array((value.astype(np.float32), cells), shape))

    def of_users(self, users: Rows) -> Self:
        return replace(self, matrix=self.matrix[users])

    def own(self, user: int) -> Floats:
        """By item, NaN where the user left no trace."""
        entries = slice(*self.matrix.indptr[user : user + 2])
        values = np.full(self.matrix.shape[1], np.nan)
        values[self.matrix.indices[entries]] = self.matrix.data[entries]
        return values

    def by_entry(self, by_user: Floats) -> Floats:
        return np.repeat(by_user.astype(np.float32), np.diff(self.matrix.indptr))

    def with_values(self, values: np.ndarray) -> sparse.csr_array:
        matrix = self.matrix
        single = values.astype(np.float32, copy=False)
        return sparse.csr_array((single, matrix.indices, matrix.indptr), matrix.shape)

    @cached_property
    def counts(self) -> Floats:
        """How many users each item has."""
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1]).astype(float)

    @property
    def met_by(self) -> Counts:
        """Each item's popularity: how many people met it of their own accord."""
        return self.counts.astype(np.intp) if self.known_by is None else self.known_by

    @property
    @abstractmethod
    def baseline(self) -> Floats:
        """By item, the ranking that needs no model."""

    @abstractmethod
    def factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        """With each user's `sign`, the deconfounded model."""

    @abstractmethod
    def picks(
        self, user: int, need: ChoiceNeed, factors: Factors, rng: np.random.Generator
    ) -> Picks | None:
        """How the user would answer the study's sets, if enough is known of them."""

    @abstractmethod
    def judged(self, user: int, need: ChoiceNeed) -> tuple[Rows, Floats] | None:
        """Items that might be recommended and how the user likes each, if enough is known."""

    def gains(self, need: ChoiceNeed, trained: Rows, scored: Rows, seed: int) -> Iterator[Gains]:
        """Of the `scored` users, under a model that knows only the `trained`."""
        others, rng = self.of_users(trained), np.random.default_rng(seed)
        factors = others.factors(need.training.dimensions)
        for user in scored:
            judged = self.judged(user, need)
            picks = judged and self.picks(user, need, factors, rng)
            if judged and picks:
                scores = factors.scores(fold_in(factors, *picks, penalty=need.fold_in_penalty))
                yield gains_of([judged], need.top, scores, others.baseline, factors.intercepts)


def deal(items: Rows, sets: int, options: int, rng: np.random.Generator) -> Rows:
    """Sets by options, from as many shuffles of `items` as it takes."""
    per_deck = len(items) // options
    decks = rng.permuted(np.tile(items, (-(-sets // per_deck), 1)), axis=1)
    return decks[:, : per_deck * options].reshape(-1, options)[:sets]


def model_from_feedback(
    feedback: Feedback, groups: UserGroups | None, need: ChoiceNeed, about: Provenance, seed: int
) -> ChoiceModel:
    base = feedback.factors(need.training.dimensions)
    if groups is None:
        return ChoiceModel(
            need.items, about, base, base, (), base.vectors[:0], 0.0, feedback.met_by
        )
    sign, rng = groups.sign, np.random.default_rng(seed)
    members = (rng.permutation(np.flatnonzero(sign == own)) for own in (1, -1))
    means = np.array([_mean_embedding(feedback, base, users, need, rng) for users in members])
    deconfounded = feedback.factors(need.training.dimensions, sign)
    mean_sign = float(sign[sign != 0].mean())
    return ChoiceModel(
        need.items, about, base, deconfounded, groups.labels, means, mean_sign, feedback.met_by
    )


def _mean_embedding(
    feedback: Feedback, factors: Factors, users: Rows, need: ChoiceNeed, rng: np.random.Generator
) -> Floats:
    """After the study's few choices. The mean of all that is known would overcorrect."""
    embeddings = []
    for user in users:
        if picks := feedback.picks(user, need, factors, rng):
            embeddings.append(fold_in(factors, *picks, penalty=need.fold_in_penalty))
        if len(embeddings) == _PEOPLE_PER_GROUP_MEAN:
            break
    return np.mean(embeddings, axis=0) if embeddings else np.zeros(factors.vectors.shape[1])
