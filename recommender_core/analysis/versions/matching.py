"""Which steps, questions and options of one version of a study are which of another.

An export does not record renamings, so they are recognised by what stayed the same. Levels and
factors are never matched in this way: pooling two different treatments would be worse than
leaving people out and saying so.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Step
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.sequence import Sequence

Likenesses = Mapping[str, tuple[Hashable, ...]]
"""By name: ways to recognise a thing, the surest first. None is a way that does not apply."""


class Manner(NamedTuple):
    """How a questionnaire is asked. Answers that were given in different manners are not pooled."""

    before_assignment: bool
    in_block: bool
    per_item: bool
    beside_several_lists: bool


class QuestionPlace(NamedTuple):
    """Where a question is asked."""

    step: str
    questionnaire: str
    question: str


class Version:
    """What one version of a study asks, and where."""

    def __init__(self, description: Description, mode: str) -> None:
        self.description, self.plan = description, description.plan
        self.sequence = sequence = Sequence(description.plan, mode)
        self.steps = {step.name: step for step in sequence.steps}
        self.questionnaires = {n: description.questionnaires[n] for n in sequence.questionnaires}
        self.questions = {
            q.name: q for each in self.questionnaires.values() for q in each.questions
        }
        self.questionnaire_of = {
            question.name: name
            for name, questionnaire in self.questionnaires.items()
            for question in questionnaire.questions
        }
        self._repeated = {placed.step.name for placed in sequence.placed if placed.repeat}
        self.asked_in: dict[str, dict[str, Manner]] = defaultdict(dict)
        """By questionnaire: the steps that ask it, each with its manner."""
        for screen in sequence.screens:
            step = self.steps[screen.name]
            for ask in screen.asks:
                manner = Manner(*self.position_of(step), ask.per_item, step.type == "compare")
                self.asked_in[ask.questionnaire][step.name] = manner

    @property
    def places(self) -> list[QuestionPlace]:
        return [
            QuestionPlace(step, name, question.name)
            for name, questionnaire in self.questionnaires.items()
            for step in self.asked_in[name]
            for question in questionnaire.questions
        ]

    def position_of(self, step: Step) -> tuple[bool, bool]:
        """Whether the step comes before assignment, and whether it is in a block."""
        return step.name in self.sequence.untreated, step.name in self._repeated

    def asked_by(self, step: Step) -> list[str]:
        return self.sequence.asked_in(step)

    def wording(self, question: Question, part: str = "text") -> str | None:
        return str(self.description.wording.get(f"questions.{question.name}.{part}") or "") or None


class Match:
    """Names in the version `other`, each with its name in `last`. Some have none."""

    def __init__(self, other: Version, last: Version) -> None:
        self.other, self.last = other, last
        self.questions = _paired(_question_likenesses(other), _question_likenesses(last))
        self.options = {
            old: _paired(_option_likenesses(other, old), _option_likenesses(last, new))
            for old, new in self.questions.items()
        }
        """By the question's name in `other`."""
        self.questionnaires = self._paired_questionnaires()
        self.steps = _paired(
            _step_likenesses(other, self.questionnaires), _step_likenesses(last, {})
        )

    def score_at(self, step: str, questionnaire: str) -> tuple[str, str] | None:
        """The step and the questionnaire of `last` that stand for these of `other`."""
        name = self.questionnaires.get(questionnaire)
        target = name and self._step_asking(name, step, questionnaire)
        return (target, name) if target and name else None

    def place_of(self, place: QuestionPlace) -> QuestionPlace | None:
        """Where `last` asks the same. An item that it lacks stays with its scale, for the score."""
        question, scale = self.questions.get(place.question), self.score_at(*place[:2])
        home = self.last.questionnaire_of.get(question or "")
        scored = self.other.questionnaires[place.questionnaire].scored
        is_item = self.other.questions[place.question] in scored
        if scale and home != scale[1] and is_item and self.last.questionnaires[scale[1]].score:
            return QuestionPlace(*scale, set_apart(place.question, self.last.questions))
        step = home and self._step_asking(home, place.step, place.questionnaire)
        return QuestionPlace(step, home, question) if step and home and question else None

    def renamed(self, hypothesis: Hypothesis) -> Hypothesis:
        """A hypothesis of `other`, with the names that its measures have in `last`."""
        compare = {
            self.questions.get(name, name): tuple(
                self.options.get(name, {}).get(o, o) for o in pair
            )
            for name, pair in hypothesis.compare.items()
        }
        changes = {
            "outcome": self._measure_name(hypothesis.outcome),
            "compare": compare,
            "covariates": tuple(map(self._measure_name, hypothesis.covariates)),
            "through": hypothesis.through and self._measure_name(hypothesis.through),
        }
        return hypothesis.model_copy(update=changes)

    def _measure_name(self, name: str) -> str:
        measure = self.other.plan.measures_named(name)[0]
        step = self.steps.get(measure.step, measure.step)
        if measure.questionnaire is None:
            return step + name.removeprefix(measure.step)
        names = self.questions if measure.question else self.questionnaires
        alone = names.get(measure.name, measure.name)
        return alone if name == measure.name else f"{step}.{alone}"

    def _step_asking(self, questionnaire: str, old_step: str, old_questionnaire: str) -> str | None:
        asked_before = self.other.asked_in[old_questionnaire]
        manner = asked_before[old_step]
        steps = [s for s, own in self.last.asked_in[questionnaire].items() if own == manner]
        if self.steps.get(old_step) in steps:
            return self.steps[old_step]
        # Answers can move to another step unless they are tied to its repeats, items or lists.
        can_move = not (manner.in_block or manner.per_item or manner.beside_several_lists)
        is_plain = len(steps) == 1 == list(asked_before.values()).count(manner)
        return steps[0] if can_move and is_plain else None

    def _paired_questionnaires(self) -> dict[str, str]:
        """By name, or else with the one that has taken over most of its questions."""
        pairs = {n: n for n in self.other.questionnaires if n in self.last.questionnaires}
        heirs = Counter(
            (self.other.questionnaire_of[old], self.last.questionnaire_of[new])
            for old, new in self.questions.items()
        )
        for (old, new), _ in heirs.most_common():
            if old not in pairs and new not in pairs.values():
                pairs[old] = new
        return pairs


