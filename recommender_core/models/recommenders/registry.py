"""The built-in types, and what follows from a recommender's declaration alone."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from recommender_core.files.catalogue import Catalogue
from recommender_core.models.recommenders.baselines import BestRated, Column, Popular, Random
from recommender_core.models.recommenders.columns import has_genres, popularity_column
from recommender_core.models.recommenders.contract import Specs
from recommender_core.models.recommenders.declarations import RecommenderSpec, Rerank
from recommender_core.models.recommenders.item_knn import ItemKnn
from recommender_core.models.recommenders.logit import Logit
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
SETTINGS = {name: scorer.settings_model for name, scorer in BUILT_IN.items()}
MODELS = frozenset({"choice_model", "rating_model", "any_model"})


def settings_of(spec: RecommenderSpec) -> Any:
    """A built-in recommender's typed settings. None for a plug-in, and for faulty ones."""
    try:
        return SETTINGS[spec.type].model_validate(spec.settings)
    except (KeyError, ValidationError):
        return None


def chain_of(name: str, specs: Specs) -> Iterator[str]:
    """The recommender, the one of which it is a placebo, and so on, each once."""
    seen = set()
    while name in specs and name not in seen:
        yield name
        seen.add(name)
        settings = settings_of(specs[name])
        if isinstance(settings, PlaceboSettings):
            name = settings.of


def needs(name: str, specs: Specs, catalogue: Catalogue | None = None) -> frozenset[str]:
    """Out of "choices", "ratings", "choice_model", "rating_model", "any_model" and "groups".

    Without the catalogue, it is taken to have genres and no column of popularity.
    """
    found: set[str] = set()
    for link in chain_of(name, specs):
        spec = specs[link]
        settings = settings_of(spec)
        if settings is not None:
            found |= BUILT_IN[spec.type].needs(settings)
        if spec.rerank and _needs_model(spec.rerank, catalogue) and not found & MODELS:
            found.add("any_model")
    return frozenset(found)


def reads(spec: RecommenderSpec) -> frozenset[str]:
    """Which of the person's "choices" and "ratings" its scores can depend on."""
    return BUILT_IN[spec.type].reads if spec.type in BUILT_IN else Plugin.reads


def uses_popularity(rerank: Rerank, catalogue: Catalogue | None) -> bool:
    if rerank.type == "calibration" and rerank.on is None:
        return catalogue is not None and not has_genres(catalogue)
    return rerank.type == "long_tail" or rerank.on == "popularity"


def _needs_model(rerank: Rerank, catalogue: Catalogue | None) -> bool:
    if uses_popularity(rerank, catalogue):
        return catalogue is None or popularity_column(catalogue) is None
    return rerank.on is None and catalogue is not None and not has_genres(catalogue)


def qualities_available(specs: Specs, catalogue: Catalogue) -> tuple[str, ...]:
    """The keys of a list's qualities, once the study has the models that it needs."""
    has_model = any(needs(name, specs, catalogue) & MODELS for name in specs)
    available = {
        "popularity": has_model or popularity_column(catalogue) is not None,
        "diversity": has_model or has_genres(catalogue),
        "utility": has_model,
    }
    return tuple(quality for quality, known in available.items() if known)
