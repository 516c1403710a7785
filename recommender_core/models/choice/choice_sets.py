from recommender_core.models.random_draws import deal_sets as deal_sets  # noqa  # MOVED
from recommender_core.models.random_draws import generator_for as generator_for  # noqa  # MOVED
from recommender_core.models.random_draws import sample as sample  # noqa  # MOVED
