"""INTERIM."""

from recommender_core.experiment.run import Run

PAGE_VERSION = "page_version"


def was_opened_before_upgrade(run: Run) -> bool:
    return run.memory.has_basic_page
