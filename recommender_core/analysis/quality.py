"""Signs of careless or aided work: each person's figures, and the flags that they earn."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.plan.quality import Flag, Quality

MIN_CELL = 5
"""A smaller cell's median says little, so that of all cells stands in."""


def figures_of(export: Export, judged: pd.Series) -> pd.DataFrame:
    """By row of `participants`, for those who are `judged`: everyone who would otherwise count."""
    people, events = export.participants[judged], export.events
    codes = people["participant"]

    def total(event: str, column: str) -> pd.Series:
        rows = events[events["event"] == event]
        return codes.map(rows.groupby("participant")[column].sum()).astype(float)

    seconds, away = total("submitted", "response_ms") / 1000, total("away", "amount")
    cells = seconds.groupby([people[name] for name in ("mode", *export.description.factors)])
    overall = seconds.groupby(people["mode"]).transform("median")
    median = cells.transform("median").where(cells.transform("count") >= MIN_CELL, overall)
    return pd.DataFrame(
        {
            "seconds": seconds,
            "relative_time": seconds / median,
            "longest_run": codes.map(_longest_runs(export)).astype(float),
            "seconds_away": away,
            "characters_pasted": total("pasted", "amount").fillna(away * 0),
        }
    )


def _longest_runs(export: Export) -> pd.Series:
    """Of equal answers in a row on one page, in the order shown and before any reverse key."""
    likert = {
        question.name
        for description in export.descriptions
        for questionnaire in description.questionnaires.values()
        for question in questionnaire.scored
    }
    answers, ratings = export.answers[export.answers["question"].isin(likert)], export.ratings
    columns = ["participant", "page", "position", "value"]
    # An answer that compares two lists has a row for each. One of them shows a run as well.
    answers = answers.sort_values("list", kind="stable").assign(page=answers["step"])
    ratings = ratings.assign(page=ratings["page"].astype(str), value=ratings["rating"])
    rows = pd.concat([answers[columns], ratings[columns]], ignore_index=True)
    rows = rows.drop_duplicates(columns[:3]).sort_values(columns[:3])
    same = rows[["participant", "page", "value"]]
    run = (same != same.shift()).any(axis=1).cumsum()
    return run.map(run.value_counts()).groupby(rows["participant"]).max()


def rules_met(export: Export) -> Mapping[str, Quality]:
    """By fingerprint: the rules of each version under which somebody arrived."""
    met = set(export.participants["study_fingerprint"])
    versions = (each for each in export.descriptions if each.study_fingerprint in met)
    return {each.study_fingerprint: each.plan.quality for each in versions}


def flags_of(figures: pd.DataFrame, rules: Quality) -> pd.DataFrame:
    raised: dict[Flag, pd.Series] = {
        "speeding": figures["relative_time"] < rules.speeding,
        "straight_lining": figures["longest_run"] >= rules.straight_lining,
        "away": figures["seconds_away"] >= rules.away,
        "pasted": figures["characters_pasted"] >= rules.pasted,
    }
    return pd.DataFrame({flag: raised[flag] for flag in rules.rules})


def excluded_by_rule(export: Export, judged: pd.Series) -> pd.Series:
    """By row of `participants`. Only the rules that stood when a person arrived exclude them."""
    people = export.participants
    excluded = pd.Series(np.zeros(len(people), bool), people.index)
    declared = {version: rules for version, rules in rules_met(export).items() if rules.exclude}
    if declared and judged.any():
        figures = figures_of(export, judged)
        for version, rules in declared.items():
            own = figures[people["study_fingerprint"][figures.index] == version]
            excluded[own.index] = flags_of(own, rules)[list(rules.exclude)].any(axis=1)
    return excluded
