"""Write statistics in the style of the American Psychological Association (APA)."""

from collections.abc import Mapping
from math import isnan
from typing import Any

LEVEL = 0.05
"""A p-value below this level is called significant."""
ResultRow = Mapping[str, Any]
"""This is one row of a table of results, by the names of its columns."""


def number(value: float, decimals: int = 2) -> str:
    """Write a number with a true minus sign."""
    rounded = round(value, decimals) + 0  # Adding 0 turns −0.0 into 0.0.
    return f"{rounded:.{decimals}f}".replace("-", "−")


def bounded(value: float, decimals: int = 2) -> str:
    """Write a number that cannot exceed 1, such as a correlation, without its leading zero."""
    text = number(value, decimals)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def p_value(p: float) -> str:
    """Write a p-value, as in "p = .032"."""
    if p < 0.001:
        return "p < .001"
    if p < LEVEL <= round(p, 3):  # "Significant, p = .050" would read as a mistake.
        return f"p = {bounded(min(p, LEVEL - 1e-4), 4)}"
    return "p > .999" if p > 0.999 else f"p = {bounded(p, 3)}"


def interval(low: float, high: float) -> str:
    return f"95% CI [{number(low)}, {number(high)}]"


def bounded_interval(low: float, high: float, decimals: int = 2) -> str:
    return f"95% CI [{bounded(low, decimals)}, {bounded(high, decimals)}]"


def significant(p: float) -> str:
    return "significant" if p < LEVEL else "not significant"


def significantly(p: float) -> str:
    return "significantly" if p < LEVEL else "not significantly"


def points(difference: float) -> str:
    """Write a difference, as in "0.40 points lower"."""
    return f"{number(abs(difference))} points {'lower' if difference < 0 else 'higher'}"


def holm_corrected(p: float, p_holm: float) -> str:
    """Write the corrected p after a comma, or nothing if it would read the same as p."""
    return f", Holm-corrected {p_value(p_holm)}" if p_value(p_holm) != p_value(p) else ""


def t_test(row: ResultRow) -> str:
    return f"t({row['df']:.0f}) = {number(row['t'])}, {p_value(row['p'])}"


def one_tailed(row: ResultRow) -> str:
    """Write a one-tailed paired t-test with its effect size."""
    size = f"dz = {number(row['d_z'])}, {interval(row['d_low'], row['d_high'])}"
    return f"{t_test(row)} (one-tailed){holm_corrected(row['p'], row['p_holm'])}, {size}"


def f_test(row: ResultRow, df_error: int) -> str:
    """Write a classical F-test with its effect size."""
    size = bounded(row["eta_sq"], 3)
    bounds = bounded_interval(row["eta_sq_low"], row["eta_sq_high"], 3)
    test = f"F({row['df']:.0f}, {df_error}) = {number(row['F'])}, {p_value(row['p'])}"
    return f"{test}, ηp² = {size}, {bounds}"


def robust_t(row: ResultRow) -> str:
    """Write a robust t-test with its interval."""
    p = row["p_robust"]
    test = f"robust t({row['df_robust']:.1f}) = {number(row['t_robust'])}, {p_value(p)}"
    bounds = interval(row["ci_low_robust"], row["ci_high_robust"])
    return f"{test}{holm_corrected(p, row.get('p_robust_holm', p))}, {bounds}"


def robust_f(row: ResultRow) -> str:
    df = f"{row['df']:.0f}, {row['df_error_robust']:.1f}"
    return f"robust F({df}) = {number(row['F_robust'])}, {p_value(row['p_robust'])}"


def robust_t_verdict(row: ResultRow) -> str:
    """End a sentence with "was significant, …", by the robust t-test after Holm's correction."""
    if isnan(row["p_robust"]):
        return _no_verdict(t_test(row))
    return f"was {significant(row['p_robust_holm'])}, {robust_t(row)} (classical {t_test(row)})"


def robust_f_verdict(row: ResultRow, df_error: int) -> str:
    """End a sentence by the robust F-test. If the classical test agrees, that comes first."""
    classical = f_test(row, df_error)
    if isnan(row["p_robust"]):
        return _no_verdict(classical)
    verdict = significant(row["p_robust"])
    if verdict == significant(row["p"]):
        return f"was {verdict}, {classical}; {robust_f(row)}"
    return f"was {verdict}, {robust_f(row)}, although the classical test gives {classical}"


def _no_verdict(classical: str) -> str:
    return f"rests on too few participants for a robust test; the classical one gives {classical}"
