"""Hold the data and settings of one offline evaluation, and check them before time is spent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommender_core import metrics
from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.files.arrays import Floats, Mask, Rows
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, Catalogue
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.files.training_data.rankings import Rankings
from recommender_core.models.choice.methods import BUILT_IN_METHODS, Method, biased, find_method
from recommender_core.models.choice.settings import (
    PARITY,
    Centre,
    DebiasingSettings,
    ParitySettings,
    TrainingSettings,
)
from recommender_core.models.fitting.hold_out import KnownChoices, known_choices, tuning_users
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.models.fitting.parity import NEEDS_TORCH, has_torch
from recommender_core.models.recommenders.registry import (
    debiasing_by_recommender,
    parity_by_recommender,
)
from recommender_core.study.models import list_length

BIASED = "biased"
DECONFOUNDING = "deconfounding"
POPULARITY = "popularity"
BEST_RATED = "best_rated"
BASELINES = (POPULARITY, BEST_RATED)
"""These two rankings are the same for everybody."""
MIN_USERS = 3


class Judgements(NamedTuple):
    """Judgements holds the lists against which accuracy is scored, one per row.

    A list is a user's own ranking, or one of their held-out choice sets. A shorter list is padded
    with its first item and a gain of NaN.
    """

    user: Rows
    items: Rows
    gains: Floats

    @classmethod
    def from_rankings(cls, rankings: Rankings) -> "Judgements":
        """Make one list of each user's ranking. A ranking of one item says nothing, and goes."""
        is_useful = np.bincount(rankings.user)[rankings.user] > 1
        item = rankings.item[is_useful]
        users, first_entry, row = np.unique(
            rankings.user[is_useful], return_index=True, return_inverse=True
        )
        column = pd.Series(row).groupby(row).cumcount().to_numpy()
        items = np.repeat(item[first_entry, None], column.max(initial=0) + 1, axis=1)
        items[row, column] = item
        ranks = np.full(items.shape, np.nan)
        ranks[row, column] = rankings.rank[is_useful]
        return cls(users, items, metrics.ranking_gains(ranks))

    @classmethod
    def from_choices(cls, choices: Choices) -> "Judgements":
        """Make one list of each choice set, in which the pick has the gain 1 and the others 0."""
        is_padding = choices.options == NO_OPTION
        gains = np.where(is_padding, np.nan, choices.options == choices.chosen[:, None])
        items = np.where(is_padding, choices.options[:, :1], choices.options)
        return cls(choices.user, items, gains)

    def of_users(self, users: Rows, items: Rows) -> "Judgements":
        """Return the lists of the sorted `users`, renumbered for a matrix of `users` by `items`."""
        is_kept = np.isin(self.user, users)
        order = np.argsort(items)
        rows = np.searchsorted(users, self.user[is_kept])
        columns = order[np.searchsorted(items, self.items[is_kept], sorter=order)]
        return Judgements(rows, columns, self.gains[is_kept])

    def mean_ndcg(self, scores: Floats) -> float:
        """Return the mean nDCG, in which each user counts once however many lists they judged."""
        if not len(self.user):
            return np.nan
        by_list = metrics.ndcg(self.gains, scores[self.user[:, None], self.items])
        return float(np.average(by_list, weights=1 / np.bincount(self.user)[self.user]))


