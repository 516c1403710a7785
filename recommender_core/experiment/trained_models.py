"""Keep track of the trained models that a study needs, and of those that it has."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.rating.model import RatingModel

TrainedModel = ChoiceModel | RatingModel
CHOICE_MODEL = "choice_model"
RATING_MODEL = "rating_model"
ANY_MODEL = "any_model"
"""Something with this need works with a model of either type."""
MODEL_CLASSES: dict[str, type[TrainedModel]] = {
    CHOICE_MODEL: ChoiceModel,
    RATING_MODEL: RatingModel,
}
MODEL_FILE = "model.npz"
NO_GROUPS = (
    "A de-biased arm needs each training user's group, and this model was trained without them. "
    "Train again with --users FILE (columns user, group), or take that arm out of study.toml."
)


def observations_of(model_type: str) -> str:
    """Return what such a model is usually trained on: "choices" or "ratings"."""
    return model_type.replace("_model", "s")


@dataclass(frozen=True, eq=False)
class Models:
    """Models holds a study's choice model and rating model, as far as it needs and has them."""

    needed: tuple[str, ...] = ()
    """The types of model that the study needs: CHOICE_MODEL, RATING_MODEL, both or none."""
    found: Mapping[str, TrainedModel] = field(default_factory=dict)
    """The models that it has, by type. The first is the one in model.npz."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """The path of each of those models, within the study's folder."""

    @property
    def first(self) -> TrainedModel | None:
        """The model in model.npz, if there is one."""
        return next(iter(self.found.values()), None)

    @property
    def choice(self) -> ChoiceModel | None:
        model = self.found.get(CHOICE_MODEL)
        return model if isinstance(model, ChoiceModel) else None

    @property
    def rating(self) -> RatingModel | None:
        model = self.found.get(RATING_MODEL)
        return model if isinstance(model, RatingModel) else None

    @property
    def missing(self) -> list[str]:
        """The types of model that the study needs, but does not have yet."""
        return [model_type for model_type in self.needed if model_type not in self.found]

    @property
    def simulated(self) -> bool | None:
        """Whether any model was trained on simulated data. It is None without a model."""
        if not self.found:
            return None
        return any(model.provenance.simulated for model in self.found.values())

    @cached_property
    def fingerprint(self) -> str | None:
        """A hash of all the models together. It is None without a model."""
        each = sorted(model.fingerprint for model in self.found.values())
        if len(each) < 2:
            return next(iter(each), None)
        return hashlib.sha256("".join(each).encode()).hexdigest()[:12]

    def file_of(self, model_type: str) -> Path:
        """Return where in the study's folder a model of this type is kept, or would be."""
        if model_type in self.files:
            return self.files[model_type]
        is_taken = Path(MODEL_FILE) in self.files.values()
        is_first = not self.needed or model_type == self.needed[0]
        return Path(MODEL_FILE) if is_first and not is_taken else further_file(model_type)


def further_file(model_type: str) -> Path:
    """Return where a model is kept if model.npz is taken by the other type."""
    return Path("models", model_type.replace("_model", ".npz"))
