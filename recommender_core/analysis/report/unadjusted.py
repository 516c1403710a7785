"""A model beside the same one without the covariates that were asked after the treatment."""

from collections.abc import Mapping, Sequence

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.wording import listed, term_name


def post_treatment_note(covariates: Sequence[str]) -> str:
    return (
        f"The paper's model adjusts for {listed(covariates)}, asked after the treatment. If the "
        "treatment moves such an answer, adjusting for it biases the treatment's effect. So the "
        "unadjusted model, which keeps only what was known before, is given too. Where the two "
        "differ, rely on the unadjusted one."
    )


def compare_verdicts(
    document: Document,
    covariates: Sequence[str],
    adjusted: pd.DataFrame,
    unadjusted: pd.DataFrame,
    terms: Sequence[str],
    column: str,
    words: Mapping[str, str] | None = None,
) -> None:
    """A sentence for each of `terms` whose p in `column` crosses the level.

    `words` are those for the parts of terms, as `term_name` takes them.
    """
    both = adjusted.merge(unadjusted, on="term", suffixes=("_adjusted", ""))
    both = both[both["term"].isin(terms)].dropna(subset=[column, f"{column}_adjusted"])
    changed = both[(both[column] < apa.LEVEL) != (both[f"{column}_adjusted"] < apa.LEVEL)]
    without = f"Without {listed(covariates)}"
    if len(both) and changed.empty:
        document.text(f"{without}, no single term of the design gained or lost significance.")
    for row in changed.to_dict("records"):
        now = "became significant" if row[column] < apa.LEVEL else "was no longer significant"
        term = term_name(row["term"], words)
        document.note(
            f"{without}, the term {term} {now}: {apa.p_value(row[column])}, "
            f"against {apa.p_value(row[f'{column}_adjusted'])} in the paper's model."
        )
