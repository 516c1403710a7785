"""Compare single levels after an ANCOVA, and put each comparison into a sentence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import word_for_all
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import AdjustedMeans
from recommender_core.analysis.statistics.design_matrix import LinearModel
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import T_COLUMNS
from recommender_core.experiment.prose import capitalised
from recommender_core.papers.wording import ModelWords

_TEST_COLUMNS = ["difference", "se", "ci_low", "ci_high", "t", "df", "p", "d", "d_low", "d_high"]


class LevelContrast(NamedTuple):
    """A LevelContrast compares one level of a factor with another."""

    factor: str
    level: str
    against: str
    within: str
    """This is the group to which the contrast is limited, or the word for all groups."""


def report_contrasts(
    document: Document,
    name: str,
    sample: Sample,
    model: LinearModel,
    f_tests: pd.DataFrame,
    words: ModelWords,
) -> None:
    """Add the table `name` of a model's contrasts. `f_tests` is the model's table of F-tests."""
    table, problems = _contrast_table(sample, model)
    outcome = words.variable(model.outcome)
    group_question = sample.plan.groups.question if sample.plan.groups else ""
    groups = [document.labels.level(group_question, level) for level in table["within"]]
    document.table(name, table, f"Adjusted differences in {outcome}", words={"within": groups})
    document.text(
        "These differences weight the other factors' levels equally. With unequal cells, an "
        "overall p can therefore differ from that of the F-test above."
    )
    p_of_term = f_tests.iloc[:-1].set_index("term")["p_robust"]  # The last row is the residual's.
    for number, row in enumerate(table.to_dict("records")):
        is_overall = row["within"] == _all_groups(sample)
        where = "Overall"
        if sample.group and not is_overall:
            where = capitalised(words.where(sample.group, row["within"]))
        first = words.where(row["factor"], row["level"])
        second = words.where(row["factor"], row["against"])
        if number in problems:
            what = f"{where}, {outcome} {first} against {second}"
            document.cannot_estimate(what, problems[number])
            continue
        size = f"d = {apa.number(row['d'])}, {apa.interval(row['d_low'], row['d_high'])}"
        document.text(
            f"{where}, {outcome} was {apa.points(row['difference'])} {first} than {second} "
            f"({size}). That {apa.robust_t_verdict(row)}.{_caveat(sample, row, p_of_term)}"
        )


def _all_groups(sample: Sample) -> str:
    """Return what stands in `within` for a contrast that is limited to no group."""
    return word_for_all(sample.between[sample.group] if sample.group else ())


def _planned_contrasts(sample: Sample) -> Iterator[LevelContrast]:
    """Compare each level with the first, and those of the first factor also within each group."""
    main_factor = next(iter(sample.factors))
    for factor, (first, *others) in sample.between.items():
        for level in others:
            yield LevelContrast(factor, level, first, _all_groups(sample))
            if factor == main_factor and sample.group:
                for label in sample.between[sample.group]:
                    yield LevelContrast(factor, level, first, label)


def _contrast_table(sample: Sample, model: LinearModel) -> tuple[pd.DataFrame, dict[int, str]]:
    """Return a row per planned contrast, and by row why one has no estimate.

    A factor's overall contrasts are one family for Holm's correction, and those within the
    groups another.
    """
    means = AdjustedMeans(*model)
    rows: list[dict[str, Any]] = []
    problems = {}
    for number, contrast in enumerate(_planned_contrasts(sample)):
        first = {contrast.factor: contrast.level}
        second = {contrast.factor: contrast.against}
        if sample.group and contrast.within != _all_groups(sample):
            first[sample.group] = second[sample.group] = contrast.within
        try:
            rows.append(contrast._asdict() | means.difference(first, second))
        except NotEstimable as why:
            rows.append(contrast._asdict())
            problems[number] = str(why)
    table = pd.DataFrame(rows, columns=[*LevelContrast._fields, *_TEST_COLUMNS, *T_COLUMNS])
    families = table.groupby(["factor", table["within"] == _all_groups(sample)])
    return table.assign(p_robust_holm=families["p_robust"].transform(holm)), problems


def _caveat(sample: Sample, row: apa.ResultRow, p_of_term: pd.Series) -> str:
    """Return a further sentence if a contrast would claim more than the F-test that it follows."""
    words = ModelWords(sample)
    if row["within"] == _all_groups(sample):
        p = p_of_term[row["factor"]]
        if row["p_robust_holm"] < apa.LEVEL and not p < apa.LEVEL:
            return f" The effect of {words.variable(row['factor'])} as a whole {_not_shown(p)}."
        return ""
    p = p_of_term[f"{row['factor']}:{sample.group}"]
    if p < apa.LEVEL:
        return ""
    return (
        f" The interaction with {words.variable(str(sample.group))} {_not_shown(p)}, so this does "
        "not show that the effect differs between the groups."
    )


def _not_shown(p: float) -> str:
    return "has no robust test" if pd.isna(p) else f"was not significant (robust {apa.p_value(p)})"
