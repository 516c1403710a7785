"""Load a study's folder into a Study, or find everything that is wrong with it.

A "problem" stops a study from running. A "doubt" is something valid that was hardly meant, and
becomes a warning. Both are InputErrors that name their file and their place in it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError, InputErrors, Objection
from recommender_core.experiment.content import media
from recommender_core.experiment.content.displays import Display
from recommender_core.experiment.content.images import image_problems
from recommender_core.experiment.content.media_formats import FORMATS
from recommender_core.experiment.content.styles import read_stylesheet
from recommender_core.experiment.loaded_study import MAX_PAGE_BYTES, PAGES, Study
from recommender_core.experiment.measures import measures_of
from recommender_core.experiment.plan.confounders import adjusted_for_confounders
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.sequence import Sequence, sequences_of
from recommender_core.experiment.step_types import settings_types
from recommender_core.experiment.trained_models import MODEL_FILE, NO_GROUPS, Models
from recommender_core.files.catalogue import Catalogue, read_catalogue
from recommender_core.files.catalogue_doubts import ambiguous_numbers
from recommender_core.files.file_names import composed
from recommender_core.files.toml_file import read_toml
from recommender_core.migrations import StudySource, migrate_study
from recommender_core.models.recommenders.checks import declaration_problems
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.study_recommenders import Recommenders
from recommender_core.study import checks, models
from recommender_core.study.checks.answers import AnswerChecks
from recommender_core.study.checks.follow_ons import FollowOns
from recommender_core.study.checks.markup import images_of_texts, markup_findings
from recommender_core.study.checks.questionnaires import questionnaire_doubts, read_questionnaire
from recommender_core.study.checks.supply import pool_objections, short_lists
from recommender_core.study.fingerprint import fingerprint_of
from recommender_core.study.languages import LanguageReader, screens_with_exit
from recommender_core.study.popularity import with_known_popularity
from recommender_core.study.readiness import launch_warnings
from recommender_core.study.settings_file.reading import (
    Declaration,
    read_declaration,
    read_declared_labels,
)


def load_study(folder: Path, with_model: bool = True) -> Study:
    """Return the study in this folder, or raise InputErrors with every problem that can be found.

    Pass `with_model=False` to ignore the model files, such as before training new ones.
    """
    study, problems, _ = inspect_study(folder, with_model)
    if study is None:
        raise InputErrors(problems)
    return study


def inspect_study(
    folder: Path, with_model: bool = True
) -> tuple[Study | None, list[InputError], Iterable[InputError]]:
    """Return the study, its problems and its warnings. The study is None if it has problems.

    The warnings say what would spoil a launch. They are worked out only when they are iterated.
    """
    loader = _Loader(folder)
    draft = loader.load(with_model)
    problems = list({str(problem): problem for problem in loader.problems}.values())
    warnings = filter(loader.stands_alone, launch_warnings(draft) if draft else [])
    if problems:
        return None, problems, warnings
    return draft, [], warnings


def launch_objections(study: Study) -> list[InputError]:
    """Return those of a study's warnings that must be mended before anybody is recruited."""
    return [warning for warning in launch_warnings(study) if isinstance(warning, Objection)]


def read_source(folder: Path) -> StudySource:
    """Return the study's settings in today's format, without checking them against its files."""
    path = folder / "study.toml"
    return migrate_study(read_toml(path), path, Catalogue([]), problems=[], doubts=[])


def read_labels(folder: Path) -> Labels:
    """Return the study's labels without checking them, which is far quicker than loading it."""
    return read_declared_labels(read_source(folder).settings, folder / "study.toml")


