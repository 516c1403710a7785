from recommender_core.models.recommenders.manipulation_check import RecommendedList as Listed  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import PARITY_MEANING as PARITY_MEANING  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import QUALITIES as QUALITIES  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import warnings_of_similar_arms as barely_differing  # fmt: skip  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import figures_by_arm as figures_by_arm  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import lists_for as lists_for  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import explain_figures as meanings  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import pairs_of_arms as pairs_of_arms  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import explain_popularity as popularity_meaning  # fmt: skip  # noqa  # MOVED
from recommender_core.models.recommenders.manipulation_check import ArmOverlap as Pair  # noqa  # MOVED
