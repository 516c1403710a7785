"""One split of the users: its models, and every figure that they give."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from recommender_core import metrics
from recommender_core.errors import InputError
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.methods import Users
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.fitting.choices import (
    Fits,
    fit_both,
    model_of,
    people_who_chose,
    with_fold_in_penalties,
)
from recommender_core.models.fitting.logit import appeal_of, random_start
from recommender_core.models.fitting.newcomers import (
    NEGLIGIBLE_LENGTH,
    first_choices,
    fold_in_all,
    mean_length,
)
from recommender_core.models.fitting.splits import validation_users
from recommender_core.papers.debiasing.offline_evaluation.setup import (
    BASELINES,
    BEST_RATED,
    BIASED,
    DECONFOUNDING,
    POPULARITY,
    EvaluationSetup,
)
from recommender_core.tools.training.inputs import ChoiceData


@dataclass
class Outcome:
    figures: dict[tuple[str, str], float] = field(default_factory=dict)
    """By method and metric."""
    shifts: dict[str, Floats] = field(default_factory=dict)
    """By method: groups by the pool's items."""


class Repetition:
    def __init__(self, protocol: EvaluationSetup, seed: int, number: int) -> None:
        self._protocol, self._seed = protocol, (seed << 16) + number
        self.scored = validation_users(protocol.sign, ~protocol.kept_for_tuning, seed, number)
        self._trained = np.setdiff1d(np.arange(len(protocol.sign)), self.scored)
        self._sign = protocol.sign[self.scored]
        self._judgements = protocol.judgements.among(self.scored, protocol.scored_rows)
        self._outcome = Outcome()

    def run(self) -> Outcome:
        protocol, choices = self._protocol, self._protocol.data.choices
        theirs = np.isin(choices.user, self._trained)
        without = replace(protocol.data, choices=choices.subset(theirs))
        start = random_start(choices, protocol.training, self._seed)
        fits = fit_both(without, protocol.training, start)
        newcomers = self._score_newcomers(without, fits.sharpened(protocol.training.sharpening))

        # The first fit has seen only a part of what the second may see, so this leaks nothing.
        embeddings = fits.base.embeddings.copy()
        embeddings[self.scored] = newcomers.base
        known = replace(protocol.data, choices=choices.subset(theirs | protocol.known.sets))
        fits = fit_both(known, protocol.training, fits.base._replace(embeddings=embeddings))
        self._score_known_users(known, fits.sharpened(protocol.training.sharpening))
        return self._outcome

    def _score_newcomers(self, data: ChoiceData, fits: Fits) -> Users:
        """As in the live study: the models have never seen these users."""
        protocol, figures = self._protocol, self._outcome.figures
        penalty = protocol.debiasing.fold_in_penalty
        if penalty is None:
            fits = with_fold_in_penalties(fits, data, protocol.fold_in_sets)
        known = protocol.data.choices.subset(protocol.known.sets)
        first = first_choices(known, self.scored, protocol.fold_in_sets)
        folded: list[Floats] = []
        models = {BIASED: fits.base} | ({DECONFOUNDING: fits.deconfounded} if data.groups else {})
        for name, (factors, embeddings) in models.items():
            own = penalty or factors.fold_in_penalty
            folded.append(fold_in_all(factors, first, self._sign, own, *folded))
            length = mean_length(embeddings[self._trained])
            ratio = mean_length(folded[-1]) / length if length >= NEGLIGIBLE_LENGTH else np.nan
            figures[name, "length_ratio"] = ratio
        users = Users(folded[0], folded[-1], self._sign)

        for name, scores in self._baselines(data.choices):
            figures[name, "ndcg_fold_in"] = self._judgements.ndcg(scores)
        withheld = np.zeros((len(self.scored), len(first.items)), dtype=bool)
        withheld[first.user, first.chosen] = protocol.exclude_own_items
        withheld = withheld[:, protocol.pool_rows]
        for name, scores in self._scores(self._model(fits, data), users):
            figures[name, "ndcg_fold_in"] = self._judgements.ndcg(scores)
            of_pool = scores[:, : len(protocol.pool_rows)]
            top = _top(np.where(withheld, -np.inf, of_pool), protocol.top)
            if name == BIASED:
                biased_top = top
            else:
                figures[name, "top_changed"] = (top & ~biased_top).sum(axis=1).mean()
        return users

    def _score_known_users(self, data: ChoiceData, fits: Fits) -> None:
        """The paper's protocol."""
        protocol, figures, sign = self._protocol, self._outcome.figures, self._sign
        model, pool = self._model(fits, data), slice(len(protocol.pool_rows))
        baselines = self._baselines(data.choices)
        for name, scores in chain(baselines, self._scores(model, fits.users(self.scored))):
            figures[name, "ndcg"] = self._judgements.ndcg(scores)
            if not protocol.labels:
                continue
            ranks = metrics.ranks(scores[:, pool])
            figures[name, "u_par"] = metrics.u_par(scores[:, pool], sign)
            figures[name, "u_par_rank"] = metrics.u_par(ranks, sign)
            if name == BIASED:
                biased_ranks = ranks
            if name in (*BASELINES, BIASED):
                continue
            shifts = self._outcome.shifts[name] = metrics.group_means(biased_ranks - ranks, sign)
            self._note_dcc(name, "dcc", shifts)
            if name == DECONFOUNDING:
                factors = model.deconfounded
                terms_on = factors.scores(fits.deconfounded.embeddings[self.scored])
                terms_on += np.outer(sign, factors.group_effects)
                shifts = metrics.group_means(metrics.ranks(terms_on[:, pool]) - ranks, sign)
                self._note_dcc(name, "dcc_own", shifts)

    def _note_dcc(self, method: str, reference: str, shifts: Floats) -> None:
        by_group = metrics.dcc_of_shifts(shifts, self._protocol.ratios)
        names = [reference, *self._protocol.dcc_names(reference)]
        for name, value in zip(names, [by_group.mean(), *by_group], strict=True):
            self._outcome.figures[method, name] = value

    def _model(self, fits: Fits, data: ChoiceData) -> ChoiceModel:
        model = model_of(fits, data, self._protocol.training.model_dump())
        return model.of_items([model.items[row] for row in self._protocol.scored_rows])

    def _scores(self, model: ChoiceModel, users: Users) -> Iterator[tuple[str, Floats]]:
        settings = self._protocol.debiasing
        for name, method in self._protocol.methods.items():
            scores = method(model, users, settings)
            if name in self._protocol.custom:
                alone = Users(users.base[:1], users.deconfounded[:1], users.sign[:1])
                if not np.allclose(method(model, alone, settings), scores[:1]):
                    message = (
                        "A user's scores change with the other users, or by chance. The live study "
                        "serves one person at a time, so use only the model and that user's row."
                    )
                    raise InputError(message, file="methods.py", place=name)
            yield name, scores

    def _baselines(self, choices: Choices) -> Iterator[tuple[str, Floats]]:
        rows = self._protocol.scored_rows
        by_item = {
            POPULARITY: people_who_chose(choices).astype(float),
            BEST_RATED: appeal_of(choices, self._protocol.training),
        }
        for name, scores in by_item.items():
            yield name, np.broadcast_to(scores[rows], (len(self.scored), len(rows)))


def _top(scores: Floats, count: int) -> NDArray[np.bool_]:
    """Ties go to the earlier item, as in the live study."""
    top = np.zeros(scores.shape, dtype=bool)
    np.put_along_axis(top, np.argsort(-scores, axis=1, kind="stable")[:, :count], True, axis=1)
    return top
