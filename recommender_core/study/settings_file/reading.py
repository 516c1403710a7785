"""Turn the content of study.toml into a plan, leaving out and reporting what is faulty."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.pilot import SETTINGS_OF_MODEL, Pilot, pilot_steps
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.plan.plan import (
    ROUND,
    Block,
    Factor,
    Plan,
    Step,
    all_steps,
    round_factor,
)
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.files.settings import Settings
from recommender_core.files.validation import validated
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.study.left_out import FilePart, LeftOut, read_around_faults
from recommender_core.study.models import needed_models
from recommender_core.study.settings_file.branches import NamedQuestions
from recommender_core.study.settings_file.labels import join_names_of_measures, labels_in
from recommender_core.study.settings_file.sections import StudyFile
from recommender_core.study.settings_file.steps import StepReader, when_findings

Part = TypeVar("Part", bound=Settings)
MAX_CELLS = 2000
_COLLECTIONS = ("recommenders", "factors", "steps", "debrief", "measures", "hypotheses")
"""The sections that lose only their faulty entries. Any other faulty section is left out whole."""
_STAND_INS = {"title": "Untitled", "steps": [{"type": "consent"}]}
"""The values that replace a required key which is faulty or missing."""
_STAND_IN_RECOMMENDER = RecommenderSpec(type="random")
"""This replaces a faulty recommender. It keeps the name known, and needs no model."""


@dataclass(frozen=True)
class Declaration:
    """A Declaration holds what study.toml says, before the study's other files are read."""

    plan: Plan
    """The plan still lacks its measures, which depend on the questionnaires."""
    catalogue: Catalogue
    needed_models: tuple[str, ...]
    """The types of model without which the study runs as a pilot."""
    panel: Panel
    training: TrainingSettings
    left_out: LeftOut
    """The faulty parts of study.toml, without which the plan was made."""
    places: Mapping[str, str]
    """For a setting that the plan keeps elsewhere than the file does, its place in the file."""


def read_declaration(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
) -> Declaration:
    """Read the `content` of the study.toml at `path`.

    A faulty part is added to `problems` and stays out of the plan, so that the rest is checked.
    Settings that have no effect are added to `doubts`.
    """
    left_out = LeftOut()
    file = _validate_sections(content, path, problems, left_out)
    named = NamedQuestions(file, path, problems, left_out)
    steps = StepReader(path, file, named, problems, left_out).read(file.steps)
    plan = named.added_to(_build_plan(file, _with_assign_step(steps), left_out))
    findings = list(_outline_findings(file, steps, left_out))
    findings += _debrief_findings(plan, named, left_out)
    problems += [InputError(message, file=path, place=place) for place, message in findings]
    plan = plan.changed(labels=labels_in(file, path, problems))
    models = needed_models(plan, catalogue)
    if not left_out.has_settings:  # A faulty part may be the one that needs a model.
        findings = list(_settings_without_effect(file, models))
        doubts += [InputError(message, file=path, place=place) for place, message in findings]
    pilot = _fit_to_catalogue(file.pilot, catalogue)
    return Declaration(
        plan=plan.changed(pilot=pilot_steps(plan, pilot, models)),
        catalogue=catalogue,
        needed_models=models,
        panel=file.chosen_panel,
        training=file.training,
        left_out=left_out,
        places={} if file.assignment.strata else {"assignment.strata": "steps.assign.strata"},
    )


def read_declared_labels(content: dict[str, Any], path: Path) -> Labels:
    """Return only the labels in the `content` of the study.toml at `path`, ignoring any faults."""
    problems: list[InputError] = []
    return labels_in(_validate_sections(content, path, problems, LeftOut()), path, problems)


def _validate_sections(
    content: dict[str, Any], path: Path, problems: list[InputError], left_out: LeftOut
) -> StudyFile:
    """Return the file without its faulty sections and entries, and note those in `left_out`."""
    join_names_of_measures(content, path, problems)
    validate = partial(validated, path=path, problems=problems)
    file, left_out.parts = read_around_faults(
        content, StudyFile, validate, problems, _COLLECTIONS, _STAND_INS
    )
    if file is None:
        raise problems.pop()
    # Even a factor that has only lost a misspelt `within` is not what was meant.
    factors = {
        name: factor for name, factor in file.factors.items() if not left_out.lacks("factors", name)
    }
    if _most_cells(factors.values()) > MAX_CELLS:
        message = f"A study may have {MAX_CELLS:,} cells, orders included. Drop some levels."
        problems.append(InputError(message, file=path, place="factors"))
        left_out.parts.add(FilePart("factors"))
        factors = {}
    return file.model_copy(update={"factors": factors})


def _most_cells(factors: Collection[Factor]) -> int:
    """Return an upper limit on the cells. A within factor has up to two orders for each level."""
    return math.prod(len(factor.levels) * (2 if factor.within else 1) for factor in factors)


def _with_assign_step(steps: list[Step | Block]) -> list[Step | Block]:
    """Return the steps with an `assign` after the consent and entry questions, if they lack one."""
    if any(step.type == ASSIGN for step in all_steps(steps)):
        return steps
    position = 0
    for step in steps:
        if isinstance(step, Block) or step.type not in ("consent", "questions"):
            break
        position += 1
    return [*steps[:position], Step(name=ASSIGN, type=ASSIGN), *steps[position:]]


