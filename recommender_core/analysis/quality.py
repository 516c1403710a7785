"""Find signs of careless or aided work: each person's figures, and the flags that they earn."""

from collections.abc import Mapping

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.quality import Flag, Quality

MIN_CELL = 5
"""A smaller cell's median time says little, so the median of all cells takes its place."""


def quality_figures(export: Export, judged: pd.Series) -> pd.DataFrame:
    """Return the figures on which flags rest, with one row per judged person.

    `judged` marks the rows of `participants` whom no other rule excludes.
    """
    people, events = export.participants[judged], export.events
    codes = people["participant"]

    def total(event: str, column: str) -> pd.Series:
        rows = events[events["event"] == event]
        return codes.map(rows.groupby("participant")[column].sum()).astype(float)

    seconds = total("submitted", "response_ms") / 1000
    by_cell = seconds.groupby([people[name] for name in ("mode", *export.description.factors)])
    overall = seconds.groupby(people["mode"]).transform("median")
    median = by_cell.transform("median").where(by_cell.transform("count") >= MIN_CELL, overall)
    seconds_away = total("away", "amount")
    # A browser that reports its time away would also have reported any pasting.
    pasted = total("pasted", "amount")
    pasted = pasted.mask(pasted.isna() & seconds_away.notna(), 0)
    return pd.DataFrame(
        {
            "seconds": seconds,
            "relative_time": seconds / median,
            "longest_run": codes.map(_longest_runs(export)).astype(float),
            "seconds_away": seconds_away,
            "characters_pasted": pasted,
        }
    )


def _longest_runs(export: Export) -> pd.Series:
    """Return, by participant code, the most equal answers or ratings in a row on one page.

    Answers count in the order shown, and before any reverse key. Controls do not count, because
    leaving them at their defaults is no sign of carelessness.
    """
    likert_questions, controls = set(), set()
    for description in export.descriptions:
        for questionnaire in description.questionnaires.values():
            likert_questions |= {question.name for question in questionnaire.scored}
        outline = Outline(description.plan)
        for placed in outline.placed:
            asks = outline.asks_of(placed.step)
            controls |= {(placed.name, ask.questionnaire) for ask in asks if ask.is_control}
    place = ["participant", "page", "position"]
    answers = export.answers[export.answers["question"].isin(likert_questions)]
    if controls:
        answers = answers[~answers.set_index(["step", "questionnaire"]).index.isin(controls)]
    answers = answers.sort_values("list", kind="stable").assign(page=answers["step"])
    ratings = export.ratings
    ratings = ratings.assign(page=ratings["page"].astype(str), value=ratings["rating"])
    rows = pd.concat([answers[[*place, "value"]], ratings[[*place, "value"]]], ignore_index=True)
    # An answer that compares two lists has a row for each. One of them shows a run as well.
    rows = rows.drop_duplicates(place).sort_values(place)
    compared = rows[["participant", "page", "value"]]
    run_number = (compared != compared.shift()).any(axis=1).cumsum()
    run_length = run_number.map(run_number.value_counts())
    return run_length.groupby(rows["participant"]).max()


def rules_by_version(export: Export) -> Mapping[str, Quality]:
    """Return, by fingerprint, the rules of each version under which somebody arrived."""
    met = set(export.participants["study_fingerprint"])
    versions = (each for each in export.descriptions if each.study_fingerprint in met)
    return {each.study_fingerprint: each.plan.quality for each in versions}


def quality_flags(figures: pd.DataFrame, rules: Quality) -> pd.DataFrame:
    """Return a column for each flag that the rules know, which is True for whoever earns it."""
    raised: dict[Flag, pd.Series] = {
        "speeding": figures["relative_time"] < rules.speeding,
        "straight_lining": figures["longest_run"] >= rules.straight_lining,
        "away": figures["seconds_away"] >= rules.away,
        "pasted": figures["characters_pasted"] >= rules.pasted,
    }
    return pd.DataFrame({flag: raised[flag] for flag in rules.rules})


def is_excluded_by_quality(export: Export, judged: pd.Series) -> pd.Series:
    """Tell for each row of `participants` whether a flag excludes the person.

    Only the rules that stood when a person arrived can exclude them.
    """
    people = export.participants
    excluded = pd.Series(False, people.index, dtype=bool)
    excluding = {key: rules for key, rules in rules_by_version(export).items() if rules.exclude}
    if excluding and judged.any():
        figures = quality_figures(export, judged)
        for version, rules in excluding.items():
            own = figures[people["study_fingerprint"][figures.index] == version]
            excluded[own.index] = quality_flags(own, rules)[list(rules.exclude)].any(axis=1)
    return excluded
