"""Put the statistical methods in words, for the report, its methods and the preregistration.

Most are modified versions of a textbook's, so each is described as it really runs.
"""

from collections.abc import Iterator

from recommender_core.experiment.plan.hypotheses import Hypothesis

MODELS = {
    "number": ("linear", "The outcome is a number, so means are compared"),
    "binary": ("logit", "The outcome is yes or no, so shares from a logit are compared"),
    "choice": (
        "logit per answer",
        "The outcome is one of several answers, so each answer's share is compared",
    ),
    "pick": (
        "conditional logit",
        "One option of each set is picked, so shares from a conditional logit, which allows for "
        "side and position, are compared",
    ),
}
"""This maps the type of an outcome to the name of its model, and the reason for that model."""
LOG_MODEL = (
    "linear on log seconds",
    "The outcome is a time, so the means of its logarithm are compared, which gives a ratio of "
    "geometric means",
)

T_TEST = (
    "The test uses the t distribution with modified Bell–McCaffrey degrees of freedom: they are "
    "computed within each between-subjects cell, and combined by the Welch–Satterthwaite formula."
)
ONE_SLOPE = "The model has a mean for each cell, and one slope across the cells."
SLOPES_BY_LEVEL = (
    "The model has a mean for each cell. The number, and each covariate, have a slope of their own "
    "at each of the compared levels."
)
TREND = (
    "The trend is estimated within participants: the round, and any covariate, are centred on the "
    "person's mean in each cell, so a person needs values in two rounds. The clustered errors "
    "allow each person a trend of their own."
)
JOHANSEN = (
    "The omnibus test is a Wald test with the robust covariance, referred to F by Johansen's "
    "approximation, which generalises Welch's ANOVA."
)
HOTELLING = (
    "The omnibus test is a Wald test with the robust covariance, referred to F as Hotelling's T² "
    "with estimated degrees of freedom. It does not assume sphericity."
)
SMALL_CELLS = (
    "In the omnibus test over k cells, a cell's variance that has fewer than 4k − 1 degrees of "
    "freedom and lies below the cells' mean is raised, as if it had one more degree of freedom at "
    "that mean."
)
SCALED_CR3 = (
    "For the omnibus test, that covariance is scaled to be unbiased if all errors are alike."
)
SELDOM_PICKED = (
    "In that test, the variance of a share below the average moves towards that of the average "
    "share, by the fraction 2/(k + 1) of the gap if the level was picked k times."
)
PAIRS = (
    "Each pair of levels is then compared in the same model, with Holm's correction over the pairs."
)
TWO_WAY = (
    "The variance is the clustered variance by person plus that by item, less that by both, and is "
    "never below that by person. The three parts' degrees of freedom are combined by the "
    "Welch–Satterthwaite formula."
)
SHARES = (
    "A share's error comes from the logit's last weighted least-squares step, by the delta method."
)
RARE_ANSWERS = (
    "A cell with fewer than five of one answer gets the variance that it would have with two "
    "more of each, while its share stays as observed."
)
AGAINST_CHANCE = (
    "The test against chance is a modified score test, with a modified Wilson interval: both use "
    "t instead of the normal distribution, and the sample size that the robust error implies."
)
SEVERAL_SHARES = (
    "Of more than two shares the clearest is tested, with Šidák's correction of p and interval."
)
BOOTSTRAP = (
    "The interval and p come from a modified percentile bootstrap: each draw takes n − 1 of a "
    "between-subjects cell's n people, and the tails are widened from the normal distribution to t."
)
ESTIMATED_BOUND = (
    "The bound of equivalence is a multiple of the sample's SD, which the two one-sided tests "
    "treat as known."
)
COMPLETE_PAIRS = (
    "A comparison within people uses complete pairs: a person counts only with a value at each "
    "compared level that they met."
)
ONE_ITEM = "A cell has a single item, so its effect cannot be told from that item's."
ROUGH_P = "The error rests on very few people or items, so p is rough."
MIRRORED = (
    "One answer rates both lists, so the difference between them is twice the mean answer's "
    "distance from the scale's midpoint. d is that distance over the SD of the answers."
)


def slope_reason(unit: str, outcome_type: str) -> str:
    """Return why a hypothesis about a change per `unit` gets a linear model."""
    what = "the outcome" if outcome_type == "number" else "the outcome's share"
    return f"The hypothesis is about how {what} changes per {unit}, so lines are fitted"


def logged_times(name: str, shortest: float) -> str:
    """Return the sentence that says how the time called `name` enters the model."""
    return f"{name} enters as the natural logarithm of its seconds, of at least {shortest:g} s."


def familiar_name(hypothesis: Hypothesis, *, within_people: bool) -> str:
    """Name the textbook test of one number by one factor, with no covariates and no items."""
    if within_people:
        return "Hotelling's T² test" if hypothesis.is_omnibus else "paired t-test"
    return "Welch's ANOVA" if hypothesis.is_omnibus else "Welch's t-test"


def sentences_on_the_test(
    hypothesis: Hypothesis,
    outcome_type: str,
    *,
    omnibus_within_people: bool,
    by_item: bool,
    may_borrow: bool = False,
    is_trend: bool = False,
) -> Iterator[str]:
    """Yield the sentences that say how the error, the interval and p are computed.

    `by_item` says that the errors are also clustered by item. `may_borrow` is for a plan, whose
    data have yet to decide whether a small cell borrows variance. `is_trend` says that the slope is
    on the round.
    """
    if hypothesis.through:
        yield BOOTSTRAP
    else:
        if hypothesis.slope:
            yield SLOPES_BY_LEVEL if hypothesis.compare else ONE_SLOPE
        if is_trend:
            yield TREND
        if hypothesis.is_omnibus:
            yield HOTELLING if omnibus_within_people else JOHANSEN
            if hypothesis.slope:
                yield SCALED_CR3
            elif outcome_type == "pick":
                yield SELDOM_PICKED
            if may_borrow:
                yield SMALL_CELLS
            yield PAIRS
            yield T_TEST.replace("The test", "A pair's test")
        else:
            yield T_TEST
        if by_item:
            yield TWO_WAY
        if outcome_type != "number" and hypothesis.slope:
            yield RARE_ANSWERS
        elif outcome_type != "number":
            yield SHARES
            yield RARE_ANSWERS if hypothesis.compare else AGAINST_CHANCE
    if outcome_type == "number" and hypothesis.expect == "equivalent":
        yield ESTIMATED_BOUND
