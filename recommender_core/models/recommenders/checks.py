"""What is wrong with a study's recommenders, as far as that shows without a model."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.recommenders.columns import POPULARITY, has_genres, numbers_in
from recommender_core.models.recommenders.contract import Specs
from recommender_core.models.recommenders.declarations import RecommenderSpec, Rerank
from recommender_core.models.recommenders.placebo import PlaceboSettings
from recommender_core.models.recommenders.plugin_files import is_plugin, load_plugin
from recommender_core.models.recommenders.registry import (
    BUILT_IN,
    SETTINGS,
    chain_of,
    settings_of,
    uses_popularity,
)
from recommender_core.models.recommenders.scorer import Finding

_BY_LEVEL = (
    "A recommender's settings cannot be given `by` level. Declare one recommender per value, "
    "and list them as levels of the factor `recommender`."
)


def problems(specs: Specs, catalogue: Catalogue, folder: Path) -> Iterator[InputError]:
    for name, spec in specs.items():
        findings = [*_findings(spec, catalogue, folder), *_placebo_findings(name, specs)]
        if spec.rerank:
            findings += _rerank_findings(spec.rerank, catalogue)
        for key, text in findings:
            yield InputError(text, file=folder / "study.toml", place=f"recommenders.{name}.{key}")


def _findings(spec: RecommenderSpec, catalogue: Catalogue, folder: Path) -> Iterator[Finding]:
    by_level = [(key, _BY_LEVEL) for key in _keys_given_by_level(spec.settings)]
    yield from by_level
    if is_plugin(spec.type):
        try:
            load_plugin(spec.type, folder)
        except InputError as error:
            yield "type", str(error.located_in(folder.resolve()))
    elif spec.type not in BUILT_IN:
        known = f'{", ".join(BUILT_IN)} or "plugins/FILE.py:FUNCTION"'
        yield "type", f"Unknown type. Did you mean `{_nearest(spec.type, BUILT_IN)}`? Use {known}."
    elif not by_level:
        try:
            settings = SETTINGS[spec.type].model_validate(spec.settings)
        except ValidationError as invalid:
            yield from (_explained(error, SETTINGS[spec.type]) for error in invalid.errors())
        else:
            yield from BUILT_IN[spec.type].findings(settings, catalogue, folder)


def _keys_given_by_level(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict) and "by" in value:
            yield key
        elif isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _keys_given_by_level(value))


def _explained(error: Mapping[str, Any], model: type[BaseModel]) -> Finding:
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return place, "This is missing. Add it."
    if error["type"] == "model_type":
        return place, f"Write a table in curly brackets, not {error['input']!r:.80}."
    if error["type"] != "extra_forbidden":
        return place, f"{error['msg']}; found {error['input']!r:.80}."
    *parents, key = error["loc"]
    valid = [*model.model_fields, "rerank", "debrief"]
    for parent in parents:
        model = get_args(model.model_fields[parent].annotation)[0]
        valid = list(model.model_fields)
    return place, f"Unknown key. Remove it, or did you mean `{_nearest(key, valid)}`?"


def _nearest(word: str, valid: Iterable[str]) -> str:
    return difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0)[0]


def _placebo_findings(name: str, specs: Specs) -> Iterator[Finding]:
    settings = settings_of(specs[name])
    if not isinstance(settings, PlaceboSettings):
        return
    chain = list(chain_of(name, specs))
    last = settings_of(specs[chain[-1]])
    if settings.of not in specs:
        others = ", ".join(other for other in specs if other != name) or "there is none yet"
        yield "of", f"No recommender is named `{settings.of}`. Name another one: {others}."
    elif isinstance(last, PlaceboSettings) and last.of == name:
        circle = ", ".join([*chain, name])
        yield "of", f"These placebos run in a circle: {circle}. Name a real treatment."


def _rerank_findings(rerank: Rerank, catalogue: Catalogue) -> Iterator[Finding]:
    if rerank.on == "genres" and not has_genres(catalogue):
        cure = "Give items.csv a column `genres`, joined by |, or `category`."
        yield "rerank.on", f"No genres tell the items apart. {cure}"
    if uses_popularity(rerank, catalogue) and POPULARITY in catalogue.own_columns:
        try:
            numbers_in(catalogue, POPULARITY, catalogue.ids)
        except InputError as error:
            yield "rerank", error.message
