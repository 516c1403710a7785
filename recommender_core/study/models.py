"""Which models a plan needs, reading them, and whether they fit the study."""

from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.plan.plan import RECOMMENDER, Factor, Plan
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import (
    ANY_MODEL,
    CHOICE_MODEL,
    MODEL_CLASSES,
    MODEL_FILE,
    RATING_MODEL,
    Model,
    Models,
    further_file,
)
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.recommenders import needs


def _needs(plan: Plan, catalogue: Catalogue) -> set[str]:
    found = {need for screen in Sequence(plan, EXPERIMENT).screens for need in screen.needs}
    return found.union(*(needs(name, plan.recommenders, catalogue) for name in plan.recommenders))


def needed_models(plan: Plan, catalogue: Catalogue) -> tuple[str, ...]:
    """Where any model would do, it is the one that the study's own tasks could train."""
    found = _needs(plan, catalogue)
    needed = tuple(model for model in MODEL_CLASSES if model in found)
    if needed or ANY_MODEL not in found:
        return needed
    only_rates = plan.steps_of_type("ratings") and not plan.steps_of_type("choices")
    return (RATING_MODEL,) if only_rates else (CHOICE_MODEL,)


def read_models(folder: Path, plan: Plan, catalogue: Catalogue) -> Models:
    """model.npz holds the first model that is needed, and models/ any other."""
    needed = needed_models(plan, catalogue)
    particular = [model for model in needed if model in _needs(plan, catalogue)]
    found: dict[str, Model] = {}
    files = {}
    if (folder / MODEL_FILE).exists():
        allowed = particular or list(dict.fromkeys([*needed, *MODEL_CLASSES]))
        model_type, found_first = _either(folder / MODEL_FILE, allowed)
        found[model_type], files[model_type] = found_first, folder / MODEL_FILE
    for model_type in needed:
        if model_type not in found and (folder / further_file(model_type)).exists():
            files[model_type] = folder / further_file(model_type)
            found[model_type] = MODEL_CLASSES[model_type].load(files[model_type])
    faults = [
        InputError(message, file=files[model_type])
        for model_type, model in found.items()
        for message in _mismatches(plan, catalogue, model)
    ]
    if faults:
        raise InputErrors(faults)
    if needed and found and not particular:
        needed = tuple(found)
    return Models(needed, found, {t: path.relative_to(folder) for t, path in files.items()})


def _either(path: Path, model_types: list[str]) -> tuple[str, Model]:
    faults = []
    for model_type in model_types:
        try:
            return model_type, MODEL_CLASSES[model_type].load(path)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _mismatches(plan: Plan, catalogue: Catalogue, model: Model) -> Iterator[str]:
    unknown = sorted(set(catalogue.ids) - set(model.items))
    if unknown:
        yield (
            f"The model does not match the catalogue: it lacks {len(unknown)} of its items, such "
            f"as `{unknown[0]}`. Run `recstudy train` again, or delete the model to run a pilot."
        )
    if isinstance(model, RatingModel):
        if plan.steps_of_type("ratings") and model.scale != rating_task(plan).scale:
            yield (
                f"The model's scale is {model.scale[0]:g} to {model.scale[1]:g}, which is not the "
                "study's. Run `recstudy train` again with ratings on the study's scale."
            )
    elif model.groups and plan.groups and set(model.groups) != set(plan.groups.labels):
        yield (
            f"The model's groups are {' and '.join(model.groups)}, but the study's are "
            f"{' and '.join(plan.groups.labels)}. Use the same labels, and train again."
        )


def arms_needing_groups(plan: Plan) -> list[str]:
    return [name for name in plan.recommenders if "groups" in needs(name, plan.recommenders)]


def without_arms(plan: Plan, arms: list[str]) -> Plan | None:
    """None if the factor `recommender` would have no level left."""
    factors = dict(plan.factors)
    if RECOMMENDER in factors:
        levels = tuple(level for level in factors[RECOMMENDER].levels if level not in arms)
        if not levels:
            return None
        factors[RECOMMENDER] = Factor(levels=levels, within=factors[RECOMMENDER].within)
    kept = {name: spec for name, spec in plan.recommenders.items() if name not in arms}
    return plan.changed(factors=factors, recommenders=kept)
