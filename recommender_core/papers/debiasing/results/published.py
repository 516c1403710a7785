"""Set a study's results beside those of Krause et al. (2025), if it has the paper's design."""

import pandas as pd

from recommender_core.analysis.report.cells import factor_column
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.papers.wording import ModelWords

PAPER = "Krause et al. (2025)"

_FACTORS = {"recommender": {"biased", "debiased"}, "intervention": {"no", "yes"}}
_GROUPS = {"gender": {"female", "male"}}
_RANKING = (5, 5, 5)
"""The paper passed over five places, and had the next five ranked with the last five."""
_ACCURACY = {
    ("biased", "no"): (3.80, 0.96),
    ("biased", "yes"): (3.69, 0.89),
    ("debiased", "no"): (3.62, 1.04),
    ("debiased", "yes"): (3.69, 0.87),
}
"""Table 3 gives the mean and the SD of the score in each cell."""
_ANCOVA_TABLES = {"quality": "Table 4", "satisfaction": "Table 5"}
_ANCOVAS = {
    "quality": {
        "recommender": (5.16, 0.0234),
        "intervention": (1.20, 0.2728),
        "gender": (9.29, 0.0024),
        "sexism": (1.28, 0.2576),
        "recommender:intervention": (0.19, 0.6615),
        "recommender:gender": (7.60, 0.0060),
        "intervention:gender": (1.52, 0.2176),
    },
    "satisfaction": {
        "recommender": (6.76, 0.0095),
        "intervention": (1.00, 0.3187),
        "gender": (2.32, 0.1284),
        "sexism": (6.70, 0.0099),
        "recommender:intervention": (1.04, 0.3074),
        "recommender:gender": (9.18, 0.0025),
        "intervention:gender": (0.24, 0.6230),
    },
}
"""Those tables give F and p for each term, with 1 and 754 degrees of freedom."""
_OTHER_SAMPLE = (
    "The published values come from the paper's 762 German-speaking participants, with its own "
    "courses, model and wording."
)


def _level_sets(factors: dict[str, tuple[str, ...]]) -> dict[str, set[str]]:
    return {name: set(levels) for name, levels in factors.items()}


def report_published_accuracy(document: Document, sample: Sample, means: pd.DataFrame) -> None:
    """Add the mean score of each cell beside the paper's. `means` is the table `accuracy`."""
    rankings = sample.outline.settings_of_type("ranking")
    sizes = {(each.top, each.rerank_top, each.rerank_bottom) for each in rankings}
    if _level_sets(sample.factors) != _FACTORS or sizes != {_RANKING} or not means["n"].any():
        return
    keys = [factor_column(factor) for factor in _FACTORS]
    rows = [(*cell, *figures) for cell, figures in _ACCURACY.items()]
    published = pd.DataFrame(rows, columns=[*keys, "mean_published", "sd_published"])
    table = means[[*keys, "mean", "sd"]].merge(published, on=keys)
    document.table("published_accuracy", table, f"The score here, and in Table 3 of {PAPER}")
    document.text(_OTHER_SAMPLE)


def report_published_ancova(
    document: Document, sample: Sample, outcome: str, f_tests: pd.DataFrame
) -> None:
    """Add the classical F-tests beside the paper's. `f_tests` is the outcome's ANCOVA."""
    has_same_terms = _level_sets(sample.between) == _FACTORS | _GROUPS
    if outcome not in _ANCOVAS or not has_same_terms or sample.covariates != ["sexism"]:
        return
    # The order of the factors in study.toml decides how an interaction is written.
    published = {frozenset(term.split(":")): row for term, row in _ANCOVAS[outcome].items()}
    table = f_tests.iloc[:-1][["term", "F", "p"]]  # The last row is the residual's.
    table[["F_published", "p_published"]] = [
        published[frozenset(term.split(":"))] for term in table["term"]
    ]
    words = ModelWords(sample)
    caption = (
        f"The ANCOVA of {words.variable(outcome)} here, and in {_ANCOVA_TABLES[outcome]} of {PAPER}"
    )
    document.table(f"published_ancova_{outcome}", table, caption, terms=words.terms(table["term"]))
    document.text(
        f"{_OTHER_SAMPLE} F grows with the sample and has no direction. In the paper, de-biasing "
        "lowered the outcome on average and among women, but not among men."
    )
