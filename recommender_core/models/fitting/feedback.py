"""Make a choice model from people who made no choices, but rated or clicked.

`from_ratings.py` and `from_interactions.py` each subclass `Feedback` for their kind of data.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from recommender_core.files.arrays import Counts, Floats, Mask, Rows
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.models.choice.fold_in import PASSED_WEIGHT, Evidence, FoldIn, Reactions
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.models.fitting.worth import GainWording, JudgedItems

_PEOPLE_PER_GROUP_MEAN = 1000


class SimulatedPicks(NamedTuple):
    """SimulatedPicks holds the choices that a user would make, with items named by their rows."""

    options: Rows
    """Each row holds the options of one set."""
    chosen: Rows


class Opinions(NamedTuple):
    """Opinions says what one user thinks of each item of the catalogue."""

    values: Floats
    """Higher is better. An item on which the user's opinion is unknown has NaN."""
    is_liked: Mask

    def best_first(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Sort these items by the user's opinion, with ties at random and unknown items last."""
        shuffled = rng.permutation(rows)
        return shuffled[np.argsort(-self.values[shuffled], kind="stable")]

    def favourites_among(self, rows: Rows, count: int, rng: np.random.Generator) -> Rows:
        """Return the user's `count` best items, or fewer if they like fewer."""
        return self.best_first(rows[self.is_liked[rows]], rng)[:count]


@dataclass(frozen=True, eq=False)
class Feedback(ABC):
    """Feedback holds ratings or clicks, fits a choice model to them, and turns them into picks."""

    matrix: sparse.csr_array
    """Rows are users, and columns are items. An entry that is stored as 0 is a rating of 0."""
    known_by: Counts | None = None
    """If a study dealt the items at random, this says how many users had met each one before."""
    origin: ClassVar[str]
    """The model's provenance names the kind of data by this word."""
    wording: ClassVar[GainWording]
    can_be_asked_any_set: ClassVar[bool]
    """If this is false, picks are simulated for random sets, however the study selects its own."""

    @classmethod
    def of(cls, user: Rows, item: Rows, value: Floats, shape: tuple[int, int]) -> Self:
        """Build the matrix from three arrays with one entry per rating or click."""
        cells = user.astype(np.int32), item.astype(np.int32)
        return cls(sparse.csr_array((value.astype(np.float32), cells), shape))

    def of_users(self, users: Rows) -> Self:
        """Return the feedback of these users alone, who are renumbered in this order."""
        return replace(self, matrix=self.matrix[users])

    def values_of(self, user: int) -> Floats:
        """Return the user's value for each item, or NaN where there is none."""
        entries = slice(self.matrix.indptr[user], self.matrix.indptr[user + 1])
        values = np.full(self.matrix.shape[1], np.nan)
        values[self.matrix.indices[entries]] = self.matrix.data[entries]
        return values

    def repeat_by_entry(self, by_user: Floats) -> Floats:
        """Repeat each user's number once for each of their entries in the matrix."""
        return np.repeat(by_user.astype(np.float32), np.diff(self.matrix.indptr))

    def matrix_with(self, values: np.ndarray) -> sparse.csr_array:
        """Return a matrix that has these values in the places of the stored entries."""
        matrix = self.matrix
        singles = values.astype(np.float32, copy=False)
        return sparse.csr_array((singles, matrix.indices, matrix.indptr), matrix.shape)

    @cached_property
    def users_per_item(self) -> Floats:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1]).astype(float)

    @property
    def met_by(self) -> Counts:
        """Return how many people met each item of their own accord, which is its popularity."""
        return self.users_per_item.astype(np.intp) if self.known_by is None else self.known_by

    @property
    @abstractmethod
    def baseline(self) -> Floats:
        """Return each item's score in the ranking that needs no model."""

    @abstractmethod
    def fit_factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        """Fit the base model or, given each user's group `sign`, the deconfounded model."""

    @abstractmethod
    def simulate_picks(
        self, user: int, needs: ChoiceModelNeeds, factors: Factors, rng: np.random.Generator
    ) -> SimulatedPicks | None:
        """Return how the user would answer the study's sets, or None if too little is known."""

    @abstractmethod
    def opinions_of(self, user: int) -> Opinions:
        """Return what the data tell of the user's opinion of each item."""

    def simulate_evidence(
        self, user: int, needs: ChoiceModelNeeds, factors: Factors, rng: np.random.Generator
    ) -> Evidence | None:
        """Return all that the user would tell the study, or None if too little is known."""
        evidence = Evidence(np.empty((0, needs.top), np.intp), np.empty(0, np.intp))
        if needs.makes_choices or not needs.is_personal:
            picks = self.simulate_picks(user, needs, factors, rng)
            if picks is None:
                return None
            evidence = Evidence(*picks)
        if not (needs.favourites or needs.teaching_lists):
            return evidence
        opinions = self.opinions_of(user)
        known = needs.elicitation[~np.isnan(opinions.values[needs.elicitation])]
        favourites = opinions.favourites_among(known, needs.favourites, rng)
        if len(favourites) < needs.favourites or not opinions.is_liked[known].any():
            return None
        if needs.favourites:
            evidence = evidence._replace(favourites=favourites)
        others = np.setdiff1d(known, favourites)
        return _with_lists_answered(evidence, opinions, others, needs, factors, rng)

    @abstractmethod
    def judged_items(self, user: int, needs: ChoiceModelNeeds) -> JudgedItems | None:
        """Return how the user likes items that may be recommended, or None if too few are known."""


