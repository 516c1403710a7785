import re
from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options, rehearsal
from recommender_core.errors import InputError

_MAX_SIZES = 30


def command(
    study: options.StudyArgument,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to.", show_default="power_STUDY")
    ] = None,
    sizes: Annotated[
        str | None,
        typer.Option(
            help=f"Up to {_MAX_SIZES} numbers of arrivals, each from 2 to "
            f"{rehearsal.MAX_PARTICIPANTS}, such as 200,400,800.",
            show_default="eight that suit the study's effects",
        ),
    ] = None,
    repetitions: Annotated[
        int, typer.Option(min=10, max=10_000, help="Simulated studies at each size.")
    ] = 125,
    alpha: Annotated[float, typer.Option(help="The tests' level, from 0.000001 to 0.5.")] = 0.05,
    seed: options.Seed = 0,
    scenario: rehearsal.ScenarioFile = None,
    no_effects: rehearsal.NoEffects = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes.", show_default="one per core")
    ] = None,
) -> None:
    """Power by sample size for each hypothesis and main test, from simulated studies."""
    from tabulate import tabulate

    from recommender_core.files.project import new_folder
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.power.report import PowerReport
    from recommender_core.tools.power.sizes import default_sizes
    from recommender_core.tools.power.trials import require_tests, run_trials
    from recommender_core.tools.power.walk import people_to_walk, walk
    from recommender_core.tools.simulation.scenario_file import check_output, load_scenario

    if not 1e-6 <= alpha <= 0.5:
        raise InputError(f"Choose a level from 0.000001 to 0.5, not {alpha:g}.", place="--alpha")
    loaded = load_study(find_study(study))
    tried = () if sizes is None else _parsed(sizes)
    require_tests(loaded)
    assumed = load_scenario(loaded, scenario, no_effects)
    check_output(out := out or Path(f"power_{loaded.name}"), scenario)
    drawn = repetitions * max(tried, default=rehearsal.MAX_PARTICIPANTS)
    walked = walk(loaded, assumed, people_to_walk(loaded, drawn), seed)
    tried = tried or default_sizes(loaded, assumed, walked, alpha, seed)
    trials = run_trials(loaded, assumed, tried, repetitions, seed, jobs or -1, alpha, walked)
    report = PowerReport(loaded, assumed, trials, alpha, len(walked.cells))
    with new_folder(out) as draft:
        report.write(draft, seed)
    print(f"Power at alpha {alpha:g} by arrivals, from {repetitions:,} simulated studies each:\n")
    print(tabulate(report.by_size(), "keys", showindex=False, floatfmt=".2f"))
    print("\nArrivals needed, with 95% Monte Carlo intervals:\n")
    print(tabulate(report.needed(), "keys", showindex=False, disable_numparse=True))
    print()
    rehearsal.print_planted(loaded, assumed)
    for caution in report.cautions():
        print(caution)
    print(f"Wrote {out / 'report.html'}, with the plot, the tables and the assumptions.")


def _parsed(text: str) -> tuple[int, ...]:
    words, limit = text.replace(",", " ").split(), rehearsal.MAX_PARTICIPANTS
    # No leading zero, so that 1,050 is not read as two sizes.
    valid = all(re.fullmatch("[1-9][0-9]{0,5}", word) and 2 <= int(word) <= limit for word in words)
    if not valid or not 0 < len(words) <= _MAX_SIZES:
        raise InputError(
            f"Write 1 to {_MAX_SIZES} whole numbers from 2 to {limit}, with commas only between "
            f"them, such as 400,800,1200; found {text!r:.80}.",
            place="--sizes",
        )
    return tuple(sorted(set(map(int, words))))
