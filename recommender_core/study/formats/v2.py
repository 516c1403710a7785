"""Format 2, which declares its plan."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recommender_core.data.catalogue import RECOMMENDATION, Catalogue
from recommender_core.design.plan import Block, Plan, Step, flat
from recommender_core.design.recommenders import RecommenderSpec
from recommender_core.design.timeline import ASSIGN
from recommender_core.errors import Finding, InputError, InputErrors
from recommender_core.study.fingerprint import fingerprint_of
from recommender_core.study.formats.declaration import Declaration
from recommender_core.study.formats.pilot import SETTINGS_OF_MODEL, Pilot, pilot_steps
from recommender_core.study.formats.v1_settings import StudyConfig
from recommender_core.study.formats.v2_settings import StudyFile
from recommender_core.study.formats.v2_steps import StepReader, when_findings
from recommender_core.study.models import needed_models
from recommender_core.study.toml_file import validated

MAX_CELLS = 2000
MAX_REPEATS = 16


def read(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
) -> Declaration:
    _refuse(path, _older_keys(content))
    file = validated(content, StudyFile, path, problems)
    _refuse(path, _size_findings(file))
    parts = StepReader(path, file, problems).read(file.steps)
    if not file.factors and not any(step.type == ASSIGN for step in flat(parts)):
        parts.insert(_after_entry(parts), Step(name=ASSIGN, type=ASSIGN))
    _refuse(path, _outline_findings(file, parts))
    catalogue = catalogue if catalogue.pools_given else catalogue.undivided()
    plan = _plan(file, parts)
    models = needed_models(plan, catalogue)
    doubts += [InputError(text, file=path, place=place) for place, text in _unused(file, models)]
    return Declaration(
        plan=plan.changed(pilot=pilot_steps(plan, _fitting(file.pilot, catalogue), models)),
        catalogue=catalogue,
        panel=file.chosen_panel,
        training=file.training,
        fingerprint=fingerprint_of,
        places={} if file.assignment.strata else {"assignment.strata": "steps.assign.strata"},
    )


def _refuse(path: Path, findings: Iterator[Finding]) -> None:
    errors = [InputError(text, file=path, place=place) for place, text in findings]
    if errors:
        raise InputErrors(errors)


def _older_keys(content: dict[str, Any]) -> Iterator[Finding]:
    older = [
        k for k in content if k in StudyConfig.model_fields and k not in StudyFile.model_fields
    ]
    cure = "Write it as [[steps]], or let `recstudy upgrade` do that for a file of format 1."
    return ((key, f"This belongs to format 1. {cure}") for key in older)


def _size_findings(file: StudyFile) -> Iterator[Finding]:
    # A within factor has up to twice as many orders as levels.
    sizes = (len(factor.levels) * (2 if factor.within else 1) for factor in file.factors.values())
    if math.prod(sizes) > MAX_CELLS:
        yield "factors", f"A study may have {MAX_CELLS:,} cells, orders included. Drop some levels."


def _after_entry(parts: list[Step | Block]) -> int:
    later = (n for n, step in enumerate(flat(parts)) if step.type not in ("consent", "questions"))
    return next(later, len(parts))


def _outline_findings(file: StudyFile, parts: list[Step | Block]) -> Iterator[Finding]:
    steps = list(flat(parts))
    if steps[0].type != "consent":
        cause = f"The step `{steps[0].name}` comes before `consent`"
        yield "steps", f'{cause}. Begin with a step of type "consent".'
    types = Counter(step.type for step in steps)
    if types["consent"] > 1 or types[ASSIGN] != 1:
        yield "steps", 'A study has one step of type "consent", and one of type "assign".'
    for name, count in Counter(step.name for step in steps).items():
        if count > 1:
            yield f"steps.{name}", f"{count} steps are named `{name}`. Give each its own `name`."
    blocks = {part.for_each for part in parts if isinstance(part, Block)}
    for for_each in sorted(blocks):
        if math.prod(len(file.factors[name].levels) for name in for_each) > MAX_REPEATS:
            yield f"factors.{for_each[0]}", f"A block may be repeated {MAX_REPEATS} times."
    for name in (name for name, factor in file.factors.items() if factor.within):
        if sum(name in for_each for for_each in blocks) != 1:
            cure = f'Put steps into a block with for_each = "{name}", alike in all its blocks.'
            yield f"factors.{name}", f"A within factor changes nothing without its block. {cure}"
    for number, passage in enumerate(file.debrief, start=1):
        for key, message in when_findings(passage.when, file.factors):
            yield f"debrief[{number}].{key}", message
    strata = [step.settings.get("strata") for step in steps if step.type == ASSIGN]
    if any(strata) and file.assignment.strata:
        yield "assignment.strata", "The `assign` step has strata too. Name them in one place."


def _plan(file: StudyFile, parts: list[Step | Block]) -> Plan:
    (assign,) = (step for step in flat(parts) if step.type == ASSIGN)
    assignment = file.assignment.model_dump() | assign.settings
    titles = {"": file.title} if isinstance(file.title, str) else file.title
    return Plan(
        title=titles.get(file.languages[0]) or next(iter(titles.values()), ""),
        languages=file.languages,
        factors=file.factors,
        recommenders={
            name: RecommenderSpec(
                type=entry.type,
                settings=entry.model_extra or {},
                rerank=entry.rerank,
                debrief=entry.debrief,
            )
            for name, entry in file.recommenders.items()
        },
        recommending=file.recommending,
        steps=tuple(parts),
        debrief=file.debrief,
        hypotheses=file.hypotheses,
        groups=file.groups,
        assignment=file.assignment.model_validate(assignment),
        analysis=file.analysis,
        quality=file.quality,
    )


def _fitting(pilot: Pilot, catalogue: Catalogue) -> Pilot:
    """A default must not be too large for a small catalogue."""
    limits = {"ranking": len(catalogue.pool(RECOMMENDATION)), "ratings": max(len(catalogue.ids), 2)}
    unset = limits.keys() - pilot.model_fields_set
    return pilot.model_copy(update={key: min(getattr(pilot, key), limits[key]) for key in unset})


def _unused(file: StudyFile, models: tuple[str, ...]) -> Iterator[Finding]:
    if not models:
        for section in sorted(file.model_fields_set & {"pilot", "training"}):
            yield section, "Remove this section: it has no effect, as the study needs no model."
        return
    for model, keys in SETTINGS_OF_MODEL.items():
        for key in sorted(keys & file.pilot.model_fields_set) if model not in models else ():
            needless = model.replace("_", " ")
            yield f"pilot.{key}", f"Remove this setting: it has no effect without a {needless}."
    if file.pilot.ranking == 1:
        yield "pilot.ranking", "One item cannot be put in order, so none is shown. Write 0."
