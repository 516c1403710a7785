from typing import TYPE_CHECKING, Annotated

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError, Objection

if TYPE_CHECKING:
    from recommender_core.study import Study


def command(
    study: options.StudyArgument,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on warnings too, as before a launch.")
    ] = False,
) -> None:
    """List every problem that would stop or spoil the study."""
    from recommender_core.experiment.records import PILOT
    from recommender_core.study.checks.questionnaires import can_be_passed
    from recommender_core.study.loading import NAME_RULE, STUDY_NAME, find_study, inspect_study
    from recommender_core.study.released_server import released_server_problems

    folder = find_study(study)
    loaded, problems, doubts = inspect_study(folder)
    warnings = list(doubts)
    if loaded and can_be_passed(loaded):
        of_trial = _trial_run(loaded, warnings)
        loaded, problems = None if of_trial else loaded, of_trial
    if loaded and (refusals := list(released_server_problems(folder))):
        loaded, problems = None, refusals
    if not STUDY_NAME.fullmatch(folder.resolve().name):
        loaded, problems = None, [*problems, InputError(f"{NAME_RULE} Rename it.", file=folder)]
    problems += [warning for warning in warnings if isinstance(warning, Objection)]
    warnings = [warning for warning in warnings if not isinstance(warning, Objection)]
    for label, findings in (("Error", problems), ("Warning", warnings)):
        for finding in findings:
            print(f"{label}: {finding}")
    counts = f"{len(problems)} error(s), {len(warnings)} warning(s)"
    if loaded is None:
        print(f"The study cannot run: {counts}.")
    elif problems:
        print(f"The study must not be launched: {counts}. Whoever has begun it can finish.")
    else:
        role = "a pilot, as it has no model" if loaded.mode == PILOT else "an experiment"
        readiness = f"Mend {len(warnings)} warning(s) before" if warnings else "It is ready for"
        print(f"{loaded.name} ({loaded.fingerprint}) runs as {role}. {readiness} a launch.")
    raise typer.Exit(1 if problems or (strict and warnings) else 0)


def _trial_run(study: "Study", warnings: list[InputError]) -> list[InputError]:
    """Take simulated people through the study. Returns what stops them, and adds to `warnings`."""
    from recommender_core.tools.preview.plugin_trial import try_plugins

    trial = try_plugins(study)
    warnings += trial.warnings
    for note in trial.notes:
        print(note)
    # A slow plug-in would make a hundred people's lists take minutes.
    if study.recommender and not (trial.problems or trial.warnings):
        from recommender_core.tools.evaluation.arms import arm_warnings

        try:
            warnings += arm_warnings(study)
        except InputError as error:
            return [error]
    return list(trial.problems)
