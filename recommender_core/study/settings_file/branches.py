"""Find the questions whose answers decide what a person meets, and add them to the plan.

A `when` or a `by` may name a single-choice question in place of a factor, and a step may take its
`recommender` from one. The steps can only be read once those questions' options are known, so this
module looks into the questionnaires ahead of the loader. `checks/answers.py` checks the rest.
"""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.outline import Outline, recommender_choosers
from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.plan import Branch, Plan, Step, all_steps
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.study.checks.questionnaires import read_questionnaire
from recommender_core.study.left_out import FilePart, LeftOut, words_in
from recommender_core.study.settings_file.sections import StudyFile

MAX_PATHS = 2000


class NamedQuestions:
    """NamedQuestions holds the questions that study.toml names where it could name a factor."""

    def __init__(
        self, file: StudyFile, path: Path, problems: list[InputError], left_out: LeftOut
    ) -> None:
        self.questions: dict[str, Question] = {}
        """They are of any type, because a wrong type deserves a message of its own."""
        self._questionnaire_of: dict[str, str] = {}
        deciding = set(_names_in_when_and_by(file)) - file.factors.keys()
        wanted = deciding | {question for _, question in recommender_choosers(file.steps)}
        if wanted:
            self._read(wanted, set(words_in(file.steps)), path.parent, problems, left_out)
        self.branches = {
            name: Branch(levels=options)
            for name in sorted(deciding)
            if (options := self.options_of(name))
        }
        cells = math.prod(len(each.levels) for each in file.factors.values() if not each.within)
        paths = cells * math.prod(len(each.levels) for each in self.branches.values())
        if self.branches and paths > MAX_PATHS:
            cause = f"The cells and the answers to {', '.join(self.branches)} make {paths:,} ways"
            message = f"{cause} through the study, which may have {MAX_PATHS:,}. Branch less often."
            problems.append(InputError(message, file=path, place="steps"))
            left_out.parts.update(FilePart("factors", name) for name in self.branches)
            self.branches = {}

    def _read(
        self,
        wanted: set[str],
        words_of_steps: set[str],
        folder: Path,
        problems: list[InputError],
        left_out: LeftOut,
    ) -> None:
        """Look for the wanted questions in the questionnaires that any step mentions."""
        faults: list[InputError] = []
        lost: set[FilePart] = set()
        for path in sorted(folder.glob("questionnaires/*.toml")):
            if path.stem not in words_of_steps:
                continue
            questionnaire, faulty = read_questionnaire(path, faults, [])
            lost |= faulty
            for question in questionnaire.questions:
                if question.name in wanted:
                    self.questions.setdefault(question.name, question)
                    self._questionnaire_of.setdefault(question.name, path.stem)
        for name in wanted - self.questions.keys():
            if lost & {FilePart("questions"), FilePart("questions", name)}:
                # The question may be there, but faulty. That fault is the one to report.
                problems += faults
                left_out.parts.add(FilePart("factors", name))

    def options_of(self, name: str) -> tuple[str, ...]:
        """Return the options with which people go on, or none if this is no single choice."""
        question = self.questions.get(name)
        return tuple(question.eligible_options) if question and question.type == "choice" else ()

    def added_to(self, plan: Plan) -> Plan:
        """Return the plan with the branches and options that its steps and passages use."""
        steps = list(all_steps(plan.steps))
        used = {name for passage in plan.debrief for name in passage.when}
        used.update(name for step in steps for name in (*step.when, *factors_in(step.settings)))
        branches = {name: each for name, each in self.branches.items() if name in used}
        choosers = [name for step in steps for _, name in recommender_choosers(step.settings)]
        options = {name: self.options_of(name) for name in (*branches, *choosers)}
        if not options:
            return plan
        outline = Outline(plan.changed(branches=branches, answer_options=options))
        located: dict[str, Branch] = {}
        for name in sorted(branches, key=lambda name: self._first_asked(name, outline)):
            located[name] = self._located(name, outline, earlier=located)
        return plan.changed(branches=located, answer_options=options)

    def _first_asked(self, name: str, outline: Outline) -> int:
        """Return the index of the first step that asks the question, or one past the last step."""
        asks = [self._questionnaire_of[name] in outline.asked_in(step) for step in outline.steps]
        return [*asks, True].index(True)

    def _located(self, name: str, outline: Outline, earlier: Mapping[str, Branch]) -> Branch:
        """Return the question's Branch, with where and of whom it is asked."""
        question = self.questions[name]
        known_before = {*outline.plan.between, *earlier}
        asked_in, asked_at = "", []
        for step in outline.steps:
            variants = outline.variants[step.name], outline.variant_levels[step.name]
            for settings, levels in zip(*variants, strict=True):
                if any(ask.questionnaire == self._questionnaire_of[name] for ask in settings.asks):
                    asked_in = asked_in or step.name
                    asked_at += _cells_that_meet(step, levels, known_before)
        return Branch(
            levels=self.options_of(name),
            asked_in=asked_in,
            asked_at=[dict(cell) for cell in dict.fromkeys(tuple(c.items()) for c in asked_at)],
            optional=question.optional,
            default=question.default,
        )


def _cells_that_meet(step: Step, variant_levels: Cell, names: set[str]) -> list[Cell]:
    """Return the combinations of these factors and answers that get one variant of a step."""
    allowed = step.when | {name: (level,) for name, level in variant_levels.items()}
    return cells_of({name: levels for name, levels in allowed.items() if name in names})


def _names_in_when_and_by(file: StudyFile) -> Iterator[str]:
    """Yield whatever a `when` or a `by` names, in steps that may yet turn out to be faulty."""
    for passage in file.debrief:
        yield from passage.when
    for entry in file.steps:
        inner = entry.get("steps")
        for step in inner if isinstance(inner, list) else [entry]:
            yield from factors_in(step)
            if isinstance(step, dict) and isinstance(step.get("when"), dict):
                yield from step["when"]
