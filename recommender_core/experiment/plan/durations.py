"""Which measures are times. A hypothesis tests their logarithms."""

from recommender_core.experiment.plan.plan import Measure

_SHORTEST_SECONDS = {"seconds": 0.1, "pick_seconds": 0.1, "seconds_played": 1.0}
"""0 has no logarithm, so a shorter time counts as this long. Nobody reacts within a tenth of a
second, but many never play a clip, and those should not lie far from all the others."""


def shortest_seconds(measure: Measure) -> float | None:
    """The least that this time counts as on the log scale. None if the measure is no time."""
    if measure.questionnaire:
        return None
    return _SHORTEST_SECONDS.get(measure.name.removeprefix(f"{measure.step}."))
