from recommender_core.analysis.statistics.anova import SLOPES as SLOPES  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.anova import VARIANCES as VARIANCES  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.anova import assumption_checks as assumption_checks  # noqa: F401, E501  # MOVED
