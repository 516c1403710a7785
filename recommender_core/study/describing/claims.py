"""Word what a hypothesis expects, as one sentence that a paper could print."""

from collections.abc import Mapping

from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.plan.labels import names_an_act
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Measure, Plan
from recommender_core.experiment.prose import joined, sentence

_HIGHER = {"greater": "higher", "less": "lower"}
_POSITIVE = {"greater": "more positive", "less": "more negative"}


def claim_of(hypothesis: Hypothesis, plan: Plan) -> str:
    """Return what the hypothesis expects, as a sentence in the study's own labels."""
    text = _Claim(hypothesis, plan).words()
    if hypothesis.covariates:
        text += f", after adjusting for {joined(noun_for(c, plan) for c in hypothesis.covariates)}"
    return sentence(text)


def noun_for(measure: str, plan: Plan) -> str:
    """Return a measure's words within a sentence. What a step records by itself takes "the"."""
    words = plan.labels.measure(measure)
    is_an_answer = any(each.questionnaire for each in plan.measures_named(measure))
    first_word = words.partition(" ")[0]
    needs_no_article = first_word in ("the", "a", "an", "willingness") or names_an_act(words)
    return words if is_an_answer or needs_no_article else f"the {words}"


class _Claim:
    """A _Claim words one hypothesis. Each method returns a clause without its full stop."""

    def __init__(self, hypothesis: Hypothesis, plan: Plan) -> None:
        self._hypothesis = hypothesis
        self._plan = plan
        self._labels = plan.labels
        self._expect = hypothesis.expect
        self._compare: Mapping[str, tuple[str, ...]] = hypothesis.compare
        # Only an earlier version of the study may have recorded the outcome.
        unknown = Measure(name=hypothesis.outcome, step="")
        self._measure = next(iter(plan.measures_named(hypothesis.outcome)), unknown)

    def words(self) -> str:
        hypothesis = self._hypothesis
        if is_trend(hypothesis, self._plan):
            return self._trend()
        if hypothesis.slope:
            return self._slope(noun_for(hypothesis.slope, self._plan))
        if hypothesis.through:
            return self._indirect_effect(noun_for(hypothesis.through, self._plan))
        if not self._compare:
            return self._against_chance()
        if self._measure.type == "pick" and list(self._compare) == [RECOMMENDER]:
            return self._pick_of_lists()
        return self._comparison(self._outcome(), _HIGHER)

    def _outcome(self) -> str:
        """Return the quantity that is compared, as the singular subject of a sentence."""
        measure, name = self._measure, self._hypothesis.outcome
        words = noun_for(name, self._plan)
        if measure.type == "number":
            return words
        if measure.type == "pick":
            if measure.question:
                return f"the chance of being named for {words}"
            return "the chance of being picked"
        if names_an_act(words):
            return f"the chance of {words.replace('understanding of', 'understanding')}"
        if set(measure.options) == {"no", "yes"}:
            return f"the share of “yes” for {words}"
        if self._expect in _HIGHER or len(measure.options) == 2:
            return f"the share of “{self._labels.level(name, measure.options[0])}” for {words}"
        return f"the distribution of {words}"

    def _wheres(self, factor: str) -> list[str]:
        return [self._labels.where(factor, level) for level in self._compare[factor]]

    def _conditions(self, factor: str) -> list[str]:
        return [self._labels.condition(factor, level) for level in self._compare[factor]]

    def _comparison(self, subject: str, directions: Mapping[str, str]) -> str:
        """Say how `subject` differs by one factor, or how that difference depends on a second."""
        factor, *others = self._compare
        if not others:
            return self._differs(subject, factor, directions)
        conditions = self._conditions(factor)
        if len(conditions) > 2:
            effect = f"the effect of {self._factor(factor)} on {subject}"
        elif factor in self._labels.questions or (factor == ROUND and self._plan.has_rounds):
            effect = f"the difference in {subject} ({conditions[0]} minus {conditions[1]})"
        else:
            effect = f"the effect of {conditions[0]}, compared with {conditions[1]}, on {subject}"
        return self._differs(effect, others[0], _POSITIVE)

    def _depends(self, subject: str, factor: str) -> str:
        """Word an omnibus test. Its levels are named unless they are all that the factor has."""
        compared = self._compare[factor]
        text = f"{subject} depends on {self._factor(factor)}"
        if factor in self._plan.factors and set(compared) == set(self._plan.factors[factor].levels):
            return text
        return f"{text} ({joined((self._labels.level(factor, each) for each in compared), 'or')})"

    def _factor(self, factor: str) -> str:
        words = self._labels.factor(factor)
        return words if factor in self._labels.questions else f"the {words.removeprefix('the ')}"

    def _differs(self, subject: str, factor: str, directions: Mapping[str, str]) -> str:
        if len(self._compare[factor]) > 2:
            return self._depends(subject, factor)
        first, second = self._wheres(factor)
        if self._expect == "different" and len(self._compare) == 2 and first.startswith("with "):
            return f"{subject} is not the same {first} as {second}"
        if self._expect == "different":
            return f"{subject} differs between {joined(self._conditions(factor))}"
        if self._expect == "equivalent":
            return f"{subject} is practically the same {first} as {second}"
        return f"{subject} is {directions[self._expect]} {first} than {second}"

    def _trend(self) -> str:
        outcome = self._outcome()
        if self._compare:
            return self._comparison(f"the trend in {outcome} over the rounds", _POSITIVE)
        change = {
            "different": "rises or falls",
            "greater": "rises",
            "less": "falls",
            "equivalent": "stays practically the same",
        }
        return f"{outcome} {change[self._expect]} over the rounds"

    def _slope(self, number: str) -> str:
        outcome = self._outcome()
        if self._compare:
            return self._comparison(f"the slope of {outcome} on {number}", _POSITIVE)
        relation = {
            "different": "is associated with",
            "greater": "increases with",
            "less": "decreases with",
            "equivalent": "is practically unrelated to",
        }
        return f"{outcome} {relation[self._expect]} {number}"

    def _indirect_effect(self, mediator: str) -> str:
        outcome = self._outcome()
        factor, *others = self._compare
        first, second = self._conditions(factor)
        if others:
            effect = (
                f"the indirect effect of {first}, compared with {second}, on {outcome} through "
                f"{mediator}"
            )
            return self._differs(effect, others[0], _POSITIVE)
        effect = {
            "different": f"has an indirect effect on {outcome}",
            "greater": f"indirectly raises {outcome}",
            "less": f"indirectly lowers {outcome}",
            "equivalent": f"has practically no indirect effect on {outcome}",
        }[self._expect]
        if self._expect in _HIGHER:
            mediator = f"its effect on {mediator}"
        if factor in self._labels.questions:
            first = f"being among {first}"
        return f"compared with {second}, {first} {effect}, through {mediator}"

    def _picked(self) -> str:
        if self._measure.question:
            return f"named for {noun_for(self._hypothesis.outcome, self._plan)}"
        return "picked"

    def _pick_of_lists(self) -> str:
        lists = self._conditions(RECOMMENDER)
        if len(lists) > 2 or self._expect == "different":
            return f"the lists of {joined(lists)} are not {self._picked()} equally often"
        how_often = {
            "greater": "more often than",
            "less": "less often than",
            "equivalent": "practically as often as",
        }[self._expect]
        return f"the list of {lists[0]} is {self._picked()} {how_often} that of {lists[1]}"

    def _against_chance(self) -> str:
        subject = self._outcome()
        if self._measure.type == "pick":
            factor, levels = next(iter(self._measure.varied.items()), (RECOMMENDER, ()))
            which = "some list"
            if levels and self._expect in _HIGHER:
                which = f"the list of {self._labels.condition(factor, levels[0])}"
            elif self._expect == "equivalent":
                which = "every list"
            subject = f"the share of cases in which {which} is {self._picked()}"
        relation = {
            "different": "differs from",
            "greater": "is above",
            "less": "is below",
            "equivalent": "is practically at",
        }
        return f"{subject} {relation[self._expect]} chance level"
