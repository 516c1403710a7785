"""Define the shelves of a list in the layout `carousels`: titled rows that scroll sideways.

The shelves are filled from the top, and no item stands on two of them. Together they are stored as
one list, so that it has the same measures as a list in any other layout.
"""

from collections.abc import Sequence
from typing import Annotated

from recommender_core.experiment.narrator import Facts, Narrator
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.prose import ordinal, quoted
from recommender_core.files.settings import Option, Settings, Wording
from recommender_core.models.recommenders.answer_settings import FromAnswer, or_answer
from recommender_core.models.recommenders.filters import Only, filter_in_words

MAX_SHELVES = 10
SHELF = "shelf"
"""The table `measures` gives each item's shelf under this name, counted from 1."""
RecommenderName = Annotated[Option | FromAnswer | None, or_answer(Option | None)]
"""A step or a shelf names its recommender, or a question whose options are recommenders."""


class Shelf(Settings):
    """A Shelf is one row of a list in the layout `carousels`."""

    title: Wording
    recommender: RecommenderName = None
    """By default it is the step's recommender."""
    only: Only = {}
    """The shelf holds only items with one of these values in each of these columns."""


def title_key(number: int) -> str:
    """Return the key under which a page finds the title of the shelf with this number."""
    return f"recommendations.shelves.{number}"


def shelf_facts(n: Narrator, shelves: Sequence[Shelf]) -> Facts:
    """Say what each shelf is called, and what it holds."""
    t = n.tense
    facts: Facts = {}
    for number, shelf in enumerate(shelves, start=1):
        title = quoted(n.text(title_key(number), shelf.title))
        held = f"the best {n.items}"
        if isinstance(shelf.recommender, FromAnswer):
            held += f" by the recommender that the participant {t.has} chosen"
        elif shelf.recommender:
            held += f" by {n.plan.labels.condition(RECOMMENDER, shelf.recommender)}"
        if shelf.only:
            held += f" among those {filter_in_words(shelf.only)}"
        facts[title_key(number)] = f"The {ordinal(number)} row, {title}, {t.holds} {held}."
    if len(shelves) > 1:
        facts["shelves"] = f"No row {t.repeats} any {n.item} of a row above it."
    return facts
