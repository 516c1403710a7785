"""Gather every value that a study's steps recorded in one long table, with its conditions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.variables import AnswerSheet, Variable
from recommender_core.experiment.anchors import ANCHOR, INITIAL
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.files.arrays import Rows
from recommender_core.models.recommenders.manipulation_check import QUALITIES

PLACE = ["person", "step", "list", "item"]
"""These columns say what a value is about. Without a list or an item, they hold 0 and ""."""
REPLACED = "replaced"
"""The items of a list have this role if the person changed it by a control."""
_COLUMN_TYPES = {"person": int, "step": object, "list": int, "item": object, "value": object}
_SCOPES = (
    ("participant", "step"),
    ("participant", "step", "list"),
    ("participant", "step", "item"),
    ("participant", "step", "list", "item"),
)
"""A within factor's level is stored for one of these sets of columns, the most general first."""
_LevelIndex = dict[tuple[str, tuple[str, ...]], dict[tuple[Any, ...], str]]
"""This maps a factor and a scope to the level that was stored for each value of that scope."""


def observations(
    sample: Sample, measures: Iterable[Measure] | None = None, *, with_skipped: bool = False
) -> pd.DataFrame:
    """Return one row per value from an included person; by default, of all the study's measures.

    The columns are `person` (the row in `sample.included`), `participant`, `measure`, `step`,
    `repeat`, `list`, `item`, `position`, `value`, and one per factor, which is "" where the factor
    does not apply. In a study with rounds, `round` is one of the factors. A choice's value is its
    option, and a pick has a row of 1 or 0 per option.
    With `with_skipped`, what a person was asked and left empty has a row too, whose value is NaN.
    """
    reader = sample.compute_once(_MeasureReader)
    parts, names = [], []
    for measure in sample.measures if measures is None else measures:
        values = reader.values_and_skips(measure) if with_skipped else reader.values(measure)
        if len(values):
            parts.append(values)
            names.append(measure.name)
    if parts:
        rows = pd.concat(parts, ignore_index=True)
    else:
        rows = pd.DataFrame(columns=list(_COLUMN_TYPES)).astype(_COLUMN_TYPES)
    measure_number = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    rows["measure"] = np.array(names, dtype=object)[measure_number]
    rows["_order"] = measure_number
    rows["participant"] = sample.included["participant"].to_numpy()[rows["person"]]
    rows["repeat"] = repeat_numbers(sample, rows)
    rows["_page"] = _running_numbers(rows)
    rows = pd.concat([rows, levels_at(sample, rows)], axis=1)
    rows["position"] = reader.positions(rows)
    order = ["person", "_order", "_page", "list", "position", "item"]
    return rows.sort_values(order, ignore_index=True).drop(columns=["_order", "_page"])


