"""Read [[steps]]: first each step's `type`, and then its own settings at every level."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.experiment.outline import (
    declared_settings,
    levels_with_own_settings,
    recommender_choosers,
)
from recommender_core.experiment.plan.by_level import (
    BY,
    by_level_tables,
    factors_in,
    value_at_levels,
)
from recommender_core.experiment.plan.plan import (
    ROUND,
    Block,
    Branch,
    Factor,
    Step,
    When,
    round_factor,
)
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.step_types import settings_types
from recommender_core.files.validation import place_of, validated
from recommender_core.study.left_out import (
    FaultyStep,
    FilePart,
    LeftOut,
    fault_locations,
    read_around_faults,
    words_in,
)
from recommender_core.study.settings_file.branches import NamedQuestions
from recommender_core.study.settings_file.sections import BlockEntry, StepEntry, StudyFile

MAX_REPEATS = 16
MAX_REPEATS_WITH_ROUNDS = 200
Location = list[str | int]
"""A Location is the path of keys and indices to a value in study.toml, such as ["steps", 0]."""
_TYPES_MET_ONCE = ("consent", ASSIGN)


def when_findings(
    when: When, factors: Mapping[str, Factor], named: NamedQuestions, left_out: LeftOut
) -> Iterator[Finding]:
    """Report each factor, question or level in a `when` that the study does not have."""
    for factor, levels in when.items():
        if factor in factors:
            for level in levels:
                if level not in factors[factor].levels:
                    yield f"when.{factor}", _unknown_level_message(level, factor, factors)
        elif not left_out.lacks("factors", factor):
            yield "when", _undeciding_name_message(factor, factors, named)


class StepReader:
    """A StepReader turns the entries of [[steps]] into the steps and blocks of a plan.

    Each fault is added to `problems`. A faulty step loses its faulty settings, or is dropped if it
    cannot do without them. Either is noted in `left_out`.
    """

    def __init__(
        self,
        path: Path,
        file: StudyFile,
        named: NamedQuestions,
        problems: list[InputError],
        left_out: LeftOut,
    ) -> None:
        self._path = path
        self._problems = problems
        self._left_out = left_out
        self._named = named
        self._factors: dict[str, Factor] = {**file.factors, **named.branches}
        """What the step that is being read can name in `when` and `by`."""
        self._languages = file.languages
        self._earlier_steps: list[Step] = []
        self._has_passed_assign = False
        self._has_assign = any(entry.get("type") == ASSIGN for entry in file.steps)

    def read(self, entries: list[dict[str, Any]]) -> list[Step | Block]:
        """Return the steps and blocks that could be kept, in order."""
        parts: list[Step | Block | None] = []
        for index, entry in enumerate(entries):
            if "for_each" in entry or ("type" not in entry and entry.keys() & {"steps", "rounds"}):
                outside_rounds = dict(self._factors)
                parts.append(self._read_block(entry, ["steps", index]))
                self._factors = outside_rounds
            else:
                parts.append(self._read_step(entry, ["steps", index]))
        return [part for part in parts if part]

    def _report(self, place: str, message: str) -> None:
        self._problems.append(InputError(message, file=self._path, place=place.rstrip(".")))

    def _validate(self, content: dict[str, Any], model: Any, at: Location) -> tuple[Any, set[str]]:
        """Return `content` as a `model` without its faulty keys (or None), and those keys."""
        beside = () if model is BlockEntry else StepEntry.model_fields
        validate = partial(
            validated, path=self._path, problems=self._problems, within=at, beside=beside
        )
        settings, faulty = read_around_faults(content, model, validate, self._problems)
        return settings, {part.key for part in faulty}

    def _note_faulty(self, entry: dict[str, Any], lost_keys: set[str] | None = None) -> None:
        """Note that a step has lost these keys or, if none are given, that it is dropped."""
        step_type = nearest_name(str(entry.get("type")), settings_types())
        faulty = FaultyStep(
            name=str(entry.get("name", step_type)).lower(),
            type=step_type,
            keys=frozenset(lost_keys or ()),
            is_dropped=lost_keys is None,
            is_before_assignment=not self._has_passed_assign,
            words=frozenset(words_in(entry)),
        )
        self._left_out.steps.append(faulty)

    def _is_surely_before_assign(self) -> bool:
        """Tell whether no `assign` has come yet, not even a faulty step that may have been one."""
        may_have_passed = any(step.type in (None, ASSIGN) for step in self._left_out.steps)
        return not (self._has_passed_assign or may_have_passed)

    # Blocks.

    def _read_block(self, entry: dict[str, Any], at: Location) -> Block | None:
        """Return the block, or None if it is faulty. Its steps are checked in either case."""
        if "steps" not in entry:
            cure = "Begin each of the steps that it repeats with [[steps.steps]]."
            self._report(place_of(at), f"This block has no steps. {cure}")
            self._note_faulty(entry)
            return None
        block, faulty_keys = self._validate(dict(entry), BlockEntry, at)
        if faulty_keys & {"for_each", "rounds"}:
            block = None
        for_each = (block and block.for_each) or ()
        rounds = (block and block.rounds) or 0
        findings = list(self._block_findings(for_each, rounds)) if block else []
        for key, message in findings:
            self._report(f"{place_of(at)}.{key}", message)
        if block is None or findings or not set(for_each) <= self._factors.keys():
            self._check_steps_of_faulty_block(entry, at)
            return None
        repeated = for_each
        if rounds:
            self._factors[ROUND] = round_factor(rounds)
            repeated += (ROUND,)
        steps = [
            self._read_step(inner, [*at, "steps", index], repeated)
            for index, inner in enumerate(entry["steps"])
        ]
        written = block.model_dump(include={"for_each", "rounds"}, exclude_none=True)
        return Block(**written, steps=tuple(step for step in steps if step))

    def _check_steps_of_faulty_block(self, entry: dict[str, Any], at: Location) -> None:
        """Check each step as if the block repeated every factor, and note it as dropped."""
        if not isinstance(entry["steps"], list):
            return
        of_block = {"for_each": entry.get("for_each")}
        if "rounds" in entry or "for_each" not in entry:
            # How many rounds were meant is not known, so nothing that names one can be checked.
            self._left_out.parts.add(FilePart("factors", ROUND))
        for index, inner in enumerate(entry["steps"]):
            if isinstance(inner, dict):
                self._read_step(inner, [*at, "steps", index], tuple(self._factors))
                self._note_faulty(inner | of_block)
            else:
                self._note_faulty(of_block)

    def _block_findings(self, for_each: tuple[str, ...], rounds: int) -> Iterator[Finding]:
        """Check that a block comes after `assign`, and repeats its steps but not too often."""
        if not (for_each or rounds):
            yield "", "Say how this block repeats its steps: give `for_each`, `rounds` or both."
        if rounds and ROUND in self._factors and ROUND not in self._named.branches:
            yield "rounds", f"Rounds are counted in a factor `{ROUND}`. Rename your own factor."
        for factor in for_each:
            if factor not in self._factors or factor in self._named.branches:
                if not self._left_out.lacks("factors", factor):
                    yield "for_each", _unknown_factor_message(factor, self._factors)
            elif not self._factors[factor].within:
                cure = f"Write {factor} = {{ levels = […], within = true }} under [factors]."
                yield "for_each", f"`{factor}` is a between factor. {cure}"
        known = [self._factors[name] for name in for_each if name in self._factors]
        repeats = math.prod(len(factor.levels) for factor in known)
        if repeats > MAX_REPEATS:
            yield "for_each", f"A block may be repeated {MAX_REPEATS} times. Drop some levels."
        elif repeats * rounds > MAX_REPEATS_WITH_ROUNDS:
            limit = f"A block may have {MAX_REPEATS_WITH_ROUNDS} rounds in all its repeats together"
            yield "rounds", f"{limit}, and this one has {repeats * rounds}. Lower the number."
        if for_each and self._is_surely_before_assign():
            yield "", "This block comes before `assign`, which draws its order. Move it."
        elif rounds and self._has_assign and self._is_surely_before_assign():
            yield "", "Rounds cannot come before `assign`. Move this block."

    # Steps.

    def _read_step(
        self, entry: dict[str, Any], at: Location, for_each: tuple[str, ...] = ()
    ) -> Step | None:
        """Return the step without its faulty settings, or None if it has to be dropped.

        `for_each` names the factors that the step's block repeats, with `round` if it has rounds.
        """
        step, lost_keys = self._read_type_and_name(dict(entry), at)
        if step:
            step, lost_keys = self._check_step(step, lost_keys, for_each)
        if step is None:
            self._note_faulty(entry)
        else:
            if lost_keys:
                self._note_faulty(entry, lost_keys)
            self._earlier_steps.append(step)
        if entry.get("type") == ASSIGN:
            self._has_passed_assign = True
        return step

    def _read_type_and_name(
        self, entry: dict[str, Any], at: Location
    ) -> tuple[Step | None, set[str]]:
        """Return the step with its own settings as yet unchecked, and the keys that it has lost."""
        if "for_each" in entry:
            cure = "To cross two factors, write for_each = [FIRST, SECOND]."
            self._report(place_of(at), f"Blocks cannot be nested. {cure}")
            return None, set()
        if "rounds" in entry:
            cure = "Put [[steps]] with `rounds` first, and then its steps as [[steps.steps]]."
            if "type" not in entry:
                cure = "Blocks cannot be nested, but one block can have `for_each` and `rounds`."
            self._report(place_of([*at, "rounds"]), f"Only a block has rounds. {cure}")
            return None, set()
        if "steps" in entry:
            cure = "Put [[steps]] with nothing but `for_each` or `rounds` before it."
            self._report(place_of(at), f"[[steps.steps]] follows a step, and not a block. {cure}")
            return None, set()
        read, lost_keys = self._validate(entry, StepEntry, at)
        if read and read.type not in settings_types():
            self._report(place_of([*at, "type"]), _unknown_type_message(read.type))
            return None, lost_keys
        if read is None or "name" in lost_keys:
            return None, lost_keys
        name = read.name or read.type
        return Step(name=name, type=read.type, settings=read.model_extra, when=read.when), lost_keys

    def _check_step(
        self, step: Step, lost_keys: set[str], for_each: tuple[str, ...]
    ) -> tuple[Step | None, set[str]]:
        """Check a step's settings and its position. Return what is left, and all its lost keys."""
        step, with_unknown_levels = self._drop_unknown_levels(step)
        valid_step, invalid_keys = self._drop_invalid_settings(step, with_unknown_levels)
        lost_keys = lost_keys | with_unknown_levels | invalid_keys
        # Without its key, a setting may follow the factor of its name. That was not meant, so no
        # message is given for it, but the step cannot stay where that factor is unknown.
        as_meant = step.model_copy(update={"settings": dict.fromkeys(lost_keys) | step.settings})
        messages = [*self._position_faults(as_meant, for_each), *self._repetition_faults(step)]
        for message in messages:
            self._report(f"steps.{step.name}", message)
        if messages or valid_step is None or any(self._position_faults(valid_step, for_each)):
            return None, lost_keys
        return valid_step, lost_keys

    def _drop_unknown_levels(self, step: Step) -> tuple[Step, set[str]]:
        """Report and drop the step's keys that name an unknown factor, question or level.

        Return what is left of the step, which can still be checked, and the dropped keys.
        """
        findings = list(when_findings(step.when, self._factors, self._named, self._left_out))
        has_faulty_when = bool(findings or step.when.keys() - self._factors.keys())
        dropped = {"when"} if has_faulty_when else set()
        for key, value in step.settings.items():
            own_findings = list(self._by_level_findings(key, value, step.when))
            findings += own_findings
            used_factors = set(factors_in(value))
            if own_findings or used_factors - self._factors.keys():
                dropped.add(key)
            # A table by level may lack the levels that the dropped `when` ruled out.
            if has_faulty_when and used_factors & step.when.keys():
                dropped.add(key)
        for key, question in recommender_choosers(step.settings):
            if not self._named.options_of(question):
                dropped.add(key)
                if not self._left_out.lacks("factors", question):
                    findings.append((key, _no_single_choice_message(question, self._named)))
        for key, message in findings:
            self._report(f"steps.{step.name}.{key}", message)
        settings = {key: value for key, value in step.settings.items() if key not in dropped}
        when = {} if has_faulty_when else step.when
        return step.model_copy(update={"settings": settings, "when": when}), dropped

    def _by_level_findings(self, setting: str, value: Any, when: When) -> Iterator[Finding]:
        """Check that each table by level in a setting names a factor, and covers its levels."""
        if isinstance(value, dict) and BY not in value:
            yield from self._forgotten_by(setting, value)
        for key, table in by_level_tables(value, setting):
            factor = table[BY]
            if not isinstance(factor, str) or factor not in self._factors:
                if not self._left_out.lacks("factors", factor):
                    yield f"{key}.by", _undeciding_name_message(factor, self._factors, self._named)
                continue
            levels = self._factors[factor].levels
            unknown = sorted(table.keys() - {BY, *levels})
            for level in unknown:
                yield key, _unknown_level_message(level, factor, self._factors)
            needed = when.get(factor, levels)
            lacking = [level for level in levels if level in needed and level not in table]
            # A level that is only misspelt has just been reported. A bare `by` needs no values.
            if len(lacking) > len(unknown) and len(table) > 1:
                yield key, f"Give a value for each level of {factor}: `{lacking[0]}` has none."

    def _forgotten_by(self, setting: str, table: dict[str, Any]) -> Iterator[Finding]:
        """Report a table whose keys are the levels of a factor, but which lacks `by`."""
        # Levels may be named like languages, like a text's terms, or like the keys of a card.
        if table.keys() <= set(self._languages) or setting in ("terms", "texts", "card"):
            return
        for name, factor in self._factors.items():
            if table.keys() <= set(factor.levels):
                yield setting, f'These are levels of {name}. Add by = "{name}" to the table.'

    def _drop_invalid_settings(self, step: Step, absent: set[str]) -> tuple[Step | None, set[str]]:
        """Return the step without the keys that are invalid at some level, and those keys.

        The step is None if it cannot do without them, or without the `absent` keys.
        """
        model = settings_types()[step.type]
        invalid: set[str] = set()
        is_usable = True
        for values in self._settings_at_each_level(step):
            # A fault in an absent key, or in how the keys fit together, follows from its loss.
            if absent and any(not at or at[0] in absent for at in fault_locations(values, model)):
                return None, invalid
            read, faulty = self._validate(values, model, [f"steps.{step.name}"])
            if read is None:
                is_usable = False
            # Validation has removed the unknown keys from `values`.
            invalid |= faulty | (step.settings.keys() - values.keys())
        if not is_usable:
            return None, invalid
        if invalid:
            settings = {key: value for key, value in step.settings.items() if key not in invalid}
            step = step.model_copy(update={"settings": settings})
            if any(fault_locations(values, model) for values in self._settings_at_each_level(step)):
                return None, invalid
        return step, invalid

    def _settings_at_each_level(self, step: Step) -> Iterator[dict[str, Any]]:
        declared = declared_settings(step, self._factors)
        for levels in levels_with_own_settings(step, self._factors):
            yield value_at_levels(declared, levels)

    def _position_faults(self, step: Step, for_each: tuple[str, ...]) -> Iterator[str]:
        """Yield a message for each factor that the step uses where its level is not known."""
        used_factors = [*step.when, *factors_in(declared_settings(step, self._factors))]
        if step.type in _TYPES_MET_ONCE and (used_factors or for_each):
            repeater = "rounds" if for_each == (ROUND,) else "for_each"
            yield f"Everybody meets `{step.type}` once: it takes no `when`, `by` or `{repeater}`."
            return
        for factor in dict.fromkeys(used_factors):
            cause = f"The step `{step.name}` depends on the factor `{factor}`"
            if factor == ROUND and factor in for_each:
                continue  # The block's place has been checked.
            if isinstance(self._factors[factor], Branch):
                continue  # Whether it is answered by then is checked with the questionnaires.
            if self._factors[factor].within and factor not in for_each:
                yield f'{cause}, so it belongs in a block with for_each = "{factor}".'
            elif self._is_surely_before_assign():
                yield f'{cause}, and comes before `assign`. Put a step of type "assign" first.'

    def _repetition_faults(self, step: Step) -> Iterator[str]:
        """Yield a message if an earlier step has the same name, or a type that occurs once."""
        earlier = self._earlier_steps
        if step.type in _TYPES_MET_ONCE and any(other.type == step.type for other in earlier):
            yield f'A study has one step of type "{step.type}". Remove the second.'
        elif any(other.name == step.name for other in earlier):
            yield f"2 steps are named `{step.name}`. Give each its own `name`."


