"""Say how each recommender ranks, with its settings and the source of its method."""

from collections.abc import Iterator, Sequence

from recommender_core.experiment.narrator import Facts, Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.prose import joined, plain, quoted, sentence
from recommender_core.models.choice.fold_in import PASSED_WEIGHT, RATING_WEIGHT
from recommender_core.models.choice.settings import PARITY
from recommender_core.models.recommenders.answer_settings import FromAnswer, questions_in
from recommender_core.models.recommenders.declarations import RecommenderSpec, Recommending, Rerank
from recommender_core.models.recommenders.filters import filter_in_words
from recommender_core.models.recommenders.logit import LogitSettings
from recommender_core.models.recommenders.registry import (
    filters_of,
    placebo_chain,
    settings_of,
    uses_popularity,
)
from recommender_core.study.describing.describer import Describer, compare_facts
from recommender_core.study.learning import (
    has_hypothesis_on_popularity,
    has_learning_block,
    may_list_own_items,
    picks_in_a_block,
    taught_by,
)

_REACTIONS = {"like", "dislike", "rate"}


def compare_recommenders(
    d: Describer, names: Sequence[str]
) -> tuple[list[str], dict[str, list[str]]]:
    """Return the sentences that hold for all these recommenders, and then each one's own."""
    if not names:
        return [], {}
    cells = [{RECOMMENDER: name} for name in names]
    shared, differing = compare_facts(cells, [_facts(d, name) for name in names])
    own = differing.get((RECOMMENDER,), {})
    return list(shared.values()), {name: list(own.get((name,), {}).values()) for name in names}


def _facts(d: Describer, name: str) -> Facts:
    t, spec = d.tense, d.plan.recommenders[name]
    settings = settings_of(spec)
    facts: Facts = {"basis": sentence(f"The {d.labels.items} {t.are} ranked {_basis(d, spec)}")}
    if settings is None:
        facts["basis"] += " [TO DO: say what this function does.]"
    if isinstance(settings, LogitSettings):
        if settings.fold_in_penalty is not None:
            facts["fold_in"] = (
                f"The participant's vector {t.is_} estimated with a penalty "
                f"{_of_number(d, settings.fold_in_penalty)}."
            )
        facts["debias"] = _debiasing(d, settings)
    elif spec.type == "placebo":
        facts["placebo"] = (
            f"As a placebo, the list {t.is_} then disturbed at random, with no regard to any "
            f"group, until it {t.has} lost as much predicted utility as it would with "
            f"{d.labels.condition(RECOMMENDER, settings.of)}."
        )
    facts["only"] = Unremarkable(f"Any {d.labels.item} of the pool {t.can} be listed.")
    if filters := filters_of(name, d.plan.recommenders):
        passing = " and ".join(map(filter_in_words, filters))
        facts["only"] = f"Only {d.labels.items} {passing} {t.can} be listed."
        if any(any(questions_in(only)) for only in filters):
            facts["only"] += f" An empty answer {t.does} not limit them."
    facts["rerank"] = Unremarkable(f"There {t.is_} no re-ranking.")
    if spec.rerank and spec.rerank.can_reorder:
        facts["rerank"] = _reranking(d, spec.rerank)
    return facts


def _basis(d: Describer, spec: RecommenderSpec) -> str:
    """Complete the sentence "The items are ranked …"."""
    t, settings = d.tense, settings_of(spec)
    if settings is None:
        file, _, function = spec.type.rpartition(":")
        text = f"by a function written for this study ({function} in {file})"
        answers = dict(questions_in(spec.settings))
        given = [
            f"{key} = {_answer_to(d, answers[key,]) if (key,) in answers else value}"
            for key, value in spec.settings.items()
        ]
        return f"{text}, with {joined(given)}" if given else text
    if spec.type == "column":
        return f"by “{plain(settings.column)}” in the catalogue, highest first and alike for all"
    liked = "by how well the users in the training data liked them, alike for all participants"
    utility = f"by the utility that the choice model {t.predicts} for the participant"
    return {
        "logit": utility,
        "placebo": utility,
        "item_knn": f"by the rating that the rating model {t.predicts} for the participant",
        "popular": liked
        if d.plan.recommending.popularity == "liked"
        else "by popularity, alike for all participants",
        "best_rated": liked,
        "random": "at random, anew for each participant",
    }[spec.type]


