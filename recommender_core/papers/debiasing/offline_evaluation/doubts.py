"""What a researcher must hear before trusting an evaluation, or the study built on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recommender_core.papers.debiasing.offline_evaluation.setup import (
    BASELINES,
    BIASED,
    DECONFOUNDING,
    EvaluationSetup,
)
from recommender_core.tools.training.cautions import FEW_USERS

_LENGTH_RANGE = 2 / 3, 3 / 2
_WEAK_DCC = 0.2
_WEAK_MANIPULATION = 0.1
"""The share of the top items below which the two arms count as alike."""


def warnings_of(protocol: EvaluationSetup, figures: pd.DataFrame) -> Iterator[str]:
    means = figures.mean()
    if protocol.data.simulated:
        yield "These data are simulated. The figures say nothing about real people."
    yield from _about_data(protocol)
    length = means[BIASED, "length_ratio"]
    if np.isnan(length):
        yield (
            "The model learns no personal tastes: everyone gets the same list. Collect more "
            "choices, or run `recstudy tune` for a weaker embedding_penalty."
        )
    elif not _LENGTH_RANGE[0] <= length <= _LENGTH_RANGE[1]:
        yield (
            f"New users' embeddings are {length:.2f} times as long as trained ones, so the live "
            f"study will personalise {'less' if length < 1 else 'more'} than the main table shows. "
            "A recommender's fold_in_penalty sets this: a higher one shortens them."
        )
    if means[BIASED, "ndcg_fold_in"] <= max(means[name, "ndcg_fold_in"] for name in BASELINES):
        yield "For new users, the biased model is no more accurate than one list for everybody."
    for method in list(protocol.methods)[1:]:
        yield from _about_method(protocol, method, means[method])


def _about_data(protocol: EvaluationSetup) -> Iterator[str]:
    choices = protocol.data.choices
    if len(unseen := np.setdiff1d(protocol.pool_rows, choices.options)):
        yield (
            f"{len(unseen)} of the {len(protocol.pool)} items to recommend, such as "
            f"`{choices.items[unseen[0]]}`, were never shown. They count as average."
        )
    for own, label in zip((1, -1), protocol.labels, strict=False):
        if (size := int((protocol.sign == own).sum())) < FEW_USERS:
            yield f"The group {label} has only {size} users, so parity and DCC are mostly noise."


def _about_method(protocol: EvaluationSetup, method: str, means: pd.Series) -> Iterator[str]:
    midpoint = method == DECONFOUNDING and protocol.debiasing.centre == "midpoint"
    for label, name in zip(protocol.labels, protocol.dcc_names("dcc"), strict=True):
        if means[name] < _WEAK_DCC:
            size, effect = ("negative", "more") if means[name] < 0 else ("near 0", "hardly less")
            yield (
                f"With {method}, the DCC of the group {label} is {size} ({means[name]:.2f}): "
                f"compared with the biased arm, this group gets {effect} of what it favours."
            ) + midpoint * (
                " With groups of unequal size, the midpoint moves everyone toward the smaller "
                "group's taste. Use the centre `population`."
            )
    top = min(protocol.top, len(protocol.pool))
    if method == protocol.debiasing.method and means["top_changed"] < _WEAK_MANIPULATION * top:
        yield (
            f"With {method}, only {means['top_changed']:.2f} of a participant's top {top} differ "
            "between the arms. An experiment is unlikely to detect so weak a manipulation."
        )
