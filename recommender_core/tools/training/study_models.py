"""Train the models that a study needs from the researcher's files, and test what each is worth.

The functions that take a list of `notes` add to it what `recstudy train` should print.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.prose import joined
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.elicitation.choices import ChoicesSettings
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import (
    CHOICE_MODEL,
    NO_GROUPS,
    RATING_MODEL,
    TrainedModel,
)
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.groups import groups_from, read_users
from recommender_core.files.training_data.interactions import Interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.files.training_data.vectors import read_vectors
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.fitting import cautions, parity, validation
from recommender_core.models.fitting.feedback import Feedback, model_from_feedback
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.from_content import (
    content_factors,
    model_from_content,
    model_with_pilot,
)
from recommender_core.models.fitting.from_interactions import InteractionFeedback
from recommender_core.models.fitting.from_ratings import RatingFeedback
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds, RatingModelNeeds
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
from recommender_core.models.fitting.sentences import ONLY_ENGLISH, text_vectors
from recommender_core.models.fitting.threads import one_thread
from recommender_core.models.fitting.worth import GainWording, Worth, cross_validate
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.recommenders.registry import (
    debiasing_by_recommender,
    parity_by_recommender,
)
from recommender_core.study.learning import teaching_lists
from recommender_core.study.models import choices_asked, list_length
from recommender_core.tools.training import reading
from recommender_core.tools.training.sources import Sources

_CANNOT_DEBIAS = f"The study cannot run its de-biased arms, or their placebos. {NO_GROUPS}"
_PARITY_WITHOUT_GROUPS = (
    "The method `parity` learns from each training user's group, and these data have none. Train "
    "on choices, ratings or interactions with --users FILE (columns user, group), or on the export "
    "of a pilot that had [groups]."
)


class NewModel(NamedTuple):
    """A model that was just trained waits here until it is written to its path."""

    model: TrainedModel
    path: Path
    notes: list[str]
    """The notes are printed once. The lasting cautions are in the model's provenance."""


class _Content(NamedTuple):
    """_Content holds factors made from item vectors or texts, and says where they came from."""

    factors: Factors
    provenance_settings: dict[str, str]


def choice_model_needs(study: Study) -> ChoiceModelNeeds | None:
    """Return how the study uses its choice model, or None if it needs none.

    Where several steps or recommenders differ in a setting, the first one counts.
    """
    if CHOICE_MODEL not in study.models.needed:
        return None
    plan = study.plan
    sequence = Sequence(plan, EXPERIMENT)
    choices_step = choices_asked(plan)
    asked = choices_step or ChoicesSettings()
    favourites_step = sequence.outline.first("favourites")
    lists = teaching_lists(sequence.outline)
    debiasing = debiasing_by_recommender(plan.recommenders, plan.recommending)
    first_debiasing = next(iter(debiasing.values()), None)
    return ChoiceModelNeeds(
        study.catalogue,
        sets=asked.sets,
        options=asked.options,
        top=list_length(plan),
        training=study.training,
        fold_in_penalty=first_debiasing.fold_in_penalty if first_debiasing else None,
        labels=plan.groups.labels if plan.groups else (),
        debiases=any(name in debiasing for name in sequence.recommenders),
        file=study.models.file_of(CHOICE_MODEL),
        informative=asked.select == "informative",
        batch=asked.batch or 1,
        makes_choices=choices_step is not None,
        favourites=favourites_step.at_least if favourites_step else 0,
        teaching_lists=len(lists),
        react=lists[0].react if lists else (),
        parity=tuple(dict.fromkeys(parity_by_recommender(plan.recommenders).values())),
        folder=study.folder,
    )


def rating_model_needs(study: Study) -> RatingModelNeeds | None:
    """Return how the study uses its rating model, or None if it needs none."""
    if RATING_MODEL not in study.models.needed:
        return None
    task = rating_task(study.plan)
    return RatingModelNeeds(
        items=study.catalogue.ids,
        scale=task.scale,
        ratings=task.initial,
        top=list_length(study.plan),
        file=study.models.file_of(RATING_MODEL),
    )


@one_thread()
def train_models(study: Study, sources: Sources) -> list[NewModel]:
    """Train each model that the study needs and that the sources can give.

    Nothing is written here, so that bad input leaves every old model in place.
    """
    choice_needs = choice_model_needs(study)
    rating_needs = rating_model_needs(study)
    sources.check(study.name, choice_needs is not None, rating_needs is not None)
    if choice_needs:
        parity.check_trainable(choice_needs)
    ratings = _read_ratings(study, sources, rating_needs)
    trained = []
    if choice_needs:
        notes: list[str] = []
        model = _make_choice_model(choice_needs, sources, ratings, notes)
        if sources.text_model == DEFAULT_MODEL and not _has_english_texts(study):
            notes.append(ONLY_ENGLISH)
        if choice_needs.debiases and not model.groups:
            notes.append(_CANNOT_DEBIAS)
        trained.append(NewModel(model, study.folder / choice_needs.file, notes))
    if rating_needs and ratings:
        notes = []
        rating_model = _make_rating_model(rating_needs, sources, ratings, notes)
        trained.append(NewModel(rating_model, study.folder / rating_needs.file, notes))
    elif rating_needs and not (study.folder / rating_needs.file).exists():
        trained[0].notes.append("The study stays a pilot until --ratings gives it a rating model.")
    return trained


