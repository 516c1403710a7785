"""Guess under which version of a study a person finished, for rows that release 0.2.0 stored.

That release noted only that the study had changed under someone, and not on which page.
"""

from collections.abc import Sequence

import pandas as pd

from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.plan import all_steps
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.records import OTHER_VERSION

_VERSION = ["study_fingerprint", "model_fingerprint"]


def guess_final_versions(
    participants: pd.DataFrame, events: pd.DataFrame, descriptions: Sequence[Description], mode: str
) -> dict[str, str]:
    """Return, by participant code, the fingerprint of those who finished under another version.

    A person finished under the next version that has all their steps. That may be the same study
    with another model, and then they are not in the result.
    """
    noted = events["participant"][events["event"] == OTHER_VERSION]
    changed = (participants["mode"] == mode) & (participants["study_changed"] == 1)
    midway = participants[changed & ~participants["participant"].isin(noted)]
    if midway.empty:
        return {}
    first_arrival = participants.groupby(_VERSION)["arrived_at"].min()
    versions = [(each.study_fingerprint, each.model_fingerprint or "") for each in descriptions]
    versions.sort(key=lambda version: first_arrival.get(version, "never"))  # After any date.
    steps_of = {}
    for each in sorted(descriptions, key=lambda each: each.mode == mode):
        if mode in each.plan.modes:
            steps_of[each.study_fingerprint] = {s.name for s in all_steps(each.plan.steps_in(mode))}
    steps_met = events.groupby("participant")["step"].unique()
    guesses = {}
    for code, study, model in midway[["participant", *_VERSION]].itertuples(index=False):
        if (study, model) not in versions:
            continue
        own_steps = {step_and_repeat(step)[0] for step in steps_met.get(code, ())}
        later = [version for version, _ in versions[versions.index((study, model)) + 1 :]]
        fitting = [version for version in later if own_steps <= steps_of.get(version, set())]
        if fitting and fitting[0] != study:
            guesses[code] = fitting[0]
    return guesses
