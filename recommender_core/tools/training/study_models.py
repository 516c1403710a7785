"""From the researcher's files to the models that a study needs, each with what it is worth."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Model, Study
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.groups import groups_from, read_users
from recommender_core.files.training_data.interactions import Interactions, read_interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.files.training_data.vectors import read_vectors
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.fitting import validation
from recommender_core.models.fitting.choices import train_choice_model
from recommender_core.models.fitting.feedback import Feedback, model_from_feedback
from recommender_core.models.fitting.from_content import (
    content_factors,
    model_from_content,
    model_with_pilot,
)
from recommender_core.models.fitting.from_interactions import InteractionFeedback, strength
from recommender_core.models.fitting.from_ratings import RATING_MEASURE, RatingFeedback
from recommender_core.models.fitting.ratings import train_rating_model
from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
from recommender_core.models.fitting.sentences import ONLY_ENGLISH, text_vectors
from recommender_core.models.fitting.threads import one_thread
from recommender_core.models.fitting.worth import AccuracyMeasure, Worth, cross_validated
from recommender_core.tools.training import cautions, inputs
from recommender_core.tools.training.needs import ChoiceNeed, RatingNeed, needs_of
from recommender_core.tools.training.sources import Sources


class Trained(NamedTuple):
    model: Model
    path: Path
    notes: list[str]
    """For the researcher. The doubts are in the model's provenance."""


@one_thread()
def train_models(study: Study, sources: Sources) -> list[Trained]:
    """Nothing is written, so that bad input leaves every old model in place."""
    choice, rating = needs_of(study)
    sources.check(study.name, choice is not None, rating is not None)
    ratings = None
    if sources.ratings:
        scale = rating.scale if rating else None
        ratings = inputs.read_rating_data(
            sources.ratings, study.catalogue.ids, sources.selection, scale
        )
        if ratings.value.min() == ratings.value.max():
            message = (
                f"Every rating is {ratings.value[0]:g}, which says nothing of anybody's taste. "
                "If the rows are likes or clicks, give them as --interactions."
            )
            raise InputError(message, file=sources.ratings)
    trained = []
    if choice:
        notes: list[str] = []
        model = _choice_model(choice, sources, ratings, notes)
        if sources.text_model == DEFAULT_MODEL and not _has_english_texts(study):
            notes.append(ONLY_ENGLISH)
        if choice.debiases and not model.groups:
            notes.append(cautions.NO_GROUPS)
        trained.append(Trained(model, study.folder / choice.file, notes))
    if rating and ratings:
        notes = []
        rating_model = _rating_model(rating, sources, ratings, notes)
        trained.append(Trained(rating_model, study.folder / rating.file, notes))
    elif rating and not (study.folder / rating.file).exists():
        trained[0].notes.append("The study stays a pilot until --ratings gives it a rating model.")
    return trained


def _has_english_texts(study: Study) -> bool:
    translations = {language for item in study.catalogue.items for language in item.titles}
    return "en" in translations or study.plan.languages[0].split("-")[0] == "en"


def _choice_model(
    need: ChoiceNeed, sources: Sources, ratings: Ratings | None, notes: list[str]
) -> ChoiceModel:
    if sources.choices or sources.vectors or sources.text_model:
        return _from_choices_or_content(need, sources, notes)
    if sources.interactions:
        inputs.refuse_export_options(sources.interactions, sources.selection)
        log = read_interactions(sources.interactions, need.items, sources.selection.leave_out)
        return _from_feedback(log, sources.interactions, need, sources, notes)
    assert ratings and sources.ratings
    return _from_feedback(ratings, sources.ratings, need, sources, notes)


def feedback_of(data: Ratings | Interactions) -> Feedback:
    shape = len(data.users), len(data.items)
    if isinstance(data, Ratings):
        feedback = RatingFeedback.of(data.user, data.item, data.value, shape)
        return replace(feedback, known_by=data.known_by)
    return InteractionFeedback.of(data.user, data.item, strength(data.count), shape)


