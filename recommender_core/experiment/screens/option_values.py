"""What stands in a page for the options of a question, or for the items of a choice set.

A name such as `correct` or `decoy` would tell anyone who reads the page's source what to pick.
So the browser gets each option's place instead, and `Form.one_of` translates it back.
"""

from collections.abc import Collection

from recommender_core.experiment.run import Run

PAGE_VERSION = "page_version"
"""A key in a run's memory. Releases up to 0.2.0 did not write it."""


def neutral_values(names: Collection[str]) -> list[str]:
    """One value for each name, in the same order. None of them equals a name."""
    prefix = "option-"
    while any(name.startswith(prefix) for name in names):
        prefix += "-"
    return [f"{prefix}{place}" for place in range(1, len(names) + 1)]


def was_opened_before_upgrade(run: Run) -> bool:
    """Whether the person's browser may still hold this page as an earlier release made it.

    That one page keeps the names as its values: the browser has them already, and its draft of
    unsent answers would not be restored under any others.
    """
    return run.memory.has_basic_page


def values_on_page(run: Run, names: Collection[str]) -> list[str]:
    return list(names) if was_opened_before_upgrade(run) else neutral_values(names)
