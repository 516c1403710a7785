from recommender_core.tools.power.templates import collect_templates as walk  # noqa: F401  # MOVED
from recommender_core.tools.power.templates import count_template_people as people_to_walk  # noqa: F401  # MOVED
