"""Translate the memory of a participant whom an earlier release began into today's keys.

The memory of release 0.1.0 had other keys throughout. That of release 0.2.0 lacks only one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.panel import PROLIFIC
from recommender_core.experiment.procedure.continuity import Continuity
from recommender_core.experiment.records import (
    ACTIVE,
    FACTOR_COLUMNS,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
    Participant,
)
from recommender_core.experiment.screens.sequence import Sequence as StepSequence
from recommender_core.migrations.descriptions import migrate_description
from recommender_core.migrations.format_1.settings import BIASED, DEBIASED

StoredVersions = Sequence[tuple[str, str]]
"""The versions of a study that a session met, oldest first: each `Study.version`, and its JSON."""
_STEP_OF_EXIT = {NO_CONSENT: "consent", SCREENED_OUT: "entry", FAILED_COMPREHENSION: "practice"}
"""Release 0.1.0 did not note the last step, but it had only one step for each early exit."""
_cached_description = lru_cache(maxsize=8)(migrate_description)


def migrate_run(
    person: Participant, memory: dict[str, Any], stored_versions: Callable[[], StoredVersions]
) -> dict[str, Any]:
    """Return the person's stored `memory`, which is plain JSON, in today's shape.

    `stored_versions` reads the versions that the person's session met. It is called only for
    someone whom release 0.1.0 left midway, so other requests cost no query.
    """
    if "has_basic_page" in memory:  # Today's code always stores this key.
        return memory
    if "done" in memory:  # Only release 0.1.0 kept a list of the pages that were done.
        memory = _memory_of_0_1_0(person, memory, stored_versions)
    # The person's browser may still hold the current page as that release made it. Previews of
    # release 0.3.0 already made today's pages, and noted that as `page_version`.
    migrated = dict(memory)
    migrated["has_basic_page"] = migrated.pop("page_version", None) is None
    return migrated


def _memory_of_0_1_0(
    person: Participant, memory: Mapping[str, Any], stored_versions: Callable[[], StoredVersions]
) -> dict[str, Any]:
    migrated = _general_memory(person, memory)
    if person.status == ACTIVE and not person.finished_at:
        description = _description_met(person, stored_versions())
        if description:
            sequence = StepSequence(description.plan, person.mode)
            continuity = Continuity(sequence, description.questionnaires)
            migrated["structure"] = continuity.structure(migrated["cell"])
            migrated |= _memory_of_steps(person, memory)
    return migrated


def _description_met(person: Participant, versions: StoredVersions) -> Description | None:
    """Return the version that the person began with or, after an edit, the session's last one."""
    own_version = f"{person.study_fingerprint}/"
    candidates = [text for name, text in versions if name.startswith(own_version)]
    if person.study_changed or not candidates:
        candidates = [text for _, text in versions]
    return _cached_description(candidates[-1]) if candidates else None


def _general_memory(person: Participant, old: Mapping[str, Any]) -> dict[str, Any]:
    """Return the part of the memory that matters even after the person has left."""
    memory = {key: old[key] for key in ("forced", "prolific", "scores") if key in old}
    memory["sent"] = len(old["done"])
    # The page that the person has open carries this token.
    memory["token"] = f"{len(old['done'])}-{person.comprehension_attempts}"
    levels = {factor: getattr(person, factor) for factor in FACTOR_COLUMNS}
    memory["cell"] = {factor: level for factor, level in levels.items() if level}
    memory["met"] = [person.recommender] if person.recommender else []
    if person.status in _STEP_OF_EXIT:
        memory["noted"] = _STEP_OF_EXIT[person.status]
    if person.completion_code:  # Prolific was the only panel.
        memory["way_back"] = {"type": PROLIFIC, "name": "", "address": ""}
    return memory


def _memory_of_steps(person: Participant, old: Mapping[str, Any]) -> dict[str, Any]:
    """Return what the remaining pages need: the answers so far, and the items that were drawn."""
    choices = []
    if "chosen" in old:
        choices = [list(pair) for pair in zip(old["sets"], old["chosen"], strict=True)]
    states = _step_states(person, old)
    return {
        "ratings": dict(old.get("rated", {})),
        "choices": choices,
        "steps": {step: state for step, state in states.items() if step not in old["done"]},
        "drawn": {
            "practice": old.get("practice", []),
            "choices": [item for options in old.get("sets", ()) for item in options],
            "recommendations": list(old.get("listed", ())),
            "ratings": old.get("to_rate", []),
            "anchors": [anchor[0] for anchor in old.get("anchors", ())],
        },
    }


def _step_states(person: Participant, old: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return, by the step's name, the state of each step whose items were drawn."""
    states: dict[str, dict[str, Any]] = {}
    if "practice" in old:
        states["practice"] = {
            "options": old["practice"],
            "target": old["practice_target"],
            "tries": person.comprehension_attempts,
        }
    if "sets" in old:
        states["choices"] = {"sets": old["sets"], "batch": len(old["sets"])}
    if "to_rank" in old:
        states["ranking"] = _list_state(person, old["to_rank"], old["listed"])
    if "top" in old:
        states["recommendations"] = _list_state(person, old["top"], old["listed"])
    if "to_rate" in old:
        states["ratings"] = {"items": old["to_rate"]}
    if "anchors" in old:
        states["anchors"] = {"anchors": old["anchors"]}
    return states


def _list_state(person: Participant, items: list[str], notes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the state of a step that lists `items`. `notes` has each one's scores and role."""
    views = {}
    for item in items:
        note = notes[item]
        arms = [arm for arm in (BIASED, DEBIASED) if f"score_{arm}" in note]
        views[item] = {arm: [note[f"score_{arm}"], note[f"rank_{arm}"]] for arm in arms}
    roles = {item: notes[item]["role"] for item in items}
    return {"recommender": person.recommender, "items": items, "views": views, "roles": roles}
