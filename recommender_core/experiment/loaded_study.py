"""A Study is a study folder that has been read and checked. `study.load_study` makes one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.content.displays import Display
from recommender_core.experiment.content.images import IMAGES, ImageSize, image_size, usual_shape
from recommender_core.experiment.content.media import Clip, clip_name
from recommender_core.experiment.content.styles import Stylesheet
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.trained_models import NO_GROUPS, Models, TrainedModel
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders

PAGES = "pages"
"""This folder of a study holds its own templates."""
MAX_PAGE_BYTES = 500_000


@dataclass(frozen=True, eq=False)
class Study:
    """A Study holds one version of a study: its plan, items, texts, files and models."""

    name: str
    folder: Path
    plan: Plan
    catalogue: Catalogue
    questionnaires: Mapping[str, Questionnaire]
    texts: Mapping[str, Texts]
    """The texts of each language."""
    displays: Mapping[str, Display]
    models: Models
    panel: Panel
    training: TrainingSettings
    recommender: Recommenders | None = None
    """The study's recommenders. It is None in a pilot, and in a study that has none."""
    dropped_arms: tuple[str, ...] = ()
    """The declared arms that a model without groups cannot serve. They are not in `plan`."""
    files: frozenset[Path] = frozenset()
    """The files of the folder that pages show or load, besides the catalogue's images."""
    clips: Mapping[str, Clip] = field(default_factory=dict)
    """The sound and video among `files`, by name."""
    pages: Mapping[str, bytes] = field(default_factory=dict)
    """The files in pages/ as they were read, so that a later edit reaches nobody unchecked."""
    style: Stylesheet = field(default_factory=Stylesheet)
    fingerprint: str = ""
    """A hash of the study, which each participant's row records."""
    doubts: tuple[InputError, ...] = ()
    """Warnings of what the study's files hold that is valid, but probably not meant."""

    @property
    def model(self) -> TrainedModel | None:
        """The model in model.npz, if there is one."""
        return self.models.first

    @cached_property
    def mode(self) -> str:
        """The pilot while a model is missing, to collect its data, and else the experiment."""
        return PILOT if self.models.missing else EXPERIMENT

    @cached_property
    def resources(self) -> SharedInputs:
        """The catalogue, models and rules that the study's recommenders work with."""
        pool = self.catalogue.pool(RECOMMENDATION)
        models, rules = self.models, self.plan.recommending
        return SharedInputs(self.catalogue, pool, self.folder, models.choice, models.rating, rules)

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions of all questionnaires, by name."""
        return {q.name: q for each in self.questionnaires.values() for q in each.questions}

    @cached_property
    def default_answers(self) -> dict[str, float | str]:
        """The answers that settings and branches go by until a person has given their own."""
        defaults = {name: question.default_answer for name, question in self.questions.items()}
        return {name: answer for name, answer in defaults.items() if answer is not None}

    @cached_property
    def images(self) -> frozenset[str]:
        """The names of the files in images/ that pages show."""
        return self._covers | {path.name for path in self.files if path.parent == Path(IMAGES)}

    @cached_property
    def _covers(self) -> frozenset[str]:
        return frozenset(item.image for item in self.catalogue.items if item.image)

    @cached_property
    def cover_shape(self) -> float:
        """The width of a typical item's image, divided by its height."""
        return usual_shape(self.folder, self._covers)

    @cached_property
    def image_size(self) -> Callable[[str], ImageSize | None]:
        """A function that gives the size of an image by its name, and reads each file once."""
        return cache(partial(image_size, self.folder))

    def clip_of(self, item: str, language: str) -> Clip | None:
        """Return an item's sound or video in this language, if it has any."""
        return self.clips.get(clip_name(self.catalogue, item, language)) if self.clips else None

    @cached_property
    def has_item_media(self) -> bool:
        """Whether any item has sound or video."""
        items = self.catalogue.ids
        return any(self.clip_of(item, language) for language in self.texts for item in items)

    @cached_property
    def public_clips(self) -> dict[str, Clip]:
        """The sound and video, by the names under which browsers ask for them."""
        return {clip.public_name: clip for clip in self.clips.values()}

    @property
    def version(self) -> str:
        """A name that changes whenever the study or its model does."""
        return f"{self.fingerprint}/{self.models.fingerprint or ''}"

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """The levels to which participants are really assigned."""
        return self.plan.assigned_in(self.mode)

    def check_forced(self, forced: Mapping[str, str]) -> None:
        """Check that the levels which a session's settings force can be assigned."""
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
        """Check that the study has the language that a session's settings ask for."""
        if language not in self.texts:
            raise InputError(f"language must be one of: {', '.join(self.texts)}.")
