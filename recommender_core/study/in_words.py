"""A plan in prose, for a preregistration or a methods section. Tenses are left to the caller."""

from collections.abc import Iterable, Iterator, Mapping

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, Block, Plan, Step
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.recommenders.declarations import RecommenderSpec, Recommending
from recommender_core.models.recommenders.logit import LogitSettings
from recommender_core.models.recommenders.manipulation import popularity_meaning
from recommender_core.models.recommenders.registry import settings_of, uses_popularity
from recommender_core.study.popularity import tests_popularity
from recommender_core.study.recommending import (
    has_learning_block,
    may_list_own_items,
    picks_in_a_block,
)

_RANKS_BY = {
    "logit": "the utility that a multinomial logit predicts from the person's choices",
    "item_knn": "the rating that item-based collaborative filtering predicts for the person",
    "popular": "popularity",
    "best_rated": "how well the people in the training data liked each item",
    "random": "chance",
}
_METHODS = {
    "projection": "which removes the direction in which the groups' mean embeddings differ",
    "subtraction": "which subtracts the mean embedding of the person's group",
    "deconfounding": "which replaces the person's group term by a centre",
}
_CENTRES = {
    "midpoint": (
        "the midpoint between the two groups, which moves everyone toward the smaller group's "
        "taste if they are of unequal size in the training data"
    ),
    "population": "the population, with each group weighted as in the training data",
}
_AIMS = {
    "diversity": "diversity",
    "long_tail": "less popular items",
    "calibration": "a mix like that of the items which the person liked",
}
_RELATIONS = {"different": "differs from", "greater": "exceeds", "less": "falls below"}


