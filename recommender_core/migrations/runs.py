"""People whom the first release left midway: their memory, as today's screens keep it."""

from collections.abc import Mapping
from typing import Any

from recommender_core.experiment.description import Description
from recommender_core.experiment.procedure.continuity import Continuity
from recommender_core.experiment.records import ACTIVE, FACTOR_COLUMNS, Participant
from recommender_core.experiment.screens.run import Run
from recommender_core.experiment.screens.sequence import Sequence


def is_released(memory: Mapping[str, Any]) -> bool:
    return "done" in memory


def upgraded(person: Participant, old: Mapping[str, Any], met: Description | None) -> Run:
    """`met` describes the version that they last worked with; it is not needed once they left."""
    done = old["done"]
    run = Run(person, {key: old[key] for key in ("forced", "prolific", "scores") if key in old})
    # The page that they have open carries this token.
    run.memory |= {"sent": len(done), "token": f"{len(done)}-{person.comprehension_attempts}"}
    run.cell.update({f: getattr(person, f) for f in FACTOR_COLUMNS if getattr(person, f)})
    if person.recommender:
        run.recommenders_met.append(person.recommender)
    if person.status != ACTIVE or met is None:
        return run
    continuity = Continuity(Sequence(met.plan, person.mode), met.questionnaires)
    run.memory["structure"] = continuity.structure(run.cell)
    run.ratings.update(old.get("rated", {}))
    if "chosen" in old:
        run.choices.extend(map(list, zip(old["sets"], old["chosen"], strict=True)))
    run.states.update(_states(person, old))
    for name in done:
        run.states.pop(name, None)
    run.drawn.update(
        practice=old.get("practice", []),
        choices=[item for options in old.get("sets", ()) for item in options],
        recommendations=list(old.get("listed", ())),
        ratings=old.get("to_rate", []),
        anchors=[anchor[0] for anchor in old.get("anchors", ())],
    )
    return run


def _states(person: Participant, old: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    states: dict[str, dict[str, Any]] = {}
    if "practice" in old:
        target, tries = old["practice_target"], person.comprehension_attempts
        states["practice"] = {"options": old["practice"], "target": target, "tries": tries}
    if "sets" in old:
        states["choices"] = {"sets": old["sets"], "batch": len(old["sets"])}
    for step, key in (("ranking", "to_rank"), ("recommendations", "top")):
        if key in old:
            states[step] = _listed(person, old[key], old["listed"])
    if "to_rate" in old:
        states["ratings"] = {"items": old["to_rate"]}
    if "anchors" in old:
        states["anchors"] = {"anchors": old["anchors"]}
    return states


def _listed(person: Participant, items: list[str], notes: Mapping[str, Any]) -> dict[str, Any]:
    views = {
        item: {
            arm: [notes[item][f"score_{arm}"], notes[item][f"rank_{arm}"]]
            for arm in ("biased", "debiased")
            if f"score_{arm}" in notes[item]
        }
        for item in items
    }
    roles = {item: notes[item]["role"] for item in items}
    return {"recommender": person.recommender, "items": items, "views": views, "roles": roles}
