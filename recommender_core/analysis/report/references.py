"""List the published works on which a study's methods rest."""

from importlib.metadata import version

from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Plan
from recommender_core.study.in_words import debiasing_of

_OTREE = (
    "Chen, D. L., Schonger, M., & Wickens, C. (2016). oTree: An open-source platform for "
    "laboratory, online, and field experiments. Journal of Behavioral and Experimental Finance, "
    "9, 88–97."
)
_DEBIASING = (
    "Krause, T., Göritz, L., & Gratz, R. (2025). The effect of gender de-biased recommendations: "
    "A user study on gender-specific preferences. CHI '25. doi:10.1145/3706598.3713155"
)
_ANCHORING = (
    "Adomavicius, G., Bockstedt, J., Curley, S., & Zhang, J. (2014). De-biasing user preference "
    "ratings in recommender systems. IntRS workshop at RecSys '14."
)
_ERRORS = (
    "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169–181."
)
_HOLM = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70."
)
_ORDERS = (
    "Williams, E. J. (1949). Experimental designs balanced for the estimation of residual effects "
    "of treatments. Australian Journal of Scientific Research A, 2(2), 149–168."
)
_AUCTION = (
    "Becker, G. M., DeGroot, M. H., & Marschak, J. (1964). Measuring utility by a single-response "
    "sequential method. Behavioral Science, 9(3), 226–232."
)


def references_of(plan: Plan) -> list[str]:
    """Return the references for a methods section in alphabetical order, and then the software."""
    works = [_OTREE]
    if any(debiasing_of(plan, name) for name in Outline(plan).recommenders):
        works.append(_DEBIASING)
    if plan.steps_of_type("anchors"):
        works.append(_ANCHORING)
    if plan.hypotheses:
        works += [_ERRORS, _HOLM]
    if plan.within:
        works.append(_ORDERS)
    if any(step.settings.get("paid") for step in plan.steps_of_type("price")):
        works.append(_AUCTION)
    software = f"The recstudy contributors. recstudy (version {version('recstudy')}) [Software]."
    return [*sorted(works), software]