def _unknown_factor_message(name: object, factors: Mapping[str, Factor]) -> str:
    if name == ROUND:
        return f"`{ROUND}` is known only within a block that has `rounds`."
    declared = [key for key, factor in factors.items() if not isinstance(factor, Branch)]
    return f"`{name}` is not under [factors], which has: {', '.join(declared) or 'nothing yet'}."


def _undeciding_name_message(
    name: object, factors: Mapping[str, Factor], named: NamedQuestions
) -> str:
    """Say why a `when` or a `by` cannot go by this name."""
    if isinstance(name, str) and name in named.questions:
        return _no_single_choice_message(name, named)
    message = _unknown_factor_message(name, factors)
    return message if name == ROUND else f"{message} Nor does a step ask a question of this name."


def _no_single_choice_message(name: str, named: NamedQuestions) -> str:
    if name not in named.questions:
        return f"No step asks a question `{name}`. Name a single-choice question."
    if named.questions[name].type == "choice":
        return f"Every option of `{name}` screens people out, so its answer can decide nothing."
    return f'`{name}` has type = "{named.questions[name].type}". Only a "choice" can decide this.'


def _unknown_level_message(level: str, factor: str, factors: Mapping[str, Factor]) -> str:
    cure = f"Use one of: {', '.join(factors[factor].levels)}."
    if isinstance(factors[factor], Branch):
        return f"`{level}` is no answer to {factor} with which people go on. {cure}"
    return f"`{level}` is no level of {factor}. {cure}"


def _unknown_type_message(written: str) -> str:
    if written in ("debrief", "exit"):
        return "The debrief always comes last, and needs no step. Remove this one."
    meant = nearest_name(written, settings_types())
    hint = f"Did you mean `{meant}`? " if meant else ""
    return f"There is no step of type `{written}`. {hint}The types: {', '.join(settings_types())}."
