from pathlib import Path
from typing import Annotated, Literal

import typer

from recommender_core.cli import choice_inputs, options
from recommender_core.errors import InputError
from recommender_core.files.project import check_folder


def command(
    out: options.Out,
    study: Annotated[str | None, typer.Option(help="Compare this study's arms.")] = None,
    choices: Annotated[Path | None, typer.Option(help="Choices, or a pilot's export.")] = None,
    ratings: Annotated[Path | None, typer.Option(help="Ratings, or a pilot's export.")] = None,
    interactions: Annotated[Path | None, typer.Option(help="Clicks or purchases.")] = None,
    items: choice_inputs.Items = None,
    users: choice_inputs.Users = None,
    rankings: Annotated[
        Path | None, typer.Option(help="Users' own rankings. Without, held-out choices are scored.")
    ] = None,
    groups: choice_inputs.Groups = None,
    training: Annotated[
        Path | None, typer.Option(help="The training.toml that `recstudy tune` wrote.")
    ] = None,
    centre: Annotated[
        Literal["midpoint", "population"] | None,
        typer.Option(help="Deconfounding's centre. By default the study's, or population."),
    ] = None,
    repetitions: Annotated[
        int | None, typer.Option(min=1, max=1000, help="How many splits. By default 100.")
    ] = None,
    seed: options.Seed = 0,
    jobs: Annotated[int, typer.Option(min=1, max=32, help="Processes that share the work.")] = 1,
    simulated: choice_inputs.Simulated = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    scale: options.Scale = None,
) -> None:
    """Compare a study's arms, and with --choices the de-biasing methods, before anyone is paid."""
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.evaluation import runs
    from recommender_core.tools.training.inputs import Selection
    from recommender_core.tools.training.settings_file import read_training
    from recommender_core.tools.training.sources import Sources

    check_folder(out)
    if sum(map(bool, (choices, ratings, interactions))) > 1:
        raise InputError("Give only one of --choices, --ratings and --interactions.")
    options.check_scale(scale, ratings)
    selection = Selection(None, session or (), include_tests, options.ids_in(leave_out), scale)
    if choices:
        inputs = choice_inputs.read_inputs(
            choices, items, users, rankings, groups, study, selection, simulated
        )
        settings = read_training(training) if training else None
        results = runs.on_choices(*inputs, settings, centre, repetitions or 100, seed, jobs)
    else:
        if not study:
            raise InputError("Name a study with --study, or give --choices and --items.")
        for_methods = {
            "--items": items,
            "--rankings": rankings,
            "--groups": groups,
            "--training": training,
            "--centre": centre,
            "--repetitions": repetitions,
            "--jobs": jobs > 1,
        }
        for flag in (flag for flag, value in for_methods.items() if value):
            raise InputError(f"{flag} has an effect only with --choices. Remove it.")
        sources = Sources(
            ratings=ratings,
            interactions=interactions,
            users=users,
            selection=selection,
            simulated=simulated,
            seed=seed,
        )
        results = runs.on_study(load_study(find_study(study), with_model=False), sources)
    written = results.write(out)
    print(*results.lines, sep="\n")
    for warning in results.report.warnings:
        print(f"Warning: {warning}")
    print(f"Wrote {', '.join(str(out / name) for name in written)}.")
