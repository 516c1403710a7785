from recommender_core.experiment.screens.parts.playback import MAX_PLAYS as MAX_PLAYS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.playback import PlaybackSettings as Listening  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.playback import required_ms as required_ms  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.playback import playback_rows as playback_rows  # noqa: F401, E501  # MOVED