def _debiasing(d: Describer, settings: LogitSettings) -> str:
    t = d.tense
    if settings.debias is None or not settings.can_debias:
        return Unremarkable(f"There {t.is_} no de-biasing.")
    method, groups = settings.debiasing(d.plan.recommending), d.plan.groups
    group = d.labels.measure(groups.question) if groups else "group"
    if method.method == PARITY:
        penalty = (
            f"a penalty written for this study ({settings.debias.penalty})"
            if settings.debias.penalty
            else "the squared non-parity penalty of Yao and Huang (2017), which grows with the "
            f"gap between the two groups' mean scores of each {d.labels.item}"
        )
        trained_on = d.materials.groups_in_training if d.materials and not groups else ()
        which = f" ({joined(map(quoted, trained_on))} in the training data)" if trained_on else ""
        return (
            f"To de-bias the model by {group}{which}, its {d.labels.item} vectors and intercepts "
            f"were fine-tuned against {penalty}, at a strength "
            f"{_of_number(d, settings.strength)}, while changing the scores as little as "
            "possible. The penalty was computed for training users whose vectors were estimated "
            "as participants' are, "
            f"so the method {t.does} not use a participant's own {group}."
        )
    if method.method == "deconfounding":
        centre = {
            "midpoint": "the midpoint between the two groups' terms (which, if the groups differ "
            "in size in the training data, moves everyone toward the smaller group's taste)",
            "population": "the two groups' mean term, weighted by their sizes in the training data",
        }[method.centre]
        how = (
            f"deconfounding (Krause et al., 2025): the model {t.has} a {group} term for each "
            f"{d.labels.item}, which {t.is_} used to estimate the participant's taste and then "
            f"replaced by {centre}"
        )
    elif method.method == "projection":
        how = (
            "projection (Krause et al., 2025): the direction in which the two groups' mean vectors "
            f"{t.differ} {t.is_} removed from the participant's vector"
        )
    elif method.method == "subtraction":
        how = (
            "subtraction (Krause et al., 2025): the mean vector of the participant's group "
            f"{t.is_} subtracted from their own"
        )
    else:
        how = (
            f"a method written for this study ({method.method} in methods.py, with the centre "
            f"“{method.centre}”)"
        )
    text = f"The utilities {t.are} de-biased with respect to {group} by {how}."
    if settings.strength != 1:
        factor = _number(d, settings.strength)
        text += f" The resulting change in each utility {t.is_} multiplied by {factor}."
    return text


def _reranking(d: Describer, rerank: Rerank) -> str:
    t, items = d.tense, d.labels.items
    if rerank.type == "diversity":
        by_genre = rerank.on == "genres" or not d.description.provenance
        how = "for diversity, by bounded greedy selection (Smyth & McClave, 2001)"
        aim = f"the mean distance from the {items} listed so far "
        aim += "(by genre)" if by_genre else "(by the model's similarities)"
    elif rerank.type == "long_tail":
        how = f"in favour of less popular {items} (after Adomavicius & Kwon, 2012)"
        aim = "low popularity"
    else:
        mix = "genres (Steck, 2018)"
        if rerank.on == "popularity" or (d.materials and not d.materials.has_genres):
            mix = f"popular, middling and niche {items} (Abdollahpouri et al., 2021)"
        elif rerank.on is None and d.materials is None:
            mix = "genres or, if there were none, of popularity"
        how = f"to match the participant's own favourites in their mix of {mix}"
        aim = "that calibration"
    top = f"The top {rerank.candidates}"
    if isinstance(rerank.candidates, FromAnswer):
        top = f"The top {items}, as many as {_number(d, rerank.candidates)},"
    if isinstance(rerank.weight, FromAnswer):
        return (
            f"{top} {t.are} re-ranked {how}. The weight on {aim} {t.is_} "
            f"{_number(d, rerank.weight)}, and that on relevance {t.is_} 1 minus it."
        )
    return (
        f"{top} {t.are} re-ranked {how}, with a weight of {rerank.weight:g} "
        f"on {aim} and {1 - rerank.weight:g} on relevance."
    )


def _number(d: Describer, setting: float | FromAnswer) -> str:
    return _answer_to(d, setting.answer) if isinstance(setting, FromAnswer) else f"{setting:g}"


def _of_number(d: Describer, setting: float | FromAnswer) -> str:
    """Complete words such as "with a penalty …"."""
    return f"{'equal to' if isinstance(setting, FromAnswer) else 'of'} {_number(d, setting)}"


def _answer_to(d: Describer, question: str) -> str:
    return f"the participant's latest answer on {quoted(d.labels.measure(question))}"


