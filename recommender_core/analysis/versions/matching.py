"""Pair the steps, questions and options of one version of a study with those of another.

An export does not record renamings, so they are recognised by what stayed the same. Levels and
factors are never matched in this way: pooling two different treatments would be worse than
leaving people out and saying so.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from recommender_core.experiment.description import Description
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.plan.plan import Step
from recommender_core.experiment.plan.questionnaire import Question

Clues = Mapping[str, tuple[Hashable, ...]]
"""This maps each thing's name to the clues by which it can be recognised, the surest first.

Two things match if they have the same clue at the same place. A clue that is None matches nothing.
"""


class Manner(NamedTuple):
    """A Manner says how a questionnaire is asked. Answers in different manners are not pooled."""

    before_assignment: bool
    in_block: bool
    per_item: bool
    beside_several_lists: bool


class QuestionPlace(NamedTuple):
    """A QuestionPlace says where a question is asked."""

    step: str
    questionnaire: str
    question: str


class Version:
    """A Version knows what one version of a study asks, and where."""

    def __init__(self, description: Description, mode: str) -> None:
        self.description = description
        self.plan = description.plan
        self.outline = Outline(self.plan, mode)
        self.steps = {step.name: step for step in self.outline.steps}
        self.questionnaires = {
            name: description.questionnaires[name] for name in self.outline.questionnaires
        }
        self.questions: dict[str, Question] = {}
        self.questionnaire_of: dict[str, str] = {}
        """This maps the name of each question to that of its questionnaire."""
        for name, questionnaire in self.questionnaires.items():
            for question in questionnaire.questions:
                self.questions[question.name] = question
                self.questionnaire_of[question.name] = name
        self.blocks = {each.step.name: each.block for each in self.outline.placed if each.block}
        """This maps the name of each step in a block to that block."""
        self.asked_in: dict[str, dict[str, Manner]] = defaultdict(dict)
        """This maps each questionnaire to the steps that ask it, each with its manner."""
        for step in self.outline.steps:
            for ask in self.outline.asks_of(step):
                manner = Manner(*self.position_of(step), ask.per_item, step.type == "compare")
                self.asked_in[ask.questionnaire][step.name] = manner

    @property
    def places(self) -> list[QuestionPlace]:
        """Return every place at which this version asks a question."""
        places = []
        for name, questionnaire in self.questionnaires.items():
            for step in self.asked_in[name]:
                places += [QuestionPlace(step, name, q.name) for q in questionnaire.questions]
        return places

    def is_asked_per_item(self, questionnaire: str) -> bool:
        """Tell whether any step asks this questionnaire about each of its items."""
        return any(manner.per_item for manner in self.asked_in[questionnaire].values())

    def position_of(self, step: Step) -> tuple[bool, bool]:
        """Tell whether the step comes before assignment, and whether it is in a block."""
        return step.name in self.outline.untreated, step.name in self.blocks

    def wording(self, question: Question, part: str = "text") -> str | None:
        """Return the text of a question, or of a `part` such as `options.yes`, if it has one."""
        text = self.description.wording.get(f"questions.{question.name}.{part}")
        return str(text) if text else None


class Match:
    """A Match maps the names in the version `other` to those in the version `last`.

    Whatever has no counterpart in `last` is missing from these mappings.
    """

    def __init__(self, other: Version, last: Version) -> None:
        self.other = other
        self.last = last
        self.questions = _pair_by_clues(_question_clues(other), _question_clues(last))
        self.options = {
            old: _pair_by_clues(_option_clues(other, old), _option_clues(last, new))
            for old, new in self.questions.items()
        }
        """This holds a mapping of options for each question, under its name in `other`."""
        self.questionnaires = self._pair_questionnaires()
        self.steps = _pair_by_clues(_step_clues(other, self.questionnaires), _step_clues(last, {}))

    def _pair_questionnaires(self) -> dict[str, str]:
        """Pair questionnaires by name, or else with the one that took most of their questions."""
        pairs = {n: n for n in self.other.questionnaires if n in self.last.questionnaires}
        shared_questions = Counter(
            (self.other.questionnaire_of[old], self.last.questionnaire_of[new])
            for old, new in self.questions.items()
        )
        for (old, new), _ in shared_questions.most_common():
            if old not in pairs and new not in pairs.values():
                pairs[old] = new
        return pairs

    def last_place_of_score(self, step: str, questionnaire: str) -> tuple[str, str] | None:
        """Return the step and the questionnaire of `last` that stand for these of `other`."""
        if questionnaire not in self.questionnaires:
            return None
        name = self.questionnaires[questionnaire]
        last_step = self._last_step_asking(name, step, questionnaire)
        return (last_step, name) if last_step else None

    def last_place_of(self, place: QuestionPlace) -> QuestionPlace | None:
        """Return where `last` asks the same question, or None if it does not."""
        question = self.questions.get(place.question)
        questionnaire = self.last.questionnaire_of[question] if question else None
        scale_place = self.last_place_of_score(place.step, place.questionnaire)
        items = self.other.questionnaires[place.questionnaire].scored
        if scale_place and self.other.questions[place.question] in items:
            step, scale = scale_place
            # An item that the scale has lost stays with it, because the earlier score needs it.
            if questionnaire != scale and self.last.questionnaires[scale].score:
                return QuestionPlace(
                    step, scale, non_clashing_name(place.question, self.last.questions)
                )
        if question is None or questionnaire is None:
            return None
        last_step = self._last_step_asking(questionnaire, place.step, place.questionnaire)
        return QuestionPlace(last_step, questionnaire, question) if last_step else None

    def _last_step_asking(
        self, questionnaire: str, old_step: str, old_questionnaire: str
    ) -> str | None:
        """Return the step of `last` that asks a questionnaire in the manner of the old step."""
        asked_before = self.other.asked_in[old_questionnaire]
        manner = asked_before[old_step]
        steps = [s for s, own in self.last.asked_in[questionnaire].items() if own == manner]
        if self.steps.get(old_step) in steps:
            return self.steps[old_step]
        # Answers can move to another step unless they are tied to its repeats, items or lists.
        can_move = not (manner.in_block or manner.per_item or manner.beside_several_lists)
        is_unambiguous = len(steps) == 1 and list(asked_before.values()).count(manner) == 1
        return steps[0] if can_move and is_unambiguous else None

    def renamed_hypothesis(self, hypothesis: Hypothesis) -> Hypothesis:
        """Return a hypothesis of `other` with the names that its measures have in `last`."""
        compare = {}
        for name, pair in hypothesis.compare.items():
            options = self.options.get(name, {})
            compare[self.questions.get(name, name)] = tuple(options.get(o, o) for o in pair)
        changes = {
            "outcome": self._last_measure_name(hypothesis.outcome),
            "compare": compare,
            "covariates": tuple(map(self._last_measure_name, hypothesis.covariates)),
        }
        if hypothesis.through:
            changes["through"] = self._last_measure_name(hypothesis.through)
        if hypothesis.slope and not is_trend(hypothesis, self.other.plan):
            changes["slope"] = self._last_measure_name(hypothesis.slope)
        return hypothesis.model_copy(update=changes)

    def _last_measure_name(self, name: str) -> str:
        """Return what `last` calls a measure of `other`, which may be written as STEP.NAME."""
        measure = self.other.plan.measures_named(name)[0]
        step = self.steps.get(measure.step, measure.step)
        if measure.questionnaire is None:
            return step + name.removeprefix(measure.step)
        names = self.questions if measure.question else self.questionnaires
        without_step = names.get(measure.name, measure.name)
        if measure.ticked and measure.question in self.questions:
            option = self.options[measure.question].get(measure.ticked, measure.ticked)
            without_step = f"{self.questions[measure.question]}.{option}"
        return without_step if name == measure.name else f"{step}.{without_step}"


def non_clashing_name(name: str, taken: Collection[str]) -> str:
    """Return a name for something that the last version lacks, though it may use the same name."""
    return f"{name} (other version)" if name in taken else name


def _pair_by_clues(old: Clues, new: Clues) -> dict[str, str]:
    """Map old names to new ones, trying one kind of clue after the other.

    Several things with the same clue are paired in their order, if both versions have as many.
    """
    pairs: dict[str, str] = {}
    for kind in range(max(map(len, old.values()), default=0)):
        unpaired_old = [name for name in old if name not in pairs]
        unpaired_new = [name for name in new if name not in pairs.values()]
        for clue in {old[name][kind] for name in unpaired_old} - {None}:
            old_names = [name for name in unpaired_old if old[name][kind] == clue]
            new_names = [name for name in unpaired_new if new[name][kind] == clue]
            if len(old_names) == len(new_names):
                pairs.update(zip(old_names, new_names, strict=True))
    return {name: pairs[name] for name in old if name in pairs}


def _question_clues(version: Version) -> Clues:
    """Return each question's clues. Wording outranks the name, since items get renumbered."""
    clues = {}
    for name, question in version.questions.items():
        text = version.wording(question)
        clues[name] = (
            (question.type, name, text),
            (question.type, version.questionnaire_of[name], text) if text else None,
            (question.type, text) if text else None,
            (question.type, name),
        )
    return clues


def _option_clues(version: Version, question_name: str) -> Clues:
    """Return the clues of each option of a question: its wording, and then its name."""
    question = version.questions[question_name]
    texts = {option: version.wording(question, f"options.{option}") for option in question.options}
    return {option: ((option, text), text, option) for option, text in texts.items()}


def _step_clues(version: Version, renamed: Mapping[str, str]) -> Clues:
    """Return each step's clues. `renamed` gives its questionnaires' names in the last version."""
    clues = {}
    for name, step in version.steps.items():
        asked = [renamed.get(each, each) for each in version.outline.asked_in(step)]
        when = frozenset((factor, frozenset(levels)) for factor, levels in step.when.items())
        kind = step.type, version.position_of(step), when
        clues[name] = (
            (name, kind, frozenset(asked)),
            (kind, frozenset(asked)),
            (name, step.type),
            (kind, asked[0]) if asked else None,
            (kind, asked[-1]) if asked else None,
            None if step.type == "questions" else kind,  # That page is nothing but its questions.
        )
    return clues
