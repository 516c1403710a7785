"""Define the commands that make, check and maintain a project and its study folders."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError, Objection

if TYPE_CHECKING:
    from recommender_core.files.catalogue import Catalogue
    from recommender_core.models.plugins.workers import InWorkers
    from recommender_core.study import Study


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make an oTree project with both bundled studies."""
    from recommender_core.files.project import create_project

    create_project(folder)
    print(f"Wrote {folder}. In that folder, run: otree devserver")


def new(
    name: Annotated[str, typer.Argument(help="The new folder's name under studies/.")],
    source: Annotated[str, typer.Option("--from", help="The design or study to start from.")],
    items: Annotated[Path | None, typer.Option(help="A table of your own items.")] = None,
) -> None:
    """Make a study folder to edit."""
    from recommender_core.experiment.records import PILOT
    from recommender_core.files.catalogue import read_catalogue
    from recommender_core.study.creating import create_study
    from recommender_core.study.folders import NAME_RULE, STUDY_NAME, find_source, is_design
    from recommender_core.study.loading import inspect_study
    from recommender_core.study.schema import write_schema_for

    if not STUDY_NAME.fullmatch(name):
        raise InputError(f"`{name}` cannot be used. {NAME_RULE}")
    target = Path("studies", name)
    source_folder = find_source(source)
    from_design = is_design(source_folder)
    catalogue = read_catalogue(items) if items else None
    remarks = create_study(target, source_folder, catalogue, items.parent if items else Path())

    origin = f"the {'design' if from_design else 'study'} {source_folder.resolve().name}"
    print(f"Wrote {target} from {origin}. Edit its study.toml, then run: recstudy check {name}")
    if from_design:
        print("It is a design, not a replication, and its questions have not been validated.")
    if catalogue:
        _print_pool_sizes(target / "items.csv")
        _print_catalogue_doubts(catalogue, items, target)
        for remark in remarks:
            print(remark)
        if not from_design:
            print(
                f"Its texts and questionnaires still speak of the items of {source}: reword them."
            )
    elif from_design:
        print("Its items are made up, and any model is a demo. Give your own items with --items.")

    write_schema_for(target)
    options.warn_of_other_code(target)
    study, problems, _ = inspect_study(target)
    if study is None:
        print(f"It cannot run yet, for {len(problems)} reason(s). The first: {problems[0]}")
    elif study.mode == PILOT:
        print("It has no model yet, so it runs as a pilot until you run `recstudy train`.")


def _print_pool_sizes(path: Path) -> None:
    """Say how many items the catalogue at `path` has, and how many are in each pool."""
    from recommender_core.files.catalogue import POOLS, read_catalogue

    catalogue = read_catalogue(path)
    sentence = f"It has {len(catalogue.ids)} items"
    if catalogue.pools_given:
        sizes = [f"{len(catalogue.pool(pool))} for {pool}" for pool in POOLS]
        sentence += ": " + " and ".join(sizes)
    print(f"{sentence}.")


def _print_catalogue_doubts(catalogue: "Catalogue", file: Path | None, study: Path) -> None:
    """Name the columns that no page shows, and warn of cells that look like mistakes."""
    from recommender_core.experiment.content.media_formats import AUDIO, VIDEO
    from recommender_core.files.catalogue import COLUMNS
    from recommender_core.files.catalogue_doubts import catalogue_doubts
    from recommender_core.files.toml_file import read_toml

    card = read_toml(study / "study.toml").get("card")
    facts = card.get("facts", ()) if isinstance(card, dict) else ()
    shown = (*COLUMNS, AUDIO, VIDEO)
    not_shown = [column for column in catalogue.own_columns if column not in (*shown, *facts)]
    if not_shown:
        print(
            f"Kept, but not shown: {', '.join(not_shown)}. Pages read: {', '.join(shown)}, and "
            "the columns that study.toml names as `facts` under [card]."
        )
    for place, message in catalogue_doubts(catalogue):
        print(f"Warning: {InputError(message, file=file, place=place)}")


def language(
    study: options.StudyArgument,
    code: Annotated[str, typer.Argument(help="The new language, such as fr or pt-br.")],
) -> None:
    """Add a language: one file with every text of the study, ready to translate."""
    from recommender_core.study import find_study, load_study
    from recommender_core.study.creating import add_language

    folder = find_study(study)
    path = add_language(load_study(folder, with_model=False), code.lower())
    for_items = f", and add a column title_{code.lower()} to items.csv"
    print(f"Wrote {path}. Translate it{for_items if (folder / 'items.csv').exists() else ''}.")
    options.warn_of_other_code(folder)


