"""Make oTree's session configs, rooms and participant fields from the folders in studies/.

settings.py calls `session_configs`, `rooms` and `participant_fields`. Researchers keep and edit
that file, so these three names must stay.
"""

import math
import sys
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from html import escape
from typing import Any

from recommender_core.analysis.export.writer import score_column
from recommender_core.errors import InputError
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.parts.questionnaires import score_name
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.files.layout import APPS
from recommender_core.study import Study
from recommender_core.study.folders import STUDY_NAME
from recommender_core.study.readiness import launch_warnings
from study_pages.versions.on_disk import served_study, study_names, study_on_disk

COPIED_COLUMNS = {
    "study_status": "status",
    "study_group": "group",
    "recommender": "recommender",
    "intervention": "intervention",
    "display": "display",
    "language": "language",
    "prolific_pid": "prolific_pid",
    "prolific_study_id": "prolific_study_id",
    "prolific_session_id": "prolific_session_id",
    "comprehension_passed": "comprehension_passed",
    "attention_failed": "attention_failed",
    "model_simulated": "model_simulated",
}
"""Each of these participant fields of oTree's repeats a column of the table `participants`."""
FORCE_PREFIX = "force_"
"""The session setting `force_FACTOR` gives everybody one level of that factor, for a test."""
_OTREE_ATTRIBUTES = {
    *("id", "id_in_session", "code", "label", "payoff", "session", "session_id", "vars"),
    *("visited", "time_started_utc", "is_browser_bot", "is_on_wait_page", "metadata", "query"),
    *("mturk_worker_id", "mturk_assignment_id", "initialize", "get_players", "set_label"),
}


def session_configs() -> list[dict[str, Any]]:
    """Return one session config for each study, as that study is on disk at this moment."""
    configs = []
    for name in _studies_at_start_up():
        try:
            own_entries = _config_of(study_on_disk(name))
        except InputError as error:
            own_entries = _config_of_broken_study(name, error)
        # Every study gets every app, because the database's tables must not depend on the studies.
        configs.append({"name": name, "app_sequence": list(APPS)} | own_entries)
    return configs


def rooms() -> list[dict[str, str]]:
    """Return one room for each study. A room gives the study a link that outlasts its sessions."""
    return [{"name": name, "display_name": name} for name in _studies_at_start_up()]


def participant_fields() -> list[str]:
    """Return the columns that oTree's wide export gains: IDs, conditions and scale scores."""
    scores: set[str] = set()
    factors: set[str] = set()
    for study in _studies_at_start_up().values():
        if study is not None:
            scores.update(map(score_column, _score_names(study)))
            factors.update(map(factor_field, study.plan.assigned_in(EXPERIMENT)))
    return [*COPIED_COLUMNS, *sorted(scores), *sorted(factors - COPIED_COLUMNS.keys())]


def is_study(config: Mapping[str, Any]) -> bool:
    """Return whether a session config runs a study, and not oTree apps of the researcher's own."""
    return APPS[0] in config.get("app_sequence", ())


def factor_field(factor: str) -> str:
    """Return the participant field that holds a factor's level.

    It is the factor's own name, unless that is taken, as `label` and `payoff` are.
    """
    holds_another_column = COPIED_COLUMNS.get(factor, factor) != factor
    if factor in _OTREE_ATTRIBUTES or holds_another_column:
        return f"factor_{factor}"
    return factor


@lru_cache(maxsize=64)
def warnings_of(study: Study, *, from_panel: bool) -> tuple[InputError, ...]:
    """Return what `recstudy check` would warn of, with or without the rules of the study's panel.

    Finding that is slow, and every new session and Report tab asks, so the answer is kept.
    """
    return tuple(launch_warnings(study, prolific=from_panel))


@cache
def _studies_at_start_up() -> dict[str, Study | None]:
    """Load every study once. A broken one is reported, and stays listed as None."""
    studies: dict[str, Study | None] = {}
    for name in study_names():
        try:
            studies[name] = served_study(name)
        except InputError as error:
            print(f"The study {name} cannot run until this is mended:\n{error}", file=sys.stderr)
            if STUDY_NAME.fullmatch(name):
                studies[name] = None
    return studies


def _config_of(study: Study) -> dict[str, Any]:
    """Return the study's description and default settings for the form "Create new session"."""
    notes = [
        f"language: {', '.join(study.texts)}.",
        f"prolific: on if people come from {study.panel.name or 'the panel'}, off in a lab.",
    ]
    for factor, levels in study.factors.items():
        notes.append(f"{FORCE_PREFIX}{factor}: empty, or {', '.join(levels)}.")
    notes += [str(warning) for warning in warnings_of(study, from_panel=True)]
    cell_count = math.prod(len(levels) for levels in study.factors.values())
    return {
        "display_name": escape(f"{study.name}: {study.plan.title}{_caveat_in_title(study)}"),
        "doc": "<br>".join(map(escape, notes)),
        "num_demo_participants": max(4, cell_count),
        "language": study.plan.languages[0],
        "prolific": True,
        "test_run": False,
        **{FORCE_PREFIX + factor: "" for factor in study.factors},
    }


def _caveat_in_title(study: Study) -> str:
    if study.mode == PILOT:
        return " (pilot: collects training data)"
    if study.models.simulated:
        return " (demo model from simulated data)"
    if any(model.provenance.label for model in study.models.found.values()):
        return " (unvalidated model)"
    return ""


def _config_of_broken_study(name: str, error: InputError) -> dict[str, Any]:
    return {
        "display_name": f"{name} (cannot run: see recstudy check {name})",
        "doc": "<br>".join(map(escape, str(error).splitlines())),
        "num_demo_participants": 1,
    }


def _score_names(study: Study) -> Iterator[str]:
    """Yield the name of each scale score that the study's experiment or pilot works out."""
    for sequence in sequences_of(study.plan):
        for placed in sequence.placed:
            for name in sequence.asked_in(placed.step):
                if study.questionnaires[name].score:
                    yield score_name(name, placed.name, name in sequence.asked_again)
