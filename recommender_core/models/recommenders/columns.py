from recommender_core.models.recommenders.catalogue_columns import default_pool as default_pool  # noqa  # MOVED
from recommender_core.models.recommenders.catalogue_columns import numbers_in as numbers_in  # noqa  # MOVED
from recommender_core.models.recommenders.catalogue_columns import popularity_column as popularity_column  # fmt: skip  # noqa  # MOVED
from recommender_core.models.recommenders.catalogue_columns import POPULARITY as POPULARITY  # noqa  # MOVED
