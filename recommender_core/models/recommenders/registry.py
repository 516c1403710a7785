"""List the built-in types of recommender, and work out what follows from a declaration alone."""

from typing import Any

from pydantic import ValidationError

from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.settings import PARITY, DebiasingSettings, ParitySettings
from recommender_core.models.recommenders.baselines import BestRated, Column, Popular, Random
from recommender_core.models.recommenders.catalogue_columns import has_genres, popularity_column
from recommender_core.models.recommenders.declarations import (
    RecommenderSpec,
    Recommending,
    Rerank,
    Specs,
    answers_read,
)
from recommender_core.models.recommenders.filters import Only
from recommender_core.models.recommenders.item_knn import ItemKnn
from recommender_core.models.recommenders.logit import Logit, LogitSettings
from recommender_core.models.recommenders.placebo import Placebo, PlaceboSettings
from recommender_core.models.recommenders.plugin import Plugin
from recommender_core.models.recommenders.scorer import Scorer

BUILT_IN: dict[str, type[Scorer]] = {
    "logit": Logit,
    "placebo": Placebo,
    "item_knn": ItemKnn,
    "popular": Popular,
    "best_rated": BestRated,
    "random": Random,
    "column": Column,
}
"""study.toml may name each of these as a recommender's `type`."""
SETTINGS = {name: scorer.settings_model for name, scorer in BUILT_IN.items()}
_MODEL_NEEDS = frozenset({"choice_model", "rating_model", "any_model"})


def settings_of(spec: RecommenderSpec) -> Any:
    """Return a built-in recommender's validated settings, or None for a plug-in or faulty ones."""
    try:
        return SETTINGS[spec.type].model_validate(spec.settings)
    except (KeyError, ValidationError):
        return None


def placebo_chain(name: str, specs: Specs) -> list[str]:
    """Return this recommender's name, then that of which it is a placebo, and so on, each once."""
    chain = []
    while name in specs and name not in chain:
        chain.append(name)
        settings = settings_of(specs[name])
        if isinstance(settings, PlaceboSettings):
            name = settings.of
    return chain


def filters_of(name: str, specs: Specs) -> list[Only]:
    """Return the filters that a recommender's items must pass. A placebo has its treatment's."""
    return [specs[link].only for link in placebo_chain(name, specs) if specs[link].only]


def needs(name: str, specs: Specs, catalogue: Catalogue | None = None) -> frozenset[str]:
    """Return what a recommender needs from its study, as a set of these words.

    - "choices" or "ratings": the participant must have given some. Likes can stand in for either.
    - "choice_model", "rating_model" or "any_model": the study must have such a model.
    - "groups": the choice model must have been trained with groups.

    If no catalogue is given, it is assumed to have genres and no column `popularity`.
    """
    needed: set[str] = set()
    for link in placebo_chain(name, specs):
        spec = specs[link]
        settings = settings_of(spec)
        if settings is not None:
            needed |= BUILT_IN[spec.type].needs(settings)
        reranker_needs_model = spec.rerank and _reranker_needs_model(spec.rerank, catalogue)
        if reranker_needs_model and needed.isdisjoint(_MODEL_NEEDS):
            needed.add("any_model")
    return frozenset(needed)


def reads(spec: RecommenderSpec) -> frozenset[str]:
    """Return which of a participant's "choices", "ratings" and "likes" the scores can depend on."""
    return BUILT_IN.get(spec.type, Plugin).reads


def is_same_for_everybody(spec: RecommenderSpec) -> bool:
    """Tell whether the recommender is known to rank the items in one order for all people."""
    is_impersonal = BUILT_IN.get(spec.type) in (BestRated, Popular, Column)
    return is_impersonal and spec.rerank is None and not answers_read(spec)


def debiasing_by_recommender(specs: Specs, rules: Recommending) -> dict[str, DebiasingSettings]:
    """Return the de-biasing settings of each recommender that de-biases, shown or not."""
    debiasing = {}
    for name, spec in specs.items():
        settings = settings_of(spec)
        if isinstance(settings, LogitSettings) and settings.can_debias:
            debiasing[name] = settings.debiasing(rules)
    return debiasing


def parity_by_recommender(specs: Specs) -> dict[str, ParitySettings]:
    """Return the settings of each recommender that uses the method `parity`, shown or not."""
    logits = {name: settings_of(spec) for name, spec in specs.items() if spec.type == "logit"}
    return {name: logit.parity for name, logit in logits.items() if logit and logit.parity}


def reads_group(name: str, specs: Specs) -> bool:
    """Tell whether a recommender's list can depend on the participant's own group.

    That holds for every de-biasing method but `parity`, and for the placebos of those.
    """
    debiasing = debiasing_by_recommender(specs, Recommending())
    chain = placebo_chain(name, specs)
    return any(debiasing[link].method != PARITY for link in chain if link in debiasing)


def uses_popularity(rerank: Rerank, catalogue: Catalogue | None) -> bool:
    """Tell whether a re-ranker goes by popularity, as calibration does if there are no genres."""
    if rerank.type == "calibration" and rerank.on is None:
        return catalogue is not None and not has_genres(catalogue)
    return rerank.type == "long_tail" or rerank.on == "popularity"


def _reranker_needs_model(rerank: Rerank, catalogue: Catalogue | None) -> bool:
    """Tell whether the catalogue lacks the popularity or the genres that the re-ranker goes by."""
    if uses_popularity(rerank, catalogue):
        return catalogue is None or popularity_column(catalogue) is None
    return rerank.on is None and catalogue is not None and not has_genres(catalogue)


def qualities_available(specs: Specs, catalogue: Catalogue) -> tuple[str, ...]:
    """Return which qualities of a list the study can measure, once it has its models.

    If the choice model turns out to have groups, `stereotypy` is measured too.
    """
    has_model = any(needs(name, specs, catalogue) & _MODEL_NEEDS for name in specs)
    is_available = {
        "popularity": has_model or popularity_column(catalogue) is not None,
        "diversity": has_model or has_genres(catalogue),
        "utility": has_model,
    }
    return tuple(quality for quality in is_available if is_available[quality])