@dataclass(frozen=True, eq=False)
class EvaluationSetup:
    """An EvaluationSetup holds all that is the same in every split of one evaluation."""

    data: ChoiceData
    catalogue: Catalogue
    pool: tuple[str, ...]
    """These items may be recommended."""
    training: TrainingSettings = field(default_factory=TrainingSettings)
    debiasing: DebiasingSettings = field(default=DebiasingSettings(centre="population"))
    own_methods: Mapping[str, Method] = field(default_factory=dict)
    """The researcher's own methods come from methods.py."""
    fold_in_sets: int = 10
    """A new participant makes so many choices."""
    top: int = 5
    """A participant's list holds so many items."""
    exclude_own_items: bool = True
    parity_of_arms: Mapping[str, ParitySettings] = field(default_factory=dict)
    """The study's recommenders of these names use the method `parity`."""
    first_arm: str = ""
    """This is the name of the study's first de-biased recommender."""
    folder: Path = Path()
    """The study's methods.py lies in this folder."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Return the labels of the two groups, or none if the data have no groups."""
        return self.data.groups.labels if self.data.groups else ()

    @property
    def group_sizes(self) -> dict[str, int]:
        """Map each group's label to its number of users."""
        pairs = zip(self.labels, metrics.SIGNS, strict=False)
        return {label: int(np.count_nonzero(self.data.sign == sign)) for label, sign in pairs}

    @property
    def methods(self) -> dict[str, Method]:
        """Return the methods that adjust scores. The biased model is first, or alone."""
        if not self.labels:
            return {BIASED: biased}
        return {BIASED: biased, **BUILT_IN_METHODS, **self.own_methods}

    @cached_property
    def parity_rows(self) -> dict[str, ParitySettings]:
        """Return the settings of each row for `parity`. There is none without groups or torch.

        The row "parity" has the defaults. An arm with other settings gets "parity (ARM)".
        """
        if not (self.labels and has_torch()):
            return {}
        rows = {PARITY: ParitySettings(fold_in_penalty=self.debiasing.fold_in_penalty)}
        for arm, settings in self.parity_of_arms.items():
            if settings not in rows.values():
                rows[f"{PARITY} ({arm})"] = settings
        return rows

    @property
    def rows(self) -> list[str]:
        """Return the names of all that is compared, in the order of the tables."""
        return [*BASELINES, *self.methods, *self.parity_rows]

    @property
    def row_of_study(self) -> str:
        """Return the row that stands for the study's first de-biased arm."""
        settings = self.parity_of_arms.get(self.first_arm)
        rows = (row for row, its_settings in self.parity_rows.items() if its_settings == settings)
        return next(rows, self.debiasing.method)

    @cached_property
    def known(self) -> KnownChoices:
        return known_choices(self.data.choices, self.catalogue.pool(ELICITATION))

    @cached_property
    def kept_for_tuning(self) -> Mask:
        return tuning_users(self.data.choices.users, self.training.tuning_share)

    @cached_property
    def judgements(self) -> Judgements:
        """Return the users' own rankings if there are any, and otherwise their held-out choices."""
        if self.data.rankings is not None:
            return Judgements.from_rankings(self.data.rankings)
        return Judgements.from_choices(self.data.choices.subset(~self.known.is_known))

    @cached_property
    def pool_rows(self) -> Rows:
        return np.flatnonzero(np.isin(self.data.choices.items, self.pool))

    @cached_property
    def scored_rows(self) -> Rows:
        """Return the rows of the items to score: the pool, and then any other judged item."""
        return np.append(self.pool_rows, np.setdiff1d(self.judgements.items, self.pool_rows))

    @cached_property
    def choice_ratios(self) -> Floats:
        """Return the choice ratios in the whole sample, as groups by the pool's items."""
        chosen, shown = metrics.choice_counts(self.data.choices, self.data.sign)
        return metrics.choice_ratios(chosen, shown)[:, self.pool_rows]

    def dcc_names(self, metric: str) -> list[str]:
        """Return the names of the two groups' parts of the metric `dcc` or `dcc_own`."""
        # With a group called "own", its `dcc_own` could not be told from the metric of that name.
        if any(label == "own" or label.startswith("own_") for label in self.labels):
            return [f"{metric}_group_{label}" for label in self.labels]
        return [f"{metric}_{label}" for label in self.labels]

    def check(self) -> None:
        """Raise an InputError if the data are too few to be split and scored."""
        if self.labels and len(self.pool) < 2:
            raise InputError("Parity needs two items whose `pool` is recommendation. Mark some.")
        if self.labels:
            for sign, label in zip(metrics.SIGNS, self.labels, strict=True):
                self._check_enough_users(sign, f"users of the group `{label}`")
        else:
            self._check_enough_users(0, "users")
        if not self.known.is_known.any():
            message = "Every user made just one choice, so none can be held out. Collect more each."
            raise InputError(message, file=self.data.source)
        if self.kept_for_tuning[self.judgements.user].all():
            message = "No user who can be scored ranks two items. Add ranks, or omit --rankings."
            raise InputError(message)
        if self.labels and self.parity_of_arms and not has_torch():
            raise InputError(NEEDS_TORCH)

    def _check_enough_users(self, sign: int, who: str) -> None:
        count = np.count_nonzero((self.data.sign == sign) & ~self.kept_for_tuning)
        if count >= MIN_USERS:
            return
        if self.kept_for_tuning.any():
            who += " besides those kept for tuning"
        message = f"Splitting needs {MIN_USERS} {who}, and there are {count}. Collect more choices."
        raise InputError(message, file=self.data.source)


def set_up_evaluation(
    data: ChoiceData,
    catalogue: Catalogue,
    study: Study | None = None,
    training: TrainingSettings | None = None,
    centre: Centre | None = None,
) -> EvaluationSetup:
    """Return a setup with the study's settings and own methods, or the defaults without a study.

    `training` and `centre` take precedence over both.
    """
    if study is not None:
        setup = _setup_for_study(data, catalogue, study)
    elif catalogue.pools_given:
        setup = EvaluationSetup(data, catalogue, catalogue.pool(RECOMMENDATION))
    else:
        setup = EvaluationSetup(data, catalogue, catalogue.ids)
    if training:
        setup = replace(setup, training=training)
    if centre:
        setup = replace(setup, debiasing=setup.debiasing.model_copy(update={"centre": centre}))
    return setup


def _setup_for_study(data: ChoiceData, catalogue: Catalogue, study: Study) -> EvaluationSetup:
    """Return the study's setup. Of several de-biased recommenders, the first gives the settings."""
    rules = study.plan.recommending
    choices_step = Outline(study.plan).first("choices")
    by_arm = debiasing_by_recommender(study.plan.recommenders, rules)
    debiasings = list(by_arm.values())
    own_names = {debiasing.method for debiasing in debiasings} - {*BUILT_IN_METHODS, PARITY}
    return EvaluationSetup(
        data,
        catalogue,
        pool=catalogue.pool(RECOMMENDATION),
        training=study.training,
        debiasing=debiasings[0] if debiasings else DebiasingSettings(centre=rules.centre),
        own_methods={name: find_method(name, study.folder) for name in sorted(own_names)},
        fold_in_sets=choices_step.sets if choices_step else EvaluationSetup.fold_in_sets,
        top=list_length(study.plan),
        exclude_own_items=rules.exclude_own_items,
        parity_of_arms=parity_by_recommender(study.plan.recommenders),
        first_arm=next(iter(by_arm), ""),
        folder=study.folder,
    )
