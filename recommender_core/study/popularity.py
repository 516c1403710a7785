"""Check that a study that goes by popularity knows how many people met each item."""

from collections.abc import Iterator
from dataclasses import replace

from recommender_core.errors import InputError, Objection
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.models.recommenders.catalogue_columns import (
    POPULARITY,
    numbers_in,
    popularity_column,
)
from recommender_core.models.recommenders.registry import uses_popularity
from recommender_core.study.learning import has_hypothesis_on_popularity

_BY_LIKING = 'To go by how well items are liked, write popularity = "liked" under [recommending].'


def with_known_popularity(study: Study, doubts: list[InputError]) -> Study:
    """Return the study, and add to `doubts` if it goes by popularity but lacks the counts.

    People may be midway in such a study, so it must still load. It then goes by how well items are
    liked, and the returned plan says so. The objection in `doubts` bars a new launch.
    """
    plan = study.plan
    has_its_models = study.catalogue.ids and study.models.found and not study.models.missing
    if plan.recommending.popularity != "met" or not has_its_models:
        return study
    specs = plan.recommenders.values()
    rerankers = [spec.rerank for spec in specs if spec.rerank]
    reranks_by_popularity = any(
        uses_popularity(reranker, study.catalogue) for reranker in rerankers
    )
    ranks_by_popularity = any(spec.type == "popular" for spec in specs)
    if not (
        reranks_by_popularity or ranks_by_popularity or has_hypothesis_on_popularity(Outline(plan))
    ):
        return study
    if not reranks_by_popularity:  # A re-ranker refuses a faulty column itself.
        doubts += _check_popularity_column(study)
    inputs = study.resources
    if len({inputs.met_by.get(item) for item in inputs.pool}) > 1:
        return study
    need = "This study goes by popularity, which is how many people met an item."
    file = study.folder / study.models.file_of(next(iter(study.models.found)))
    doubts.append(Objection(f"{need} {explain_unknown_popularity(study)} {_BY_LIKING}", file=file))
    rules = plan.recommending.model_copy(update={"popularity": "liked"})
    return replace(study, plan=plan.changed(recommending=rules))


def explain_unknown_popularity(study: Study) -> str:
    """Say why the study's popularity tells no items apart, and what would mend that."""
    models = study.models.found.values()
    column = "give items.csv a column `popularity`"
    if popularity_column(study.catalogue) is not None:
        return "The column `popularity` of items.csv is the same for all recommended items."
    if any(model.met_by is None and model.provenance.observations for model in models):
        cause = "The model lacks the counts, since an earlier recstudy trained it."
        return f"{cause} Run `recstudy train` again, or {column}."
    if any(model.met_by is not None for model in models):
        return f"In the training data, as many people met each item as any other, so {column}."
    cause = "A model from texts or vectors alone lacks the counts."
    return f"{cause} Train on people's ratings, clicks or choices, or {column}."


def _check_popularity_column(study: Study) -> Iterator[InputError]:
    """Yield an objection if the catalogue has a column `popularity` that is not all numbers."""
    if POPULARITY in study.catalogue.own_columns:
        try:
            numbers_in(study.catalogue, POPULARITY, study.catalogue.ids)
        except InputError as error:
            yield Objection(error.message, file=study.folder / "study.toml", place="recommenders")