def rules_of(d: Describer) -> Iterator[str]:
    """Yield a sentence on each rule under [recommending] that can matter to this study."""
    t, rules, outline = d.tense, d.plan.recommending, d.outline
    taught = taught_by(outline)
    # A study with rounds keeps that word for them.
    repeat = "part" if d.plan.has_rounds else "round"
    if taught:
        yield from _learning_from_reactions(d, taught)
    if _goes_by_popularity(d):
        yield _popularity(d)
    if rules.plugin_seconds != Recommending().plugin_seconds:
        yield (
            f"A plug-in {t.has} up to {rules.plugin_seconds:g} seconds for each call, and "
            f"participants {t.see} a waiting page meanwhile."
        )
    if may_list_own_items(outline):
        own = f"{d.labels.items} that they {t.have} already {_ways_to_own(d, taught)}"
        if not rules.exclude_own_items:
            but = ", but never their favourites" if "favourites" in taught else ""
            yield f"Participants {t.can} be recommended {own}{but}."
        elif picks_in_a_block(outline):
            what = "what was picked or judged in" if taught & _REACTIONS else "a pick from"
            yield (
                f"Participants {t.are} never recommended {own}, except that {what} one "
                f"{repeat}'s list {t.can} come again in the other {repeat}s."
            )
        else:
            yield f"Participants {t.are} never recommended {own}."
    if has_learning_block(outline, plugins_read_answers=False):
        learned_from = (
            f"its own steps and those before the first {repeat}, but not from the other {repeat}s"
            if rules.separate_repeats
            else f"all earlier steps, including those of earlier {repeat}s"
        )
        yield f"In each {repeat}, the recommender {t.learns} from {learned_from}."


def _ways_to_own(d: Describer, taught: set[str]) -> str:
    """Complete the words "items that they have already …"."""
    is_rated = d.plan.steps_of_type("ratings") or "rate" in taught
    is_picked = d.plan.steps_of_type("choices") or any(
        settings.pick for settings in d.outline.settings_of_type("list")
    )
    ways = {
        "picked": is_picked or not taught,
        "rated": is_rated,
        "liked": taught & {"like", "favourites"},
        "disliked": "dislike" in taught,
    }
    return joined([way for way, applies in ways.items() if applies], "or")


def _learning_from_reactions(d: Describer, taught: set[str]) -> Iterator[str]:
    """Say how each model that a shown recommender uses weighs the study's kinds of reaction."""
    t, item = d.tense, d.labels.item
    specs = d.plan.recommenders
    types = {
        specs[link].type for name in d.outline.recommenders for link in placebo_chain(name, specs)
    }
    reactions = " and ".join(f"{name}s" for name in ("like", "dislike") if name in taught)
    if types & {"logit", "placebo"}:
        terms = []
        if "favourites" in taught:
            terms.append(f"each favourite as a choice among all {d.labels.items}")
        if "pick" in taught:
            terms.append("each pick as a choice among its list")
        logit = f"a binary logit of the {item}'s utility plus a personal threshold"
        if reactions:
            terms.append(f"{reactions} by {logit}")
        if "rate" in taught:
            terms.append(
                f"each rating of a listed {item} as a fractional outcome, with a weight of "
                f"{RATING_WEIGHT:g}, in {'the same logit' if reactions else logit}"
            )
        yield (
            f"The participant's vector {t.is_} estimated anew for each list, by penalised maximum "
            f"likelihood. This {t.counts} {', and '.join(terms)}."
        )
    if "item_knn" in types and taught & {"like", "dislike", "favourites"}:
        yield (
            f"The rating model {t.counts} a liked or favourite {item} as rated a quarter of the "
            "scale above expectation, and a disliked one as far below."
        )
    if "like" in taught and types & {"logit", "placebo", "item_knn"}:
        yield (
            f"Any {item} that {t.comes} into view and {t.gets} no reaction {t.counts} as a "
            f"dislike with a weight of {PASSED_WEIGHT:g}."
        )


def _goes_by_popularity(d: Describer) -> bool:
    has_genres = d.materials is None or d.materials.has_genres
    for name in d.outline.recommenders:
        spec = d.plan.recommenders[name]
        if spec.type == "popular" and d.plan.recommending.popularity == "met":
            return True
        if spec.rerank and uses_popularity(spec.rerank, catalogue=None):
            return True
        if spec.rerank and spec.rerank.type == "calibration" and not has_genres:
            return True
    return has_hypothesis_on_popularity(d.outline)


def _popularity(d: Describer) -> str:
    t = d.tense
    given = "given in the catalogue"
    derived = "the number of users in the training data who rated, used or chose it"
    if d.plan.recommending.popularity == "liked":
        derived = "how well the model expects it to be liked, which is not how many people met it"
    meaning = f"{given} or, failing that, {derived}"
    if d.materials:
        meaning = given if d.materials.has_popularity_column else derived
    return f"Each {d.labels.item}'s popularity {t.is_} {meaning}."
