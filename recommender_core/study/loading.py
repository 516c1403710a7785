"""From a folder to a Study, or to the list of all that is wrong with it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from recommender_core.errors import Finding, InputError, InputErrors, Objection
from recommender_core.experiment.content.displays import Display
from recommender_core.experiment.content.images import image_problems
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.sequence import Sequence, sequences_of
from recommender_core.experiment.trained_models import MODEL_FILE, NO_GROUPS, Models
from recommender_core.files.catalogue import Catalogue, read_catalogue
from recommender_core.files.own_numbers import ambiguous_numbers
from recommender_core.files.toml_file import read_toml
from recommender_core.migrations.format_1 import reading as format_1
from recommender_core.models import recommenders
from recommender_core.study import checks, models
from recommender_core.study.checks import factors, hypotheses
from recommender_core.study.checks.follow_ons import FollowOns
from recommender_core.study.checks.questionnaires import questionnaire_doubts, read_questionnaire
from recommender_core.study.files import with_files
from recommender_core.study.languages import read_language
from recommender_core.study.left_out import LeftOut
from recommender_core.study.measures import measures_of
from recommender_core.study.popularity import with_known_popularity
from recommender_core.study.readiness import launch_warnings
from recommender_core.study.recommending import pool_objections
from recommender_core.study.settings_file import reading as format_2
from recommender_core.study.settings_file.declaration import Declaration

STUDY_NAME = re.compile(r"[A-Za-z0-9_]{1,60}")  # What oTree accepts for a session config.
NAME_RULE = "A study's name may hold letters, digits and _ only."
_READERS = {1: format_1.read, 2: format_2.read}


def study_folders(project: Path) -> list[Path]:
    return sorted(path.parent for path in (project / "studies").glob("[!.]*/study.toml"))


def find_study(name_or_folder: str | Path) -> Path:
    """A name under studies/, or the path of a study's folder."""
    for folder in (Path("studies", name_or_folder), Path(name_or_folder)):
        if (folder / "study.toml").is_file():
            return folder
    names = ", ".join(folder.name for folder in study_folders(Path()))
    cure = f"The studies here are: {names}." if names else "Run this in the project's folder."
    raise InputError(f"There is no study `{name_or_folder}`. {cure}")


def load_study(folder: Path, with_model: bool = True) -> Study:
    """Raises InputErrors with every problem that can be found."""
    study, problems, _ = inspect_study(folder, with_model)
    if study is None:
        raise InputErrors(problems)
    return study


def inspect_study(
    folder: Path, with_model: bool = True
) -> tuple[Study | None, list[InputError], Iterable[InputError]]:
    """The study if it can run, what stops it, and what would spoil a launch (found lazily)."""
    loader = _Loader(folder)
    draft = loader.read(with_model)
    problems = list({str(problem): problem for problem in loader.problems}.values())
    warnings = launch_warnings(draft) if draft else []
    return None if problems else draft, problems, filter(loader.stands_alone, warnings)


def launch_objections(study: Study) -> list[InputError]:
    """Those of a loaded study's warnings that must be mended before anybody is recruited."""
    return [warning for warning in launch_warnings(study) if isinstance(warning, Objection)]


