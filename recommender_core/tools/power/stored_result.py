"""Store what `power` found, so that `preview` can put it into the preregistration."""

from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from recommender_core.errors import InputError
from recommender_core.files.settings import Settings
from recommender_core.study import Study
from recommender_core.study.fingerprint import fingerprint_of

RESULT_NAME = "result.json"


class HypothesisPower(Settings):
    """A HypothesisPower holds the power curve of one hypothesis, and the effect that it is for."""

    effect: float | None
    """This is in the unit of `smallest_effect`. It is None if no size was set."""
    is_share: bool
    is_out_of_reach: bool
    """Whether the arms themselves fell short of the hypothesis in simulation."""
    power: tuple[float, ...]
    """This has an entry for each of the result's `sizes`."""
    arrivals: dict[int, int | None]
    """These reach each percentage of power. None says that the largest size did not."""


class StoredResult(Settings):
    """A StoredResult holds what a preregistration needs to know of one run of `power`."""

    design: str
    """This is `design_of` the study for which the power was estimated."""
    alpha: float
    repetitions: int
    seed: int
    sizes: tuple[int, ...]
    finished: float
    """This share of the arrivals finished the study."""
    included: float
    """This share of the arrivals was included in the analysis."""
    hypotheses: dict[str, HypothesisPower]


def default_folder(study: Study) -> Path:
    """Return the folder to which `power` writes, and in which `preview` looks, by default."""
    return Path(f"power_{study.name}")


def design_of(study: Study) -> str:
    """Return the study's fingerprint without `planned_sample`, which is set after `power` ran."""
    assignment = study.plan.assignment.model_copy(update={"planned_sample": None})
    return fingerprint_of(replace(study, plan=study.plan.changed(assignment=assignment)))


def read_result(folder: Path) -> StoredResult | None:
    """Return the result that `power` wrote into this folder, or None if there is none."""
    path = folder / RESULT_NAME
    if not path.is_file():
        return None
    try:
        return StoredResult.model_validate_json(path.read_bytes())
    except ValidationError:
        message = "This result is damaged. Run `recstudy power` again."
        raise InputError(message, file=path) from None
