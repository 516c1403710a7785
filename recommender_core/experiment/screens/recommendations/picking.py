"""What is recorded of the item that a person picks from a list."""

from collections.abc import Iterator, Sequence

from recommender_core.errors import InputError
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Measurement, Row
from recommender_core.experiment.screens.elicitation.options import choice_rows
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.models.recommenders.columns import numbers_in

NO_YES = ("no", "yes")
_YES = ("1", "yes", "true")
_NO = ("0", "no", "false")


def pick_measures(step: str, catalogue: Catalogue, may_decline: bool) -> Iterator[Measure]:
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
        yield yes_or_no(step, "picked_any", "Whether the person picked an item")
    pool = catalogue.pool(RECOMMENDATION)
    for column in catalogue.own_columns:
        meaning = f"The picked item's `{column}` in the catalogue"
        if all(catalogue.cell(item, column).lower() in _YES + _NO for item in pool):
            yield yes_or_no(step, f"picked.{column}", meaning)
        elif _holds_numbers(catalogue, column, pool):
            yield Measure(name=f"{step}.picked.{column}", step=step, meaning=meaning)


def yes_or_no(step: str, name: str, meaning: str) -> Measure:
    """Stored as 1 or 0."""
    return Measure(name=f"{step}.{name}", step=step, type="choice", options=NO_YES, meaning=meaning)


def _holds_numbers(catalogue: Catalogue, column: str, items: Sequence[str]) -> bool:
    try:
        numbers_in(catalogue, column, items)
    except InputError:
        return False
    return True


def number_of(catalogue: Catalogue, item: str, column: str) -> float:
    """Yes counts as 1, and no as 0."""
    cell = catalogue.cell(item, column).lower()
    if cell in _YES + _NO:
        return float(cell in _YES)
    return float(numbers_in(catalogue, column, [item])[0])


def pick_rows(turn: Turn, items: Sequence[str], picked: str | None, ms: int | None) -> list[Row]:
    """The picked item's numbers are stored with it, so that an export needs no catalogue."""
    catalogue = turn.study.catalogue
    step = turn.page.placed.step.name
    declared = {
        measure.name.removeprefix(f"{step}."): measure
        for measure in turn.study.plan.measures
        if measure.step == step and measure.source == "measures"
    }
    values: dict[str, float] = {}
    if ms is not None:
        values["pick_seconds"] = ms / 1000
    if "picked_any" in declared:
        values["picked_any"] = float(picked is not None)
    if picked is not None:
        values["picked_position"] = float(items.index(picked) + 1)
        for column in catalogue.own_columns:
            name = f"picked.{column}"
            if name in declared:
                values[name] = number_of(catalogue, picked, column)
    measured = [Measurement(measure=name, list=1, value=value) for name, value in values.items()]
    return [*choice_rows("pick", 1, items, picked, ms), *measured]
