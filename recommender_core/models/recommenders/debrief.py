"""Tell participants what a recommender did, unless the study has its own words for that."""

import tomllib
from pathlib import Path

from recommender_core.models.choice.methods import BUILT_IN_METHODS
from recommender_core.models.choice.settings import PARITY
from recommender_core.models.recommenders.answer_settings import FromAnswer, questions_in
from recommender_core.models.recommenders.declarations import Recommending, Rerank, Specs
from recommender_core.models.recommenders.logit import Debias
from recommender_core.models.recommenders.registry import filters_of, settings_of

_SENTENCES = tomllib.loads(Path(__file__).with_name("debrief.toml").read_text("utf-8"))


def default_debrief(name: str, specs: Specs, rules: Recommending | None = None) -> dict[str, str]:
    """Return the recommender's debrief in each language, joined from debrief.toml.

    The result is empty for a plug-in, because only its author knows what it does.
    """
    spec = specs[name]
    settings = settings_of(spec)
    if settings is None:
        return {}
    keys = [spec.type]
    gaps = {}
    if spec.type == "popular" and rules and rules.popularity == "liked":
        keys = ["best_rated"]
    if spec.type == "column":
        gaps["column"] = settings.column.replace("_", " ")
    if spec.type == "logit" and settings.can_debias:
        keys += _debiasing_keys(settings.debias)
        if not isinstance(settings.strength, FromAnswer):
            gaps["percent"] = f"{100 * settings.strength:g}"
    filters = filters_of(name, specs)
    wanted = [values for only in filters for values in only.values()]
    if not all(isinstance(values, FromAnswer) for values in wanted):
        keys.append("filtered")
    if spec.rerank and spec.rerank.can_reorder:
        keys.append(_reranking_key(spec.rerank))
    if any(questions_in({"settings": settings, "rerank": spec.rerank})):
        keys.append("adjusted_by_answer")
    if any(isinstance(values, FromAnswer) for values in wanted):
        keys.append("filtered_by_answer")
    return {
        language: " ".join(sentences[key].format(**gaps) for key in keys)
        for language, sentences in _SENTENCES.items()
    }


def _debiasing_keys(debias: Debias) -> list[str]:
    if debias.method == PARITY:  # Its strength is a weight, and no share that could be told.
        return ["own_penalty" if debias.penalty else "parity"]
    keys = ["debiased" if debias.method in BUILT_IN_METHODS else "own_method"]
    if isinstance(debias.strength, FromAnswer):
        return keys
    if debias.strength < 1:
        keys.append("weakened")
    if debias.strength > 1:
        keys.append("overdone")
    return keys


def _reranking_key(rerank: Rerank) -> str:
    if rerank.type == "calibration" and rerank.on:
        return f"calibration_on_{rerank.on}"
    return rerank.type
