"""Describe a study in prose, for the preview, a preregistration or a methods section.

Everything here is read from the plan, apart from what `summary_of` adds about the study's files.
Phrases have no tense, so that the caller can set them in the present or the past.
"""

from collections.abc import Iterable, Iterator

from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import RECOMMENDER, Block, Plan, Step
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.prose import counted, joined, plain
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.trained_models import observations_of
from recommender_core.files.catalogue import POOLS
from recommender_core.models.choice.settings import DebiasingSettings
from recommender_core.models.recommenders.logit import LogitSettings
from recommender_core.models.recommenders.manipulation_check import explain_popularity
from recommender_core.models.recommenders.registry import settings_of, uses_popularity
from recommender_core.study.learning import (
    has_hypothesis_on_popularity,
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
_DEBIASING_METHODS = {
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
_RERANKING_AIMS = {
    "diversity": "diversity",
    "long_tail": "less popular items",
    "calibration": "a mix like that of the items which the person liked",
}


def _one_of(levels: Iterable[str]) -> str:
    return joined(map(plain, levels), "or")


# The whole study at a glance.


def summary_of(study: Study) -> list[tuple[str, str]]:
    """Return the facts of a study as the rows of a table, each a heading and a text."""
    plan = study.plan
    outline = Outline(plan)
    rows = [("Study fingerprint", study.fingerprint)]
    rows += [("Model", sentence) for sentence in _models_in_words(study)]
    rows.append(("Expected time", _duration_in_words(study)))
    rows.append(("Languages", ", ".join(plan.languages)))
    rows += [("Factor", phrase) for phrase in factors_in_words(plan)]
    if plan.groups:
        rows.append(("Groups compared", f"{joined(plan.groups.labels)} ({plan.groups.question})"))
    pools = [f"{len(study.catalogue.pool(pool))} items for {pool}" for pool in POOLS]
    rows.append(("Catalogue", ", ".join(pools)))
    rows += [(f"Step: {step.name}", _step_in_words(step, outline)) for step in outline.steps]
    for name in plan.recommenders:
        if debiasing := debiasing_of(plan, name):
            rows.append((f"De-biasing: {name}", f"{debiasing.method}, centre {debiasing.centre}"))
    if outline.has_disclosures or any(passage.when for passage in plan.debrief):
        text = "Some participants are told more only afterwards. See the debrief."
        rows.append(("Deception", text))
    for name, questionnaire in study.questionnaires.items():
        text = questionnaire_in_words(name, questionnaire)
        questions = questionnaire.questions
        others = [each for each in questions if not each.is_attention_check]
        if questionnaire.score and len(others) > len(questionnaire.scored):
            text += f" It has {len(questions)} questions in all."
        rows.append(("Questionnaire", text))
    if plan.analysis.outcomes:
        rows.append(("Outcomes", ", ".join(plan.analysis.outcomes)))
    if plan.analysis.covariates:
        rows.append(("Covariates", ", ".join(plan.analysis.covariates)))
    rows.append(("Data stored", _stored_data_in_words(study)))
    return rows


def _models_in_words(study: Study) -> Iterator[str]:
    if study.models.missing:
        yield (
            "None yet, so the study runs as a pilot. In the experiment's screens below, "
            "recommendations and predictions are random stand-ins."
        )
    for model_type, model in study.models.found.items():
        source = model.provenance.summary(observations_of(model_type))
        yield f"{model.fingerprint}, trained on {source}."


def _duration_in_words(study: Study) -> str:
    text = str(expected_minutes(study, EXPERIMENT))
    if study.mode == PILOT:
        text += f", and {expected_minutes(study, PILOT)} for the pilot"
    return f"{text.capitalize()}, estimated from what there is to read and answer."


def _stored_data_in_words(study: Study) -> str:
    recorded = ["response times"]
    if study.clips:
        recorded.append("what was played, and for how long")
    if study.plan.quality.record:
        recorded.append("per page, the time out of focus and the number of characters pasted")
    return (
        "The IDs in the panel's link, the time of consent, every answer with what was shown, and "
        f"{'; '.join(recorded)}. The database holds no IP address."
    )


# Factors and steps.


def factors_in_words(plan: Plan) -> list[str]:
    """Return one phrase per factor, and per thing that a step varies by list or by item."""
    phrases = []
    for name, factor in plan.factors.items():
        if len(factor.levels) == 1:
            how = "the same for everybody"
        elif factor.within:
            how = "within people"
        else:
            how = "between people"
        phrases.append(f"{plain(name)} ({how}): {_one_of(factor.levels)}")
    for measure in plan.measures:
        for name, levels in measure.varied.items():
            where = f"within people, in the step “{plain(measure.step)}”"
            phrases.append(f"{plain(name)} ({where}): {_one_of(levels)}")
    return list(dict.fromkeys(phrases))  # A step's measures repeat what it varies.


def steps_in_words(outline: Outline) -> Iterator[str]:
    """Yield one phrase per step or block, in order."""
    has_conditions = bool(outline.plan.assigned_in(outline.mode))
    for part in outline.plan.steps_in(outline.mode):
        if isinstance(part, Block):
            inner = "; then ".join(_step_in_words(step, outline) for step in part.steps)
            factors = joined(map(plain, part.for_each))
            yield f"once per level of {factors}, in an order from a Williams square: {inner}"
        elif part.type != ASSIGN or has_conditions:
            yield _step_in_words(part, outline)
    yield "a debrief"


def _step_in_words(step: Step, outline: Outline) -> str:
    """Say what a participant does in a step, and who meets it."""
    phrases = [settings.describe(outline.plan) for settings in outline.variants[step.name]]
    text = ", or by condition ".join(dict.fromkeys(phrases)).replace("_", " ")
    only = [f"{plain(factor)} = {_one_of(levels)}" for factor, levels in step.when.items()]
    return f"{text} (only with {joined(only)})" if only else text


# Recommenders.


def recommenders_in_words(plan: Plan, shown: Iterable[str]) -> Iterator[str]:
    """Yield a sentence on each shown recommender and then on their rules, in the present tense."""
    names = list(shown)
    for name in names:
        text = f"The {RECOMMENDER} “{plain(name)}” ranks by {_ranking_basis(plan, name)}."
        rerank = plan.recommenders[name].rerank
        if rerank:
            by_column = f" by {rerank.on}" if rerank.on else ""
            text += (
                f" Its best {rerank.candidates} items are re-ranked for "
                f"{_RERANKING_AIMS[rerank.type]}{by_column}, with a weight of {rerank.weight:g}."
            )
        yield text
    yield from _rules_in_words(plan, names)


def debiasing_of(plan: Plan, recommender: str) -> DebiasingSettings | None:
    """Return how a recommender de-biases, or None if it does not."""
    settings = settings_of(plan.recommenders[recommender])
    if isinstance(settings, LogitSettings) and settings.strength > 0:
        return settings.debiasing(plan.recommending)
    return None


def _ranking_basis(plan: Plan, recommender: str) -> str:
    """Complete the sentence "The recommender ranks by …"."""
    spec = plan.recommenders[recommender]
    settings = settings_of(spec)
    if settings is None:
        return f"the study's own function, {spec.type}"
    if spec.type == "column":
        return f"the catalogue's {plain(settings.column)}, highest first"
    if spec.type == "placebo":
        return (
            "the base model, disturbed at random and with no regard to group until the list "
            f"loses as much predicted utility as that of “{plain(settings.of)}”"
        )
    if spec.type == "popular" and plan.recommending.popularity == "liked":
        return _RANKS_BY["best_rated"]
    if debiasing := debiasing_of(plan, recommender):
        return f"{_RANKS_BY[spec.type]}, {_debiasing_in_words(debiasing, settings.strength)}"
    return _RANKS_BY[spec.type]


def _debiasing_in_words(debiasing: DebiasingSettings, strength: float) -> str:
    at_strength = "" if strength == 1 else f" at a strength of {strength:g}"
    text = f"de-biased{at_strength} by {plain(debiasing.method)}"
    if debiasing.method not in _DEBIASING_METHODS:
        return f"{text}, the study's own method, with the centre “{debiasing.centre}”"
    text += f", {_DEBIASING_METHODS[debiasing.method]}"
    if debiasing.method == "deconfounding":
        text += f". Its centre is {_CENTRES[debiasing.centre]}"
    return text


def _rules_in_words(plan: Plan, shown: list[str]) -> Iterator[str]:
    """Yield a sentence on each rule under [recommending] that can matter to this study."""
    rules, outline = plan.recommending, Outline(plan)
    specs = [plan.recommenders[name] for name in shown]
    ranks_by_popularity = rules.popularity == "met" and any(s.type == "popular" for s in specs)
    reranks_by_popularity = any(s.rerank and uses_popularity(s.rerank, None) for s in specs)
    if ranks_by_popularity or reranks_by_popularity or has_hypothesis_on_popularity(outline):
        yield explain_popularity(rules)
    if may_list_own_items(outline):
        if rules.exclude_own_items:
            yield "Nobody is recommended an item that they picked or rated."
            if picks_in_a_block(outline):
                yield "Only a pick from a list can come again, in its block's other repeats."
        else:
            yield "If the recommendation pool has a person's picks or rated items, they stay in."
    if has_learning_block(outline, plugins_read_answers=False):
        if rules.separate_repeats:
            yield "A repeat of a block learns from its own steps and from those before the block."
        else:
            yield "A repeat of a block learns from all earlier steps, those of earlier repeats too."


# Questionnaires and hypotheses.


def questionnaire_in_words(name: str, questionnaire: Questionnaire) -> str:
    """Say how many questions a questionnaire has, how it is scored, and where it comes from."""
    checks = [question for question in questionnaire.questions if question.is_attention_check]
    items = questionnaire.scored
    reverse_keyed = [plain(item.name) for item in items if item.reverse]
    if questionnaire.score:
        points = joined(sorted({str(questionnaire.points_of(item)) for item in items}), "or")
        text = f"the {questionnaire.score} of {counted(len(items), 'item')} on {points} points"
        if reverse_keyed:
            text += f", {len(reverse_keyed)} of them reverse-keyed"
    else:
        text = counted(len(questionnaire.questions) - len(checks), "question")
        if reverse_keyed:
            text += f", with {joined(reverse_keyed)} reverse-keyed"
    if checks:
        text += f", with {counted(len(checks), 'instructed attention check')}"
    return f"{plain(name).capitalize()}: {text}. {questionnaire.source}".strip()
