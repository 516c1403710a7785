"""Which levels are compared after an ANCOVA, and their tests."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from recommender_core.analysis.report.shared import all_of
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.contrasts import AdjustedMeans
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import T_COLUMNS
from recommender_core.analysis.statistics.terms import LinearModel

_TESTED = ["difference", "se", "ci_low", "ci_high", "t", "df", "p", "d", "d_low", "d_high"]


class LevelContrast(NamedTuple):
    factor: str
    level: str
    against: str
    within: str
    """A level of the group, or the word for `overall`."""


def overall(sample: Sample) -> str:
    """What stands for the group in a contrast that is limited to none."""
    return all_of(sample.between[sample.group] if sample.group else ())


def planned_contrasts(sample: Sample) -> Iterator[LevelContrast]:
    """Each level against the first, and the main factor's also within each group."""
    main = next(iter(sample.factors))
    for factor, (first, *others) in sample.between.items():
        for level in others:
            yield LevelContrast(factor, level, first, overall(sample))
            if factor == main and sample.group:
                for label in sample.between[sample.group]:
                    yield LevelContrast(factor, level, first, label)


def contrast_table(sample: Sample, model: LinearModel) -> tuple[pd.DataFrame, dict[int, str]]:
    """A row per planned contrast, and by row why one has no estimate.

    A factor's overall contrasts are one family for Holm's correction, and those within the
    groups another.
    """
    means = AdjustedMeans(*model)
    rows: list[dict[str, Any]] = []
    problems = {}
    for number, contrast in enumerate(planned_contrasts(sample)):
        within = {str(sample.group): contrast.within} if contrast.within != overall(sample) else {}
        first = {contrast.factor: contrast.level} | within
        second = {contrast.factor: contrast.against} | within
        try:
            rows.append(contrast._asdict() | means.difference(first, second))
        except NotEstimable as why:
            rows.append(contrast._asdict())
            problems[number] = str(why)
    table = pd.DataFrame(rows, columns=[*LevelContrast._fields, *_TESTED, *T_COLUMNS])
    families = table.groupby(["factor", table["within"] == overall(sample)])
    return table.assign(p_robust_holm=families["p_robust"].transform(holm)), problems
