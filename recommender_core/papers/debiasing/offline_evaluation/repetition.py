"""Split the users once, train the models, and compute every figure of every method.

The scored users are served twice. First they are newcomers, whom the models have never seen, as in
a live study. Then the models are trained on their known choices too, as in the paper. The method
`parity` is made for newcomers, so the second time it folds them in from all their known choices.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from recommender_core import metrics
from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Mask
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.methods import Method, UserEmbeddings
from recommender_core.models.choice.model import ChoiceModel, Factors, ParityFactors
from recommender_core.models.fitting.from_choices import (
    BothFits,
    count_people_who_chose,
    fit_both,
    model_from_fits,
    with_fold_in_penalties,
)
from recommender_core.models.fitting.hold_out import split_by_group
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds
from recommender_core.models.fitting.logit import LogitFit, fit_intercepts, random_start
from recommender_core.models.fitting.newcomers import (
    NEGLIGIBLE_LENGTH,
    find_fold_in_penalty,
    first_choices,
    fold_in_all,
    mean_length,
)
from recommender_core.models.fitting.parity import fit_parity, stand_ins_from_choices
from recommender_core.models.recommenders.manipulation_check import rank_parity
from recommender_core.papers.debiasing.offline_evaluation.setup import (
    BASELINES,
    BEST_RATED,
    BIASED,
    DECONFOUNDING,
    POPULARITY,
    EvaluationSetup,
)


@dataclass
class SplitResult:
    """A SplitResult holds what one split of the users says about each method."""

    figures: dict[tuple[str, str], float] = field(default_factory=dict)
    """The keys are pairs of a method and a metric."""
    rank_shifts: dict[str, Floats] = field(default_factory=dict)
    """Each method moves items up so far, as a matrix of groups by the pool's items."""


