"""Record which item a participant picks, from a choice set or from a list of recommendations."""

from collections.abc import Iterator, Sequence

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.prose import (
    sentence,
)
from recommender_core.experiment.records import Choice, Measurement, Row
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.files.settings import Wording
from recommender_core.models.recommenders.catalogue_columns import numbers_in

NO_YES = ("no", "yes")
_WORDS_FOR_YES = ("1", "yes", "true")
_WORDS_FOR_NO = ("0", "no", "false")


def question_facts(n: Narrator, key: str, in_settings: Wording) -> Facts:
    """Quote the question that stands above a pick. `key` is that of its default wording."""
    question = n.text(key, in_settings)
    return {key: sentence(f"The question {n.reads(question)}")} if question else {}


def pool_problems(study: Study, pool: str, needed: int, setting: str) -> Iterator[Finding]:
    """Check that a pool has the items that a step needs. The finding is filed under `setting`."""
    size = len(study.catalogue.pool(pool))
    if size < needed:
        cause = f"The {pool} pool is too small: it has {size} items, and this needs {needed}"
        yield setting, f"{cause}. Add items, or lower the number."


def choice_rows(
    task: str, number: int, options: Sequence[str], chosen: str | None, milliseconds: int | None
) -> list[Row]:
    """Return one row of the table `choices` for each option of the choice set with this number."""
    return [
        Choice(
            task=task,
            choice_set=number,
            item=item,
            position=position,
            chosen=item == chosen,
            response_ms=milliseconds,
        )
        for position, item in enumerate(options, start=1)
    ]


def pick_measures(step: str, catalogue: Catalogue, may_decline: bool) -> Iterator[Measure]:
    """Yield the measures of a pick from a list.

    Each of the catalogue's own columns gives one too, if it holds numbers or yes and no.
    """
    yield Measure(
        name=f"{step}.picked",
        step=step,
        type="pick",
        source="choices",
        per_item=True,
        meaning="Whether the item was picked from its list",
    )
    yield Measure(
        name=f"{step}.picked_position", step=step, meaning="The picked item's place, from 1"
    )
    yield Measure(
        name=f"{step}.pick_seconds",
        step=step,
        meaning="Seconds from seeing the list to the last change of the pick",
    )
    if may_decline:
        yield yes_or_no_measure(step, "picked_any", "Whether the person picked any item")
    pool = catalogue.pool(RECOMMENDATION)
    for column in catalogue.own_columns:
        meaning = f"The picked item's `{column}` in the catalogue"
        cells = (catalogue.cell(item, column).lower() for item in pool)
        if all(cell in _WORDS_FOR_YES + _WORDS_FOR_NO for cell in cells):
            yield yes_or_no_measure(step, f"picked.{column}", meaning)
        elif holds_numbers(catalogue, column, pool):
            yield Measure(name=f"{step}.picked.{column}", step=step, meaning=meaning)


def constant_pick_measures(step: str, catalogue: Catalogue, length: int) -> dict[str, str]:
    """Return the numbers of a pick that cannot vary, each with the cause."""
    causes = {f"{step}.picked_position": "the list has one item"} if length == 1 else {}
    pool = catalogue.pool(RECOMMENDATION)
    for column in catalogue.own_columns:
        if (
            holds_numbers(catalogue, column, pool)
            and len(set(numbers_in(catalogue, column, pool))) == 1
        ):
            causes[f"{step}.picked.{column}"] = f"all items have the same `{column}`"
    return causes


def yes_or_no_measure(step: str, name: str, meaning: str, per_item: bool = False) -> Measure:
    """Return a measure that is stored as 1 for yes and 0 for no."""
    return Measure(
        name=f"{step}.{name}",
        step=step,
        type="choice",
        per_item=per_item,
        options=NO_YES,
        meaning=meaning,
    )


def holds_numbers(catalogue: Catalogue, column: str, items: Sequence[str]) -> bool:
    try:
        numbers_in(catalogue, column, items)
    except InputError:
        return False
    return True


def cell_as_number(catalogue: Catalogue, item: str, column: str) -> float:
    """Return an item's value in a column of the catalogue. Yes counts as 1, and no as 0."""
    cell = catalogue.cell(item, column).lower()
    if cell in _WORDS_FOR_YES:
        return 1.0
    if cell in _WORDS_FOR_NO:
        return 0.0
    return float(numbers_in(catalogue, column, [item])[0])


def pick_rows(
    visit: PageVisit, items: Sequence[str], picked: str | None, milliseconds: int | None
) -> list[Row]:
    """Return the rows for a pick from a list. `picked` is None if the person declined all items.

    The picked item's numbers are stored with it, so that an export needs no catalogue.
    """
    catalogue = visit.study.catalogue
    declared = visit.declared_measures()
    values: dict[str, float] = {}
    if milliseconds is not None:
        values["pick_seconds"] = milliseconds / 1000
    if "picked_any" in declared:
        values["picked_any"] = float(picked is not None)
    if picked is not None:
        values["picked_position"] = float(items.index(picked) + 1)
        for column in catalogue.own_columns:
            if f"picked.{column}" in declared:
                values[f"picked.{column}"] = cell_as_number(catalogue, picked, column)
    measured = [Measurement(measure=name, list=1, value=value) for name, value in values.items()]
    return [*choice_rows("pick", 1, items, picked, milliseconds), *measured]
