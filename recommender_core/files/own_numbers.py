from recommender_core.files.catalogue_doubts import ambiguous_numbers as ambiguous_numbers  # noqa: F401, E501  # MOVED
