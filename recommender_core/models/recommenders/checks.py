"""Find what is wrong with a study's recommenders, first as declared and then with their models."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.validation import findings_in
from recommender_core.models.choice.parity import why_not_trained
from recommender_core.models.recommenders.baselines import BestRated, Popular
from recommender_core.models.recommenders.catalogue_columns import (
    POPULARITY,
    has_genres,
    numbers_in,
)
from recommender_core.models.recommenders.declarations import RecommenderSpec, Rerank, Specs
from recommender_core.models.recommenders.filters import filter_problems
from recommender_core.models.recommenders.placebo import PlaceboSettings
from recommender_core.models.recommenders.plugin import is_plugin, load_plugin
from recommender_core.models.recommenders.registry import (
    BUILT_IN,
    needs,
    parity_by_recommender,
    placebo_chain,
    settings_of,
    uses_popularity,
)
from recommender_core.models.recommenders.shared_inputs import SharedInputs

_NOT_BY_LEVEL = (
    "A recommender's settings cannot be given `by` level. Declare one recommender per value, "
    "and list them as levels of the factor `recommender`."
)
_MODEL_NAMES = {
    "choice_model": "a choice model",
    "rating_model": "a rating model",
    "any_model": "a model",
    "groups": "a model trained with groups (--users FILE)",
}
_ALL_EQUALLY_POPULAR = (
    "This recommender goes by how many people met an item, and as far as the study knows, all "
    "items are equally popular. Give items.csv a column `popularity`, or train on data in which "
    "people decided for themselves what to rate, click or choose."
)
_ALL_EQUALLY_LIKED = (
    "This recommender goes by how well items are liked, and the model holds all for equally "
    "good. Train it on people's ratings, clicks or choices."
)


def declaration_problems(specs: Specs, catalogue: Catalogue, folder: Path) -> Iterator[InputError]:
    """Yield each fault of the recommenders that shows without a trained model."""
    for name, spec in specs.items():
        findings = list(_check_type_and_settings(spec, catalogue, folder))
        findings += _check_placebo(name, specs)
        findings += filter_problems(spec.only, catalogue)
        if spec.rerank:
            findings += _check_reranker(spec.rerank, catalogue)
        for key, text in findings:
            yield InputError(text, file=folder / "study.toml", place=f"recommenders.{name}.{key}")


def _check_type_and_settings(
    spec: RecommenderSpec, catalogue: Catalogue, folder: Path
) -> Iterator[Finding]:
    keys_by_level = list(_keys_given_by_level(spec.settings))
    for key in keys_by_level:
        yield key, _NOT_BY_LEVEL
    if is_plugin(spec.type):
        try:
            load_plugin(spec.type, folder)
        except InputError as error:
            yield "type", str(error.located_in(folder.resolve()))
    elif spec.type not in BUILT_IN:
        meant = nearest_name(spec.type, BUILT_IN, however_far=True)
        known = f'{", ".join(BUILT_IN)} or "plugins/FILE.py:FUNCTION"'
        yield "type", f"Unknown type. Did you mean `{meant}`? Use {known}."
    elif not keys_by_level:
        scorer = BUILT_IN[spec.type]
        try:
            settings = scorer.settings_model.model_validate(spec.settings)
        except ValidationError as invalid:
            yield from findings_in(
                invalid, scorer.settings_model, beside=("only", "rerank", "debrief")
            )
        else:
            yield from scorer.check_settings(settings, catalogue, folder)


def _keys_given_by_level(settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the dotted key of each setting that is written as { by = … }, at any depth."""
    for key, value in settings.items():
        if not isinstance(value, dict):
            continue
        if "by" in value:
            yield key
        else:
            for inner_key in _keys_given_by_level(value):
                yield f"{key}.{inner_key}"


def _check_placebo(name: str, specs: Specs) -> Iterator[Finding]:
    """Check that a placebo leads to a real treatment. Any other recommender passes."""
    settings = settings_of(specs[name])
    if not isinstance(settings, PlaceboSettings):
        return
    chain = placebo_chain(name, specs)
    last_settings = settings_of(specs[chain[-1]])
    if settings.of not in specs:
        others = ", ".join(other for other in specs if other != name) or "there is none yet"
        yield "of", f"No recommender is named `{settings.of}`. Name another one: {others}."
    elif isinstance(last_settings, PlaceboSettings) and last_settings.of == name:
        circle = ", ".join([*chain, name])
        yield "of", f"These placebos run in a circle: {circle}. Name a real treatment."


def _check_reranker(rerank: Rerank, catalogue: Catalogue) -> Iterator[Finding]:
    """Check the columns of the catalogue that the re-ranker reads."""
    if rerank.on == "genres" and not has_genres(catalogue):
        cure = "Give items.csv a column `genres`, joined by |, or `category`."
        yield "rerank.on", f"No genres tell the items apart. {cure}"
    if uses_popularity(rerank, catalogue) and POPULARITY in catalogue.own_columns:
        try:
            numbers_in(catalogue, POPULARITY, catalogue.ids)
        except InputError as error:
            yield "rerank", error.message


def model_problems(specs: Specs, inputs: SharedInputs) -> Iterator[InputError]:
    """Yield an error for each recommender whose model is missing, or cannot serve it."""
    for name in specs:
        message = _model_problem(name, specs, inputs)
        if message:
            file = inputs.folder / "study.toml"
            yield InputError(message, file=file, place=f"recommenders.{name}")


def _model_problem(name: str, specs: Specs, inputs: SharedInputs) -> str | None:
    unmet_needs = needs(name, specs, inputs.catalogue) - inputs.needs_met
    for need, model_name in _MODEL_NAMES.items():
        if need in unmet_needs:
            return f"This recommender needs {model_name}. Make it with `recstudy train`."
    spec = specs[name]
    parity = parity_by_recommender(specs).get(name)
    if parity and inputs.choice_model:
        cause = why_not_trained(inputs.choice_model, parity, inputs.pool, inputs.folder)
        if cause:
            return cause
    if _lacks_popularity(spec, inputs):
        return _ALL_EQUALLY_POPULAR
    if spec.type == "best_rated" and len(set(BestRated.scores_of_pool(inputs))) == 1:
        return _ALL_EQUALLY_LIKED
    return None


def _lacks_popularity(spec: RecommenderSpec, inputs: SharedInputs) -> bool:
    """Tell whether the recommender goes by popularity while all items have the same.

    That happens with a model that was made from the items' texts alone.
    """
    if spec.type == "popular" and len(set(Popular.scores_of_pool(inputs))) == 1:
        return True
    if spec.rerank and uses_popularity(spec.rerank, inputs.catalogue):
        return len(set(inputs.popularity.values())) <= 1
    return False
