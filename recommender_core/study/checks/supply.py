"""Check that enough items are left to fill each list, even for the least lucky participant.

A person's "own items" are those that they have picked, rated, liked or disliked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recommender_core.errors import InputError, Objection
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.timeline import in_different_repeats
from recommender_core.experiment.screens.parts.list_pages import ListPageScreen
from recommender_core.experiment.screens.recommendations.item_list import ListScreen
from recommender_core.experiment.screens.recommendations.ranking import RankingScreen
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.arrays import Mask
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.models.recommenders.registry import filters_of


def pool_objections(study: Study, sequence: Sequence) -> Iterator[InputError]:
    """Object to each step whose list the pool may not fill, once a person's own items are gone."""
    if not study.plan.recommending.exclude_own_items:
        return
    size = len(study.catalogue.pool(RECOMMENDATION))
    worst_cases: dict[str, tuple[int, int]] = {}
    for screen, own_items, _ in lists_with_own_items(study, sequence):
        places = _places_needed(screen)
        # A pool that is too small for the list alone has an error of its own.
        is_too_small = places <= size < places + own_items
        most_needed = sum(worst_cases.get(screen.name, (0, 0)))
        if is_too_small and own_items + places >= most_needed:
            worst_cases[screen.name] = (own_items, places)
    for step, (own_items, places) in worst_cases.items():
        message = (
            f"The recommendation pool is too small: it has {size} items. By this step a person may "
            f"have picked or rated {min(own_items, size)} of them, which are not recommended, and "
            f"the step needs {places} others. Add items, or lower the numbers. If such items are "
            "meant to come again, write exclude_own_items = false under [recommending]."
        )
        yield Objection(message, file=study.folder / "study.toml", place=f"steps.{step}")


def _places_needed(screen: Screen[Any]) -> int:
    """Return how many items one recommender must be able to give this screen."""
    if isinstance(screen, RankingScreen):
        return screen.places_needed
    return screen.settings.most_items if isinstance(screen, ListScreen) else screen.settings.length


def short_lists(study: Study, sequence: Sequence) -> list[InputError]:
    """Object to each list that a filter may leave short, and warn of each such shelf.

    Lists of unequal length would confound the arms. A shelf may be short, as long as the page is
    not empty.
    """
    most_gone: dict[Screen[Any], int] = {}
    for screen, own_items, seen_items in lists_with_own_items(study, sequence):
        gone = own_items if study.plan.recommending.exclude_own_items else 0
        gone = max(gone, seen_items if screen.item_use.avoids else 0)
        most_gone[screen] = max(most_gone.get(screen, 0), gone)
    found: list[InputError] = []
    for screen, gone in most_gone.items():
        if isinstance(screen, ListScreen) and screen.shelf_sources:
            found += _short_shelves(study, screen, gone)
        else:
            found += _short_filtered_lists(study, screen, gone)
    return list({str(finding): finding for finding in found}.values())


def _short_filtered_lists(study: Study, screen: Screen[Any], gone: int) -> Iterator[Objection]:
    """Check each list of a screen, by which a person may have used up `gone` items."""
    for name in screen.recommenders:
        filters, needed = filters_of(name, study.plan.recommenders), _places_needed(screen)
        passing = int(study.resources.passes(filters).sum())
        if filters and passing - gone < needed:
            message = _shortage(f"The `only` of `{name}`", passing, gone, needed)
            yield Objection(message, file=study.folder / "study.toml", place=f"steps.{screen.name}")


def _short_shelves(study: Study, screen: ListScreen, gone: int) -> Iterator[InputError]:
    """Check each shelf, which also has to do without what the shelves above it have taken."""
    length = screen.settings.length
    above: list[Mask] = []
    for number, (names, only) in enumerate(screen.shelf_sources, start=1):
        specs = study.plan.recommenders
        possible = [study.resources.passes([*filters_of(name, specs), only]) for name in names]
        passes = min(possible, key=np.count_nonzero, default=study.resources.passes([only]))
        passing = int(passes.sum())
        taken = gone + sum(min(length, int((passes & other).sum())) for other in above)
        if passing - taken < length:
            may_leave_page_empty = number == 1 and passing <= taken
            kind = Objection if may_leave_page_empty or not passing else InputError
            message = _shortage("This shelf's filter", passing, taken, length)
            place = f"steps.{screen.name}.shelves[{number}]"
            yield kind(message, file=study.folder / "study.toml", place=place)
        above.append(passes)


def _shortage(subject: str, passing: int, gone: int, needed: int) -> str:
    message = f"{subject} lets {passing} item(s) of the recommendation pool through"
    if gone and passing >= needed:
        message += f", and {min(gone, passing)} of them may have been used up before"
    return f"{message}, so fewer than {needed} may be left. Add items, or lower the numbers."


def lists_with_own_items(
    study: Study, sequence: Sequence
) -> Iterator[tuple[Screen[Any], int, int]]:
    """Yield each screen with recommendations, and the most own and seen items of a person by then.

    A screen comes once for every cell that meets it. Only items of the recommendation pool count.
    """
    plan = sequence.plan
    elicitation_pool = set(study.catalogue.pool(ELICITATION))
    pools_overlap = not elicitation_pool.isdisjoint(study.catalogue.pool(RECOMMENDATION))
    for path in plan.paths_in(sequence.mode):
        chosen_or_rated = seen = 0
        from_lists: dict[str, int] = {}
        for placed, screen in sequence.met_in(path):
            if screen.recommenders:
                # What is picked or liked in a list does not count in the block's other repeats.
                counts = [
                    count
                    for earlier, count in from_lists.items()
                    if not in_different_repeats(plan, earlier, placed.name)
                ]
                yield screen, chosen_or_rated + sum(counts), seen
                if isinstance(screen, ListPageScreen) and screen.settings.learns_reactions:
                    from_lists[placed.name] = screen.item_use.shown
                elif screen.type == "list" and screen.settings.pick:
                    from_lists[placed.name] = 1
            elif screen.type in ("ratings", "anchors", "favourites"):
                # These draw from the whole catalogue.
                chosen_or_rated += screen.item_use.shown
            elif screen.type == "choices" and pools_overlap:
                chosen_or_rated += screen.settings.sets
            seen += screen.item_use.shown
            if pools_overlap:
                seen += screen.item_use.to_choose_from
