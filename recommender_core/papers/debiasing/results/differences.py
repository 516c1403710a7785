"""The table of contrasts, and a sentence on each."""

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.wording import level_name, spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.terms import LinearModel
from recommender_core.papers.debiasing.results.contrasts import contrast_table, overall


def differences(
    document: Document, name: str, sample: Sample, model: LinearModel, tests: pd.DataFrame
) -> None:
    """`tests` is the model's table of F-tests."""
    table, problems = contrast_table(sample, model)
    outcome = spoken(model.outcome)
    document.table(name, table, f"Adjusted differences in {outcome}")
    document.text(
        "These differences weight the other factors' levels equally. With unequal cells, an "
        "overall p can therefore differ from that of the F-test above, which is the one to report."
    )
    for number, row in enumerate(table.to_dict("records")):
        where = (
            "Overall"
            if row["within"] == overall(sample)
            else f"In the {spoken(row['within'])} group"
        )
        first = _with(sample, row["factor"], row["level"])
        second = _with(sample, row["factor"], row["against"])
        if number in problems:
            document.cannot(f"{where}, {outcome} {first} against {second}", problems[number])
            continue
        size = f"d = {apa.number(row['d'])}, {apa.interval(row['d_low'], row['d_high'])}"
        document.text(
            f"{where}, {outcome} was {apa.points(row['difference'])} {first} than {second} "
            f"({size}). That {apa.robust_t_verdict(row)}.{_caveat(sample, row, tests)}"
        )


def _with(sample: Sample, factor: str, level: str) -> str:
    if factor == sample.group:
        return f"in the {spoken(level)} group"
    return f"with {level_name(factor, level)}"


def _caveat(sample: Sample, row: apa.Row, tests: pd.DataFrame) -> str:
    """A contrast claims no more than the F-test that it follows."""
    p_of = tests.iloc[:-1].set_index("term")["p_robust"]  # The last row is the residual's.
    if row["within"] == overall(sample):
        p = p_of[row["factor"]]
        if p < apa.LEVEL or not row["p_robust_holm"] < apa.LEVEL:
            return ""
        return f" The effect of {spoken(row['factor'])} as a whole {_failed(p)}."
    p = p_of[f"{row['factor']}:{sample.group}"]
    if p < apa.LEVEL:
        return ""
    return (
        f" The interaction with {spoken(sample.group)} {_failed(p)}, so this does not show that "
        "the effect differs between the groups."
    )


def _failed(p: float) -> str:
    return "has no robust test" if pd.isna(p) else f"was not significant (robust {apa.p_value(p)})"
