"""Work out what the rows of earlier releases lack, when an export is read.

No stored row is ever rewritten. A database can hold rows of several releases, even for one person,
so this goes row by row: a row of release 0.1.0 is one without a `step`.
"""

from collections.abc import Mapping

import pandas as pd

from recommender_core.experiment.anchors import INITIAL
from recommender_core.experiment.plan.participant_ids import clean_id
from recommender_core.experiment.records import FACTOR_COLUMNS
from recommender_core.migrations.format_1.settings import BIASED, DEBIASED

_TABLES_OF_0_1_0 = ("choices", "recommendations", "ratings", "answers", "events")
_LIST_STEP = "recommendations"


def migrate_rows(stored: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return an export's tables, by name, as today's server would have stored them."""
    tables = dict(stored)
    tables["participants"] = _with_clean_ids(stored["participants"])
    tables["conditions"] = _with_assignments(stored["conditions"], stored["participants"])
    if (stored["events"]["step"] == "").any():
        tables |= _with_steps_and_lists(stored)
    return tables


def _with_clean_ids(people: pd.DataFrame) -> pd.DataFrame:
    """Cut off what a faulty link had glued to an ID, which release 0.1.0 stored with it.

    Releases before 0.3.0 also stored placeholders such as [ID]. Those stay as they are, because a
    researcher's --leave-out list may name them.
    """
    ids = [clean_id(stored) or stored for stored in people["prolific_pid"].tolist()]
    return people.assign(prolific_pid=pd.Series(ids, people.index, dtype=object))


def _with_assignments(conditions: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Add a row for each level that release 0.1.0 kept only in the participant's own row."""
    assigned = conditions["participant"][conditions["step"] == ""]
    lacking = people.loc[~people["participant"].isin(assigned), ["participant", *FACTOR_COLUMNS]]
    added = []
    for factor in FACTOR_COLUMNS:
        rows = lacking[lacking[factor] != ""]
        added.append(rows[["participant"]].assign(factor=factor, level=rows[factor]))
    return _append_rows(conditions, added)


def _with_steps_and_lists(stored: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return the tables in which rows of release 0.1.0 get their step, list and recommender."""
    steps = _steps_by_page(stored["events"], stored["ratings"])
    tables = {}
    for name in _TABLES_OF_0_1_0:
        rows = stored[name]
        pages = zip(rows["participant"], rows["at"], rows["step"], strict=True)
        filled = [step or steps.get((code, at), "") for code, at, step in pages]
        tables[name] = rows.assign(step=pd.Series(filled, rows.index, dtype=object))

    # Each person saw one list, which came from the recommender of their arm.
    answers = tables["answers"]
    answers.loc[(stored["answers"]["step"] == "") & (answers["step"] == _LIST_STEP), "list"] = 1
    listed = tables["recommendations"]
    is_old = stored["recommendations"]["step"] == ""
    arm_of = stored["participants"].set_index("participant")["recommender"]
    listed.loc[is_old, "list"] = 1
    listed.loc[is_old, "recommender"] = listed["participant"][is_old].map(arm_of)
    tables["scores"] = _with_scores(stored["scores"], listed[is_old])
    return tables


def _steps_by_page(events: pd.DataFrame, ratings: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Return the step of each page, by participant and time. All rows of a page share its time."""
    submitted = events.loc[events["event"] == "submitted", ["participant", "at", "screen"]]
    steps = {(code, at): screen for code, at, screen in submitted.itertuples(index=False)}
    # The pages of ratings were numbered through both steps, so their names do not tell the step.
    for code, at, condition in ratings[["participant", "at", "condition"]].itertuples(index=False):
        steps[code, at] = "ratings" if condition == INITIAL else "anchors"
    return steps


def _with_scores(scores: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Add the scores and ranks that release 0.1.0 kept in columns of the listed items."""
    added = []
    for arm in (BIASED, DEBIASED):
        rows = listed[listed[f"score_{arm}"].notna()]
        added.append(
            rows[["participant", "at", "step", "list", "item"]].assign(
                recommender=arm, score=rows[f"score_{arm}"], rank=rows[f"rank_{arm}"]
            )
        )
    return _append_rows(scores, added)


def _append_rows(table: pd.DataFrame, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the table with these rows at its end. Columns that they lack are left empty."""
    parts = [part for part in parts if len(part)]
    if not parts:
        return table
    joined = pd.concat([table, *parts], ignore_index=True)
    text_columns = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    return joined.fillna(dict.fromkeys(text_columns, "")).astype(table.dtypes.to_dict())
