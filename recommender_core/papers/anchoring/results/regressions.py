"""Report the regressions of Adomavicius et al. (2014): Tables 4, 5, 7 and 8.

Beside an interaction, no coefficient is a main effect. So the labels and sentences here say at
which baseline each one holds.
"""

from collections.abc import Iterable, Iterator
from math import nan

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.clustered_regression import FEWEST_PER_LEVEL, Regression
from recommender_core.experiment.prose import joined
from recommender_core.papers.anchoring.results.anchoring import (
    ARTIFICIAL,
    DISPLAY,
    TWO_BY_TWO,
    Anchoring,
)
from recommender_core.papers.anchoring.results.coefficients import (
    AVERAGE,
    AnchoringRegression,
    CoefficientTests,
    fit_and_test,
)
from recommender_core.papers.anchoring.results.published import PAPER, report_published_regression
from recommender_core.papers.covariates import (
    compare_verdicts,
    post_treatment_covariates,
    post_treatment_note,
)
from recommender_core.papers.wording import ModelWords, begin_section

_OPPOSITES = {"numeric": "graphic", "precise": "vague"}
_HIGH_AGAINST_LOW = "beside high than beside low anchors"


def report_regressions(document: Document, anchoring: Anchoring) -> None:
    """Add the section with all regressions for one manipulation."""
    name, outcome = anchoring.manipulation.name, anchoring.manipulation.outcome
    begin_section(
        document, anchoring.sample, f"Regressions on {name} anchors", f"section 4.2 of {PAPER}"
    )
    _introduce(document, anchoring)
    if anchoring.manipulation is ARTIFICIAL:
        for side in ("high", "low"):
            title = f"{outcome} beside {side} {name} anchors"
            model = AnchoringRegression(anchoring, only=side)
            _report_regression(document, f"regression_{name}_{side}", title, model)
    title = f"{outcome} beside high and low {name} anchors"
    _report_regression(document, f"regression_{name}", title, AnchoringRegression(anchoring))
    title = f"{outcome} on numeric × precise displays with {name} anchors"
    if anchoring.has_two_by_two:
        model = AnchoringRegression(anchoring, two_by_two=True)
        _report_regression(document, f"regression_{name}_2x2", title, model)
    else:
        cause = f"it needs the displays {_listed_displays(anchoring, TWO_BY_TWO)}"
        document.cannot_estimate(f"The regression of {title}", cause)


def _introduce(document: Document, anchoring: Anchoring) -> None:
    """Say what holds for all regressions: the errors, the baseline and the covariates."""
    with_ratings = set(anchoring.high_and_low[DISPLAY])
    seen = [display for display in anchoring.baseline_first if display in with_ratings]
    unseen = [display for display in anchoring.baseline_first if display not in with_ratings]
    text = (
        "Least squares with errors clustered by participant. Those errors are too small where a "
        "display has few people, which the robust test corrects. The columns marked RE add a "
        "random intercept per participant."
    )
    if seen:
        text += f" The displays are compared with {_display(anchoring, seen[0])}."
    document.text(text)
    if late := post_treatment_covariates(anchoring.sample):
        document.note(post_treatment_note(late, anchoring.words))
    if seen and unseen:
        document.cannot_estimate(
            f"Terms for {_listed_displays(anchoring, unseen)}", "no included participant saw them"
        )


def _report_regression(
    document: Document, name: str, title: str, model: AnchoringRegression
) -> None:
    """Add one regression as the table `name`, with its sentences and its unadjusted version."""
    try:
        tests = fit_and_test(model)
    except NotEstimable as why:
        document.cannot_estimate(f"The regression of {title}", why)
        return
    table = tests.table
    summary = f"{_size_in_words(tests)}, R² = {apa.bounded(tests.fit.r_squared)}."
    with document.attempt(f"The random-effect regression of {title}"):
        random = model.fit("random")
        table = _with_random_effects(tests, random)
        between, within = (apa.number(variance**0.5) for variance in random.variances or ())
        summary += f" With random intercepts, their SD is {between} and the residual SD {within}."
    caption = f"Regression of {title}; {_size_in_words(tests)}"
    labels = _term_labels(model, tests)
    document.table(name, table, caption, terms=labels)
    document.text(summary)
    _report_limits(document, tests, model.anchoring.words)
    report_published_regression(document, model.anchoring, name, table, labels)
    document.data(f"{name}_overall", tests.overall, f"Tests across the displays, of {title}")
    for sentence in (*_overall_sentences(model, tests), *_term_sentences(model, tests)):
        document.text(sentence)
    with document.attempt(f"The unadjusted regression of {title}"):
        _report_unadjusted(document, f"unadjusted_{name}", title, model, tests)


def _with_random_effects(tests: CoefficientTests, random: Regression) -> pd.DataFrame:
    """Return the table of tests with the random-intercept model's columns after its own p."""
    table = tests.table
    columns = random.coefficients[["estimate", "se", "p"]].add_suffix("_random")
    columns.loc[table["term"].isin(tests.untested), ["se_random", "p_random"]] = nan
    after_p = table.columns.get_loc("p") + 1
    return pd.concat([table.iloc[:, :after_p], columns, table.iloc[:, after_p:]], axis=1)