class _Loader:
    """It goes on after a fault wherever it can, so that one run of `check` names them all.

    First each file is read, without its faulty parts. Then the parts are checked against each
    other, and what only follows from a part's absence is held back.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.settings_file = folder, folder / "study.toml"
        self.problems: list[InputError] = []
        self.doubts: list[InputError] = []
        self._follow_ons: FollowOns | None = None

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += error.problems

    def _is_follow_on(self, place: str) -> bool:
        return self._follow_ons is not None and place in self._follow_ons

    def stands_alone(self, finding: InputError) -> bool:
        """Whether the finding holds whatever the faulty parts were meant to be."""
        return not self._is_follow_on(finding.place)

    def _located(self, declared: Declaration, findings: Iterable[Finding]) -> list[InputError]:
        return [
            InputError(text, file=self.settings_file, place=declared.place(place))
            for place, text in findings
            if not self._is_follow_on(place)
        ]

    def read(self, with_model: bool) -> Study | None:
        catalogue, declared = Catalogue([]), None
        with self._noting():
            catalogue = read_catalogue(self.folder / "items.csv", self.problems, self._languages())
        has_sound_catalogue = not self.problems
        self.problems += image_problems(self.folder, catalogue)
        with self._noting():
            declared = self._declaration(catalogue)
        if declared is None:
            self._read_files_alone()
            return None
        sequences = sequences_of(declared.plan)
        study = self._draft(declared, sequences)
        of_recommenders = self._recommender_findings(declared)
        known = len(self.problems)
        if with_model:
            with self._noting():
                study = _with_models(study, declared.left_out, bool(of_recommenders))
        has_sound_models = len(self.problems) == known
        # The debrief's default texts depend on what popularity turns out to mean.
        study = with_known_popularity(study, self.doubts)
        study = self._checked(study, replace(declared, plan=study.plan), sequences, of_recommenders)
        if not self.problems:
            study = replace(study, fingerprint=declared.fingerprint(study))
        is_whole = not (declared.left_out.parts or declared.left_out.steps or of_recommenders)
        if has_sound_catalogue and has_sound_models and is_whole:
            with self._noting():
                study = with_recommenders(study)
        return replace(study, doubts=tuple(self.doubts))

    def _languages(self) -> list[str]:
        """As written. The catalogue needs them, and is read before the settings are checked."""
        try:
            written = read_toml(self.settings_file).get("languages", [])
        except InputError:
            return []
        return [str(language) for language in (written if isinstance(written, list) else [written])]

    def _declaration(self, catalogue: Catalogue) -> Declaration:
        content = read_toml(self.settings_file)
        version = content.get("format")
        if type(version) is int and version > max(_READERS):
            raise InputError("This format is newer. Upgrade recstudy.", file=self.settings_file)
        if not isinstance(version, int | float) or version not in _READERS:
            message = f"Write format = {max(_READERS)} at the top of the file."
            error = InputError(message, file=self.settings_file, place="format")
            if "steps" not in content:
                raise error
            self.problems.append(error)  # Only format 2 has steps, so the rest can be checked.
            content["format"] = version = 2
        reader = _READERS[int(version)]
        return reader(content, self.settings_file, catalogue, self.problems, self.doubts)

    def _read_files_alone(self) -> None:
        """For the faults that show without study.toml."""
        for path in sorted(self.folder.glob("questionnaires/*.toml")):
            read_questionnaire(path, self.problems, self.problems)
        for path in sorted(self.folder.glob("texts/*.toml")):
            with self._noting():
                read_toml(path)

    def _draft(self, declared: Declaration, sequences: list[Sequence]) -> Study:
        """With its questionnaires and displays, but as yet without models and texts."""
        left_out, folder = declared.left_out, self.folder / "questionnaires"
        asked = [*declared.questionnaires, *(n for each in sequences for n in each.questionnaires)]
        in_faulty_steps = {word for step in left_out.steps for word in step.words}
        asked += [p.stem for p in sorted(folder.glob("*.toml")) if p.stem in in_faulty_steps]
        lenient = self.doubts if declared.is_released_format else self.problems
        questionnaires, displays = {}, {}
        for name in dict.fromkeys(asked):
            path = folder / f"{name}.toml"
            questionnaires[name], faulty = read_questionnaire(path, self.problems, lenient)
            if faulty:
                left_out.questionnaires[name] = faulty
        screens = [screen for each in sequences for screen in each.screens]
        for name in dict.fromkeys(name for screen in screens for name in screen.displays):
            with self._noting():
                displays[name] = Display(name, self.folder)
        return Study(
            name=self.folder.resolve().name,
            folder=self.folder,
            plan=declared.plan,
            catalogue=declared.catalogue,
            questionnaires=questionnaires,
            texts={},
            displays=displays,
            models=Models(models.needed_models(declared.plan, declared.catalogue)),
            panel=declared.panel,
            training=declared.training,
        )

    def _recommender_findings(self, declared: Declaration) -> list[Finding]:
        faults = recommenders.problems(declared.plan.recommenders, declared.catalogue, self.folder)
        return [(fault.place, fault.message) for fault in faults]

    def _texts(
        self, study: Study, declared: Declaration, sequences: list[Sequence], into: list[InputError]
    ) -> dict[str, Texts]:
        """Faults of single texts go `into` that list."""
        screens = [
            *(screen for each in sequences for screen in each.screens),
            ExitScreen(sequences[0]),
        ]
        texts = {}
        for language in () if declared.left_out.lacks("languages") else study.plan.languages:
            with self._noting():
                texts[language] = read_language(
                    self.folder, language, declared, screens, study.questionnaires, into
                )
        return texts

    def _checked(
        self,
        study: Study,
        declared: Declaration,
        sequences: list[Sequence],
        of_recommenders: list[Finding],
    ) -> Study:
        experiment, of_files = sequences[0], list[InputError]()
        study = replace(study, texts=self._texts(study, declared, sequences, of_files))
        study = with_files(study, declared, sequences, of_files, self.doubts)
        measures = measures_of(experiment, study.questionnaires, study)
        study = replace(study, plan=study.plan.changed(measures=measures))

        self._follow_ons = FollowOns(declared.left_out, study, experiment, of_recommenders)
        problems = [*of_recommenders, *checks.problems_in(study, sequences)]
        problems += hypotheses.hypothesis_problems(study, experiment)
        doubts = [*checks.doubts_in(study, sequences)]
        if not declared.is_released_format:
            doubts += factors.recommender_doubts(study.plan, experiment)
            self.doubts += ambiguous_numbers(study.catalogue, self.folder / "items.csv")
        for name, finding in factors.idle_factors(study.plan, experiment):
            is_tolerable = declared.is_released_format or name in study.plan.within
            (doubts if is_tolerable else problems).append(finding)
        self.problems += [*filter(self.stands_alone, of_files), *self._located(declared, problems)]
        self.doubts += self._located(declared, doubts)
        self.doubts += pool_objections(study, experiment)
        self.doubts += questionnaire_doubts(study, experiment, declared.left_out)
        return study


def _with_models(study: Study, left_out: LeftOut, has_faulty_recommender: bool) -> Study:
    """Where a faulty part may decide which model is needed, the file is only checked by itself."""
    is_unsure = has_faulty_recommender or any(part.key == "recommenders" for part in left_out.parts)
    if is_unsure or any(step.is_dropped or step.type == "ratings" for step in left_out.steps):
        needing_none = study.plan.changed(recommenders={}, steps=study.plan.steps_of_type(ASSIGN))
        models.read_models(study.folder, needing_none, study.catalogue)
        return study
    return replace(study, models=models.read_models(study.folder, study.plan, study.catalogue))


def with_recommenders(study: Study) -> Study:
    """Once it has its models."""
    if study.models.missing or not study.plan.recommenders:
        return study
    choice_model = study.models.choice
    if choice_model and not choice_model.groups:
        study = _without_debiased_arms(study)
    arms = recommenders.Recommenders(study.plan.recommenders, study.resources)
    _try_own_methods(arms)
    return replace(study, recommender=arms)


def _without_debiased_arms(study: Study) -> Study:
    """The others can still run, unless a step names one of these."""
    arms = models.arms_needing_groups(study.plan)
    in_use = [arm for arm in arms if arm in sequences_of(study.plan)[0].recommenders]
    plan = models.without_arms(study.plan, arms)
    if plan is None or not plan.recommenders or set(arms) & {*sequences_of(plan)[0].recommenders}:
        raise InputError(NO_GROUPS, file=study.folder / MODEL_FILE)
    return replace(study, plan=plan, dropped_arms=tuple(in_use))


def _try_own_methods(arms: recommenders.Recommenders) -> None:
    """A faulty de-biasing method of the researcher's must stop the launch, not a participant."""
    model, items = arms.resources.choice_model, arms.resources.catalogue.ids
    debiased = [name for name, spec in arms.specs.items() if "debias" in spec.settings]
    for group in (*model.groups, None) if model else ():
        person = arms.for_person(recommenders.Profile([(items[:2], items[0])], group=group), seed=0)
        for name in (name for name in debiased if arms.specs[name].type == "logit"):
            person.ranking(name, 1)