class _Loader:
    """The loader goes on after a fault wherever it can, so that one `check` names all faults.

    It first reads each file without its faulty parts. It then checks the parts against each other,
    and holds back the findings that only follow from a part's absence.
    """

    # `_read_settings` sets these three.
    _source: StudySource
    _declared: Declaration
    _sequences: list[Sequence]
    """The screens of the experiment, followed by those of the pilot if the study can have one."""

    def __init__(self, folder: Path) -> None:
        self.problems: list[InputError] = []
        self._doubts: list[InputError] = []
        self._folder = folder
        self._settings_file = folder / "study.toml"
        self._follow_ons: FollowOns | None = None
        self._absent_catalogue: InputError | None = None
        """The error that items.csv is missing, for as long as the study can do without it."""

    def load(self, with_model: bool) -> Study | None:
        """Return as much of the study as can be read, or None if study.toml is unusable."""
        try:
            content = read_toml(self._settings_file)
        except InputError as error:
            self._read_catalogue(languages=[])
            self._give_up(error)
            return None
        catalogue, has_sound_catalogue = self._read_catalogue(_languages_as_written(content))
        try:
            self._read_settings(content, catalogue)
        except InputError as error:
            self._give_up(error)
            return None

        if self._absent_catalogue and self._uses_items():
            self.problems.insert(0, self._absent_catalogue)
            self._absent_catalogue, has_sound_catalogue = None, False
        study = self._draft_study()
        faults = declaration_problems(study.plan.recommenders, study.catalogue, self._folder)
        recommender_findings = [(fault.place, fault.message) for fault in faults]
        problems_before_models = len(self.problems)
        if with_model:
            with self._collecting_problems():
                study = self._add_models(study, has_faulty_recommender=bool(recommender_findings))
        has_sound_models = len(self.problems) == problems_before_models
        # This comes before the texts, because the debrief's defaults say what popularity means.
        study = with_known_popularity(study, self._doubts)

        file_problems: list[InputError] = []
        study = self._add_texts(study, file_problems)
        study = self._add_shown_files(study, file_problems)
        measures = measures_of(self._sequences[0], study.questionnaires, study)
        hypotheses = [adjusted_for_confounders(each, measures) for each in study.plan.hypotheses]
        study = replace(study, plan=study.plan.changed(measures=measures, hypotheses=hypotheses))
        self._check(study, file_problems, recommender_findings)

        if not self.problems:
            fingerprint = fingerprint_of(study, self._source.fingerprinted_settings)
            study = replace(study, fingerprint=fingerprint)
        has_sound_settings = not (self._declared.left_out.has_settings or recommender_findings)
        if has_sound_catalogue and has_sound_models and has_sound_settings:
            with self._collecting_problems():
                study = with_recommenders(study)
        return replace(study, doubts=tuple(self._doubts))

    def stands_alone(self, finding: InputError) -> bool:
        """Tell whether the finding is a fault of its own, and no consequence of a reported one."""
        return not self._is_follow_on(finding.place)

    def _is_follow_on(self, place: str) -> bool:
        return self._follow_ons is not None and place in self._follow_ons

    @contextmanager
    def _collecting_problems(self) -> Iterator[None]:
        """Add an InputError that the block raises to the problems, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.problems += error.problems

    def _read_catalogue(self, languages: list[str]) -> tuple[Catalogue, bool]:
        """Return the catalogue, which is empty if unreadable, and whether its rows are sound."""
        catalogue, path = Catalogue([]), self._folder / "items.csv"
        try:
            catalogue = read_catalogue(path, self.problems, languages)
        except InputError as error:
            if path.exists():
                self.problems += error.problems
            else:
                self._absent_catalogue = error
        is_sound = not self.problems
        self.problems += image_problems(self._folder, catalogue)
        return catalogue, is_sound

    def _uses_items(self) -> bool:
        """Tell whether the study needs a catalogue. An own page names its items by itself."""
        types = {step.type for sequence in self._sequences for step in sequence.steps}
        types.update(step.type for step in self._declared.left_out.steps if step.type)
        shows_items = any(issubclass(settings_types()[t], ItemSettings) for t in types - {"page"})
        return shows_items or bool(self._declared.plan.recommenders)

    def _read_settings(self, content: dict[str, Any], catalogue: Catalogue) -> None:
        path = self._settings_file
        self._source = migrate_study(content, path, catalogue, self.problems, self._doubts)
        if not catalogue.pools_given and not self._source.halves_catalogue:
            catalogue = catalogue.undivided()
        self._declared = read_declaration(
            self._source.settings, path, catalogue, self.problems, self._doubts
        )
        self._sequences = sequences_of(self._declared.plan)

    def _give_up(self, error: InputError) -> None:
        """Report why study.toml is unusable, and the faults of other files that show without it."""
        self.problems += error.problems
        for path in sorted(self._folder.glob("questionnaires/*.toml")):
            read_questionnaire(path, self.problems, self.problems)
        for path in sorted(self._folder.glob("texts/*.toml")):
            with self._collecting_problems():
                read_toml(path)

    def _draft_study(self) -> Study:
        """Return the study with its questionnaires and displays, but without models and texts."""
        declared = self._declared
        return Study(
            name=self._folder.resolve().name,
            folder=self._folder,
            plan=declared.plan,
            catalogue=declared.catalogue,
            questionnaires=self._read_questionnaires(),
            texts={},
            displays=self._read_displays(),
            models=Models(declared.needed_models),
            panel=declared.panel,
            training=declared.training,
        )

    def _read_questionnaires(self) -> dict[str, Questionnaire]:
        left_out = self._declared.left_out
        folder = self._folder / "questionnaires"
        names = list(self._source.questionnaires)
        for sequence in self._sequences:
            names += sequence.questionnaires
        if left_out.steps:  # A faulty step may have been meant to ask any that it mentions.
            mentioned = {word for step in left_out.steps for word in step.words}
            names += [path.stem for path in sorted(folder.glob("*.toml")) if path.stem in mentioned]
        flag_findings = self._doubts if self._source.accepts_flags_as_numbers else self.problems
        questionnaires = {}
        for name in dict.fromkeys(names):
            path = folder / f"{name}.toml"
            questionnaires[name], faulty = read_questionnaire(path, self.problems, flag_findings)
            if faulty:
                left_out.questionnaires[name] = faulty
        return questionnaires

    def _read_displays(self) -> dict[str, Display]:
        names = [name for screen in screens_with_exit(self._sequences) for name in screen.displays]
        displays = {}
        for name in dict.fromkeys(names):
            with self._collecting_problems():
                displays[name] = Display(name, self._folder)
        return displays

    def _add_models(self, study: Study, has_faulty_recommender: bool) -> Study:
        """Return the study with the models that its folder holds.

        A faulty part may be the one that decides which model is needed. In that case, the model's
        file is only checked by itself.
        """
        left_out = self._declared.left_out
        is_need_unknown = (
            has_faulty_recommender
            or any(part.key == "recommenders" for part in left_out.parts)
            or any(step.is_dropped or step.type == "ratings" for step in left_out.steps)
        )
        if is_need_unknown:
            bare_plan = study.plan.changed(recommenders={}, steps=study.plan.steps_of_type(ASSIGN))
            models.read_models(study.folder, bare_plan, study.catalogue)
            return study
        return replace(study, models=models.read_models(study.folder, study.plan, study.catalogue))

    def _add_texts(self, study: Study, file_problems: list[InputError]) -> Study:
        """Return the study with its texts and their images. Faults go to `file_problems`."""
        if self._declared.left_out.lacks("languages"):
            return study
        reader = LanguageReader(study, screens_with_exit(self._sequences), self._source)
        texts = {}
        for language in study.plan.languages:
            with self._collecting_problems():
                texts[language] = reader.read(language, file_problems)
        findings = markup_findings(reader.written, study.folder)
        for finding in {str(each): each for each in findings}.values():
            (self._doubts if isinstance(finding, Objection) else file_problems).append(finding)
        images = images_of_texts(reader.written, study.folder)
        return replace(study, texts=texts, files=frozenset(images))

    def _add_shown_files(self, study: Study, file_problems: list[InputError]) -> Study:
        """Return the study with its style, and the pages, images, sound and video of its steps."""
        folder = study.folder
        screens = [screen for sequence in self._sequences for screen in sequence.screens]
        if study.plan.steps_of_type("page"):
            study = replace(study, pages=_read_own_pages(folder / PAGES))
        study = replace(study, style=read_stylesheet(folder, self.problems, self._doubts))
        files = {*study.files, *study.style.files, *checks.cards.badge_files(study, screens)}
        files.update(path for screen in screens for path in screen.files(study))
        media_problems: list[InputError] = []
        if self._source.reads_own_columns:
            languages = study.plan.languages
            files.update(media.catalogue_media(folder, study.catalogue, languages, media_problems))
        in_media = [path for path in files if path.parent == Path(media.MEDIA)]
        clip_names = sorted(path.name for path in in_media if path.suffix.lower() in FORMATS)
        clips = {name: media.read_clip(folder, name) for name in clip_names}
        self._doubts += media.media_doubts(folder, list(clips.values()))
        study = replace(study, files=frozenset(files), clips=clips)
        file_problems += media_problems
        if not media_problems:  # A faulty file could be the very one that a step lacks.
            file_problems += self._as_errors(checks.steps.nothing_to_play(study, screens))
        return study

    def _check(
        self, study: Study, file_problems: list[InputError], recommender_findings: list[Finding]
    ) -> None:
        """Check the parts of the study against each other, and report the faults of their own."""
        experiment = self._sequences[0]
        left_out = self._declared.left_out
        self._follow_ons = FollowOns(
            left_out,
            study,
            experiment,
            recommender_findings,
            needs_items=not self._absent_catalogue,
        )

        self.problems += filter(self.stands_alone, file_problems)
        problems = [*recommender_findings, *checks.problems_in(study, self._sequences)]
        answers = [AnswerChecks(study, sequence, left_out) for sequence in self._sequences]
        # The pilot shares the entry questions, whose faults it need not repeat.
        problems += list(answers[0].problems()) or [
            p for each in answers[1:] for p in each.problems()
        ]
        self.problems += self._as_errors(problems)
        self._doubts += self._as_errors(answers[0].doubts())

        if self._source.reads_own_columns:
            self._doubts += ambiguous_numbers(study.catalogue, self._folder / "items.csv")
        self._doubts += self._as_errors(
            (place, message)
            for place, message in checks.doubts_in(study, self._sequences)
            if place.partition(".")[0] not in self._source.implied_sections
        )
        self._doubts += pool_objections(study, experiment)
        if not self.problems:
            self._doubts += short_lists(study, experiment)
        self._doubts += questionnaire_doubts(study, experiment, left_out)

    def _as_errors(self, findings: Iterable[Finding]) -> list[InputError]:
        """Return the findings, except mere consequences, with their places in study.toml."""
        return [
            InputError(message, file=self._settings_file, place=self._place_in_file(place))
            for place, message in findings
            if not self._is_follow_on(place)
        ]

    def _place_in_file(self, place_in_plan: str) -> str:
        places = {**self._declared.places, **self._source.places}
        for start in sorted(places, key=len, reverse=True):
            if f"{place_in_plan}.".startswith(f"{start}."):
                return places[start] + place_in_plan.removeprefix(start)
        return place_in_plan


def _languages_as_written(content: dict[str, Any]) -> list[str]:
    """Return the languages of an unchecked study.toml, which the catalogue's reader needs."""
    written = content.get("languages", [])
    if not isinstance(written, list):
        written = [written]
    return [str(language) for language in written]