def feedback_of(data: Ratings | Interactions) -> Feedback:
    """Return a table of ratings or of clicks in the form from which a choice model is fitted."""
    if isinstance(data, Ratings):
        return RatingFeedback.from_table(data)
    return InteractionFeedback.from_table(data)


def _read_ratings(study: Study, sources: Sources, needs: RatingModelNeeds | None) -> Ratings | None:
    """Read the file of --ratings, if there is one. Both kinds of model may be trained on it."""
    if not sources.ratings:
        return None
    scale = needs.scale if needs else None
    ratings = reading.read_rating_data(
        sources.ratings, study.catalogue.ids, sources.selection, scale
    )
    if ratings.value.min() == ratings.value.max():
        message = (
            f"Every rating is {ratings.value[0]:g}, which says nothing of anybody's taste. "
            "If the rows are likes or clicks, give them as --interactions."
        )
        raise InputError(message, file=sources.ratings)
    return ratings


def _has_english_texts(study: Study) -> bool:
    is_translated = any("en" in item.titles for item in study.catalogue.items)
    return is_translated or study.plan.languages[0].split("-")[0] == "en"


def _make_choice_model(
    needs: ChoiceModelNeeds, sources: Sources, ratings: Ratings | None, notes: list[str]
) -> ChoiceModel:
    """Train the choice model on whichever kind of data was given."""
    if sources.choices:
        return _train_on_choices(sources.choices, needs, sources, notes)
    if needs.parity and not sources.users:
        raise InputError(_PARITY_WITHOUT_GROUPS)
    content = _read_content(needs, sources, notes)
    if content:
        return _train_on_content_alone(content, needs, sources)
    if sources.interactions:
        log = reading.read_interaction_data(sources.interactions, needs.items, sources.selection)
        return _train_on_feedback(log, sources.interactions, needs, sources, notes)
    assert ratings and sources.ratings
    return _train_on_feedback(ratings, sources.ratings, needs, sources, notes)


def _train_on_choices(
    path: Path, needs: ChoiceModelNeeds, sources: Sources, notes: list[str]
) -> ChoiceModel:
    """Train a choice model on choices, together with any vectors or texts."""
    data = reading.read_choice_data(
        path, needs.items, sources.users, labels=needs.labels, selection=sources.selection
    )
    data = replace(data, simulated=sources.simulated or data.simulated)
    if needs.parity and not data.groups:
        raise InputError(_PARITY_WITHOUT_GROUPS)
    notes += data.notes
    content = _read_content(needs, sources, notes)

    def train(choices: ChoiceData) -> ChoiceModel:
        if content:
            return model_with_pilot(content.factors, choices, needs, sources.seed)
        return train_choice_model(choices, needs.training, sources.seed, needs.sets)

    model = train(data)
    doubts = list(cautions.about_choices(data, model))
    if needs.parity:
        stand_ins = parity.stand_ins_from_choices(data, needs, sources.seed)
        model = _add_parity(model, stand_ins, needs, notes, doubts)
    settings = dict(model.provenance.settings)
    if content:
        settings |= content.provenance_settings
    settings["origin"] = "choices"
    facts = {"settings": settings, "cautions": tuple(doubts)}
    provenance = model.provenance.model_copy(update=facts)
    if needs.is_personal:
        gains = partial(validation.gains_on_choices, data, needs, train)
        worth = cross_validate(len(data.choices.users), gains, sources.seed)
        after = f"{needs.sets} choices"
        provenance = _record_worth(provenance, worth, validation.CHOICE_WORDING, after, notes)
    return replace(model, provenance=provenance)


def _train_on_content_alone(
    content: _Content, needs: ChoiceModelNeeds, sources: Sources
) -> ChoiceModel:
    """Make a choice model from vectors or texts. There is nobody to test it on."""
    provenance = Provenance(
        simulated=sources.simulated,
        source=sources.vectors.name if sources.vectors else "items.csv",
        users=0,
        observations=0,
        settings={**content.provenance_settings, "unvalidated": True},
        cautions=(cautions.about_content_alone(content.provenance_settings["content"]),),
    )
    return model_from_content(content.factors, needs, provenance)


def _read_content(needs: ChoiceModelNeeds, sources: Sources, notes: list[str]) -> _Content | None:
    """Return the factors that --vectors or --texts gives, or None without either."""
    if sources.vectors:
        vectors = read_vectors(sources.vectors, needs.items)
        settings = {"content": f"the vectors in {sources.vectors.name}"}
    elif sources.text_model:
        # The default model reads English, so a translation into it is preferred.
        vectors = text_vectors(needs.catalogue, sources.text_model, "en")
        folder = Path(sources.text_model)
        name = folder.resolve().name if folder.is_dir() else sources.text_model
        settings = {"content": "the catalogue's texts", "text_model": name}
    else:
        return None
    notes += vectors.notes
    return _Content(content_factors(vectors, needs.training.dimensions), settings)


