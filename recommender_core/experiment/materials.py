"""Define what a description of a study needs to know of its files: its texts, items and model."""

from recommender_core.experiment.plan.card import Card
from recommender_core.files.settings import Settings


class Materials(Settings):
    """Materials are what a Method section says of a study, besides what its plan holds.

    Databases and exports store them, so a field may be added with a default, and none may be
    removed. The texts are in the study's first language.
    """

    texts: dict[str, str] = {}
    """The steps' texts stand here once each, by their keys in a language file."""
    text_keys: dict[str, dict[str, tuple[dict[str, str], ...]]] = {}
    """This says which of `texts` a step shows. It goes by mode, by step, and by the step's variant
    in each condition, and then maps a page's part, such as "text.body", to a key of `texts`."""
    rating_labels: tuple[str, ...] = ()
    own_displays: tuple[str, ...] = ()
    """The study has its own template for these displays, even if a built-in one has the name."""
    elicitation_pool: int = 0
    """So many items can come into a choice set."""
    example_titles: tuple[str, ...] = ()
    shown_with: tuple[str, ...] = ()
    """Items have these besides their titles: "description", "image" or "clip"."""
    card: Card | None = None
    """The study's usual card with its defaults filled in, or None if that was not stored."""
    has_own_style: bool = False
    entries_in_notes: dict[str, dict[str, int]] = {}
    """For each column with few entries that a note shows: how many items have each entry."""
    has_genres: bool = False
    has_popularity_column: bool = False
    groups_in_training: tuple[str, ...] = ()
    """The users from whom the choice model learned were in these two groups, if in any."""
    fold_in_penalties: tuple[float, ...] = ()
    """The choice model has this penalty for a newcomer, and then that of its deconfounded fit."""
