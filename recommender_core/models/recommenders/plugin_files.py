from recommender_core.models.recommenders.plugin import is_plugin as is_plugin  # noqa  # MOVED
from recommender_core.models.recommenders.plugin import plugin_files as plugin_files  # noqa  # MOVED
