"""How many minutes to announce, and where that figure comes from."""

import math
from typing import NamedTuple

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.records import COMPLETED
from recommender_core.study import Study
from recommender_core.study.stated_duration import stated_durations

_FEWEST_TIMES = 3


class Timing(NamedTuple):
    minutes: int
    source: str


def timing_of(study: Study, given: int | None, pilot: pd.DataFrame | None) -> Timing:
    """The time to pay for, which is never less than the consent page tells people to expect."""
    timing = Timing(given, "as given") if given else _measured(study, pilot)
    stated = max(stated_durations(study), default=None)
    if stated is None or stated.minutes <= timing.minutes:
        return timing
    if given:
        message = (
            f"This tells people that the study takes {stated.minutes} minutes, and --minutes would "
            f"pay for {given}. Correct the text, or leave out --minutes."
        )
        path = study.folder / "texts" / f"{stated.language}.toml"
        raise InputError(message, file=path, place=stated.key)
    source = f"as the consent page states; otherwise {timing.minutes}: {timing.source}"
    return Timing(stated.minutes, source)


def understatements(study: Study, timing: Timing) -> list[str]:
    """A note for each language in which people are promised a much shorter study."""
    return [
        f"`{stated.key}` in texts/{stated.language}.toml says {stated.minutes} minute(s), and the "
        f"panel will say {timing.minutes}. Correct the text."
        for stated in stated_durations(study)
        if stated.is_far_below(timing.minutes)
    ]


def _measured(study: Study, pilot: pd.DataFrame | None) -> Timing:
    """`pilot` holds an export's participants. Only those who took the same pages can tell."""
    source = "estimated from the pages of the slowest cell; a few real people will tell better"
    if pilot is not None:
        finished = pilot[(pilot["status"] == COMPLETED) & (pilot["mode"] == study.mode)]
        if len(finished) >= _FEWEST_TIMES:
            spent = pd.to_datetime(finished["finished_at"]) - pd.to_datetime(finished["arrived_at"])
            median = spent.dt.total_seconds().median() / 60
            source = f"the median of {len(finished)} people in the export was {median:.1f}"
            return Timing(max(math.ceil(median), 1), source)
        source = (
            f"estimated from the pages, because only {len(finished)} people in the export "
            f"finished the {study.mode}"
        )
    return Timing(max(math.ceil(expected_minutes(study).longest), 1), source)
