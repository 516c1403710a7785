"""From a folder to a Study, or to the list of all that is wrong with it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from recommender_core import recommenders
from recommender_core.data.catalogue import Catalogue, read_catalogue
from recommender_core.data.own_numbers import ambiguous_numbers
from recommender_core.design.questionnaire import Questionnaire
from recommender_core.errors import Finding, InputError, InputErrors, Objection
from recommender_core.materials.displays import Display
from recommender_core.materials.images import image_problems
from recommender_core.materials.models import MODEL_FILE, NO_GROUPS, Models
from recommender_core.materials.study import Study
from recommender_core.screens.contract import Screen
from recommender_core.screens.debrief.exit import Exit
from recommender_core.screens.sequence import Sequence, sequences_of
from recommender_core.study import checks, models
from recommender_core.study.checks import factors, hypotheses
from recommender_core.study.files import with_files
from recommender_core.study.formats import v1, v2
from recommender_core.study.formats.declaration import Declaration
from recommender_core.study.languages import read_language
from recommender_core.study.measures import measures_of
from recommender_core.study.readiness import launch_warnings
from recommender_core.study.recommending import pool_objections, with_known_popularity
from recommender_core.study.toml_file import read_settings, read_toml

STUDY_NAME = re.compile(r"[A-Za-z0-9_]{1,60}")  # What oTree accepts for a session config.
NAME_RULE = "A study's name may hold letters, digits and _ only."
_READERS = {1: v1.read, 2: v2.read}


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
    return None if problems else draft, problems, launch_warnings(draft) if draft else []


def launch_objections(study: Study) -> list[InputError]:
    """Those of a loaded study's warnings that must be mended before anybody is recruited."""
    return [warning for warning in launch_warnings(study) if isinstance(warning, Objection)]


class _Loader:
    """It goes on after a fault wherever it can, so that one run of `check` names them all."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.settings_file = folder, folder / "study.toml"
        self.problems: list[InputError] = []
        self.doubts: list[InputError] = []

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += error.problems

    def _located(self, declared: Declaration, findings: Iterable[Finding]) -> list[InputError]:
        file = self.settings_file
        return [InputError(text, file=file, place=declared.place(at)) for at, text in findings]

    def read(self, with_model: bool) -> Study | None:
        catalogue, declared = Catalogue([]), None
        with self._noting():
            catalogue = read_catalogue(self.folder / "items.csv", self.problems, self._languages())
            self.problems += image_problems(self.folder, catalogue)
        with self._noting():
            declared = self._declaration(catalogue)
        if declared is None:
            names = [path.stem for path in sorted(self.folder.glob("questionnaires/*.toml"))]
            self._questionnaires(names, self.problems)
            return None
        sequences = sequences_of(declared.plan)
        study = self._draft(declared, sequences, with_model)
        if study.questionnaires.keys() >= {n for each in sequences for n in each.questionnaires}:
            study = self._checked(study, declared, sequences)
        if not self.problems:
            with self._noting():
                study = with_recommenders(replace(study, fingerprint=declared.fingerprint(study)))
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
            raise InputError(message, file=self.settings_file, place="format")
        reader = _READERS[int(version)]
        return reader(content, self.settings_file, catalogue, self.problems, self.doubts)

    def _questionnaires(self, names: list[str], doubts: list[InputError]) -> dict[str, Any]:
        found = {}
        for name in dict.fromkeys(names):
            with self._noting():
                path = self.folder / "questionnaires" / f"{name}.toml"
                found[name] = read_settings(path, Questionnaire, self.problems, doubts)
        return found

    def _draft(self, declared: Declaration, sequences: list[Sequence], with_model: bool) -> Study:
        plan, catalogue = declared.plan, declared.catalogue
        screens: list[Screen[Any]] = [screen for each in sequences for screen in each.screens]
        asked = [*declared.questionnaires, *(n for each in sequences for n in each.questionnaires)]
        lenient = self.doubts if declared.is_released_format else self.problems
        questionnaires = self._questionnaires(asked, lenient)
        displays = {}
        for name in dict.fromkeys(name for screen in screens for name in screen.displays):
            with self._noting():
                displays[name] = Display(name, self.folder)
        found = Models(models.needed_models(plan, catalogue))
        if with_model:
            with self._noting():
                found = models.read_models(self.folder, plan, catalogue)
        for fault in recommenders.problems(plan.recommenders, catalogue, self.folder):
            place = declared.place(fault.place)
            self.problems.append(InputError(fault.message, file=fault.file, place=place))
        study = Study(
            name=self.folder.resolve().name,
            folder=self.folder,
            plan=plan,
            catalogue=catalogue,
            questionnaires=questionnaires,
            texts={},
            displays=displays,
            models=found,
            panel=declared.panel,
            training=declared.training,
        )
        # The debrief's default texts depend on what popularity turns out to mean.
        study = with_known_popularity(study, self.doubts)
        declared = replace(declared, plan=study.plan)
        texts = {}
        for language in plan.languages:
            with self._noting():
                shown = [*screens, Exit(sequences[0])]
                texts[language] = read_language(
                    self.folder, language, declared, shown, questionnaires, self.problems
                )
        return replace(study, texts=texts)

    def _checked(self, study: Study, declared: Declaration, sequences: list[Sequence]) -> Study:
        experiment = sequences[0]
        study = with_files(study, declared, sequences, self.problems, self.doubts)
        measures = measures_of(experiment, study.questionnaires, study)
        study = replace(study, plan=study.plan.changed(measures=measures))
        is_whole = not self.problems
        problems = [*checks.problems_in(study, sequences)]
        problems += hypotheses.hypothesis_problems(study, experiment)
        doubts = [*checks.doubts_in(study, sequences)]
        if not declared.is_released_format:
            doubts += factors.recommender_doubts(study.plan, experiment)
            self.doubts += ambiguous_numbers(study.catalogue, self.folder / "items.csv")
        # A setting that was dropped as faulty may have been all that a factor changed.
        for name, finding in factors.idle_factors(study.plan, experiment) if is_whole else ():
            is_tolerable = declared.is_released_format or name in study.plan.within
            (doubts if is_tolerable else problems).append(finding)
        self.problems += self._located(declared, problems)
        self.doubts += self._located(declared, doubts)
        self.doubts += pool_objections(study, experiment)
        return study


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
