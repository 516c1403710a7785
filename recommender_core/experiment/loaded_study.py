"""A validated study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.content.displays import Display
from recommender_core.experiment.content.media import Clip, clip_name
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.trained_models import NO_GROUPS, Model, Models
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.recommenders import Recommenders, Resources

PAGES = "pages"
"""The folder of a study's own templates."""
MAX_PAGE_BYTES = 500_000


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    folder: Path
    plan: Plan
    catalogue: Catalogue
    questionnaires: Mapping[str, Questionnaire]
    texts: Mapping[str, Texts]
    displays: Mapping[str, Display]
    models: Models
    panel: Panel
    training: TrainingSettings
    recommender: Recommenders | None = None
    """None in a pilot, and in a study without recommenders."""
    dropped_arms: tuple[str, ...] = ()
    """Declared arms that a model without groups cannot serve. They are not in `plan`."""
    files: frozenset[Path] = frozenset()
    """What steps show of the folder, besides the catalogue's images."""
    clips: Mapping[str, Clip] = field(default_factory=dict)
    """The sound and video among `files`, by name."""
    pages: Mapping[str, bytes] = field(default_factory=dict)
    """The files in pages/ as they were read, so that a later edit reaches nobody unchecked."""
    fingerprint: str = ""
    doubts: tuple[InputError, ...] = ()
    """What the study's files hold that is valid, but hardly meant."""

    @property
    def model(self) -> Model | None:
        """The one in model.npz."""
        return self.models.first

    @cached_property
    def mode(self) -> str:
        """While a model is missing, a study collects the data to train it."""
        return PILOT if self.models.missing else EXPERIMENT

    @cached_property
    def resources(self) -> Resources:
        """What the study's recommenders work with."""
        pool, models = self.catalogue.pool(RECOMMENDATION), self.models
        rules = self.plan.recommending
        return Resources(self.catalogue, pool, self.folder, models.choice, models.rating, rules)

    @cached_property
    def images(self) -> frozenset[str]:
        """The files in images/ that pages show."""
        of_steps = (path.name for path in self.files if path.parent == Path("images"))
        return frozenset([*filter(None, map(self.catalogue.image, self.catalogue.ids)), *of_steps])

    def clip_of(self, item: str, language: str) -> Clip | None:
        return self.clips.get(clip_name(self.catalogue, item, language)) if self.clips else None

    @cached_property
    def has_item_media(self) -> bool:
        items = self.catalogue.ids
        return any(self.clip_of(item, language) for language in self.texts for item in items)

    @cached_property
    def public_clips(self) -> dict[str, Clip]:
        return {clip.public_name: clip for clip in self.clips.values()}

    @property
    def version(self) -> str:
        """Changes when the study or its model does."""
        return f"{self.fingerprint}/{self.models.fingerprint or ''}"

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """The levels to which participants are really assigned."""
        return self.plan.assigned_in(self.mode)

    def check_forced(self, forced: Mapping[str, str]) -> None:
        for factor, level in forced.items():
            if self.mode == PILOT:
                raise InputError(f"{self.name} has no model yet, so it has no {factor} to force.")
            if level in self.dropped_arms:
                raise InputError(NO_GROUPS)
            if factor not in self.factors:
                raise InputError(f"{self.name} assigns no {factor}. Leave force_{factor} empty.")
            if level not in self.factors[factor]:
                levels = ", ".join(self.factors[factor])
                raise InputError(f"force_{factor} must be empty or one of: {levels}.")

    def check_language(self, language: str) -> None:
        if language not in self.texts:
            raise InputError(f"language must be one of: {', '.join(self.texts)}.")
