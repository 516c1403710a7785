"""Report the classical tests that both papers use: the F-tests of a linear model, and t-tests."""

from collections.abc import Callable, Mapping, Sequence
from math import nan

import pandas as pd
from numpy.typing import ArrayLike

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import (
    COLUMNS,
    RESIDUAL,
    VARIANCES,
    anova,
    assumption_checks,
    robust_anova,
)
from recommender_core.analysis.statistics.design_matrix import LinearModel, Term
from recommender_core.analysis.statistics.effect_sizes import d_interval, partial_eta_squared
from recommender_core.analysis.statistics.means import t_test_above_zero
from recommender_core.analysis.statistics.robust import F_COLUMNS
from recommender_core.papers.wording import ModelWords

ONE_TAILED_COLUMNS = ["t", "df", "p", "d_z", "d_low", "d_high"]
_ETA_COLUMNS = ["eta_sq", "eta_sq_low", "eta_sq_high"]


def one_tailed_test(differences: ArrayLike) -> dict[str, float]:
    """Test whether the mean of paired differences is above zero, and return ONE_TAILED_COLUMNS."""
    test = t_test_above_zero(differences)
    d_per_t = (test.df + 1) ** -0.5
    values = (test.t, test.df, test.p, test.t * d_per_t, *d_interval(test.t, test.df, d_per_t))
    return dict(zip(ONE_TAILED_COLUMNS, values, strict=True))


def p_values_of_terms(
    fit: Callable[[], pd.DataFrame], names: Mapping[str, str]
) -> dict[str, float]:
    """Return the p-values of some terms in the table that `fit` gives, or NaN if it cannot.

    `names` maps each wanted term to the name of its test.
    """
    try:
        table = fit()
    except NotEstimable:
        return dict.fromkeys(names.values(), nan)
    p_of = dict(zip(table["term"], table["p"], strict=True))
    return {name: float(p_of[term]) for term, name in names.items()}


def anova_table(model: LinearModel) -> pd.DataFrame:
    """Return the classical F-tests of a model with their effect sizes, and the robust ones."""
    table = anova(*model)
    df_error = int(table["df"].iloc[-1])
    tests = zip(table["F"], table["df"], strict=True)
    table[_ETA_COLUMNS] = [partial_eta_squared(f, df, df_error) for f, df in tests]
    return table.join(robust_anova(model))


def report_anova(
    document: Document,
    name: str,
    title: str,
    build_model: Callable[[], LinearModel],
    design: Sequence[Term],
    words: ModelWords,
) -> pd.DataFrame | None:
    """Add an ANOVA or ANCOVA: its table, the checks of its assumptions, and a sentence per term.

    `design` holds the terms that are not covariates. Return the table, or None if the model cannot
    be fitted. The table's file then still lists the terms of the design.
    """
    try:
        model = build_model()
        table = anova_table(model)
    except NotEstimable as why:
        terms = pd.DataFrame({"term": [*map(":".join, design), RESIDUAL]})
        empty = terms.reindex(columns=[*COLUMNS, *_ETA_COLUMNS, *F_COLUMNS])
        document.table(name, empty, title, show=False)
        document.cannot_estimate(f"The {title}", why)
        return None
    document.table(name, table, title, terms=words.terms(table["term"]))
    factors = [term[0] for term in design if len(term) == 1]
    _report_assumptions(document, name, title, model, factors, words)
    *term_rows, residual = table.to_dict("records")
    rows = dict(zip(model.terms, term_rows, strict=True))
    for term, row in rows.items():
        subject = _effect_in_words(term, model.outcome, words, is_covariate=term not in design)
        if row["df"]:
            verdict = apa.robust_f_verdict(row, int(residual["df"]))
            document.text(f"{subject} {verdict}.{_moderation_caveat(term, rows, words)}")
        else:
            cause = "a cell is empty, or it does not vary apart from the other terms"
            document.cannot_estimate(subject, cause)
    return table


def _effect_in_words(term: Term, column: str, words: ModelWords, *, is_covariate: bool) -> str:
    name, outcome = words.term(":".join(term)), words.variable(column)
    if is_covariate:
        return f"The association of {name} with {outcome}"
    if len(term) > 1:
        return f"The interaction {name} on {outcome}"
    return f"The effect of {name} on {outcome}"


def _moderation_caveat(term: Term, rows: dict[Term, apa.ResultRow], words: ModelWords) -> str:
    """Return a further sentence if the term is part of a significant interaction."""
    moderators = []
    for other, row in rows.items():
        if set(term) < set(other) and row["p_robust"] < apa.LEVEL:
            moderators += [name for name in other if name not in term]
    if not moderators:
        return ""
    return f" That is an average, as the effect depended on {words.variables(moderators)}."


def _report_assumptions(
    document: Document,
    name: str,
    title: str,
    model: LinearModel,
    factors: list[str],
    words: ModelWords,
) -> None:
    """Add the checks of equal variances and equal slopes, and warn of each that fails."""
    checks = assumption_checks(model, factors)
    caption = f"Assumptions of the {title}; variances by Brown and Forsythe's test"
    document.table(f"assumptions_{name}", checks, caption)
    for row in checks[checks["p_holm"] < apa.LEVEL].to_dict("records"):
        variable, outcome = words.variable(row["variable"]), words.variable(model.outcome)
        if row["assumption"] == VARIANCES:
            problem = (
                f"The variance of {outcome} differs by {variable}, with residual SDs "
                f"from {apa.number(row['sd_smallest'])} to {apa.number(row['sd_largest'])}"
            )
            advice = "The classical p-values and effect sizes can mislead; report the robust tests."
        else:
            problem = f"The slope of {outcome} on {variable} differs between cells"
            advice = f"The effects then depend on {variable}, and this model averages over it."
        text = f"{problem} (Holm-corrected {apa.p_value(row['p_holm'])}). {advice}"
        document.lesser_warning(f"{title}: {text}")
