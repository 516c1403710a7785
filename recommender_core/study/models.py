"""Work out which models a plan needs, read them, and check that they fit the study."""

from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import RECOMMENDER, Factor, Plan
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.elicitation.choices import ChoicesScreen, ChoicesSettings
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import (
    ANY_MODEL,
    CHOICE_MODEL,
    MODEL_CLASSES,
    MODEL_FILE,
    RATING_MODEL,
    Models,
    TrainedModel,
    further_file,
)
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.recommenders.registry import needs, parity_by_recommender
from recommender_core.models.recommenders.study_recommenders import DEFAULT_LIST_LENGTH
from recommender_core.study.learning import taught_by


def needed_models(plan: Plan, catalogue: Catalogue) -> tuple[str, ...]:
    """Return the types of model that the study needs.

    Where any model would do, this is the one that the study's own tasks could train.
    """
    return _models_for(_needs_of_plan(plan, catalogue), plan)


def _needs_of_plan(plan: Plan, catalogue: Catalogue) -> set[str]:
    """Return all that the experiment's screens and recommenders need, as `needs` names it."""
    all_needs: set[str] = set()
    for screen in Sequence(plan, EXPERIMENT).screens:
        all_needs.update(screen.needs)
    for name in plan.recommenders:
        all_needs.update(needs(name, plan.recommenders, catalogue))
    return all_needs


def _models_for(all_needs: set[str], plan: Plan) -> tuple[str, ...]:
    named = tuple(model_type for model_type in MODEL_CLASSES if model_type in all_needs)
    if named or ANY_MODEL not in all_needs:
        return named
    only_rates = plan.steps_of_type("ratings") and not plan.steps_of_type("choices")
    return (RATING_MODEL,) if only_rates else (CHOICE_MODEL,)


def list_length(plan: Plan) -> int:
    """Return how many recommendations count as a participant's list when a model is judged.

    That is the length of the first `list` step, or else the `top` of the first `ranking` step.
    """
    outline = Outline(plan)
    list_step = outline.first("list")
    if list_step:
        return list_step.length
    ranking_step = outline.first("ranking")
    if ranking_step and ranking_step.top:
        return ranking_step.top
    return DEFAULT_LIST_LENGTH


def choices_asked(plan: Plan) -> ChoicesSettings | None:
    """Return the settings of the experiment's first `choices` step, which training goes by."""
    step = Sequence(plan, EXPERIMENT).first(ChoicesScreen)
    return step.settings if step else None


def read_models(folder: Path, plan: Plan, catalogue: Catalogue) -> Models:
    """Read the study's models: the first from model.npz, and any other from the folder models/.

    A missing file is no error, because the study then runs as a pilot.
    """
    all_needs = _needs_of_plan(plan, catalogue)
    needed = _models_for(all_needs, plan)
    any_type_will_do = all_needs.isdisjoint(MODEL_CLASSES)
    found: dict[str, TrainedModel] = {}
    files: dict[str, Path] = {}
    if (folder / MODEL_FILE).exists():
        allowed = list(needed)
        if any_type_will_do:
            allowed += [model_type for model_type in MODEL_CLASSES if model_type not in needed]
        model_type, model = _load_as_one_of(folder / MODEL_FILE, allowed)
        found[model_type] = model
        files[model_type] = Path(MODEL_FILE)
    for model_type in needed:
        file = further_file(model_type)
        if model_type not in found and (folder / file).exists():
            found[model_type] = MODEL_CLASSES[model_type].load(folder / file)
            files[model_type] = file

    problems = []
    for model_type, model in found.items():
        for message in _find_mismatches(plan, catalogue, model):
            problems.append(InputError(message, file=folder / files[model_type]))
    if problems:
        raise InputErrors(problems)
    if needed and found and any_type_will_do:
        needed = tuple(found)
    return Models(needed, found, files)


def _load_as_one_of(path: Path, model_types: list[str]) -> tuple[str, TrainedModel]:
    """Return the first type as which the file loads, and the model, or raise the first error."""
    errors = []
    for model_type in model_types:
        try:
            return model_type, MODEL_CLASSES[model_type].load(path)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _find_mismatches(plan: Plan, catalogue: Catalogue, model: TrainedModel) -> Iterator[str]:
    """Yield a message where the model's items, scale, groups or sets differ from the study's."""
    unknown = sorted(set(catalogue.ids) - set(model.items))
    if unknown:
        yield (
            f"The model does not match the catalogue: it lacks {len(unknown)} of its items, such "
            f"as `{unknown[0]}`. Run `recstudy train` again, or delete the model to run a pilot."
        )
    if isinstance(model, RatingModel):
        is_rated = plan.steps_of_type("ratings") or "rate" in taught_by(Outline(plan))
        if is_rated and model.scale != rating_task(plan).scale:
            yield (
                f"The model's scale is {model.scale[0]:g} to {model.scale[1]:g}, which is not the "
                "study's. Run `recstudy train` again with ratings on the study's scale."
            )
    elif model.groups and plan.groups and set(model.groups) != set(plan.groups.labels):
        yield (
            f"The model's groups are {' and '.join(model.groups)}, but the study's are "
            f"{' and '.join(plan.groups.labels)}. Use the same labels, and train again."
        )
    if isinstance(model, ChoiceModel):
        used = parity_by_recommender(plan.recommenders).values()
        sets = (choices_asked(plan) or ChoicesSettings()).sets
        for trained in {model.parity[each].sets for each in used if each in model.parity} - {sets}:
            yield (
                f"The model's `parity` was trained for people who make {trained} choices, and the "
                f"study asks for {sets}. Run `recstudy train` again."
            )


def arms_needing_groups(plan: Plan) -> list[str]:
    """Return the names of the de-biased recommenders, and of their placebos."""
    return [name for name in plan.recommenders if "groups" in needs(name, plan.recommenders)]


def without_arms(plan: Plan, arms: list[str]) -> Plan | None:
    """Return the plan without these recommenders, or None if `recommender` would have no level."""
    factors = dict(plan.factors)
    if RECOMMENDER in factors:
        levels = tuple(level for level in factors[RECOMMENDER].levels if level not in arms)
        if not levels:
            return None
        factors[RECOMMENDER] = Factor(levels=levels, within=factors[RECOMMENDER].within)
    kept = {name: spec for name, spec in plan.recommenders.items() if name not in arms}
    return plan.changed(factors=factors, recommenders=kept)