def plain(name: str) -> str:
    return name.replace("_", " ").replace(".", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def joined(parts: Iterable[str], conjunction: str = "and") -> str:
    *others, last = parts
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def factors_in_words(plan: Plan) -> Iterator[str]:
    """One phrase per factor, and per thing that a step varies by list or by item."""
    for name, factor in plan.factors.items():
        how = "within people" if factor.within else "between people"
        how = how if len(factor.levels) > 1 else "the same for everybody"
        yield f"{plain(name)} ({how}): {joined(map(plain, factor.levels), 'or')}"
    on_one_page = {(m.step, *entry): None for m in plan.measures for entry in m.varied.items()}
    for step, name, levels in on_one_page:
        where = f"within people, in the step “{plain(step)}”"
        yield f"{plain(name)} ({where}): {joined(map(plain, levels), 'or')}"


def steps_in_words(sequence: Sequence) -> Iterator[str]:
    """One phrase per step or block, in order."""
    for part in sequence.plan.steps_in(sequence.mode):
        if isinstance(part, Block):
            inner = "; then ".join(_step(step, sequence) for step in part.steps)
            levels = joined(map(plain, part.for_each))
            yield f"once per level of {levels}, in an order from a Williams square: {inner}"
        elif part.type != ASSIGN or sequence.plan.assigned_in(sequence.mode):
            yield _step(part, sequence)
    yield "a debrief"


def _step(step: Step, sequence: Sequence) -> str:
    versions = dict.fromkeys(screen.describe() for screen in sequence.variants(step))
    text = ", or by condition ".join(versions).replace("_", " ")
    only = [f"{plain(f)} = {joined(map(plain, levels), 'or')}" for f, levels in step.when.items()]
    return f"{text} (only with {joined(only)})" if only else text


def recommenders_in_words(plan: Plan, shown: Iterable[str]) -> Iterator[str]:
    """One sentence per recommender, and then the rules that they share, in the present tense."""
    shown = list(shown)
    for name in shown:
        spec = plan.recommenders[name]
        settings = settings_of(spec)
        if settings is None:
            basis = f"the study's own function, {spec.type}"
        elif spec.type == "column":
            basis = f"the catalogue's {plain(settings.column)}, highest first"
        elif spec.type == "placebo":
            basis = (
                "the base model, disturbed at random and with no regard to group until the list "
                f"loses as much predicted utility as that of “{plain(settings.of)}”"
            )
        elif spec.type == "popular" and plan.recommending.popularity == "liked":
            basis = _RANKS_BY["best_rated"]
        else:
            basis = _RANKS_BY[spec.type]
        if spec.type == "logit" and settings.strength > 0:
            basis += f", {_debiasing(settings, plan.recommending)}"
        text = f"The {RECOMMENDER} “{plain(name)}” ranks by {basis}."
        if spec.rerank:
            basis = f" by {spec.rerank.on}" if spec.rerank.on else ""
            text += (
                f" Its best {spec.rerank.candidates} items are re-ranked for "
                f"{_AIMS[spec.rerank.type]}{basis}, with a weight of {spec.rerank.weight:g}."
            )
        yield text
    yield from _rules_in_words(plan, [plan.recommenders[name] for name in shown])


def _rules_in_words(plan: Plan, shown: list[RecommenderSpec]) -> Iterator[str]:
    rules, sequence = plan.recommending, Sequence(plan, EXPERIMENT)
    ranks_by_it = rules.popularity == "met" and any(spec.type == "popular" for spec in shown)
    reranks_by_it = any(spec.rerank and uses_popularity(spec.rerank, None) for spec in shown)
    if ranks_by_it or reranks_by_it or tests_popularity(plan):
        yield popularity_meaning(rules)
    if may_list_own_items(sequence, pools_overlap=True):
        if rules.exclude_own_items:
            yield "Nobody is recommended an item that they picked or rated."
            if picks_in_a_block(plan):
                yield "Only a pick from a list can come again, in its block's other repeats."
        else:
            yield "If the recommendation pool has a person's picks or rated items, they stay in."
    if has_learning_block(sequence, plugins_read_answers=False):
        if rules.separate_repeats:
            yield "A repeat of a block learns from its own steps and from those before the block."
        else:
            yield "A repeat of a block learns from all earlier steps, those of earlier repeats too."


def _debiasing(settings: LogitSettings, rules: Recommending) -> str:
    debias = settings.debiasing(rules)
    what = _METHODS.get(debias.method, "the study's own method")
    strength = "" if settings.strength == 1 else f" at a strength of {settings.strength:g}"
    text = f"de-biased{strength} by {plain(debias.method)}, {what}"
    if debias.method == "deconfounding":
        return f"{text}. Its centre is {_CENTRES[debias.centre]}"
    return text if debias.method in _METHODS else f"{text}, with the centre “{debias.centre}”"


def questionnaire_in_words(name: str, questionnaire: Questionnaire) -> str:
    checks = sum(question.is_attention_check for question in questionnaire.questions)
    items = questionnaire.scored
    if questionnaire.score:
        points = joined(sorted({str(questionnaire.points_of(item)) for item in items}), "or")
        text = f"the {questionnaire.score} of {counted(len(items), 'item')} on {points} points"
        reversed_items = sum(item.reverse for item in items)
        text += f", {reversed_items} of them reverse-keyed" * bool(reversed_items)
    else:
        text = counted(len(questionnaire.questions) - checks, "question")
        if turned := [plain(item.name) for item in items if item.reverse]:
            text += f", with {joined(turned)} reverse-keyed"
    text += f", with {counted(checks, 'instructed attention check')}" * bool(checks)
    return f"{plain(name).capitalize()}: {text}. {questionnaire.source}".strip()


def claim_of(hypothesis: Hypothesis) -> str:
    """What the hypothesis expects, as a sentence."""
    outcome, compare = f"“{plain(hypothesis.outcome)}”", hypothesis.compare
    relation = _RELATIONS.get(hypothesis.expect, "is equivalent to")
    if hypothesis.through:
        subject = f"The indirect effect on {outcome}, through “{plain(hypothesis.through)}”, of"
        text = f"{subject} {_contrast(compare)} {relation} zero"
    elif len(compare) == 2:
        text = f"For {outcome}, {_contrast(compare)} {relation} zero"
    elif compare:
        [(factor, (first, second))] = compare.items()
        text = (
            f"The outcome {outcome} with {plain(factor)} = {plain(first)} {relation} that with "
            f"{plain(factor)} = {plain(second)}"
        )
    else:
        text = f"The outcome {outcome} {relation} chance"
    if hypothesis.covariates:
        text += f", adjusted for {joined(map(plain, hypothesis.covariates))}"
    return f"{text}."


def _contrast(compare: Mapping[str, tuple[str, str]]) -> str:
    first, *others = (
        f"{plain(f)} = {plain(a)} against {plain(b)}" for f, (a, b) in compare.items()
    )
    return f"the difference in the effect of {first} between {others[0]}" if others else first
