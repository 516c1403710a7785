"""Prepare a table for the report and for LaTeX. Its CSV file keeps the plain columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import factors_among
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.prose import capitalised, spoken

DECIMALS = {
    **dict.fromkeys(("n", "df", "ratings", "round"), 0),
    **dict.fromkeys(("percent", "percent_excluded", "percent_unfinished"), 1),
    **dict.fromkeys(("df_error", "df_error_robust"), 1),
    **dict.fromkeys(("F", "F_robust", "t", "chi2", "sum_sq"), 2),
    **dict.fromkeys(("mean", "sd", "sd_smallest", "sd_largest", "median", "q1", "q3"), 2),
    **dict.fromkeys(("d", "d_z", "d_av", "minimum", "maximum", "chance", "alpha"), 2),
    **dict.fromkeys(("omega", "ave", "htmt", "correlation", "factor_correlation", "loading"), 2),
    **dict.fromkeys(("overlap", "identical", "diversity", "coverage", "utility"), 2),
    **dict.fromkeys(("parity", "parity_chance", "stereotypy"), 2),
    **dict.fromkeys(("F_published", "mean_published", "sd_published"), 2),
    "popularity": 0,
    "standardised": 2,
}
"""These columns do not have the usual three decimals."""
_INTERVALS = {"ci": 3, "d": 2, "eta_sq": 3, "alpha": 2, "v": 3}
"""The columns NAME_low and NAME_high are shown as one interval, with so many decimals."""
_HEADERS = {
    **{name: name for name in ("n", "t", "p", "d", "df", "F")},
    **{f"{name}_low": "95% CI" for name in _INTERVALS},
    **{"mean": "M", "sd": "SD", "se": "SE", "sum_sq": "SS", "estimate": "b", "chi2": "χ²"},
    **{"d_z": "dz", "d_av": "dav", "eta_sq": "Partial η²", "alpha": "α", "v": "V"},
    **{"estimate_random": "b (RE)", "se_random": "SE (RE)", "p_random": "p (RE)"},
    **{"F_robust": "F (robust)", "df_error_robust": "Error df (robust)", "df_error": "Error df"},
    **{"p_robust": "p (robust)", "p_robust_holm": "p (robust, Holm)", "p_holm": "p (Holm)"},
    **{"F_published": "F (paper)", "p_published": "p (paper)", "published": "In the paper"},
    **{"mean_published": "M (paper)", "sd_published": "SD (paper)"},
    **{"p_samples": "p (samples)", "p_participants": "p (participants)"},
    **{"sd_smallest": "Smallest SD", "sd_largest": "Largest SD", "item_rest_r": "Item-rest r"},
    **{"percent_unfinished": "% unfinished", "percent_excluded": "% excluded"},
    **{"omega": "ω", "ave": "AVE", "htmt": "HTMT", "correlation": "r", "first": "One"},
    **{"second": "Other", "identical": "Same items", "parity_chance": "Parity by chance"},
    **{"arrived": "People who arrived", "used": "In this analysis", "description": "Step"},
}
"""These columns have a header that is not simply their name in words."""
_CSV_ONLY = ("step", "se_robust", "ci_low_robust", "ci_high_robust", "t_robust", "df_robust")
_YES_OR_NO = ("used", "reversed", "supported")
_VERBATIM = ("session", "study_fingerprint", "model_fingerprint")
_VARIABLES = ("factor", "measure", "outcome", "scale", "question", "variable")
"""These columns name a factor or a measure."""
_OWNERS = {"level": ("factor",), "against": ("factor",), "option": ("question", "measure")}
"""These columns hold levels, and another column of the row says whose they are."""


def for_readers(
    frame: pd.DataFrame,
    labels: Labels,
    terms: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    words: Mapping[str, Sequence[str]] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table in words and with each interval in one column, and its headers.

    The optional arguments are those of `Document.table`.
    """
    columns: dict[str, Any] = {}
    for name in frame.columns.difference(_CSV_ONLY, sort=False):
        columns[name] = (
            words[name] if words and name in words else _in_words(frame, name, labels, terms or {})
        )
    for name, decimals in _INTERVALS.items():
        low, high = f"{name}_low", f"{name}_high"
        if low in columns and high in columns:
            ends = zip(columns[low], columns.pop(high), strict=True)
            columns[low] = [_interval(*pair, decimals) for pair in ends]
    if not headers:
        factors = factors_among(columns)
        headers = {
            name: capitalised(labels.factor(factors[name])) if name in factors else _header(name)
            for name in columns
        }
    return pd.DataFrame({name: columns[name] for name in headers}, frame.index), [*headers.values()]


def _in_words(frame: pd.DataFrame, name: str, labels: Labels, terms: Mapping[str, str]) -> Any:
    """Return a column as readers see it. Its name tells which kind of label fits its values."""
    column = frame[name]
    if name in _YES_OR_NO:
        return column.map({1: "yes", 0: "no"})
    if name in _VERBATIM or pd.api.types.is_numeric_dtype(column):
        return column
    if name == "term":
        return column.map(lambda term: terms.get(term, spoken(term)))
    if name in _VARIABLES:
        return column.map(labels.factor, na_action="ignore")
    if name == "name":
        return column.map(labels.hypothesis)
    owner = next((each for each in _OWNERS.get(name, ()) if each in frame), None)
    factors = frame[owner] if owner else [factors_among([name]).get(name, name)] * len(frame)
    return [
        labels.level(factor, level) if isinstance(level, str) else level
        for factor, level in zip(factors, column, strict=True)
    ]


def _interval(low: float, high: float, decimals: int) -> str | None:
    if pd.isna(low):
        return None
    return f"[{apa.number(low, decimals)},\u00a0{apa.number(high, decimals)}]"


def _header(column: str) -> str:
    if column in _HEADERS:
        return _HEADERS[column]
    header = column.replace("_", " ").capitalize()
    if header.startswith("N "):  # A count such as n_female keeps its small n.
        return "n" + header[1:]
    return header
