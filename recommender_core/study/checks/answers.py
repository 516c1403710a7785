"""Check what relies on a person's answers: branches, { answer = … }, controls and tests.

Whatever reads an answer must find one, on every way through the study.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import answers_in, recommender_choosers
from recommender_core.experiment.plan.by_level import BY, factors_in
from recommender_core.experiment.plan.plan import Step
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.plan.timeline import PlacedStep, applies_at
from recommender_core.experiment.records import FACTOR_COLUMNS, PILOT
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.recommenders.answer_checks import (
    PossibleAnswers,
    answer_problems,
    filter_answer_problems,
)
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.registry import placebo_chain
from recommender_core.study.left_out import LeftOut

_GIVE_A_DEFAULT = "give the question a `default`"


class AnswerChecks:
    """AnswerChecks follows the answers of the experiment or the pilot, from step to step."""

    def __init__(self, study: Study, sequence: Sequence, left_out: LeftOut) -> None:
        self._study = study
        self._plan = study.plan
        self._sequence = sequence
        self._left_out = left_out
        self._section = "pilot" if sequence.mode == PILOT else "steps"

    def problems(self) -> Iterator[Finding]:
        """Yield each fault once, however many ways through the study have it."""
        misplaced = list(self._misplaced_branches())
        findings = [*misplaced, *self._faults_of_asked_questions()]
        if self._sequence.mode != PILOT:
            findings += [*self._faults_of_branches(), *self._faults_of_settings()]
        if not misplaced:
            findings += self._faults_on_the_ways()
        yield from dict.fromkeys(findings)

    def _questions_on(self, screen: Screen[Any]) -> Iterator[Question]:
        for ask in screen.asks:
            yield from self._study.questionnaires[ask.questionnaire].questions

    def _is_uncertain(self, name: str) -> bool:
        """Tell whether a faulty step or file, which is reported already, may ask this question."""
        if name not in self._study.questions:
            return bool(self._left_out.questionnaires)
        files = self._study.questionnaires.items()
        holding = {file for file, each in files if any(q.name == name for q in each.questions)}
        return any(step.words & holding for step in self._left_out.steps)

    # Branches.

    def _branches_of(self, step: Step) -> list[str]:
        named = dict.fromkeys([*step.when, *factors_in(step.settings)])
        return [name for name in named if name in self._plan.branches]

    def _misplaced_branches(self) -> Iterator[Finding]:
        """Report each step that goes by an answer which cannot have been given yet."""
        names = [step.name for step in self._sequence.steps]
        for index, step in enumerate(self._sequence.steps):
            for name in self._branches_of(step):
                branch, place = self._plan.branches[name], f"{self._section}.{step.name}"
                if branch.asked_in in names[:index] or self._is_uncertain(name):
                    continue
                block = self._plan.block_with(step.name)
                cause = f"The step `{step.name}` depends on the answer to `{name}`"
                if branch.asked_in not in names:
                    where = "of the pilot " if self._sequence.mode == PILOT else ""
                    yield (
                        place,
                        f'{cause}, which no step {where}asks. Ask it in a "questions" step.',
                    )
                elif not (
                    block and block.rounds and block is self._plan.block_with(branch.asked_in)
                ):
                    yield place, f"{cause}, which is not asked before it. Move one of the steps."
                elif branch.default is None:
                    cure = f"Move one of the steps, or {_GIVE_A_DEFAULT} for the first round."
                    yield place, f"{cause}, which each round asks only afterwards. {cure}"

    def _faults_of_branches(self) -> Iterator[Finding]:
        plan = self._plan
        for name, branch in plan.branches.items():
            if name in FACTOR_COLUMNS or name in plan.orders:
                yield "steps", f"The name `{name}` is kept for a factor. Rename the question."
            if BY in branch.levels:
                yield "steps", f"`{BY}` cannot name an option of `{name}`. Rename it."
        for passage in plan.debrief:
            for name in sorted(passage.when.keys() & plan.branches.keys()):
                if not (plan.branches[name].asked_in or self._is_uncertain(name)):
                    yield f"debrief.{passage.name}.when", f"No step asks `{name}`. Ask it."

    # Settings that take an answer.

    def _possible_answers(self) -> dict[str, PossibleAnswers]:
        possible = {}
        for name in self._sequence.questionnaires:
            questionnaire = self._study.questionnaires[name]
            for question in questionnaire.questions:
                points = questionnaire.points_of(question)
                possible[question.name] = _answers_to(question, points)
        return possible

    def _faults_of_settings(self) -> Iterator[Finding]:
        """Report each setting that cannot take some answer to its question."""
        specs, catalogue = self._plan.recommenders, self._study.catalogue
        possible = self._possible_answers()
        certain = {
            name: spec
            for name, spec in specs.items()
            if not any(map(self._is_uncertain, answers_read(spec)))
        }
        yield from answer_problems(certain, catalogue, possible)
        for screen in self._sequence.screens:
            place = f"steps.{screen.name}"
            if any(self._is_uncertain(name) for _, name in answers_in(screen.settings)):
                continue
            for number, shelf in enumerate(getattr(screen.settings, "shelves", ()), start=1):
                for key, message in filter_answer_problems(shelf.only, catalogue, possible):
                    yield f"{place}.shelves[{number}].{key}", message
            for key, name in recommender_choosers(screen.settings):
                if name not in possible:
                    yield f"{place}.{key}", f"No step asks a question `{name}`. Ask it earlier."

    def _read_on(self, screen: Screen[Any]) -> set[str]:
        """Return the questions whose answers shape the lists of this screen."""
        specs = self._plan.recommenders
        behind = {each for name in screen.recommenders for each in placebo_chain(name, specs)}
        read = {question for name in behind for question in answers_read(specs[name])}
        return read | {question for _, question in answers_in(screen.settings)}

    def _read_anywhere(self) -> set[str]:
        return set(self._plan.branches).union(*map(self._read_on, self._sequence.screens))

    # The questions, where they are asked.

    def _faults_of_asked_questions(self) -> Iterator[Finding]:
        """Report controls that cannot be any, and answers that are not one for the person."""
        read = self._read_anywhere()
        for screen in self._sequence.screens:
            place = f"{self._section}.{screen.name}"
            for ask in screen.asks:
                for question in self._study.questionnaires[ask.questionnaire].questions:
                    name = question.name
                    if ask.is_control and (cause := _why_no_control(question)):
                        cure = "Ask it in `ask` or in a step of its own."
                        yield f"{place}.controls", f"`{name}` {cause}, so it is no control. {cure}"
                    if not self._is_about_the_items(screen, ask.questionnaire, name):
                        continue
                    cause = f"`{name}` is answered about each item or list here"
                    if name in read:
                        yield place, f"{cause}, so no setting or step can go by it. Ask it once."
                    if question.correct is not None:
                        yield place, f"{cause}, so it has no one right answer. Remove `correct`."

    def _is_about_the_items(self, screen: Screen[Any], questionnaire: str, name: str) -> bool:
        if questionnaire in getattr(screen.settings, "ask_each", ()):
            return True
        measures = (m for m in self._plan.measures if (m.step, m.question) == (screen.name, name))
        return any(measure.per_item or measure.per_list for measure in measures)

    # Along each way through the study.

    def _faults_on_the_ways(self) -> Iterator[Finding]:
        sequence = self._sequence
        has_test = any(each.correct is not None for each in self._study.questions.values())
        read_on = {screen: self._read_on(screen) for screen in sequence.screens}
        if not (self._plan.branches or has_test or any(read_on.values())):
            return
        reached = set()
        for path in self._plan.paths_in(sequence.mode):
            for placed, levels, asked in self._walk(path):
                reached.add(placed.step.name)
                place = f"{self._section}.{placed.step.name}"
                needed = [
                    name for name in factors_in(placed.step.settings) if name in self._plan.branches
                ]
                read: set[str] = set()
                if sequence.outline.is_met(placed.step, levels):
                    screen = sequence.screen(placed.step, levels)
                    needed += [name for _, name in recommender_choosers(screen.settings)]
                    read = read_on[screen]
                    for question in self._questions_on(screen):
                        if message := _fault_of_right_answer(question, levels):
                            yield place, message
                for name in sorted({*needed, *read}):
                    if message := self._why_unanswered(name, asked, is_needed=name in needed):
                        yield place, message
        for step in sequence.steps:
            branches = self._branches_of(step)
            is_certain = branches and not any(map(self._is_uncertain, branches))
            if step.name not in reached and is_certain and sequence.mode != PILOT:
                yield f"steps.{step.name}.when", "Nobody can have all of these. Change `when`."

    def _walk(
        self, path: Mapping[str, str]
    ) -> Iterator[tuple[PlacedStep, dict[str, str], set[str]]]:
        """Yield each step whose `when` a path meets, its levels, and the questions before it."""
        sequence = self._sequence
        asked: set[str] = set()
        before_the_block: set[str] = set()
        known: set[str] = set()
        previous = sequence.placed[0]
        for placed in sequence.placed:
            if placed.block is not previous.block:
                before_the_block = set(asked)
            # A `for_each` repeat does not know what was answered in the block's other repeats.
            if placed.block is not previous.block or not self._plan.recommending.separate_repeats:
                known = set(asked)
            elif placed.for_each_repeat != previous.for_each_repeat:
                known = set(before_the_block)
            previous = placed
            levels = sequence.levels_at(placed, path)
            if placed.step.name in sequence.untreated:
                levels = {name: levels[name] for name in levels if name in self._plan.branches}
            if applies_at(placed.step.when, levels):
                yield placed, levels, known
            if sequence.outline.is_met(placed.step, levels):
                screen = sequence.screen(placed.step, levels)
                on_page = {question.name for question in self._questions_on(screen)}
                asked |= on_page
                known |= on_page

    def _why_unanswered(self, name: str, asked: set[str], is_needed: bool) -> str | None:
        """Return a message if a step may lack this answer. A filter allows a skipped one."""
        question = self._study.questions.get(name)
        if question is None or question.default is not None or self._is_uncertain(name):
            return None
        cause = f"This step goes by the answer to `{name}`"
        if name not in asked:
            cure = f"Ask it earlier, of all who meet this step, or {_GIVE_A_DEFAULT}."
            return f"{cause}, which a person may not have given yet. {cure}"
        if question.optional and is_needed:
            return f"{cause}, which is optional. Require it, or {_GIVE_A_DEFAULT}."
        return None

    # What is valid, but may not be meant.

    def doubts(self) -> Iterator[Finding]:
        """Warn of controls that leave their list as it is, and of defaults that nothing uses."""
        specs, sequence = self._plan.recommenders, self._sequence
        if self._left_out.has_settings:
            return
        used = self._read_anywhere()
        findings = []
        for screen in sequence.screens:
            behind = [each for name in screen.recommenders for each in placebo_chain(name, specs)]
            controls = [ask.questionnaire for ask in screen.asks if ask.is_control]
            names = [
                q.name for each in controls for q in self._study.questionnaires[each].questions
            ]
            used.update(names)
            if any(is_plugin(specs[name].type) for name in behind):
                used.update(self._study.questions)  # It finds all answers in the profile.
                continue
            for name in sorted(set(names) - self._read_on(screen)):
                cause = f"No setting behind this list takes `{name}`, so that control does nothing"
                cure = f'Unless it is meant as a placebo, write {{ answer = "{name}" }} in one.'
                findings.append((f"steps.{screen.name}.controls", f"{cause}. {cure}"))
        for name, question in self._study.questions.items():
            if question.default is not None and name not in used:
                cause = f"The `default` of `{name}` has no effect: only a control shows one"
                findings.append(("steps", f"{cause}, and nothing goes by this answer. Remove it."))
        yield from dict.fromkeys(findings)


def _answers_to(question: Question, points: int) -> PossibleAnswers:
    """Return what a setting that takes this question's answer must be ready for."""
    may_be_missing = question.optional and question.default is None
    if question.type in ("choice", "multiple", "text"):
        options = tuple(question.eligible_options)
        return PossibleAnswers(question.type, options=options, may_be_missing=may_be_missing)
    lowest, highest = (1, points) if question.type == "likert" else question.eligible_range
    return PossibleAnswers(
        "number", lowest, highest, not question.has_decimals, may_be_missing=may_be_missing
    )


def _why_no_control(question: Question) -> str | None:
    if question.type == "text":
        return "is free text"
    if question.can_screen_out:
        return "screens people out"
    if question.is_attention_check:
        return "is an attention check"
    return None if question.correct is None else "has a right answer"


def _fault_of_right_answer(question: Question, levels: Mapping[str, str]) -> str | None:
    """Return a message if a `correct` by level gives no answer for someone with these levels."""
    value = question.correct
    subject = f"The `correct` of `{question.name}`"
    while isinstance(value, dict):
        factor = value[BY]
        if not isinstance(factor, str) or factor not in levels:
            cure = (
                "Name a factor, and ask the question after `assign` or within the factor's block."
            )
            return f"{subject} goes by `{factor}`, whose level is not known at this step. {cure}"
        level = levels[factor]
        if len(value) == 1 and level not in question.options:
            return f"{subject} is the level of {factor}, but `{level}` is not among its options."
        if len(value) > 1 and level not in value:
            return f"{subject} needs an answer for each level of {factor}: `{level}` has none."
        value = value.get(level)
    return None