def set_apart(name: str, taken: Collection[str]) -> str:
    """The name for something that the last version lacks, though it may use its name."""
    return f"{name} (other version)" if name in taken else name


def _paired(old: Likenesses, new: Likenesses) -> dict[str, str]:
    """Things that are alike are paired in their order, if both versions have as many of them."""
    pairs: dict[str, str] = {}
    for way in range(max(map(len, old.values()), default=0)):
        left = [name for name in old if name not in pairs]
        free = [name for name in new if name not in pairs.values()]
        for likeness in {old[name][way] for name in left} - {None}:
            ours = [name for name in left if old[name][way] == likeness]
            theirs = [name for name in free if new[name][way] == likeness]
            if len(ours) == len(theirs):
                pairs.update(zip(ours, theirs, strict=True))
    return {name: pairs[name] for name in old if name in pairs}


def _question_likenesses(version: Version) -> Likenesses:
    """Wording counts for more than a name, since items get renumbered when one is removed."""
    found = {}
    for name, question in version.questions.items():
        kind, text = question.type, version.wording(question)
        found[name] = (
            (kind, name, text),
            text and (kind, version.questionnaire_of[name], text),
            text and (kind, text),
            (kind, name),
        )
    return found


def _option_likenesses(version: Version, name: str) -> Likenesses:
    question = version.questions[name]
    texts = {option: version.wording(question, f"options.{option}") for option in question.options}
    return {option: ((option, text), text, option) for option, text in texts.items()}


def _step_likenesses(version: Version, renamed: Mapping[str, str]) -> Likenesses:
    """`renamed` gives the names that the version's questionnaires have in the last one."""
    found = {}
    for name, step in version.steps.items():
        asked = [renamed.get(each, each) for each in version.asked_by(step)]
        when = frozenset((factor, frozenset(levels)) for factor, levels in step.when.items())
        kind = step.type, version.position_of(step), when
        found[name] = (
            (name, kind, frozenset(asked)),
            (kind, frozenset(asked)),
            (name, step.type),
            (kind, asked[0]) if asked else None,
            (kind, asked[-1]) if asked else None,
            None if step.type == "questions" else kind,  # That page is nothing but its questions.
        )
    return found
