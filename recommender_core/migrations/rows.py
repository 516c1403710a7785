"""Rows that the first release stored, with what later formats say of them worked out.

No stored row is ever rewritten. A database can hold rows of both kinds, even for one person, so
this goes row by row: a released row is one without a `step`.
"""

from collections.abc import Mapping

import pandas as pd

from recommender_core.experiment.anchors import INITIAL
from recommender_core.experiment.records import FACTOR_COLUMNS

_LISTING_STEP = "recommendations"


def upgrade_v1(stored: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    tables = dict(stored)
    tables["conditions"] = _with_assignments(stored["conditions"], stored["participants"])
    if not (stored["events"]["step"] == "").any():
        return tables
    steps = _steps_by_page(stored["events"], stored["ratings"])
    for name in ("choices", "recommendations", "ratings", "answers", "events"):
        rows = stored[name]
        pages = zip(rows["participant"], rows["at"], rows["step"], strict=True)
        found = [step or steps.get((code, at), "") for code, at, step in pages]
        tables[name] = rows.assign(step=pd.Series(found, rows.index, dtype=object))
    answers, listed = tables["answers"], tables["recommendations"]
    answers.loc[(stored["answers"]["step"] == "") & (answers["step"] == _LISTING_STEP), "list"] = 1
    is_released = stored["recommendations"]["step"] == ""
    arm_of = stored["participants"].set_index("participant")["recommender"]
    listed.loc[is_released, "list"] = 1
    listed.loc[is_released, "recommender"] = listed["participant"][is_released].map(arm_of)
    tables["scores"] = _with_scores(stored["scores"], listed[is_released])
    return tables


def _steps_by_page(events: pd.DataFrame, ratings: pd.DataFrame) -> dict[tuple[str, str], str]:
    """All rows of a page share its time. Pages of ratings were numbered through both steps."""
    sent = events[events["event"] == "submitted"]
    steps = dict(
        zip(zip(sent["participant"], sent["at"], strict=True), sent["screen"], strict=True)
    )
    for code, at, condition in ratings[["participant", "at", "condition"]].itertuples(index=False):
        steps[code, at] = "ratings" if condition == INITIAL else "anchors"
    return steps


def _with_assignments(conditions: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    assigned = conditions["participant"][conditions["step"] == ""]
    lacking = people[~people["participant"].isin(assigned)]
    added = []
    for factor in FACTOR_COLUMNS:
        rows = lacking[lacking[factor] != ""]
        added.append(rows[["participant"]].assign(factor=factor, level=rows[factor]))
    return _appended(conditions, added)


def _with_scores(scores: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    added = []
    for arm in ("biased", "debiased"):
        rows = listed[listed[f"score_{arm}"].notna()]
        added.append(
            rows[["participant", "at", "step", "list", "item"]].assign(
                recommender=arm, score=rows[f"score_{arm}"], rank=rows[f"rank_{arm}"]
            )
        )
    return _appended(scores, added)


def _appended(table: pd.DataFrame, parts: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat([table, *(part for part in parts if len(part))], ignore_index=True)
    texts = [name for name, kind in table.dtypes.items() if kind.kind == "O"]
    return joined.fillna(dict.fromkeys(texts, "")).astype(table.dtypes.to_dict())
