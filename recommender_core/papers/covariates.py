"""Compare a paper's model with the same model less the covariates asked after the treatment.

Both papers adjust for such answers. If the treatment moves them, that biases its effect.
"""

from collections.abc import Iterator, Sequence

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.prose import joined
from recommender_core.papers.wording import ModelWords
from recommender_core.study.describing.describer import Describer


def post_treatment_covariates(sample: Sample) -> list[str]:
    """Return the columns of the covariates that were not asked before assignment."""
    asked_before = set()
    for column, variable in sample.variables.items():
        steps = sample.history.last.asked_in[variable.questionnaire_name]
        for step, manner in steps.items():
            if manner.before_assignment and not manner.per_item and variable.step in (None, step):
                asked_before.add(column)
    return [column for column in sample.covariates if column not in asked_before]


def post_treatment_note(covariates: Sequence[str], words: ModelWords) -> str:
    """Tell the reader why a model is given with and without these covariates."""
    return (
        f"The paper's model adjusts for {words.variables(covariates)}, asked after the treatment. "
        "If the treatment moves such an answer, adjusting for it biases the treatment's effect. So "
        "the unadjusted model, which keeps only what was known before, is given too. Where the two "
        "differ, the unadjusted one is the safer."
    )


def note_on_late_covariates(d: Describer, covariates: Sequence[str]) -> Iterator[str]:
    """Yield a Method section's sentence on those covariates that are asked after assignment."""
    late = [
        d.labels.measure(name)
        for name in covariates
        if any(each.step not in d.outline.untreated for each in d.plan.measures_named(name))
    ]
    if late:
        are, them = (d.tense.are, "them") if late[1:] else (d.tense.is_, "it")
        yield (
            f"Because {joined(late)} {are} measured after the treatment, these models "
            f"{d.tense.are} also fitted without {them}."
        )


def compare_verdicts(
    document: Document,
    covariates: Sequence[str],
    adjusted: pd.DataFrame,
    unadjusted: pd.DataFrame,
    terms: Sequence[str],
    p_column: str,
    words: ModelWords,
) -> None:
    """Add a note on each of `terms` that is significant in only one of two models' tables."""
    p_adjusted = f"{p_column}_adjusted"
    both = adjusted.merge(unadjusted, on="term", suffixes=("_adjusted", ""))
    both = both[both["term"].isin(terms)].dropna(subset=[p_column, p_adjusted])
    changed = both[(both[p_column] < apa.LEVEL) != (both[p_adjusted] < apa.LEVEL)]
    without = f"Without {words.variables(covariates)}"
    if len(both) and changed.empty:
        document.text(f"{without}, no single term of the design gained or lost significance.")
    for row in changed.to_dict("records"):
        change = "became significant" if row[p_column] < apa.LEVEL else "was no longer significant"
        document.note(
            f"{without}, the term {words.term(row['term'])} {change}: "
            f"{apa.p_value(row[p_column])}, against {apa.p_value(row[p_adjusted])} in the paper's "
            "model."
        )
