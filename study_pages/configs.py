"""oTree's session configs, rooms and participant fields, made from the study folders."""

import math
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from html import escape
from typing import Any

from recommender_core.analysis.export.writer import score_column
from recommender_core.errors import InputError
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.asking import score_name
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.files.layout import APPS
from recommender_core.study import Study
from recommender_core.study.loading import STUDY_NAME
from recommender_core.study.readiness import launch_warnings
from study_pages.studies import study_named, study_names, study_on_disk

MIRRORED = {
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
"""oTree's participant fields, each with the column of ours that it repeats."""
FORCE = "force_"
_OTREE_ATTRIBUTES = {
    *("id", "id_in_session", "code", "label", "payoff", "session", "session_id", "vars"),
    *("visited", "time_started_utc", "is_browser_bot", "is_on_wait_page", "metadata", "query"),
    *("mturk_worker_id", "mturk_assignment_id", "initialize", "get_players", "set_label"),
}


@cache
def _at_start_up() -> dict[str, Study | InputError]:
    found: dict[str, Study | InputError] = {}
    for name in study_names():
        try:
            found[name] = study_named(name)
        except InputError as error:
            print(f"The study {name} cannot run until this is mended:\n{error}", file=sys.stderr)
            if STUDY_NAME.fullmatch(name):
                found[name] = error
    return found


def session_configs() -> list[dict[str, Any]]:
    """Of the studies as they are on disk now."""
    # Every app for every study: the database's tables must not depend on the studies.
    return [{"name": name, "app_sequence": list(APPS)} | _config(name) for name in _at_start_up()]


def _config(name: str) -> dict[str, Any]:
    try:
        return _working(study_on_disk(name))
    except InputError as error:
        return _broken(name, error)


def _working(study: Study) -> dict[str, Any]:
    label = ""
    if study.mode == PILOT:
        label = " (pilot: collects training data)"
    elif study.models.simulated:
        label = " (demo model from simulated data)"
    elif any(model.provenance.label for model in study.models.found.values()):
        label = " (unvalidated model)"
    notes = [f"language: {', '.join(study.texts)}."]
    notes += [f"prolific: on if people come from {study.panel.name or 'the panel'}, off in a lab."]
    notes += [f"{FORCE}{f}: empty, or {', '.join(levels)}." for f, levels in study.factors.items()]
    notes += map(str, launch_warnings(study))
    return {
        "display_name": escape(f"{study.name}: {study.plan.title}{label}"),
        "doc": "<br>".join(map(escape, notes)),
        "num_demo_participants": max(4, math.prod(map(len, study.factors.values()))),
        "language": study.plan.languages[0],
        "prolific": True,
        "test_run": False,
        **{FORCE + factor: "" for factor in study.factors},
    }


def _broken(name: str, error: InputError) -> dict[str, Any]:
    return {
        "display_name": f"{name} (cannot run: see recstudy check {name})",
        "doc": "<br>".join(map(escape, str(error).splitlines())),
        "num_demo_participants": 1,
    }


def is_study(config: Mapping[str, Any]) -> bool:
    """Rather than a session config that a researcher has added for oTree apps of their own."""
    return APPS[0] in config.get("app_sequence", ())


def rooms() -> list[dict[str, str]]:
    return [{"name": name, "display_name": name} for name in _at_start_up()]


def factor_field(factor: str) -> str:
    """oTree's participant has attributes of its own, such as `label` and `payoff`."""
    is_taken = factor in _OTREE_ATTRIBUTES or (factor in MIRRORED and MIRRORED[factor] != factor)
    return f"factor_{factor}" if is_taken else factor


def participant_fields() -> list[str]:
    studies = [study for study in _at_start_up().values() if isinstance(study, Study)]
    scores = {score_column(name) for study in studies for name in _score_names(study)}
    factors = {factor_field(f) for study in studies for f in study.plan.assigned_in(EXPERIMENT)}
    return [*MIRRORED, *sorted(scores), *sorted(factors - MIRRORED.keys())]


def _score_names(study: Study) -> Iterator[str]:
    for sequence in sequences_of(study.plan):
        for placed in sequence.placed:
            for name in sequence.asked_in(placed.step):
                if study.questionnaires[name].score:
                    yield score_name(name, placed.name, name in sequence.asked_again)
