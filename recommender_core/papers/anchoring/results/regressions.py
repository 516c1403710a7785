"""The regressions: Tables 4, 5, 7 and 8 of Adomavicius et al. (2014)."""

from collections.abc import Iterable

import pandas as pd

from recommender_core.analysis.protocol import post_treatment_covariates
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.unadjusted import compare_verdicts, post_treatment_note
from recommender_core.analysis.report.wording import listed, spoken, term_name
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.panel import FEWEST_PER_LEVEL
from recommender_core.papers.anchoring.results.anchoring import ARTIFICIAL, TWO_BY_TWO, Anchoring
from recommender_core.papers.anchoring.results.coefficients import Model, Tested, tested
from recommender_core.papers.anchoring.results.regression_wording import (
    PARTS_OF_TERMS,
    labels,
    overall_sentences,
    term_sentences,
)

_RANDOM = ["estimate", "se", "p"]


def regressions(document: Document, anchoring: Anchoring) -> None:
    name, outcome = anchoring.manipulation.name, anchoring.manipulation.outcome
    document.exploratory(f"Regressions on {name} anchors")
    seen = set(anchoring.panel["display"])
    baseline = next((d for d in anchoring.baseline_first if d in seen), None)
    document.text(
        "Least squares with errors clustered by participant. Those errors are too small where a "
        "display has few people, which the robust test corrects. The columns marked RE add a "
        "random intercept per participant."
        + (f" The baseline display is {spoken(baseline)}." if baseline else "")
    )
    if late := post_treatment_covariates(anchoring.sample):
        document.note(post_treatment_note(late))
    if baseline and (unseen := [d for d in anchoring.baseline_first if d not in seen]):
        document.cannot(f"Terms for {listed(unseen)}", "no included participant saw them")
    for side in ("high", "low") if anchoring.manipulation is ARTIFICIAL else ():
        title = f"{outcome} beside {side} {name} anchors"
        _report(document, f"regression_{name}_{side}", title, Model(anchoring, only=side))
    title = f"{outcome} beside high and low {name} anchors"
    _report(document, f"regression_{name}", title, Model(anchoring))
    title = f"{outcome} on numeric × precise displays with {name} anchors"
    if anchoring.has_two_by_two:
        _report(document, f"regression_{name}_2x2", title, Model(anchoring, two_by_two=True))
    else:
        cause = f"it needs the displays {listed(TWO_BY_TWO)}"
        document.cannot(f"The regression of {title}", cause)


def _report(document: Document, name: str, title: str, model: Model) -> None:
    try:
        paper = tested(model)
    except NotEstimable as why:
        document.cannot(f"The regression of {title}", why)
        return
    table = paper.table
    summary = f"{_counts(paper)}, R² = {apa.bounded(paper.fit.r_squared)}."
    with document.attempt(f"The random-effect regression of {title}"):
        random = model.fit("random")
        columns = random.coefficients[_RANDOM].add_suffix("_random")
        columns.loc[table["term"].isin(paper.untested), ["se_random", "p_random"]] = float("nan")
        after = table.columns.get_loc("p") + 1
        table = pd.concat([table.iloc[:, :after], columns, table.iloc[:, after:]], axis=1)
        between, within = (apa.number(variance**0.5) for variance in random.variances or ())
        summary += f" With random intercepts, their SD is {between} and the residual SD {within}."
    caption = f"Regression of {title}; {_counts(paper)}"
    document.table(name, table, caption, terms=labels(model, paper))
    document.text(summary)
    _note_limits(document, paper)
    document.data(f"{name}_overall", paper.overall, f"Tests across the displays, of {title}")
    for sentence in (*overall_sentences(model, paper), *term_sentences(model, paper)):
        document.text(sentence)
    with document.attempt(f"The unadjusted regression of {title}"):
        _unadjusted(document, f"unadjusted_{name}", title, model, paper)


def _unadjusted(document: Document, name: str, title: str, model: Model, paper: Tested) -> None:
    late = post_treatment_covariates(model.anchoring.sample)
    if not late:
        return
    plain = tested(model, without=late)
    caption = f"Unadjusted regression of {title}; {_counts(plain)}"
    document.table(name, plain.table, caption, terms=labels(model, plain))
    caption = f"Unadjusted tests across the displays, of {title}"
    document.data(f"{name}_overall", plain.overall, caption)
    for sentence in overall_sentences(model, plain):
        document.text(f"In the unadjusted model: {sentence}")
    compare_verdicts(
        document, late, paper.table, plain.table, paper.focal, "p_robust_holm", PARTS_OF_TERMS
    )


def _counts(found: Tested) -> str:
    return f"{found.fit.observations:,} ratings by {found.fit.people:,} participants"


def _terms(terms: Iterable[str]) -> str:
    return listed(term_name(term, PARTS_OF_TERMS) for term in terms)


def _note_limits(document: Document, found: Tested) -> None:
    few = f"fewer than {FEWEST_PER_LEVEL} participants"
    if found.fit.aliased:
        cause = "they do not vary apart from the terms above them"
        document.cannot(f"The coefficients of {_terms(found.fit.aliased)}", cause)
    if found.untested:
        document.text(
            f"No clustered error is given for {_terms(found.untested)}: each rests on {few}."
        )
    if set(found.fit.rare) - set(found.untested):
        document.note(
            f"A display has {few}, so the classical errors and p-values are too small. Report "
            "the robust tests."
        )