class Repetition:
    """A Repetition is the split with this `number`. Call `run` to score it.

    Its matrices of scores have a row per scored user, and the columns of `setup.scored_rows`.
    """

    def __init__(self, setup: EvaluationSetup, seed: int, number: int) -> None:
        self.split = split_by_group(setup.data.sign, seed, number, setup.kept_for_tuning)
        self._setup = setup
        self._seed = seed * 2**16 + number
        self._sign = setup.data.sign[self.split.scored]
        self._judgements = setup.judgements.of_users(self.split.scored, setup.scored_rows)
        self._pool_columns = slice(len(setup.pool_rows))
        self._result = SplitResult()

    def run(self) -> SplitResult:
        setup = self._setup
        training = setup.training
        is_by_trained_user = self.split.training_choices(setup.data.choices)

        data = setup.data.subset(is_by_trained_user)
        fits = fit_both(data, training, random_start(setup.data.choices, training, self._seed))
        served = fits.sharpened(training.sharpening)
        if self._needs_fold_in_penalty:
            served = with_fold_in_penalties(served, data, setup.fold_in_sets)
        parity = self._fit_parity(data, served.base.factors, setup.fold_in_sets)
        newcomers = self._score_newcomers(data, served, parity)
        if parity:
            self._score_parity_on_all_known(data, served.base)

        # The second fit starts from the first, which saw only a part of its data, so nothing leaks.
        embeddings = fits.base.embeddings.copy()
        embeddings[self.split.scored] = newcomers.base
        data = setup.data.subset(is_by_trained_user | setup.known.is_known)
        fits = fit_both(data, training, LogitFit(fits.base.factors, embeddings))
        self._score_known_users(data, fits.sharpened(training.sharpening))
        return self._result

    @property
    def _needs_fold_in_penalty(self) -> bool:
        """Tell whether any row folds in with the penalty that training finds."""
        penalties = [settings.fold_in_penalty for settings in self._setup.parity_rows.values()]
        return None in (self._setup.debiasing.fold_in_penalty, *penalties)

    def _fit_parity(self, data: ChoiceData, base: Factors, sets: int) -> dict[str, ParityFactors]:
        """Train each row of `parity` on the trained users' `data`, for so many `sets`."""
        setup = self._setup
        if not setup.parity_rows:
            return {}
        needs = ChoiceModelNeeds(setup.catalogue, sets=sets)
        stand_ins = stand_ins_from_choices(data, needs, self._seed)
        return {
            name: fit_parity(base, stand_ins, setup.pool_rows, settings, setup.folder)
            for name, settings in setup.parity_rows.items()
        }

    def _scores_after(self, choices: Choices, folding: Factors, scoring: Factors) -> Floats:
        """Fold the scored users in from these choices, with no group, and return their scores."""
        no_group = np.zeros_like(self._sign)
        embeddings = fold_in_all(folding, choices, no_group, folding.fold_in_penalty)
        return scoring.of_items(self._setup.scored_rows).scores(embeddings)

    def _first_known_choices(self, count: int) -> Choices:
        known = self._setup.data.choices.subset(self._setup.known.is_known)
        return first_choices(known, self.split.scored, count)

    def _score_parity_on_all_known(self, data: ChoiceData, fit: LogitFit) -> None:
        """Record the paper's figures for `parity`, from the choices that the other rows know.

        A fit holds only for the number of choices that it was made for, so this needs its own.
        """
        known = self._first_known_choices(len(self._setup.data.choices))
        sets = round(len(known) / len(np.unique(known.user))) if len(known) else 1
        no_group = np.zeros_like(data.sign)
        guess = fit.factors.fold_in_penalty
        penalty = find_fold_in_penalty(fit, data.choices, no_group, sets, guess)
        base = replace(fit.factors, fold_in_penalty=penalty)
        for name, factors in self._fit_parity(data, base, sets).items():
            scores = self._scores_after(known, *factors)
            self._result.figures[name, "ndcg"] = self._judgements.mean_ndcg(scores)
            self._record_gaps(name, scores)
            # Against the biased row, the DCC would also count what its further training moves.
            alike = replace(base, fold_in_penalty=factors.folding.fold_in_penalty)
            self._record_shifts(name, scores, self._scores_after(known, alike, alike))

    def _score_newcomers(
        self, data: ChoiceData, fits: BothFits, parity: dict[str, ParityFactors]
    ) -> UserEmbeddings:
        """Fold in the scored users, record the methods' figures, and return the embeddings."""
        setup = self._setup
        figures = self._result.figures
        first = self._first_known_choices(setup.fold_in_sets)
        base = self._fold_in(BIASED, fits.base, first)
        deconfounded = base
        if data.groups:
            deconfounded = self._fold_in(DECONFOUNDING, fits.deconfounded, first, start=base)
        users = UserEmbeddings(base, deconfounded, self._sign)

        method_scores = self._method_scores(self._model(fits, data), users)
        for name, factors in parity.items():
            method_scores[name] = self._scores_after(first, *factors)
        for name, scores in (self._baseline_scores(data.choices) | method_scores).items():
            figures[name, "ndcg_fold_in"] = self._judgements.mean_ndcg(scores)
        if setup.labels:
            in_a_group = self._sign != 0
            for name, scores in method_scores.items():
                gap = rank_parity(self._ranks(scores)[in_a_group], self._sign[in_a_group] > 0)
                figures[name, "u_par_rank_fold_in"] = gap.observed
                figures[name, "u_par_rank_chance_fold_in"] = gap.chance

        is_withheld = np.zeros((len(self._sign), len(first.items)), dtype=bool)
        if setup.exclude_own_items:
            is_withheld[first.user, first.chosen] = True
        is_withheld = is_withheld[:, setup.pool_rows]
        on_biased_list = self._mark_list(method_scores[BIASED], is_withheld)
        for name, scores in method_scores.items():
            if name != BIASED:
                is_new = self._mark_list(scores, is_withheld) & ~on_biased_list
                figures[name, "top_changed"] = is_new.sum(axis=1).mean()
        return users

    def _fold_in(
        self, method: str, fit: LogitFit, choices: Choices, start: Floats | None = None
    ) -> Floats:
        """Return the newcomers' embeddings, and record how long they are beside trained ones."""
        penalty = self._setup.debiasing.fold_in_penalty or fit.factors.fold_in_penalty
        embeddings = fold_in_all(fit.factors, choices, self._sign, penalty, start)
        trained_length = mean_length(fit.embeddings[self.split.trained])
        ratio = np.nan
        if trained_length >= NEGLIGIBLE_LENGTH:
            ratio = mean_length(embeddings) / trained_length
        self._result.figures[method, "length_ratio"] = ratio
        return embeddings

    def _mark_list(self, scores: Floats, is_withheld: Mask) -> Mask:
        """Mark the items on each user's list. Ties go to the earlier item, as in a live study."""
        offered = np.where(is_withheld, -np.inf, scores[:, self._pool_columns])
        best = np.argsort(-offered, axis=1, kind="stable")[:, : self._setup.top]
        is_listed = np.zeros(offered.shape, dtype=bool)
        np.put_along_axis(is_listed, best, True, axis=1)
        return is_listed

    def _score_known_users(self, data: ChoiceData, fits: BothFits) -> None:
        """Record the paper's figures, for which the models know the scored users."""
        model = self._model(fits, data)
        users = fits.embeddings_of(self.split.scored)
        all_scores = self._baseline_scores(data.choices) | self._method_scores(model, users)
        for name, scores in all_scores.items():
            self._result.figures[name, "ndcg"] = self._judgements.mean_ndcg(scores)
        if self._setup.labels:
            self._score_bias(all_scores, model, users)

    def _score_bias(
        self, all_scores: dict[str, Floats], model: ChoiceModel, users: UserEmbeddings
    ) -> None:
        """Record each method's parity, and the DCC of those that de-bias."""
        for name, scores in all_scores.items():
            self._record_gaps(name, scores)
            if name not in (*BASELINES, BIASED):
                self._record_shifts(name, scores, all_scores[BIASED])
        # `dcc_own` compares with the same model while its group terms are on.
        with_terms = model.deconfounded.scores(users.deconfounded)
        with_terms += np.outer(self._sign, model.deconfounded.group_effects)
        shifts = self._rank_shifts(all_scores[DECONFOUNDING], with_terms)
        self._record_dcc(DECONFOUNDING, "dcc_own", shifts)

    def _ranks(self, scores: Floats) -> Floats:
        return metrics.ranks(scores[:, self._pool_columns])

    def _rank_shifts(self, scores: Floats, reference: Floats) -> Floats:
        return metrics.group_means(self._ranks(reference) - self._ranks(scores), self._sign)

    def _record_gaps(self, method: str, scores: Floats) -> None:
        figures = self._result.figures
        figures[method, "u_par"] = metrics.u_par(scores[:, self._pool_columns], self._sign)
        figures[method, "u_par_rank"] = metrics.u_par(self._ranks(scores), self._sign)

    def _record_shifts(self, method: str, scores: Floats, biased_scores: Floats) -> None:
        shifts = self._rank_shifts(scores, biased_scores)
        self._result.rank_shifts[method] = shifts
        self._record_dcc(method, "dcc", shifts)

    def _record_dcc(self, method: str, metric: str, shifts: Floats) -> None:
        by_group = metrics.dcc_of_shifts(shifts, self._setup.choice_ratios)
        self._result.figures[method, metric] = by_group.mean()
        for name, value in zip(self._setup.dcc_names(metric), by_group, strict=True):
            self._result.figures[method, name] = value

    def _model(self, fits: BothFits, data: ChoiceData) -> ChoiceModel:
        """Return the fits as a model of the items that are scored."""
        model = model_from_fits(fits, data, self._setup.training.model_dump())
        return model.of_items([model.items[row] for row in self._setup.scored_rows])

    def _method_scores(self, model: ChoiceModel, users: UserEmbeddings) -> dict[str, Floats]:
        scores = {}
        for name, method in self._setup.methods.items():
            scores[name] = method(model, users, self._setup.debiasing)
            if name in self._setup.own_methods:
                self._check_same_when_alone(name, method, model, users, scores[name])
        return scores

    def _check_same_when_alone(
        self, name: str, method: Method, model: ChoiceModel, users: UserEmbeddings, scores: Floats
    ) -> None:
        """Check that a researcher's method scores the first user the same without the others."""
        first_user = UserEmbeddings(users.base[:1], users.deconfounded[:1], users.sign[:1])
        if not np.allclose(method(model, first_user, self._setup.debiasing), scores[:1]):
            message = (
                "A user's scores change with the other users, or by chance. The live study "
                "serves one person at a time, so use only the model and that user's row."
            )
            raise InputError(message, file="methods.py", place=name)

    def _baseline_scores(self, choices: Choices) -> dict[str, Floats]:
        rows = self._setup.scored_rows
        by_item = {
            POPULARITY: count_people_who_chose(choices).astype(float),
            BEST_RATED: fit_intercepts(choices, self._setup.training),
        }
        shape = (len(self._sign), len(rows))
        return {name: np.broadcast_to(scores[rows], shape) for name, scores in by_item.items()}
