"""Every value that a study's steps recorded, in one long table with its conditions."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from recommender_core.analysis.sample import Sample
from recommender_core.analysis.variables import AnswerSheet, Variable
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.timeline import step_and_repeat

PLACE = ["person", "step", "list", "item"]
"""What a value is about. `list` is 0 and `item` is "" where it is about none."""
_COLUMNS = {"person": int, "step": object, "list": int, "item": object, "value": object}


def observations(
    sample: Sample, measures: Iterable[Measure] | None = None, *, with_skipped: bool = False
) -> pd.DataFrame:
    """One row per value from an included person; by default, of all the study's measures.

    The columns are `person` (the row in `sample.included`), `participant`, `measure`, `step`,
    `repeat`, `list`, `item`, `position`, `value`, and one per factor, which is "" where the factor
    does not apply. A choice's value is its option, and a pick has a row of 1 or 0 per option.
    With `with_skipped`, what a person was asked and left empty has a row too, whose value is NaN.
    """
    stored = _Stored(sample)
    values_of = stored.with_skipped if with_skipped else stored.values
    parts = [
        rows.assign(measure=measure.name, _order=order)
        for order, measure in enumerate(sample.measures if measures is None else measures)
        if len(rows := values_of(measure))
    ]
    nothing = pd.DataFrame(columns=[*_COLUMNS, "measure", "_order"]).astype(_COLUMNS)
    rows = pd.concat(parts or [nothing], ignore_index=True)
    rows["participant"] = sample.included["participant"].to_numpy()[rows["person"]]
    rows = pd.concat([rows.assign(repeat=repeat_of(rows)), levels_at(sample, rows)], axis=1)
    rows["position"] = stored.positions(rows)
    order = ["person", "_order", "repeat", "list", "position", "item"]
    return rows.sort_values(order, ignore_index=True).drop(columns="_order")


def of_included(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """The included people's rows of an export's table, with the columns of PLACE."""
    rows = sample.rows_of_included(table)
    lists = rows["list"].fillna(0).astype(int) if "list" in rows else 0
    return rows.assign(list=lists, item=rows.get("item", ""))


def repeat_of(rows: pd.DataFrame) -> pd.Series:
    """The place of each row's step among the repeats of its block, or NaN outside a block."""
    repeats = {step: step_and_repeat(step)[1] or np.nan for step in rows["step"].unique()}
    return rows["step"].map(repeats).astype(float)


def levels_at(sample: Sample, rows: pd.DataFrame, *, as_stored: bool = False) -> pd.DataFrame:
    """A column per factor, with its level at each of these rows of an export's table.

    A level that was stored for a step, a list or an item wins over a more general one.
    `as_stored` says that the rows come from `sample.stored`, where a step may have an older name.
    """
    people = sample.export.participants
    person = pd.Index(people["participant"]).get_indexer(rows["participant"])
    columns = {}
    stored = (sample.stored if as_stored else sample.export).conditions.query("step != ''")
    for factor in sample.all_factors:
        levels = np.full(len(rows), "", dtype=object)
        if factor in sample.factors:
            levels = people[factor].to_numpy(object)[person]
        own = stored[stored["factor"] == factor]
        for (by_item, by_list), part in own.groupby([own["item"] != "", own["list"] > 0]):
            keys = ["participant", "step", *["list"] * int(by_list), *["item"] * int(by_item)]
            if set(keys) <= set(rows):
                found = look_up(rows, part.astype(rows[keys].dtypes.to_dict()), keys, "level")
                levels = np.where(found.isna(), levels, found)
        columns[factor] = pd.Series(levels, rows.index, dtype=object)
    return pd.DataFrame(columns, rows.index)


def worked_out(sample: Sample) -> pd.DataFrame:
    """The included people's rows of the table `measures`, with the columns of PLACE.

    That table also repeats each choice among lists, under the name of its question. Those rows
    are left out, since the question may be named like one of the step's own measures.
    """
    rows = of_included(sample, sample.export.measures)
    keys = ["person", "step", "list", "measure", "value"]
    for measure in (m for m in sample.measures if m.questionnaire and m.type == "pick"):
        # Nothing was repeated for a question named `picked` if the step has a pick of its own.
        if measure.name == "picked" and _has_namesake(sample, measure):
            continue
        repeated = _Stored(sample).values(measure).assign(measure=measure.name, found=1)
        rows = rows[look_up(rows, repeated, keys, "found").isna() | rows.duplicated(keys)]
    return rows


def _has_namesake(sample: Sample, question: Measure) -> bool:
    """Whether the step that asks this question works out a measure of the same name."""
    return any(other.name == f"{question.step}.{question.name}" for other in sample.measures)


