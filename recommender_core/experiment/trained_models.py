"""The models that a study needs, and those that it has."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.rating.model import RatingModel

Model = ChoiceModel | RatingModel
CHOICE_MODEL, RATING_MODEL, ANY_MODEL = "choice_model", "rating_model", "any_model"
MODEL_CLASSES: dict[str, type[Model]] = {CHOICE_MODEL: ChoiceModel, RATING_MODEL: RatingModel}
MODEL_FILE = "model.npz"
NO_GROUPS = (
    "A de-biased arm needs each training user's group, and this model was trained without them. "
    "Train again with --users FILE (columns user, group), or take that arm out of study.toml."
)


def observations_of(model_type: str) -> str:
    """What such a model is usually trained on: choices or ratings."""
    return model_type.replace("_model", "s")


@dataclass(frozen=True, eq=False)
class Models:
    needed: tuple[str, ...] = ()
    """CHOICE_MODEL, RATING_MODEL, both or none."""
    found: Mapping[str, Model] = field(default_factory=dict)
    """By type. The first is the one in model.npz."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """Of those found, within the study's folder."""

    @property
    def first(self) -> Model | None:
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
        return [model_type for model_type in self.needed if model_type not in self.found]

    @property
    def simulated(self) -> bool | None:
        return any(m.provenance.simulated for m in self.found.values()) if self.found else None

    @cached_property
    def fingerprint(self) -> str | None:
        each = sorted(model.fingerprint for model in self.found.values())
        if len(each) < 2:
            return next(iter(each), None)
        return hashlib.sha256("".join(each).encode()).hexdigest()[:12]

    def file_of(self, model_type: str) -> Path:
        """Within the study's folder: model.npz, or models/choice.npz or models/rating.npz."""
        if model_type in self.files:
            return self.files[model_type]
        is_taken = Path(MODEL_FILE) in self.files.values()
        is_first = model_type == next(iter(self.needed), model_type)
        return Path(MODEL_FILE) if is_first and not is_taken else further_file(model_type)


def further_file(model_type: str) -> Path:
    return Path("models", model_type.replace("_model", ".npz"))
