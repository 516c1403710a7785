"""Find what a researcher must hear before trusting an evaluation, or the study built on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recommender_core.files.catalogue_doubts import garbled_texts
from recommender_core.models.fitting.cautions import FEW_USERS
from recommender_core.models.fitting.parity import NEEDS_TORCH
from recommender_core.papers.debiasing.offline_evaluation.setup import (
    BASELINES,
    BIASED,
    DECONFOUNDING,
    EvaluationSetup,
)

_MIN_LENGTH_RATIO = 2 / 3
_MAX_LENGTH_RATIO = 3 / 2
_WEAK_DCC = 0.2
_WEAK_MANIPULATION = 0.1
"""Two arms count as alike if less than this share of a participant's top items differs."""


def find_doubts(setup: EvaluationSetup, figures: pd.DataFrame) -> Iterator[str]:
    """Yield the warnings for the report. `figures` are those of a `MethodComparison`."""
    means = figures.mean()
    yield from _doubts_about_data(setup)
    yield from _doubts_about_personalisation(means)
    if setup.labels and not setup.parity_rows:
        yield f"The tables have no row for `parity`. {NEEDS_TORCH}"
    for method in setup.rows:
        if method not in (*BASELINES, BIASED):
            yield from _doubts_about_method(setup, method, means[method])


def _doubts_about_data(setup: EvaluationSetup) -> Iterator[str]:
    if setup.data.simulated:
        yield "These data are simulated. The figures say nothing about real people."
    # No `check` has seen a catalogue that is given with --items, and the report shows its texts.
    for place, message in garbled_texts(setup.catalogue):
        yield f"The catalogue, {place}: {message}"
    choices = setup.data.choices
    unseen = np.setdiff1d(setup.pool_rows, choices.options)
    if len(unseen):
        yield (
            f"{len(unseen)} of the {len(setup.pool)} items to recommend, such as "
            f"`{choices.items[unseen[0]]}`, were never shown. They count as average."
        )
    for label, size in setup.group_sizes.items():
        if size < FEW_USERS:
            yield f"The group {label} has only {size} users, so parity and DCC are mostly noise."


def _doubts_about_personalisation(means: pd.Series) -> Iterator[str]:
    length = means[BIASED, "length_ratio"]
    if np.isnan(length):
        yield (
            "The model learns no personal tastes: everyone gets the same list. Collect more "
            "choices, or run `recstudy tune` for a weaker embedding_penalty."
        )
    elif not _MIN_LENGTH_RATIO <= length <= _MAX_LENGTH_RATIO:
        yield (
            f"New users' embeddings are {length:.2f} times as long as trained ones, so the live "
            f"study will personalise {'less' if length < 1 else 'more'} than the main table shows. "
            "A recommender's fold_in_penalty sets this: a higher one shortens them."
        )
    if means[BIASED, "ndcg_fold_in"] <= max(means[name, "ndcg_fold_in"] for name in BASELINES):
        yield "For new users, the biased model is no more accurate than one list for everybody."


def _doubts_about_method(setup: EvaluationSetup, method: str, means: pd.Series) -> Iterator[str]:
    """Yield a warning where the method fails a group, and one if it barely changes the lists."""
    advice = ""
    if method == DECONFOUNDING and setup.debiasing.centre == "midpoint":
        advice = (
            " With groups of unequal size, the midpoint moves everyone toward the smaller "
            "group's taste. Use the centre `population`."
        )
    for label, metric in zip(setup.labels, setup.dcc_names("dcc"), strict=True):
        dcc = means[metric]
        if dcc < _WEAK_DCC:
            size = "negative" if dcc < 0 else "near 0"
            effect = "more" if dcc < 0 else "hardly less"
            yield (
                f"With {method}, the DCC of the group {label} is {size} ({dcc:.2f}): compared "
                f"with the biased arm, this group gets {effect} of what it favours.{advice}"
            )
    top = min(setup.top, len(setup.pool))
    if method == setup.row_of_study and means["top_changed"] < _WEAK_MANIPULATION * top:
        yield (
            f"With {method}, only {means['top_changed']:.2f} of a participant's top {top} differ "
            "between the arms. An experiment is unlikely to detect so weak a manipulation."
        )
