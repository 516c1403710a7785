"""How long each page should take, judged by what there is to read, to hear and to decide."""

from functools import cache

from recommender_core.experiment.duration import screen_seconds
from recommender_core.experiment.plan.places import Estimate
from recommender_core.experiment.procedure.procedure import Procedure


def page_estimate(procedure: Procedure) -> Estimate:
    """Gives a page's minutes in a cell, from the names that a participant's row holds."""
    sequence = procedure.sequence
    seconds = screen_seconds(procedure.study, sequence)

    @cache
    def minutes(cell: str, page: str) -> float:
        levels = dict(zip(procedure.factors, cell.split("/"), strict=False))
        try:
            placed = sequence.pages[page].placed
            screen = sequence.screen(placed.step, sequence.levels_at(placed, levels))
        except KeyError:  # The person is served an earlier version, with other pages or cells.
            return 0
        return seconds[screen] / max(screen.pages, 1) / 60

    return minutes