def look_up(rows: pd.DataFrame, table: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """For each of `rows`, the column in the row of `table` with the same keys, or NaN."""
    entries = table.drop_duplicates(keys)[[*keys, column]]
    found = rows[keys].merge(entries, how="left", on=keys)[column]
    return found.set_axis(rows.index)


class _Stored:
    """The export's tables of the included people, each made ready when it is first needed."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._tables: dict[str, pd.DataFrame] = {}
        self._sheets: dict[tuple[str, str], tuple[pd.DataFrame, AnswerSheet]] = {}

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            if name == "measures":
                rows = worked_out(self._sample)
            else:
                rows = of_included(self._sample, getattr(self._sample.export, name))
            declared = {step: step_and_repeat(step)[0] for step in rows["step"].unique()}
            self._tables[name] = rows.assign(declared=rows["step"].map(declared))
        return self._tables[name]

    def values(self, measure: Measure) -> pd.DataFrame:
        if measure.questionnaire and measure.type == "pick":
            return self._lists_named(measure)
        if measure.questionnaire:
            return self._answers(measure)
        rows = self._table(measure.source)
        rows = rows[rows["declared"] == measure.step]
        if measure.source == "events":
            pages = rows[rows["event"] == "submitted"]
            total = pages.groupby(PLACE, as_index=False)["response_ms"].sum()
            return total[PLACE].assign(value=total["response_ms"] / 1000)
        if measure.source == "choices":
            rows = rows[rows["task"] == "pick"]
            return rows[PLACE].assign(list=1, value=rows["chosen"])
        rows = rows[rows["measure"] == measure.name.removeprefix(f"{measure.step}.")]
        if measure.type == "choice":
            return rows[PLACE].assign(value=rows["value"].map(dict(enumerate(measure.options))))
        return rows[[*PLACE, "value"]]

    def with_skipped(self, measure: Measure) -> pd.DataFrame:
        """The measure's values, and a NaN wherever it was asked for and not given."""
        rows, asked = self.values(measure), self._asked(measure)
        if asked is None:
            return rows
        return rows.merge(asked[PLACE].drop_duplicates(), how="outer", on=PLACE)

    def _asked(self, measure: Measure) -> pd.DataFrame | None:
        """The rows that show where a measure was asked for. None if it cannot be skipped."""
        if measure.questionnaire:
            rows = self._answers_at_step(measure)
            scale = self._sample.questionnaires[measure.questionnaire]
            names = [measure.question] if measure.question else [q.name for q in scale.scored]
            rows = rows[rows["question"].isin(names)]
            if measure.type != "pick":
                return rows
            # A choice among lists is stored once per page, and has a value for each list.
            lists = self._table("recommendations")[["person", "step", "list", "recommender"]]
            return rows.drop(columns="list").merge(lists.drop_duplicates(), on=["person", "step"])
        own = measure.name.removeprefix(f"{measure.step}.")
        if own in ("picked_position", "pick_seconds") or own.startswith("picked."):
            rows = self._table("choices")  # Whoever picks "None of these" has no picked item.
            rows = rows[(rows["declared"] == measure.step) & (rows["task"] == "pick")]
            return rows.assign(list=1, item="")
        return None

    def _lists_named(self, measure: Measure) -> pd.DataFrame:
        """For a choice among lists: 1 for the list that the answer named, and 0 for the others."""
        if not _has_namesake(self._sample, measure):
            stored = self._sample.export.measures
            rows = of_included(self._sample, stored[stored["measure"] == measure.name])
            is_of_step = [step_and_repeat(step)[0] == measure.step for step in rows["step"]]
            return rows.loc[is_of_step, [*PLACE, "value"]]
        rows = self._asked(measure)
        assert rows is not None
        rows = rows[rows["text"] != ""]
        return rows[PLACE].assign(value=(rows["text"] == rows["recommender"]).astype(float))

    def _answers_at_step(self, measure: Measure) -> pd.DataFrame:
        """The answers to the measure's questionnaire."""
        rows = self._table("answers")
        is_own = rows["questionnaire"] == measure.questionnaire
        return rows[is_own & (rows["declared"] == measure.step)]

    def _answers(self, measure: Measure) -> pd.DataFrame:
        variable = Variable.of(measure, self._sample.questionnaires)
        key = variable.questionnaire_name, measure.step
        if key not in self._sheets:
            rows = self._answers_at_step(measure)
            unit = rows.groupby(PLACE, sort=False).ngroup().to_numpy()
            places = rows[PLACE].drop_duplicates()
            self._sheets[key] = places, AnswerSheet(rows, unit, len(places))
        places, sheet = self._sheets[key]
        rows = places.assign(value=sheet.values(variable))
        return rows[rows["value"].notna() & (rows["value"] != "")]

    def positions(self, rows: pd.DataFrame) -> pd.Series:
        """An item's place in its list or on its page, or else a list's place among several."""
        beside = {measure.step for measure in self._sample.measures if measure.per_list}
        places = rows["list"].where(rows["step"].isin(list(_placed(rows, beside))))
        places = places.where(places > 0).astype(float)
        about_items = rows[rows["item"] != ""]
        if len(about_items):
            listed = look_up(about_items, self._table("recommendations"), PLACE, "position")
            noted = self._table("measures").query("measure == 'position'")
            on_page = look_up(about_items, noted, ["person", "step", "item"], "value")
            places[about_items.index] = on_page.fillna(listed)
        return places


def _placed(rows: pd.DataFrame, steps: set[str]) -> Iterator[str]:
    return (step for step in rows["step"].unique() if step_and_repeat(step)[0] in steps)
