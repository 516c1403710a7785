from recommender_core.experiment.screens.parts.focus_and_pasting import MAX_PASTES as MAX_PASTES  # noqa: F401, E501  # MOVED