def _from_feedback(
    data: Ratings | Interactions, path: Path, need: ChoiceNeed, sources: Sources, notes: list[str]
) -> ChoiceModel:
    feedback = feedback_of(data)
    notes += data.notes
    groups = None
    if sources.users:
        groups = groups_from(read_users(sources.users), data.users, need.labels)
        notes += inputs.notes_on(groups)
    about = Provenance(
        simulated=sources.simulated or data.simulated,
        source=path.name,
        users=len(data.users),
        observations=len(data.user),
        settings={
            "origin": feedback.origin,
            "dimensions": need.training.dimensions,
            "seed": sources.seed,
        },
    )
    model = model_from_feedback(feedback, groups, need, about, sources.seed)
    doubts = [*cautions.about_coverage(data.users, data.items, feedback.counts)]
    doubts += cautions.about_groups(groups, model)
    about = about.model_copy(update={"cautions": tuple(doubts)})
    if need.is_personal:
        gains = partial(feedback.gains, need.with_pools_apart(), seed=sources.seed)
        worth = cross_validated(len(data.users), gains, sources.seed)
        how = "informative" if need.informative and feedback.can_be_asked_any_set else "random"
        about = _assessed(about, worth, feedback.measure, f"{need.sets} {how} choices", notes)
    return replace(model, provenance=about)


def _from_choices_or_content(need: ChoiceNeed, sources: Sources, notes: list[str]) -> ChoiceModel:
    data = None
    if sources.choices:
        data = inputs.read_choice_data(
            sources.choices, need.items, sources.users, None, need.labels, sources.selection
        )
        data = replace(data, simulated=sources.simulated or data.simulated)
        notes += data.notes
    content, settings = _content(need, sources, notes)
    if data is None:
        assert content
        about = Provenance(
            simulated=sources.simulated,
            source=sources.vectors.name if sources.vectors else "items.csv",
            users=0,
            observations=0,
            settings=settings | {"unvalidated": True},
            cautions=(cautions.unvalidated(settings["content"]),),
        )
        return model_from_content(content, need, about)

    train = partial(train_choice_model, settings=need.training, fold_in_sets=need.sets)
    if content:
        train = partial(model_with_pilot, content, need=need)
    train = partial(train, seed=sources.seed)
    model = train(data)
    settings = model.provenance.settings | settings | {"origin": "choices"}
    doubts = tuple(cautions.about_choices(data, model))
    about = model.provenance.model_copy(update={"settings": settings, "cautions": doubts})
    if need.is_personal:
        gains = partial(validation.choice_gains, data, need, train)
        worth = cross_validated(len(data.choices.users), gains, sources.seed)
        about = _assessed(about, worth, validation.CHOICE_MEASURE, f"{need.sets} choices", notes)
    return replace(model, provenance=about)


def _content(need: ChoiceNeed, sources: Sources, notes: list[str]) -> tuple[Factors | None, dict]:
    if sources.vectors:
        vectors = read_vectors(sources.vectors, need.items)
        settings = {"content": f"the vectors in {sources.vectors.name}"}
    elif name := sources.text_model:
        # The default model reads English, so a translation into it is preferred.
        vectors = text_vectors(need.catalogue, name, "en")
        model = Path(name).resolve().name if Path(name).is_dir() else name
        settings = {"content": "the catalogue's texts", "text_model": model}
    else:
        return None, {}
    notes += vectors.notes
    return content_factors(vectors, need.training.dimensions), settings


def _rating_model(need: RatingNeed, sources: Sources, ratings: Ratings, notes: list[str]) -> Model:
    ratings = ratings.on_scale(need.scale)
    notes += ratings.notes
    simulated = sources.simulated or ratings.simulated
    model = train_rating_model(
        ratings, need.scale, source=str(sources.ratings), simulated=simulated
    )
    gains = partial(validation.rating_gains, ratings, need, seed=sources.seed)
    worth = cross_validated(len(ratings.users), gains, sources.seed)
    doubts = tuple(cautions.about_ratings(ratings, need.scale))
    facts = {"settings": {"origin": "ratings"}, "cautions": doubts}
    about = model.provenance.model_copy(update=facts)
    after = f"up to {need.ratings} ratings"
    return replace(model, provenance=_assessed(about, worth, RATING_MEASURE, after, notes))


def _assessed(
    about: Provenance, worth: Worth | None, measure: AccuracyMeasure, after: str, notes: list[str]
) -> Provenance:
    found = {"worth": worth._asdict() | {"after": after}} if worth else {"unvalidated": True}
    if worth:
        notes.append("Simulated data: " * about.simulated + worth.described(measure, after))
    doubts = (*about.cautions, *cautions.about_worth(worth))
    return about.model_copy(update={"settings": about.settings | found, "cautions": doubts})