def check(
    study: options.StudyArgument,
    strict: Annotated[
        bool, options.flag("--strict", "Fail on warnings too, as before a launch.")
    ] = False,
) -> None:
    """List every problem that would stop or spoil the study."""
    from recommender_core.experiment.records import PILOT
    from recommender_core.study import find_study

    runnable, errors, findings = _examine(find_study(study))
    # An objection bars a launch, as an error does, but the study still runs.
    errors += [finding for finding in findings if isinstance(finding, Objection)]
    warnings = [finding for finding in findings if not isinstance(finding, Objection)]
    for error in errors:
        print(f"Error: {error}")
    for warning in warnings:
        print(f"Warning: {warning}")

    counts = f"{len(errors)} error(s), {len(warnings)} warning(s)"
    if runnable is None:
        print(f"The study cannot run: {counts}.")
    elif errors:
        print(f"The study must not be launched: {counts}. Whoever has begun it can finish.")
    else:
        role = "a pilot, as it has no model" if runnable.mode == PILOT else "an experiment"
        readiness = f"Mend {len(warnings)} warning(s) before" if warnings else "It is ready for"
        print(f"{runnable.name} ({runnable.fingerprint}) runs as {role}. {readiness} a launch.")
    if errors or (strict and warnings):
        raise typer.Exit(1)


def _examine(folder: Path) -> tuple["Study | None", list[InputError], list[InputError]]:
    """Return the study (None if it cannot run), the errors that stop it, and its warnings."""
    from recommender_core.models.plugins.runners import plugins_run_by
    from recommender_core.models.plugins.workers import InWorkers
    from recommender_core.study.checks.questionnaires import can_be_passed
    from recommender_core.study.folders import NAME_RULE, STUDY_NAME
    from recommender_core.study.loading import inspect_study

    # Plug-ins run as they would on the server, so one that hangs or crashes is reported too.
    workers = InWorkers()
    with closing(workers), plugins_run_by(workers):
        study, problems, doubts = inspect_study(folder)
        errors = list(problems)
        warnings = list(doubts)
        if study and can_be_passed(study):
            errors, trial_warnings = _try_with_simulated_people(study, workers)
            warnings += trial_warnings
    if not STUDY_NAME.fullmatch(folder.resolve().name):
        errors.append(InputError(f"{NAME_RULE} Rename it.", file=folder))
    return (None if errors else study), errors, warnings


def _try_with_simulated_people(
    study: "Study", workers: "InWorkers"
) -> tuple[list[InputError], list[InputError]]:
    """Take simulated people through the study, and return the errors and the warnings."""
    from recommender_core.models.plugins.budget import CallBudget, TooManyCalls
    from recommender_core.tools.preview.plugin_trial import try_plugins

    trial = try_plugins(study, workers)
    for note in trial.notes:
        print(note)
    if trial.problems or not study.recommender:
        return trial.problems, trial.warnings

    from recommender_core.tools.evaluation.arms import arm_warnings

    # Comparing the arms makes a hundred people's lists, in which notes play no part.
    try:
        if not trial.costly:
            with CallBudget("stand-in-notes", limit=0, runner=workers):
                return [], [*trial.warnings, *arm_warnings(study)]
    except TooManyCalls:
        pass
    except InputError as error:
        return [error], trial.warnings
    print(
        "The arms' lists were not compared, because a plug-in is slow or uses the network. To "
        f"compare them, run: recstudy evaluate --study {study.name} --plugins real"
    )
    return [], trial.warnings


def schema() -> None:
    """Write study.schema.json, with which editors complete and check study.toml."""
    from recommender_core.study.schema import write_schema

    print(f"Wrote {write_schema(Path())}.")


def upgrade(study: options.StudyArgument) -> None:
    """Rewrite a study's files in the current format."""
    from recommender_core.study import find_study
    from recommender_core.study.schema import write_schema_for
    from recommender_core.study.upgrading import BACKUP, upgrade_study

    folder = find_study(study)
    upgraded = upgrade_study(folder)
    if upgraded is None:
        print(f"{folder} is in format 2 already.")
        return
    write_schema_for(folder)
    files = ", ".join(file.as_posix() for file in upgraded.files)
    print(f"Rewrote {files} in {folder}. The old files are in {folder / BACKUP}.")
    if upgraded.after.clips:
        print("Pages now play the files in the catalogue's columns `audio` and `video`.")
    print(
        f"Its fingerprint was {upgraded.before.fingerprint}, and is now "
        f"{upgraded.after.fingerprint}. If you preregistered the old one, report both."
    )
