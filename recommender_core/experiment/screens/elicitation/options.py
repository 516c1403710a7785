"""What the screens share on which one item is picked among several."""

from collections.abc import Iterator, Sequence

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import Choice, Row


def choice_rows(
    task: str, number: int, options: Sequence[str], chosen: str | None, ms: int | None
) -> list[Row]:
    return [
        Choice(
            task=task,
            choice_set=number,
            item=item,
            position=position,
            chosen=item == chosen,
            response_ms=ms,
        )
        for position, item in enumerate(options, start=1)
    ]


def pool_too_small(study: Study, pool: str, needed: int, setting: str) -> Iterator[Finding]:
    size = len(study.catalogue.pool(pool))
    if size < needed:
        cause = f"The {pool} pool is too small: it has {size} items, and this needs {needed}"
        yield setting, f"{cause}. Add items, or lower the number."
