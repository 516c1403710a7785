"""Reading [[steps]]: first each one's `type`, and then its screen's settings at every level."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.experiment.plan.by_level import BY, factors_in, resolved, tables_in
from recommender_core.experiment.plan.plan import Block, Factor, Step, When
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.screens.registry import screen_types
from recommender_core.experiment.screens.sequence import settings_of, variants_of
from recommender_core.files.toml_file import place_of, validated
from recommender_core.study.left_out import (
    FaultyStep,
    LeftOut,
    fault_locations,
    read_around_faults,
    words_in,
)
from recommender_core.study.settings_file.sections import BlockEntry, StepEntry, StudyFile

MAX_REPEATS = 16
Location = list[str | int]
_ONCE = ("consent", ASSIGN)


def when_findings(
    when: When, factors: Mapping[str, Factor], left_out: LeftOut
) -> Iterator[Finding]:
    for factor, levels in when.items():
        if factor in factors:
            for level in (level for level in levels if level not in factors[factor].levels):
                yield f"when.{factor}", _no_level(level, factor, factors)
        elif not left_out.lacks("factors", factor):
            yield "when", _no_factor(factor, factors)


def _no_factor(name: object, factors: Mapping[str, Factor]) -> str:
    return f"`{name}` is not under [factors], which has: {', '.join(factors) or 'nothing yet'}."


def _no_level(level: str, factor: str, factors: Mapping[str, Factor]) -> str:
    return f"`{level}` is no level of {factor}. Use one of: {', '.join(factors[factor].levels)}."


class StepReader:
    """Faults go to `problems`. A step loses its faulty settings, or else is dropped."""

    def __init__(
        self, path: Path, file: StudyFile, problems: list[InputError], left_out: LeftOut
    ) -> None:
        self._path, self._problems, self._left_out = path, problems, left_out
        self._factors, self._languages = file.factors, file.languages
        self._kept: list[Step] = []
        self._assigned = False

    def read(self, entries: list[dict[str, Any]]) -> list[Step | Block]:
        parts: list[Step | Block | None] = []
        for index, entry in enumerate(entries):
            is_block = "for_each" in entry or ("steps" in entry and "type" not in entry)
            parts.append((self._block if is_block else self._step)(entry, ["steps", index]))
        return [part for part in parts if part]

    def _fail(self, place: str, message: str) -> None:
        self._problems.append(InputError(message, file=self._path, place=place.rstrip(".")))

    def _validated(self, content: dict[str, Any], model: Any, at: Location) -> tuple[Any, set[str]]:
        """The settings, if they can do without their faulty keys, and those keys."""
        beside = () if model is BlockEntry else StepEntry.model_fields
        validate = partial(
            validated, path=self._path, problems=self._problems, within=at, beside=beside
        )
        settings, faulty = read_around_faults(content, model, validate, self._problems)
        return settings, {part.key for part in faulty}

    def _leave_out(self, entry: dict[str, Any], keys: set[str] | None = None) -> None:
        """Notes that a step has lost these keys, or with None that it is dropped."""
        step_type = nearest_name(str(entry.get("type")), screen_types())
        faulty = FaultyStep(
            name=str(entry.get("name", step_type)).lower(),
            type=step_type,
            keys=frozenset(keys or ()),
            is_dropped=keys is None,
            is_before_assignment=not self._assigned,
            words=frozenset(words_in(entry)),
        )
        self._left_out.steps.append(faulty)

    def _block(self, entry: dict[str, Any], at: Location) -> Block | None:
        place, written = place_of(at), dict(entry)
        if "steps" not in entry:
            cure = "Begin each of the steps that it repeats with [[steps.steps]]."
            self._fail(place, f"This block has no steps. {cure}")
            self._leave_out(entry)
            return None
        block, _ = self._validated(entry, BlockEntry, at)
        findings = list(self._block_findings(block.for_each)) if block else []
        for key, message in findings:
            self._fail(f"{place}.{key}", message)
        is_sound = block and not findings and set(block.for_each) <= self._factors.keys()
        # The steps of a faulty block are checked as if it repeated every within factor.
        for_each = block.for_each if is_sound else tuple(self._factors)
        steps = []
        for index, inner in enumerate(written["steps"] if type(written["steps"]) is list else []):
            is_table = isinstance(inner, dict)
            if is_table:
                steps.append(self._step(inner, [*at, "steps", index], for_each))
            if not is_sound:
                self._leave_out((inner if is_table else {}) | {"for_each": written.get("for_each")})
        if not is_sound:
            return None
        return Block(for_each=for_each, steps=tuple(step for step in steps if step))

    def _block_findings(self, for_each: tuple[str, ...]) -> Iterator[Finding]:
        for factor in for_each:
            if factor not in self._factors:
                if not self._left_out.lacks("factors", factor):
                    yield "for_each", _no_factor(factor, self._factors)
            elif not self._factors[factor].within:
                cure = f"Write {factor} = {{ levels = […], within = true }} under [factors]."
                yield "for_each", f"`{factor}` is a between factor. {cure}"
        known = [self._factors[name] for name in for_each if name in self._factors]
        if math.prod(len(factor.levels) for factor in known) > MAX_REPEATS:
            yield "for_each", f"A block may be repeated {MAX_REPEATS} times. Drop some levels."
        if not self._assigned and not self._may_be_assigned:
            yield "", "This block comes before `assign`, which draws its order. Move it."

    @property
    def _may_be_assigned(self) -> bool:
        """Whether a step that was dropped may have been meant as `assign`."""
        return any(step.type in (None, ASSIGN) for step in self._left_out.steps)

    def _step(
        self, entry: dict[str, Any], at: Location, for_each: tuple[str, ...] = ()
    ) -> Step | None:
        step, lost = self._outline_of(dict(entry), at)
        if step:
            step, lost_to_factors = self._with_known_levels(step)
            valid, invalid = self._with_valid_settings(step, lost_to_factors)
            lost |= lost_to_factors | invalid
            # A setting that is left out may follow a factor, which this step did not ask for.
            as_meant = step.model_copy(update={"settings": dict.fromkeys(lost) | step.settings})
            findings = [*self._order_findings(as_meant, for_each), *self._repeat_findings(step)]
            for message in findings:
                self._fail(f"steps.{step.name}", message)
            is_placed = valid and not findings and not any(self._order_findings(valid, for_each))
            step = valid if is_placed else None
        if step is None or lost:
            self._leave_out(entry, lost if step else None)
        if step:
            self._kept.append(step)
        self._assigned |= entry.get("type") == ASSIGN
        return step

    def _outline_of(self, entry: dict[str, Any], at: Location) -> tuple[Step | None, set[str]]:
        """The step with its own settings as yet unchecked, and the keys that it has lost."""
        if "for_each" in entry:
            cure = "To cross two factors, write for_each = [FIRST, SECOND]."
            self._fail(place_of(at), f"Blocks cannot be nested. {cure}")
            return None, set()
        if "steps" in entry:
            cure = "Put [[steps]] with nothing but `for_each` before it."
            self._fail(place_of(at), f"[[steps.steps]] follows a step, and not a block. {cure}")
            return None, set()
        read, lost = self._validated(entry, StepEntry, at)
        if read and read.type not in screen_types():
            self._fail(place_of([*at, "type"]), _unknown_type(read.type))
        if read is None or read.type not in screen_types() or "name" in lost:
            return None, lost
        name = read.name or read.type
        return Step(name=name, type=read.type, settings=read.model_extra, when=read.when), lost

    def _with_known_levels(self, step: Step) -> tuple[Step, set[str]]:
        """Report and drop the step's keys that name an unknown factor or level.

        Returns what is left of the step, which can still be checked, and the dropped keys.
        """
        findings = list(when_findings(step.when, self._factors, self._left_out))
        lost = {"when"} if findings or step.when.keys() - self._factors.keys() else set()
        for key, value in step.settings.items():
            own = list(self._by_findings(key, value, step.when))
            if own or set(factors_in(value)) - self._factors.keys():
                lost.add(key)
            findings += own
        for key, message in findings:
            self._fail(f"steps.{step.name}.{key}", message)
        settings = {key: value for key, value in step.settings.items() if key not in lost}
        when = {} if "when" in lost else step.when
        if "when" in lost:  # A table by level may lack the levels that `when` ruled out.
            lost |= {key for key, value in settings.items() if step.when.keys() & factors_in(value)}
            settings = {key: value for key, value in settings.items() if key not in lost}
        return step.model_copy(update={"settings": settings, "when": when}), lost

    def _by_findings(self, setting: str, value: Any, when: When) -> Iterator[Finding]:
        if isinstance(value, dict) and BY not in value:
            yield from ((setting, message) for message in self._lacks_by(setting, value))
        for key, table in tables_in(value, setting):
            factor = table[BY]
            if not isinstance(factor, str) or factor not in self._factors:
                if not self._left_out.lacks("factors", factor):
                    yield f"{key}.by", _no_factor(factor, self._factors)
                continue
            levels = self._factors[factor].levels
            unknown = sorted(table.keys() - {BY, *levels})
            for level in unknown:
                yield key, _no_level(level, factor, self._factors)
            lacking = [lv for lv in levels if lv in when.get(factor, levels) and lv not in table]
            if len(lacking) > len(unknown) and len(table) > 1:  # Else it is only misspelt.
                yield key, f"Give a value for each level of {factor}: `{lacking[0]}` has none."

    def _lacks_by(self, key: str, table: dict[str, Any]) -> Iterator[str]:
        # Levels may be named like languages, or like a text's terms.
        if table.keys() <= set(self._languages) or key in ("terms", "texts"):
            return
        for name, factor in self._factors.items():
            if table.keys() <= set(factor.levels):
                yield f'These are levels of {name}. Add by = "{name}" to the table.'

    def _order_findings(self, step: Step, for_each: tuple[str, ...]) -> Iterator[str]:
        used = [*step.when, *factors_in(settings_of(step, self._factors))]
        if step.type in _ONCE and (used or for_each):
            yield f"Everybody meets `{step.type}` once: it takes no `when`, `by` or `for_each`."
            return
        for factor in dict.fromkeys(used):
            cause = f"The step `{step.name}` depends on the factor `{factor}`"
            if self._factors[factor].within and factor not in for_each:
                yield f'{cause}, so it belongs in a block with for_each = "{factor}".'
            elif not self._assigned and not self._may_be_assigned:
                yield f'{cause}, and comes before `assign`. Put a step of type "assign" first.'

    def _repeat_findings(self, step: Step) -> Iterator[str]:
        if step.type in _ONCE and any(step.type == earlier.type for earlier in self._kept):
            yield f'A study has one step of type "{step.type}". Remove the second.'
        elif any(step.name == earlier.name for earlier in self._kept):
            yield f"2 steps are named `{step.name}`. Give each its own `name`."

    def _with_valid_settings(self, step: Step, absent: set[str]) -> tuple[Step | None, set[str]]:
        """Without the keys that are invalid at some level. None if it cannot do without them."""
        model, lost = screen_types()[step.type].settings_model, set[str]()
        is_usable = True
        for levels in variants_of(step, self._factors):
            at_levels = resolved(settings_of(step, self._factors), levels)
            # A fault in a key that is `absent`, or in how the keys fit, follows from its loss.
            faults = fault_locations(at_levels, model) if absent else []
            if any(not at or at[0] in absent for at in faults):
                return None, lost
            read, faulty = self._validated(at_levels, model, [f"steps.{step.name}"])
            is_usable, lost = is_usable and read is not None, lost | faulty
            lost |= step.settings.keys() - at_levels.keys()
        settings = {key: value for key, value in step.settings.items() if key not in lost}
        step = step.model_copy(update={"settings": settings})
        return step if is_usable and (not lost or self._is_valid(step)) else None, lost

    def _is_valid(self, step: Step) -> bool:
        model, declared = screen_types()[step.type].settings_model, settings_of(step, self._factors)
        variants = variants_of(step, self._factors)
        return not any(fault_locations(resolved(declared, levels), model) for levels in variants)


def _unknown_type(written: str) -> str:
    if written in ("debrief", "exit"):
        return "The debrief always comes last, and needs no step. Remove this one."
    meant = nearest_name(written, screen_types())
    hint = f"Did you mean `{meant}`? " if meant else ""
    return f"There is no step of type `{written}`. {hint}The types: {', '.join(screen_types())}."
