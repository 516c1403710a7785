"""Take people's answers, or the answers to some questions, out of an export."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export, column_types
from recommender_core.analysis.sample import Sample
from recommender_core.errors import InputError
from recommender_core.experiment.records import (
    COMPLETED,
    ERASED,
    FACTOR_COLUMNS,
    LEFT_OUT,
    Participant,
)

_COLUMNS_FOR_COUNTING = {
    *("participant", "study", "session", "session_kind", "mode", "language", "devserver", "panel"),
    *("study_fingerprint", "model_fingerprint", "model_simulated", "arrived_at"),
    *("status", "screen", "cell", *FACTOR_COLUMNS),
}
"""The flow and the attrition by cell need these columns of a person. None is an answer."""


def keep_only_for_counting(export: Export, who: pd.Series) -> Export:
    """Return the export in which some people keep their cell and how far they got, and no more.

    `who` marks those people among the rows of `participants`.
    """
    people = export.participants.copy()
    who = who & (people["status"] != ERASED)  # An erased person has nothing more to lose.
    for column, kind in column_types(Participant).items():
        if column not in _COLUMNS_FOR_COUNTING:
            people.loc[who, column] = "" if kind is str else np.nan
    conditions = export.conditions
    is_theirs = conditions["participant"].isin(people["participant"][who])
    conditions = conditions.assign(at=conditions["at"].mask(is_theirs, ""))
    is_assignment = conditions["step"] == ""
    others = export.of_people(~who)
    return replace(others, participants=people, conditions=conditions[~is_theirs | is_assignment])


def without_answers_of(export: Export, left_out: pd.Series) -> Export:
    """Return the export without the answers of the people whom `left_out` marks.

    Those who finished get a status of their own, so that an analysis needs no list of them.
    """
    status = export.participants["status"]
    people = export.participants.assign(
        status=status.mask(left_out & (status == COMPLETED), LEFT_OUT)
    )
    return keep_only_for_counting(replace(export, participants=people), left_out)


def without_questions(export: Export, questions: Sequence[str]) -> Export:
    """Return the export without these questions, under any name that they had in any version."""
    if not questions:
        return export
    answers, measures = export.answers, export.measures
    sample = Sample(export)
    last_names = sample.arrivals.answers["question"]
    # The answers to these are copied into the table of participants.
    copied = set(sample.plan.assignment.strata)
    if sample.plan.groups:
        copied.add(sample.plan.groups.question)
    for question in questions:
        if question in copied:
            raise InputError(f"`{question}` defines the groups or strata, so it cannot be dropped.")
        if question not in {*answers["question"], *last_names}:
            raise InputError(f"Nobody answered a question `{question}`. Check the name in --drop.")
    is_dropped = answers["question"].isin(questions) | last_names.isin(questions)
    dropped = answers[is_dropped]
    # The table `measures` repeats a choice among lists, and says whether a test's answer was right.
    choices = dropped.loc[dropped["text"] != "", ["participant", "step", "question"]]
    named = pd.MultiIndex.from_frame(measures[["participant", "step", "measure"]])
    is_repeat = named.isin(list(choices.itertuples(index=False, name=None)))
    is_repeat |= measures["measure"].isin("correct." + dropped["question"].unique())
    # Someone may have adjusted a control and never sent its page.
    actions = export.interactions
    is_adjustment = actions["question"].isin({*questions, *dropped["question"]})
    return replace(
        export,
        answers=answers[~is_dropped],
        measures=measures[~is_repeat],
        interactions=actions[~is_adjustment],
    )