def _with_lists_answered(
    evidence: Evidence,
    opinions: Opinions,
    items: Rows,
    needs: ChoiceModelNeeds,
    factors: Factors,
    rng: np.random.Generator,
) -> Evidence:
    """Add a user's answers to the study's lists, which are all drawn at once from the `items`."""
    count = min(needs.teaching_lists, len(items) // needs.top)
    if count == 0:
        return evidence
    scores = factors.of_items(items).scores(FoldIn(factors, evidence).embedding)
    listed = items[np.argsort(-scores, kind="stable")[: count * needs.top]]
    if needs.react:
        is_liked = opinions.is_liked[listed]
        weights = np.where(is_liked | (needs.react != ("like",)), 1.0, PASSED_WEIGHT)
        return evidence._replace(reactions=Reactions(listed, is_liked.astype(float), weights))
    lists = listed.reshape(count, needs.top)
    chosen = [opinions.best_first(rows, rng)[0] for rows in lists]
    width = max(needs.top, evidence.options.shape[1])
    padded = [
        np.pad(sets, ((0, 0), (0, width - sets.shape[1])), constant_values=NO_OPTION)
        for sets in (evidence.options, lists)
    ]
    return evidence._replace(options=np.vstack(padded), chosen=np.append(evidence.chosen, chosen))


def deal(items: Rows, sets: int, options: int, rng: np.random.Generator) -> Rows:
    """Return a matrix of `sets` by `options`, from as many shuffles of `items` as it takes."""
    sets_per_deck = len(items) // options
    deck_count = math.ceil(sets / sets_per_deck)
    decks = rng.permuted(np.tile(items, (deck_count, 1)), axis=1)
    return decks[:, : sets_per_deck * options].reshape(-1, options)[:sets]


def model_from_feedback(
    feedback: Feedback,
    groups: UserGroups | None,
    needs: ChoiceModelNeeds,
    provenance: Provenance,
    seed: int,
) -> ChoiceModel:
    """Fit a choice model to ratings or clicks. With `groups` it can be de-biased."""
    dimensions = needs.training.dimensions
    base = feedback.fit_factors(dimensions)
    model = ChoiceModel.without_groups(needs.items, provenance, base, feedback.met_by)
    if groups is None:
        return model
    rng = np.random.default_rng(seed)
    group_means = []
    for group_sign in (1, -1):
        members = rng.permutation(np.flatnonzero(groups.sign == group_sign))
        group_means.append(_mean_embedding(feedback, base, members, needs, rng))
    return replace(
        model,
        deconfounded=feedback.fit_factors(dimensions, groups.sign),
        groups=groups.labels,
        group_means=np.array(group_means),
        mean_sign=float(groups.sign[groups.sign != 0].mean()),
    )


def _mean_embedding(
    feedback: Feedback,
    factors: Factors,
    users: Rows,
    needs: ChoiceModelNeeds,
    rng: np.random.Generator,
) -> Floats:
    """Return the mean embedding that these users would have for their first personal list.

    The mean from all that is known of them would be longer, and would overcorrect.
    """
    if needs.teaching_lists:
        needs = replace(needs, teaching_lists=0 if needs.makes_choices or needs.favourites else 1)
    embeddings = []
    for user in users:
        evidence = feedback.simulate_evidence(user, needs, factors, rng)
        if evidence is not None:
            embeddings.append(FoldIn(factors, evidence, penalty=needs.fold_in_penalty).embedding)
        if len(embeddings) == _PEOPLE_PER_GROUP_MEAN:
            break
    return np.mean(embeddings, axis=0) if embeddings else np.zeros(factors.vectors.shape[1])