def _report_limits(document: Document, tests: CoefficientTests, words: ModelWords) -> None:
    """Say which terms have no estimate, no test, or a classical test that misleads."""
    few = f"fewer than {FEWEST_PER_LEVEL} participants"
    if tests.fit.aliased:
        cause = "they do not vary apart from the terms above them"
        aliased = joined(map(words.term, tests.fit.aliased))
        document.cannot_estimate(f"The coefficients of {aliased}", cause)
    if tests.untested:
        untested = joined(map(words.term, tests.untested))
        document.text(f"No clustered error is given for {untested}: each rests on {few}.")
    if set(tests.fit.rare) - set(tests.untested):
        document.note(
            f"A display has {few}, so the classical errors and p-values are too small. Report "
            "the robust tests."
        )


def _report_unadjusted(
    document: Document, name: str, title: str, model: AnchoringRegression, paper: CoefficientTests
) -> None:
    """Repeat a regression without the covariates that were asked after the treatment."""
    late = post_treatment_covariates(model.anchoring.sample)
    if not late:
        return
    tests = fit_and_test(model, without=late)
    caption = f"Unadjusted regression of {title}; {_size_in_words(tests)}"
    document.table(name, tests.table, caption, terms=_term_labels(model, tests))
    caption = f"Unadjusted tests across the displays, of {title}"
    document.data(f"{name}_overall", tests.overall, caption)
    for sentence in _overall_sentences(model, tests):
        document.text(f"In the unadjusted model: {sentence}")
    compare_verdicts(
        document,
        late,
        paper.table,
        tests.table,
        paper.focal,
        "p_robust_holm",
        model.anchoring.words,
    )


# The words for a regression and its terms.


def _size_in_words(tests: CoefficientTests) -> str:
    return f"{tests.fit.observations:,} ratings by {tests.fit.people:,} participants"


def _display(anchoring: Anchoring, display: str) -> str:
    """Return words for a display that can follow "with"."""
    return anchoring.sample.plan.labels.condition(DISPLAY, display)


def _listed_displays(anchoring: Anchoring, displays: Iterable[str]) -> str:
    return joined(anchoring.words.level(DISPLAY, display) for display in displays)


def _baseline_in_words(model: AnchoringRegression, tests: CoefficientTests) -> str:
    display = "graphic_vague" if model.two_by_two else tests.fit.baselines[DISPLAY]
    return _display(model.anchoring, display)


def _what_displays_differ_in(model: AnchoringRegression) -> str:
    if model.only:
        return f"Beside {model.only} anchors, the {model.anchoring.manipulation.outcome}"
    return "The effect of high against low anchors"


def _term_labels(model: AnchoringRegression, tests: CoefficientTests) -> dict[str, str]:
    """Label every term. One that holds only at another term's baseline says so."""
    labels = model.anchoring.words.terms(tests.table["term"])
    for term in tests.focal:
        if term.endswith(":high"):
            display = term.removesuffix(":high")
            labels[display] = f"{model.anchoring.words.term(display)}, beside low anchors"
    labels["high"] = f"high anchor, with {_baseline_in_words(model, tests)}"
    return labels


def _overall_sentences(model: AnchoringRegression, tests: CoefficientTests) -> Iterator[str]:
    """Yield a sentence on each test across the displays."""
    outcome = f"the {model.anchoring.manipulation.outcome}"
    displays = "the four numeric and graphic displays" if model.two_by_two else "the displays"
    for row in tests.overall.dropna(subset="p_robust").to_dict("records"):
        if row["test"] == AVERAGE:
            yield (
                f"Averaged over {displays}, {outcome} was {apa.points(row['estimate'])} "
                f"{_HIGH_AGAINST_LOW}. That was {apa.significant(row['p_robust'])}, "
                f"{apa.robust_t(row)}."
            )
        else:
            verdict = f"was {apa.significantly(row['p_robust'])} different between the displays"
            yield f"{_what_displays_differ_in(model)} {verdict}, {apa.robust_f(row)}."


def _term_sentences(model: AnchoringRegression, tests: CoefficientTests) -> Iterator[str]:
    """Yield a sentence on each term that says how anchors and displays act."""
    outcome = f"the {model.anchoring.manipulation.outcome}"
    subject = _what_displays_differ_in(model)
    baseline = _baseline_in_words(model, tests)
    focal = tests.table[tests.table["term"].isin(tests.focal)].dropna(subset="p")
    for row in focal.to_dict("records"):
        size = apa.points(row["estimate"])
        term = row["term"].removesuffix(":high")
        if term == "high":
            claim = f"With {baseline} as the display, {outcome} was {size} {_HIGH_AGAINST_LOW}"
        elif term in _OPPOSITES:
            claim = f"{subject} was {size} with {term} than with {_OPPOSITES[term]} displays"
        else:
            display = _display(model.anchoring, term.removeprefix("display[").removesuffix("]"))
            claim = f"{subject} was {size} with {display} than with {baseline}"
        yield f"{claim}. That {apa.robust_t_verdict(row)}."
