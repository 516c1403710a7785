"""Put new models into a study's folder, once it is certain that the study runs with them."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.trained_models import (
    MODEL_CLASSES,
    NO_GROUPS,
    Models,
    TrainedModel,
)
from recommender_core.files.model_file import UNUSABLE
from recommender_core.study.loading import with_recommenders
from recommender_core.study.models import read_models
from recommender_core.study.popularity import with_known_popularity


def install_models(study: Study, models: Mapping[Path, TrainedModel]) -> None:
    """Write every model to its path or, if one of them is unusable, none.

    `study` must have been loaded without its models.
    """
    # The drafts lie inside the study's folder, because only there is moving them a single step.
    with tempfile.TemporaryDirectory(prefix=".training-", dir=study.folder) as scratch:
        drafts = {path: Path(scratch, path.name) for path in models}
        reloaded = [_save_and_reload(models[path], draft) for path, draft in drafts.items()]
        _check_in_study(study, reloaded)
        for path, draft in drafts.items():
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)


def _save_and_reload(model: TrainedModel, draft: Path) -> TrainedModel:
    """Save the model as `draft`, and return it as a server would read it."""
    try:
        model.save(draft)
        return type(model).load(draft)
    except InputError:
        raise InputError(UNUSABLE) from None


def _check_in_study(study: Study, models: list[TrainedModel]) -> None:
    """Refuse models with which the study would not load, or would lose what it can do today."""
    before = study
    with suppress(InputError):  # Old models that are damaged or out of date are worth nothing.
        before = _with_models(study, read_models(study.folder, study.plan, study.catalogue))
    type_of_class = {model_class: name for name, model_class in MODEL_CLASSES.items()}
    new = {type_of_class[type(model)]: model for model in models}
    try:
        after = _with_models(study, replace(study.models, found={**before.models.found, **new}))
    except InputError as error:
        message = f"Nothing was written, as the study would not run. {error.message}"
        raise InputError(message, file=error.file, place=error.place) from None
    loss = _describe_loss(before, after)
    if before.recommender and loss:
        cure = "To replace the old model all the same, delete it first."
        raise InputError(f"Nothing was written, as the study would {loss} {cure}")


def _with_models(study: Study, models: Models) -> Study:
    """Return the study as it would load, but with only the `doubts` that these models cause."""
    doubts: list[InputError] = []
    loaded = with_recommenders(with_known_popularity(replace(study, models=models), doubts))
    return replace(loaded, doubts=tuple(doubts))


def _describe_loss(before: Study, after: Study) -> str | None:
    """Return what the study would lose, as the end of "The study would …", or None if nothing."""
    lost_arms = sorted(set(after.dropped_arms) - set(before.dropped_arms))
    if lost_arms:
        return f"lose the arm {', '.join(lost_arms)}. {NO_GROUPS}"
    if after.doubts and not before.doubts:
        return f"not be fit to launch with the new model. {after.doubts[0].message}"
    return None
