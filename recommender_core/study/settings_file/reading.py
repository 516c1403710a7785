"""Format 2, which declares its plan."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.plan.plan import Block, Plan, Step, flat
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.files.toml_file import validated
from recommender_core.migrations.format_1.settings import StudyConfig
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.study.fingerprint import fingerprint_of
from recommender_core.study.left_out import LeftOut, Part, read_around_faults
from recommender_core.study.models import needed_models
from recommender_core.study.settings_file.declaration import Declaration
from recommender_core.study.settings_file.pilot import SETTINGS_OF_MODEL, Pilot, pilot_steps
from recommender_core.study.settings_file.sections import StudyFile
from recommender_core.study.settings_file.steps import StepReader, when_findings

MAX_CELLS = 2000
_COLLECTIONS = ("recommenders", "factors", "steps", "debrief", "hypotheses")
_STAND_INS = {"title": "Untitled", "steps": [{"type": "consent"}]}
_FAULTY_RECOMMENDER = RecommenderSpec(type="random")
"""It keeps the name known, and needs nothing."""


def read(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
) -> Declaration:
    """What is faulty goes to `problems` and stays out of the plan, so that the rest is checked."""
    left_out = LeftOut()
    file = _settings(content, path, problems, left_out)
    parts = StepReader(path, file, problems, left_out).read(file.steps)
    findings = [*_outline_findings(file, parts, left_out), *_passage_findings(file, left_out)]
    problems += [InputError(text, file=path, place=place) for place, text in findings]
    if not any(step.type == ASSIGN for step in flat(parts)):
        parts.insert(_after_entry(parts), Step(name=ASSIGN, type=ASSIGN))
    catalogue = catalogue if catalogue.pools_given else catalogue.undivided()
    plan = _plan(file, parts, left_out)
    models = needed_models(plan, catalogue)
    if not (left_out.parts or left_out.steps):  # A faulty part may be what needs a model.
        doubts += [InputError(text, file=path, place=at) for at, text in _unused(file, models)]
    return Declaration(
        plan=plan.changed(pilot=pilot_steps(plan, _fitting(file.pilot, catalogue), models)),
        catalogue=catalogue,
        panel=file.chosen_panel,
        training=file.training,
        fingerprint=fingerprint_of,
        left_out=left_out,
        places={} if file.assignment.strata else {"assignment.strata": "steps.assign.strata"},
    )


def _settings(
    content: dict[str, Any], path: Path, problems: list[InputError], left_out: LeftOut
) -> StudyFile:
    for key in sorted(content.keys() & StudyConfig.model_fields - StudyFile.model_fields.keys()):
        cure = "Write it as [[steps]], or let `recstudy upgrade` do that for a file of format 1."
        problems.append(InputError(f"This belongs to format 1. {cure}", file=path, place=key))
        del content[key]
    validate = partial(validated, path=path, problems=problems)
    file, left_out.parts = read_around_faults(
        content, StudyFile, validate, problems, _COLLECTIONS, _STAND_INS
    )
    if file is None:
        raise problems.pop()
    # Even a factor that has only lost a misspelt `within` is not what was meant.
    factors = {n: factor for n, factor in file.factors.items() if not left_out.lacks("factors", n)}
    # A within factor has up to twice as many orders as levels.
    if math.prod(len(f.levels) * (2 if f.within else 1) for f in factors.values()) > MAX_CELLS:
        message = f"A study may have {MAX_CELLS:,} cells, orders included. Drop some levels."
        problems.append(InputError(message, file=path, place="factors"))
        left_out.parts.add(Part("factors"))
        factors = {}
    return file.model_copy(update={"factors": factors})


def _after_entry(parts: list[Step | Block]) -> int:
    is_entry = [isinstance(part, Step) and part.type in ("consent", "questions") for part in parts]
    return [*is_entry, False].index(False)


def _outline_findings(
    file: StudyFile, parts: list[Step | Block], left_out: LeftOut
) -> Iterator[Finding]:
    if left_out.lacks("steps"):
        return
    steps = list(flat(parts))
    # A step that was dropped may be the one that seems to be lacking.
    dropped = [step for step in left_out.steps if step.is_dropped]
    unsure = {step.type for step in dropped if step.untreated}
    if steps and steps[0].type != "consent" and not unsure & {None, "consent"}:
        cause = f"The step `{steps[0].name}` comes before `consent`"
        yield "steps", f'{cause}. Begin with a step of type "consent".'
    strata = [step.settings.get("strata") for step in steps if step.type == ASSIGN]
    if file.factors and not strata and not unsure & {None, ASSIGN}:
        yield "steps", 'A study with factors needs a step of type "assign". Add it.'
    if any(strata) and file.assignment.strata:
        yield "assignment.strata", "The `assign` step has strata too. Name them in one place."
    blocks = {part.for_each for part in parts if isinstance(part, Block)}
    for name in (name for name, factor in file.factors.items() if factor.within):
        count = sum(name in for_each for for_each in blocks)
        if count > 1 or (count == 0 and not any("for_each" in step.words for step in dropped)):
            cure = f'Put steps into a block with for_each = "{name}", alike in all its blocks.'
            yield f"factors.{name}", f"A within factor changes nothing without its block. {cure}"


def _passage_findings(file: StudyFile, left_out: LeftOut) -> Iterator[Finding]:
    for passage in file.debrief:
        for key, message in when_findings(passage.when, file.factors, left_out):
            yield f"debrief.{passage.name}.{key}", message


def _plan(file: StudyFile, parts: list[Step | Block], left_out: LeftOut) -> Plan:
    (assign,) = (step for step in flat(parts) if step.type == ASSIGN)
    assignment = file.assignment.model_dump() | assign.settings
    titles = {"": file.title} if isinstance(file.title, str) else file.title
    return Plan(
        title=titles.get(file.languages[0]) or next(iter(titles.values()), ""),
        languages=file.languages,
        factors=file.factors,
        recommenders=dict.fromkeys(left_out.entries("recommenders"), _FAULTY_RECOMMENDER)
        | {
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
