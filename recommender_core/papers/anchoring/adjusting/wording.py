"""Hold the labels and the explanations that the report of `recstudy adjust` uses."""

import pandas as pd

from recommender_core.analysis.report import apa
from recommender_core.experiment.prose import joined, spoken

_LABELS = {
    "baseline": "Baseline",
    "svd": "SVD",
    "cf_user": "User-based",
    "cf_item": "Item-based",
    "unbiased": "Unbiased",
    "biased": "Biased",
    "global": "Global α",
    "per_user": "Own slope",
    "recentred": "Recentred",
    "paper": "The paper's protocol",
    "leak-free": "Leak-free protocol",
}
SOURCE = (
    "This report follows section 3 of Adomavicius, Bockstedt, Curley and Zhang (2014). The folder "
    "tables/ holds every number, and each rating before and after each adjustment."
)
SLOPES = (
    "α is the share of a change in the value shown that reaches the rating. Each person's slope "
    "comes from regressing their ratings on the value shown and the true prediction. α comes from "
    "one such regression for all, with an intercept per person and a clustered 95% interval."
)
RULES = {
    "global": "(submitted − α·shown) / (1 − α), with one α for everyone.",
    "per_user": (
        "the same rule with the person's own slope, where that is significant at .05 and lies in "
        "[0, 1). Everyone else's ratings stay as submitted."
    ),
    "recentred": (
        "submitted − α·(shown − expected), which is not the paper's. It does not divide, so it "
        "does not inflate noise. Its α is the person's slope, drawn toward that of their display. "
        "It changes nothing unless the pooled α is significantly above 0."
    ),
}
PROTOCOLS = {
    "paper": (
        "The paper's protocol scores on initial ratings. The predictions were computed from those "
        "very ratings, so anchored and recentred ratings carry information about the test set, "
        "and look better than they are."
    ),
    "leak-free": (
        "The leak-free protocol scores on the control ratings, which no prediction was computed "
        "from. Anchored ratings can still beat unbiased ones, because the predictions bring in "
        "what the study's model knew."
    ),
}
TESTS = (
    "Lower RMSE is better. The test across samples is the paper's comparison, as a paired t-test. "
    "Samples reuse the same people, so it overstates the evidence, and it is missing where the "
    "samples do not differ. The test across participants is a paired t-test of their mean squared "
    "errors. Holm's correction of it covers all pairs and algorithms of a protocol; rely on that."
)
OWN_SLOPES = (
    "One person's few ratings give a test of little power, so a slope that is not significant "
    "does not show that the person was not anchored."
)
SWEEP = (
    "This trains on all anchored ratings, and scores on all test ratings. Nothing here is tested. "
    "The α of the lowest RMSE is picked on those same test ratings, so its gain is overstated, and "
    "it is no estimate of the anchoring slope."
)


def conclusion(against_biased: pd.DataFrame) -> str:
    """Return a sentence on the contrasts with biased data that survive Holm's correction.

    The table's algorithms and training data must be labels already.
    """
    significant = against_biased[against_biased["p_holm"] < apa.LEVEL]
    if significant.empty:
        return "After Holm's correction, no training data differed significantly from biased data."
    findings = []
    groups = significant.groupby(["training", significant["difference"] < 0], sort=False)
    for (training, is_gain), rows in groups:
        verdict = "better" if is_gain else "worse"
        findings.append(
            f"{training} predicted {verdict} with {joined(map(spoken, rows['algorithm']))}"
        )
    return (
        f"Against biased data, and after Holm's correction: {'; '.join(findings)}. Any other "
        "difference was not significant."
    )


def label(name: str) -> str:
    """Return what readers see for an algorithm, a protocol or a kind of training data."""
    return _LABELS[name]
