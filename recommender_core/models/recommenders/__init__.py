"""The recommenders that a study's arms are made of, in numpy alone."""

from recommender_core.models.recommenders.arms import Recommenders
from recommender_core.models.recommenders.checks import problems
from recommender_core.models.recommenders.contract import Profile, Ranking, RecommenderError
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.personal import PersonalRecommenders
from recommender_core.models.recommenders.plugin_files import is_plugin, plugin_files
from recommender_core.models.recommenders.registry import SETTINGS, needs, qualities_available
from recommender_core.models.recommenders.resources import Resources

__all__ = [
    "SETTINGS",
    "PersonalRecommenders",
    "Profile",
    "Ranking",
    "RecommenderError",
    "Recommenders",
    "Resources",
    "default_debrief",
    "is_plugin",
    "needs",
    "plugin_files",
    "problems",
    "qualities_available",
]
