"""Taking people's answers, or the answers to some questions, out of an export."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export, kinds_of
from recommender_core.analysis.sample import Sample
from recommender_core.errors import InputError
from recommender_core.experiment.records import (
    COMPLETED,
    ERASED,
    FACTOR_COLUMNS,
    LEFT_OUT,
    Participant,
)

_COUNTED_BY = {
    *("participant", "study", "session", "session_kind", "mode", "language", "devserver", "panel"),
    *("study_fingerprint", "model_fingerprint", "model_simulated", "arrived_at"),
    *("status", "screen", "cell", *FACTOR_COLUMNS),
}
"""What the flow and the attrition by cell need to know of a person. None of it is an answer."""


def only_counted(export: Export, who: pd.Series) -> Export:
    """These rows of `participants` keep their cell and how far they got, and lose all else."""
    people = export.participants.copy()
    who = who & (people["status"] != ERASED)  # Of them, nothing else is left.
    for column, kind in kinds_of(Participant).items():
        if column not in _COUNTED_BY:
            people.loc[who, column] = "" if kind is str else np.nan
    conditions = export.conditions
    is_theirs = conditions["participant"].isin(people["participant"][who])
    conditions = conditions.assign(at=conditions["at"].mask(is_theirs, ""))
    is_assignment = conditions["step"] == ""
    others = export.of_people(~who)
    return replace(others, participants=people, conditions=conditions[~is_theirs | is_assignment])


def without_answers_of(export: Export, left_out: pd.Series) -> Export:
    """Those who finished are marked, so that an analysis leaves them out without any list."""
    status = export.participants["status"]
    people = export.participants.assign(
        status=status.mask(left_out & (status == COMPLETED), LEFT_OUT)
    )
    return only_counted(replace(export, participants=people), left_out)


def without_questions(export: Export, questions: Sequence[str]) -> Export:
    """A question goes under any name that it had in an earlier version too."""
    if not questions:
        return export
    sample, answers, measures = Sample(export), export.answers, export.measures
    plan, last_names = sample.plan, sample.arrivals.answers["question"]
    copied = {*plan.assignment.strata, *([plan.groups.question] if plan.groups else [])}
    for question in questions:
        if question in copied:
            raise InputError(f"`{question}` defines the groups or strata, so it cannot be dropped.")
        if question not in {*answers["question"], *last_names}:
            raise InputError(f"Nobody answered a question `{question}`. Check the name in --drop.")
    is_dropped = answers["question"].isin(questions) | last_names.isin(questions)
    # The table `measures` repeats a choice among lists, under the name of its question.
    choices = answers.loc[is_dropped & (answers["text"] != ""), ["participant", "step", "question"]]
    named = pd.MultiIndex.from_frame(measures[["participant", "step", "measure"]])
    is_repeat = named.isin(list(choices.itertuples(index=False, name=None)))
    return replace(export, answers=answers[~is_dropped], measures=measures[~is_repeat])