def _read_own_pages(folder: Path) -> dict[str, bytes]:
    """Return the files in pages/ by name. A file that is too large is read only far enough."""
    pages = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            with path.open("rb") as file:
                name = composed(path.relative_to(folder).as_posix())
                pages[name] = file.read(MAX_PAGE_BYTES + 1)
    return pages


def with_recommenders(study: Study) -> Study:
    """Return the study with its recommenders built, unless it has none or still lacks a model."""
    if study.models.missing or not study.plan.recommenders:
        return study
    choice_model = study.models.choice
    if choice_model and not choice_model.groups:
        study = _without_debiased_arms(study)
    arms = Recommenders(study.plan.recommenders, study.resources)
    _try_debiasing_methods(arms)
    return replace(study, recommender=arms)


def _without_debiased_arms(study: Study) -> Study:
    """Drop the arms that a model without groups cannot serve, so that the others can still run.

    An InputError is raised if no arm is left, or if a step names one of the dropped ones.
    """
    dropped = models.arms_needing_groups(study.plan)
    plan = models.without_arms(study.plan, dropped)
    refusal = InputError(NO_GROUPS, file=study.folder / MODEL_FILE)
    if plan is None or not plan.recommenders:
        raise refusal
    if set(dropped).intersection(Sequence(plan, EXPERIMENT).recommenders):
        raise refusal
    shown = Sequence(study.plan, EXPERIMENT).recommenders
    return replace(study, plan=plan, dropped_arms=tuple(arm for arm in dropped if arm in shown))


def _try_debiasing_methods(arms: Recommenders) -> None:
    """Run each de-biasing method once, so that a faulty one stops the launch, not a participant."""
    model = arms.inputs.choice_model
    if model is None:
        return
    debiased = [
        name
        for name, spec in arms.specs.items()
        if spec.type == "logit" and "debias" in spec.settings
    ]
    items = arms.inputs.catalogue.ids
    for group in (*model.groups, None):
        person = arms.for_person(Profile([(items[:2], items[0])], group=group), seed=0)
        for name in debiased:
            person.ranking(name, 1)