def included_rows(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """Return the included people's rows of an export's table, with the columns of PLACE."""
    rows = sample.rows_of_included(table)
    rows["list"] = rows["list"].fillna(0).astype(int) if "list" in rows else 0
    if "item" not in rows:
        rows["item"] = ""
    return rows


def repeat_numbers(sample: Sample, rows: pd.DataFrame) -> pd.Series:
    """Return the place of each row's step in the order of a `for_each` block, or NaN outside one.

    All rounds of one repeat have the same place. `rows` has the column `participant`.
    """
    history = sample.history
    numbers = _running_numbers(rows)
    steps = declared_steps(rows)
    for fingerprint, blocks in history.blocks_by_version().items():
        for step, block in blocks.items():
            if block.rounds:
                is_own = (steps == step) & (history.first_versions_of(rows) == fingerprint)
                numbers[is_own] = (
                    np.ceil(numbers[is_own] / block.rounds) if block.for_each else np.nan
                )
    return numbers


def _running_numbers(rows: pd.DataFrame) -> pd.Series:
    """Return the number in each row's step, such as 2 for `offer.2`, or NaN outside a block."""
    repeats = {step: step_and_repeat(step)[1] for step in rows["step"].unique()}
    numbers = rows["step"].map(repeats).astype(float)
    return numbers.where(numbers > 0)


def declared_steps(rows: pd.DataFrame) -> pd.Series:
    """Return each row's step as study.toml names it: `offer` for the repeat `offer.2`."""
    names = {step: step_and_repeat(step)[0] for step in rows["step"].unique()}
    return rows["step"].map(names)


def levels_at(sample: Sample, rows: pd.DataFrame, *, as_stored: bool = False) -> pd.DataFrame:
    """Return a column per factor, with its level at each of these rows of an export's table.

    A level that was stored for a step, a list or an item wins over a more general one.
    `as_stored` says that the rows come from `sample.stored`, where a step may have another name.
    """
    people = sample.export.participants
    person = pd.Index(people["participant"]).get_indexer(rows["participant"])
    within = sample.compute_once(_stored_within_levels if as_stored else _within_levels)
    columns = {}
    for factor in sample.all_factors:
        if factor in sample.factors:
            levels = people[factor].to_numpy(object)[person]
        else:
            levels = np.full(len(rows), "", dtype=object)
        for keys in _SCOPES:
            level_at = within.get((factor, keys))
            if level_at and set(keys) <= set(rows):
                pairs = zip(_keys_of(rows, keys), levels, strict=True)
                levels = np.array([level_at.get(key, level) for key, level in pairs], dtype=object)
        columns[factor] = levels
    return pd.DataFrame(columns, rows.index, dtype=object)


def _within_levels(sample: Sample) -> _LevelIndex:
    return _index_levels(_conditions_and_anchors(sample, sample.export))


def _stored_within_levels(sample: Sample) -> _LevelIndex:
    return _index_levels(_conditions_and_anchors(sample, sample.stored))


def _conditions_and_anchors(sample: Sample, export: Export) -> pd.DataFrame:
    """Return the table `conditions`, and rows like its own for the anchors of rated items."""
    if not any(m.source == "ratings" and ANCHOR in m.varied for m in sample.measures):
        return export.conditions
    rated = export.ratings[export.ratings["condition"] != INITIAL]
    anchors = rated[["participant", "step", "item"]]
    anchors = anchors.assign(factor=ANCHOR, level=rated["condition"], list=0)
    return pd.concat([export.conditions[anchors.columns], anchors])


def _index_levels(conditions: pd.DataFrame) -> _LevelIndex:
    """Arrange the levels that were stored for steps, lists and items for looking them up."""
    index: _LevelIndex = defaultdict(dict)
    within = conditions[conditions["step"] != ""]
    columns = ("factor", "level", "participant", "step", "list", "item")
    for factor, level, participant, step, list_number, item in _keys_of(within, columns):
        place = {"participant": participant, "step": step}
        if list_number > 0:
            place["list"] = list_number
        if item:
            place["item"] = item
        index[factor, tuple(place)].setdefault(tuple(place.values()), level)
    return index


def _keys_of(rows: pd.DataFrame, columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Yield each row's values in these columns."""
    return zip(*(rows[column].tolist() for column in columns), strict=True)


def computed_measures(sample: Sample) -> pd.DataFrame:
    """Return the included people's values that the steps computed, such as a list's diversity.

    These are rows of the export's table `measures`, with the columns of PLACE.
    """
    return sample.compute_once(_MeasureReader).table("measures")


def with_drift(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return rows of the table `ratings` with `drift`: the rating minus the true prediction."""
    return ratings.assign(drift=ratings["rating"] - ratings["predicted"])


def accuracy_scores(recommendations: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the `keys` of each ranking, with the score of Krause et al. (2025) as its `value`.

    A person ranks k items from their recommender's top together with some from its bottom. The
    score counts how many of the k they put on the ranks 1 to k.
    """
    ranked = recommendations[recommendations["role"].isin(("rerank_top", "rerank_bottom"))]
    rankings = [ranked[key] for key in keys]
    is_from_top = ranked["role"] == "rerank_top"
    is_hit = is_from_top & (ranked["rank_given"] <= is_from_top.groupby(rankings).transform("sum"))
    return is_hit.groupby(rankings).sum().astype(float).reset_index(name="value")


def group_numbers(columns: Sequence[np.ndarray]) -> Rows:
    """Number the rows from 0, so that rows that agree in all columns get the same number."""
    numbers = pd.factorize(columns[0], use_na_sentinel=False)[0]
    for column in columns[1:]:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


def look_up(rows: pd.DataFrame, table: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """Return, for each of `rows`, the column in the row of `table` with the same keys, or NaN."""
    codes = group_numbers([np.concatenate([table[k].to_numpy(), rows[k].to_numpy()]) for k in keys])
    in_table, first_row = np.unique(codes[: len(table)], return_index=True)
    row_of_code = np.full(len(codes), -1)
    row_of_code[in_table] = first_row
    numbers = row_of_code[codes[len(table) :]]
    return table[column].reset_index(drop=True).reindex(numbers).set_axis(rows.index)


def _marker_of_skips(measure: Measure, own_name: str) -> str | None:
    """Name the measure that a step stores wherever it could have stored this one, if any."""
    if measure.source != "measures":
        return None
    if own_name == "rating":
        return "rated"
    # An empty list has a length, but no diversity and no mean.
    return "length" if own_name in QUALITIES or own_name.startswith("mean.") else None


class _MeasureReader:
    """A _MeasureReader finds the values of a measure in whichever table of the export has them.

    It keeps each table and each measure once it has worked them out, so callers must not change
    the frames that they get.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._tables: dict[str, pd.DataFrame] = {}
        self._steps: dict[str, np.ndarray] = {}
        self._rows_by_step: dict[tuple[str, str], pd.DataFrame] = {}
        self._sheets: dict[tuple[str, str], tuple[pd.DataFrame, AnswerSheet]] = {}
        self._values: dict[tuple[str, str], pd.DataFrame] = {}

    def table(self, name: str) -> pd.DataFrame:
        """Return the included people's rows of one of the export's tables."""
        if name not in self._tables:
            rows = included_rows(self._sample, getattr(self._sample.export, name))
            if name == "measures":
                rows = self._without_repeated_answers(rows)
            elif name == "recommendations":  # A measure is about the list that stood at the end.
                rows = rows[rows["role"] != REPLACED]
            self._tables[name] = rows
        return self._tables[name]

    def _rows_at(self, table: str, step: str) -> pd.DataFrame:
        """Return the rows of a table that one step stored, in any of its repeats."""
        if table not in self._steps:
            self._steps[table] = declared_steps(self.table(table)).to_numpy()
        if (table, step) not in self._rows_by_step:
            rows = self.table(table)[self._steps[table] == step]
            is_measures = table == "measures"
            self._rows_by_step[table, step] = self._without_replaced(rows) if is_measures else rows
        return self._rows_by_step[table, step]

    def _without_replaced(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Drop the values of items that a control took off their page.

        They would count for settings, or even for a recommender, that never listed them.
        """
        stored = self._sample.export.recommendations
        replaced = stored[stored["role"] == REPLACED]
        if replaced.empty:
            return rows
        was_listed = look_up(rows, included_rows(self._sample, replaced), PLACE, "position").notna()
        is_listed = look_up(rows, self.table("recommendations"), PLACE, "position").notna()
        return rows[is_listed | ~was_listed]

    def _without_repeated_answers(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows of the table `measures` that repeat an answer which chose among lists.

        They stand under the question's name, which may also be that of a step's own measure.
        """
        keys = ["person", "step", "list", "measure", "value"]
        for measure in self._sample.measures:
            if not (measure.questionnaire and measure.type == "pick"):
                continue
            # Nothing was repeated for a question named `picked` if the step has a pick of its own.
            if measure.name == "picked" and self._has_namesake(measure):
                continue
            repeated = self.values(measure).assign(measure=measure.name, found=1)
            rows = rows[look_up(rows, repeated, keys, "found").isna() | rows.duplicated(keys)]
        return rows

    def _has_namesake(self, question: Measure) -> bool:
        """Tell whether the step that asks this question computes a measure of the same name."""
        name = f"{question.step}.{question.name}"
        return any(other.name == name for other in self._sample.measures)

    def values(self, measure: Measure) -> pd.DataFrame:
        """Return the measure's values, in the columns of PLACE and `value`."""
        key = measure.step, measure.name
        if key not in self._values:
            self._values[key] = self._read(measure)
        return self._values[key]

    def _read(self, measure: Measure) -> pd.DataFrame:
        if measure.questionnaire and measure.type == "pick":
            return self._choices_among_lists(measure)
        if measure.questionnaire:
            return self._answers(measure)
        rows = self._rows_at(measure.source, measure.step)
        if measure.source == "events":
            pages = rows[rows["event"] == "submitted"]
            total = pages.groupby(PLACE, as_index=False)["response_ms"].sum()
            total["value"] = total.pop("response_ms") / 1000
            return total
        if measure.source == "choices":
            rows = rows[rows["task"] == "pick"]
            return rows[PLACE].assign(list=1, value=rows["chosen"])
        if measure.source == "recommendations":
            return accuracy_scores(rows, ["person", "step"]).assign(list=0, item="")
        own_name = measure.name.removeprefix(f"{measure.step}.")
        if measure.source == "ratings":
            # Nothing is shown beside a control item, so it has no such value to skip.
            return rows[PLACE].assign(value=with_drift(rows)[own_name]).dropna(subset="value")
        rows = rows[rows["measure"] == own_name]
        if measure.type == "choice":
            return rows[PLACE].assign(value=rows["value"].map(dict(enumerate(measure.options))))
        return rows[[*PLACE, "value"]]

    def _answers(self, measure: Measure) -> pd.DataFrame:
        """Return the answers to a question, or the scores of a questionnaire."""
        variable = Variable.of(measure, self._sample.questionnaires)
        key = variable.questionnaire_name, measure.step
        if key not in self._sheets:
            rows = self._rows_of_questionnaire(measure)
            unit = rows.groupby(PLACE, sort=False).ngroup().to_numpy()
            places = rows[PLACE].drop_duplicates()
            self._sheets[key] = places, AnswerSheet(rows, unit, len(places))
        places, sheet = self._sheets[key]
        values = sheet.values(variable)
        is_given = values != "" if variable.options else ~np.isnan(values)
        rows = places.assign(value=values)
        return rows if is_given.all() else rows[is_given]

    def _rows_of_questionnaire(self, measure: Measure) -> pd.DataFrame:
        rows = self._rows_at("answers", measure.step)
        return rows[rows["questionnaire"] == measure.questionnaire]

    def _choices_among_lists(self, measure: Measure) -> pd.DataFrame:
        """Return 1 for the list that an answer named, and 0 for the other lists on its page."""
        if not self._has_namesake(measure):
            stored = self._sample.export.measures
            rows = included_rows(self._sample, stored[stored["measure"] == measure.name])
            return rows.loc[declared_steps(rows) == measure.step, [*PLACE, "value"]]
        # In the table `measures`, the answer cannot be told from its namesake.
        rows = self._where_question_was_asked(measure)
        rows = rows[rows["text"] != ""]
        return rows[PLACE].assign(value=(rows["text"] == rows["recommender"]).astype(float))

    def values_and_skips(self, measure: Measure) -> pd.DataFrame:
        """Return the measure's values, and a NaN wherever it was asked for and not given."""
        values = self.values(measure)
        own_name = measure.name.removeprefix(f"{measure.step}.")
        if measure.questionnaire and measure.type != "pick":
            places, _ = self._sheets[measure.questionnaire, measure.step]
            if len(values) == len(places):  # Nobody skipped it, which spares a slow merge.
                return values
        if measure.questionnaire:
            asked = self._where_question_was_asked(measure)
        elif own_name in ("picked_position", "pick_seconds") or own_name.startswith("picked."):
            # Whoever picks "None of these" has no picked item.
            choices = self._rows_at("choices", measure.step)
            asked = choices[choices["task"] == "pick"].assign(list=1, item="")
        elif marker := _marker_of_skips(measure, own_name):
            stored = self._rows_at("measures", measure.step)
            asked = stored[stored["measure"] == marker]
        else:
            return values
        return values.merge(asked[PLACE].drop_duplicates(), how="outer", on=PLACE)

    def _where_question_was_asked(self, measure: Measure) -> pd.DataFrame:
        """Return the rows of `answers` for a question or a scale's items, even if left empty."""
        rows = self._rows_of_questionnaire(measure)
        scale = self._sample.questionnaires[str(measure.questionnaire)]
        names = [measure.question] if measure.question else [q.name for q in scale.scored]
        rows = rows[rows["question"].isin(names)]
        if measure.type != "pick":
            return rows
        # A choice among lists is stored once per page, and has a value for each list.
        lists = self.table("recommendations")[["person", "step", "list", "recommender"]]
        return rows.drop(columns="list").merge(lists.drop_duplicates(), on=["person", "step"])

    def positions(self, rows: pd.DataFrame) -> pd.Series:
        """Return an item's place in its list or on its page, or a list's place among several."""
        side_by_side = {measure.step for measure in self._sample.measures if measure.per_list}
        is_one_of_several = declared_steps(rows).isin(side_by_side) & (rows["list"] > 0)
        positions = rows["list"].where(is_one_of_several).astype(float)
        about_items = rows[rows["item"] != ""]
        if len(about_items):
            in_list = look_up(about_items, self.table("recommendations"), PLACE, "position")
            measures = self.table("measures")
            noted = measures[measures["measure"] == "position"]
            on_page = look_up(about_items, noted, ["person", "step", "item"], "value")
            rated = look_up(about_items, self.table("ratings"), PLACE, "position")
            positions[about_items.index] = on_page.fillna(in_list).fillna(rated)
        return positions