def _outline_findings(
    file: StudyFile, steps_and_blocks: list[Step | Block], left_out: LeftOut
) -> Iterator[Finding]:
    """Check that the consent comes first, and that the factors have their `assign` and blocks."""
    if left_out.lacks("steps"):
        return
    steps = list(all_steps(steps_and_blocks))
    # A step that was dropped may be the one that seems to be lacking. Its type is None if unknown.
    dropped = [step for step in left_out.steps if step.is_dropped]
    dropped_types = {step.type for step in dropped if step.is_before_assignment}

    if steps and steps[0].type != "consent" and not dropped_types & {None, "consent"}:
        cause = f"The step `{steps[0].name}` comes before `consent`"
        yield "steps", f'{cause}. Begin with a step of type "consent".'
    assign_steps = [step for step in steps if step.type == ASSIGN]
    if file.factors and not assign_steps and not dropped_types & {None, ASSIGN}:
        yield "steps", 'A study with factors needs a step of type "assign". Add it.'
    if file.assignment.strata and any(step.settings.get("strata") for step in assign_steps):
        yield "assignment.strata", "The `assign` step has strata too. Name them in one place."

    kinds_of_block = {part.for_each for part in steps_and_blocks if isinstance(part, Block)}
    has_dropped_block = any("for_each" in step.words for step in dropped)
    for name, factor in file.factors.items():
        count = sum(1 for for_each in kinds_of_block if name in for_each)
        if factor.within and (count > 1 or (count == 0 and not has_dropped_block)):
            cure = f'Put steps into a block with for_each = "{name}", alike in all its blocks.'
            yield f"factors.{name}", f"A within factor changes nothing without its block. {cure}"


def _debrief_findings(plan: Plan, named: NamedQuestions, left_out: LeftOut) -> Iterator[Finding]:
    """Check that the `when` of each passage of the debrief names real factors and levels."""
    for passage in plan.debrief:
        for key, message in when_findings(
            passage.when, plan.factors | plan.branches, named, left_out
        ):
            yield f"debrief.{passage.name}.{key}", message


def _build_plan(file: StudyFile, steps: list[Step | Block], left_out: LeftOut) -> Plan:
    """Return the plan of the experiment, as yet without the pilot's steps."""
    (assign,) = (step for step in all_steps(steps) if step.type == ASSIGN)
    assignment = file.assignment.model_dump() | assign.settings
    recommenders = dict.fromkeys(left_out.entries("recommenders"), _STAND_IN_RECOMMENDER)
    for name, entry in file.recommenders.items():
        recommenders[name] = RecommenderSpec(
            type=entry.type,
            settings=entry.model_extra or {},
            only=entry.only,
            rerank=entry.rerank,
            debrief=entry.debrief,
        )
    factors = {name: _unlabelled(entry, Factor) for name, entry in file.factors.items()}
    if most_rounds := max((part.rounds for part in steps if isinstance(part, Block)), default=0):
        factors[ROUND] = round_factor(most_rounds)
    return Plan(
        title=_title_of(file),
        languages=file.languages,
        card=file.card,
        factors=factors,
        recommenders=recommenders,
        recommending=file.recommending,
        steps=tuple(steps),
        debrief=file.debrief,
        hypotheses=tuple(_unlabelled(entry, Hypothesis) for entry in file.hypotheses),
        groups=file.groups,
        assignment=file.assignment.model_validate(assignment),
        analysis=file.analysis,
        quality=file.quality,
    )


def _unlabelled(entry: Part, kind: type[Part]) -> Part:
    """Return a factor or a hypothesis without its labels, so that rewording one is no edit."""
    return kind(**entry.model_dump(include=set(kind.model_fields), exclude_unset=True))


def _title_of(file: StudyFile) -> str:
    """Return the title in the study's first language, or else in any."""
    if isinstance(file.title, str):
        return file.title
    return file.title.get(file.languages[0]) or next(iter(file.title.values()), "")


def _fit_to_catalogue(pilot: Pilot, catalogue: Catalogue) -> Pilot:
    """Lower the pilot's defaults where they would need more items than the catalogue has."""
    limits = {"ranking": len(catalogue.pool(RECOMMENDATION)), "ratings": max(len(catalogue.ids), 2)}
    unset = limits.keys() - pilot.model_fields_set
    return pilot.model_copy(update={key: min(getattr(pilot, key), limits[key]) for key in unset})


def _settings_without_effect(file: StudyFile, models: tuple[str, ...]) -> Iterator[Finding]:
    """Report the settings of [pilot] and [training] that serve none of the needed `models`."""
    if not models:
        for section in sorted(file.model_fields_set & {"pilot", "training"}):
            yield section, "Remove this section: it has no effect, as the study needs no model."
        return
    for model, keys in SETTINGS_OF_MODEL.items():
        if model not in models:
            message = f"Remove this setting: it has no effect without a {model.replace('_', ' ')}."
            for key in sorted(keys & file.pilot.model_fields_set):
                yield f"pilot.{key}", message
    if file.pilot.ranking == 1:
        yield "pilot.ranking", "One item cannot be put in order, so none is shown. Write 0."