def _train_on_feedback(
    data: Ratings | Interactions,
    path: Path,
    needs: ChoiceModelNeeds,
    sources: Sources,
    notes: list[str],
) -> ChoiceModel:
    """Train a choice model on the ratings or clicks that were read from `path`."""
    feedback = feedback_of(data)
    notes += data.notes
    groups = None
    if sources.users:
        groups = groups_from(read_users(sources.users), data.users, needs.labels)
        notes += groups.notes
    provenance = Provenance(
        simulated=sources.simulated or data.simulated,
        source=path.name,
        users=len(data.users),
        observations=len(data.user),
        settings={
            "origin": feedback.origin,
            "dimensions": needs.training.dimensions,
            "seed": sources.seed,
        },
    )
    model = model_from_feedback(feedback, groups, needs, provenance, sources.seed)
    doubts = list(cautions.about_coverage(data.users, data.items, feedback.users_per_item))
    doubts += cautions.about_groups(groups, model)
    if needs.parity and groups:
        stand_ins = parity.stand_ins_from_feedback(
            feedback, groups, model.base, needs, sources.seed
        )
        model = _add_parity(model, stand_ins, needs, notes, doubts)
    provenance = provenance.model_copy(update={"cautions": tuple(doubts)})
    if needs.is_personal:
        test_needs = needs.with_pools_apart()
        gains = partial(validation.gains_on_feedback, feedback, test_needs, sources.seed)
        worth = cross_validate(len(data.users), gains, sources.seed)
        after = _evidence_in_words(needs, feedback)
        provenance = _record_worth(provenance, worth, feedback.wording, after, notes)
    return replace(model, provenance=provenance)


def _evidence_in_words(needs: ChoiceModelNeeds, feedback: Feedback) -> str:
    """Say what `Feedback.simulate_evidence` lets each tested person tell the model."""
    told = []
    if needs.makes_choices:
        kind = "informative" if needs.informative and feedback.can_be_asked_any_set else "random"
        told.append(f"{needs.sets} {kind} choices")
    if needs.favourites:
        told.append(f"{needs.favourites} favourite{'s' if needs.favourites > 1 else ''}")
    if needs.teaching_lists and needs.react:
        told.append(f"up to {needs.teaching_lists * needs.top} liked-or-not items")
    elif needs.teaching_lists:
        told.append(f"up to {needs.teaching_lists} picks from lists of {needs.top}")
    return joined(told)


def _add_parity(
    model: ChoiceModel,
    stand_ins: parity.StandIns,
    needs: ChoiceModelNeeds,
    notes: list[str],
    doubts: list[str],
) -> ChoiceModel:
    """Return the model with its fits for `parity`. Their cautions are added to `doubts`."""
    model = parity.with_parity(model, stand_ins, needs)
    doubts += cautions.about_stand_ins(model.groups, stand_ins.users_per_group)
    notes.append(
        f"Trained `parity` with {joined(map(str, needs.parity))}. "
        "`recstudy evaluate` with the same data tests it on people left out of training."
    )
    return model


def _make_rating_model(
    needs: RatingModelNeeds, sources: Sources, ratings: Ratings, notes: list[str]
) -> RatingModel:
    """Train the rating model, after mapping the ratings onto the study's scale."""
    ratings = ratings.on_scale(needs.scale)
    notes += ratings.notes
    simulated = sources.simulated or ratings.simulated
    model = train_rating_model(
        ratings, needs.scale, source=str(sources.ratings), simulated=simulated
    )
    doubts = tuple(cautions.about_ratings(ratings, needs.scale))
    facts = {"settings": {"origin": "ratings"}, "cautions": doubts}
    provenance = model.provenance.model_copy(update=facts)
    gains = partial(validation.gains_of_rating_model, ratings, needs, sources.seed)
    worth = cross_validate(len(ratings.users), gains, sources.seed)
    after = f"up to {needs.ratings} ratings"
    provenance = _record_worth(provenance, worth, RatingFeedback.wording, after, notes)
    return replace(model, provenance=provenance)


def _record_worth(
    provenance: Provenance, worth: Worth | None, wording: GainWording, after: str, notes: list[str]
) -> Provenance:
    """Return the provenance with the result of the test, and describe that result in `notes`.

    `after` says what the model knew of each tested person, such as "10 choices".
    """
    settings: dict[str, Any] = dict(provenance.settings)
    if worth:
        settings["worth"] = worth._asdict() | {"after": after}
        label = "Simulated data: " if provenance.simulated else ""
        notes.append(label + worth.describe(wording, after))
    else:
        settings["unvalidated"] = True
    doubts = (*provenance.cautions, *cautions.about_worth(worth))
    return provenance.model_copy(update={"settings": settings, "cautions": doubts})
