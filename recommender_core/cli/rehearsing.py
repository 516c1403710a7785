"""Define the commands that try a study out before anyone is paid."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError
from recommender_core.files.results import new_folder

if TYPE_CHECKING:
    from recommender_core.tools.simulation.statement import PlantedEffect

MAX_PARTICIPANTS = 20_000
MAX_SAMPLE_SIZES = 30

ScenarioFile = Annotated[
    Path | None,
    typer.Option(
        help="A TOML file of effects, dropouts and failed checks.",
        show_default="the study's own effects",
    ),
]
Effects = Annotated[
    Literal["smallest", "published"] | None,
    typer.Option(
        help="Assume each hypothesis's smallest effect, or the effects that the papers published.",
        show_default="smallest, but `simulate` gives a replication the published ones",
    ),
]
NoEffects = Annotated[bool, options.flag("--no-effects", "Plant no effects and no anchoring.")]


def preview(
    study: options.StudyArgument,
    out: options.Out,
    power: Annotated[
        Path | None,
        typer.Option(
            help="The folder with the result of `recstudy power`.", show_default="power_STUDY"
        ),
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """Write every screen of every condition and language, and a draft preregistration."""
    from recommender_core.experiment.duration import expected_minutes
    from recommender_core.models.plugins.budget import CallBudget
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.preview.document import preview_of
    from recommender_core.tools.preview.preregistration import preregistration_of

    with CallBudget(plugins) as budget:
        loaded = load_study(find_study(study))
        with new_folder(out) as draft:
            (draft / "preview.html").write_text(preview_of(loaded), "utf-8")
            (draft / "preregistration.md").write_text(preregistration_of(loaded, power), "utf-8")
    print(f"Wrote {out / 'preview.html'} and {out / 'preregistration.md'}.")
    print(f"It takes {expected_minutes(loaded)}. The study's fingerprint is {loaded.fingerprint}.")
    for remark in budget.remarks:
        print(remark)


def simulate(
    study: options.StudyArgument,
    out: options.Out,
    participants: Annotated[
        int, typer.Option(min=0, max=MAX_PARTICIPANTS, help="How many people arrive.")
    ] = 800,
    seed: options.Seed = 0,
    scenario: ScenarioFile = None,
    effects: Effects = None,
    no_effects: NoEffects = False,
    plugins: options.Plugins = None,
) -> None:
    """Rehearse the study with simulated participants, and write the admin's export."""
    from recommender_core.experiment.records import PILOT
    from recommender_core.files.reports.progress import with_progress
    from recommender_core.models.plugins.budget import CallBudget
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.simulation import scenario_file
    from recommender_core.tools.simulation.defaults import sources_in_words
    from recommender_core.tools.simulation.export_file import EXPORT_NAME, write_export
    from recommender_core.tools.simulation.session import Session, count_visits
    from recommender_core.tools.simulation.statement import planted_effects

    with CallBudget(plugins) as budget:
        loaded = load_study(find_study(study))
        if effects:
            scenario_file.check_source(loaded, effects, scenario, no_effects)
        assumed = scenario_file.load_scenario(loaded, scenario, no_effects, effects)
        scenario_file.check_output(out, scenario)
        _refuse_other_exports(out, EXPORT_NAME)
        budget.people = count_visits(loaded, assumed, participants)
        arrivals = Session(loaded, assumed, seed).run(participants)
        visits = list(with_progress(arrivals, participants, "Participants"))
        with new_folder(out) as draft:
            write_export(loaded, visits, draft / EXPORT_NAME)
            scenario_file.record_scenario(assumed, draft)

    print(f"Wrote {participants:,} simulated participants to {out / EXPORT_NAME}")
    for status, count in Counter(visit.person.status for visit in visits).most_common():
        # A simulated person who is still active at the end will never come back.
        label = "dropped out" if status == "active" else status.replace("_", " ")
        print(f"{count:>8,} {label}")
    sources = [*budget.remarks, *sources_in_words(loaded, assumed, for_power=False)]
    _print_effects(sources, "Planted for each hypothesis:", planted_effects(loaded, assumed), {})
    print(f"What was assumed is in {out / scenario_file.RECORD_NAME}")
    if loaded.mode == PILOT:
        print(f"{loaded.name} has no model.npz, so this was its pilot, with planted tastes.")


def _refuse_other_exports(out: Path, own_name: str) -> None:
    """Check that `out` holds no export but the simulator's own, so that real data stay apart."""
    from recommender_core.analysis.export.reader import export_table

    if not out.is_dir():
        return
    for path in out.iterdir():
        if path.name == own_name or path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            continue
        try:
            export_table(path)
        except InputError:
            continue  # This table is not an export.
        message = "Simulated data must not lie beside this export. Name another --out."
        raise InputError(message, file=path)


def power(
    study: options.StudyArgument,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to.", show_default="power_STUDY")
    ] = None,
    sizes: Annotated[
        str | None,
        typer.Option(
            help=f"Up to {MAX_SAMPLE_SIZES} numbers of arrivals, each from 2 to "
            f"{MAX_PARTICIPANTS}, such as 200,400,800.",
            show_default="eight that suit the study's effects",
        ),
    ] = None,
    repetitions: Annotated[
        int, typer.Option(min=10, max=10_000, help="Simulated studies at each size.")
    ] = 125,
    alpha: Annotated[float, typer.Option(help="The tests' level, from 0.000001 to 0.5.")] = 0.05,
    seed: options.Seed = 0,
    scenario: ScenarioFile = None,
    effects: Effects = None,
    no_effects: NoEffects = False,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, max=256, help="Processes that share the work.", show_default="one per core"
        ),
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """Estimate each test's power by sample size, from simulated studies."""
    from tabulate import tabulate

    from recommender_core.models.plugins.budget import CallBudget
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.power.report import TITLES, PowerReport
    from recommender_core.tools.power.sample_size import paragraph_for
    from recommender_core.tools.power.sizes import default_sizes
    from recommender_core.tools.power.stored_result import default_folder
    from recommender_core.tools.power.templates import collect_templates, count_template_people
    from recommender_core.tools.power.trials import families_of, run_trials
    from recommender_core.tools.simulation.defaults import sources_in_words
    from recommender_core.tools.simulation.scenario_file import (
        check_output,
        check_source,
        load_scenario,
    )

    if not 1e-6 <= alpha <= 0.5:
        raise InputError(f"Choose a level from 0.000001 to 0.5, not {alpha:g}.", place="--alpha")
    with CallBudget(plugins) as budget:
        loaded = load_study(find_study(study))
        sample_sizes = () if sizes is None else _parse_sizes(sizes)
        families = families_of(loaded)
        if effects:
            check_source(loaded, effects, scenario, no_effects)
        assumed = load_scenario(loaded, scenario, no_effects, effects or "smallest")
        if out is None:
            out = default_folder(loaded)
        check_output(out, scenario)

        people_needed = repetitions * max(sample_sizes, default=MAX_PARTICIPANTS)
        budget.people = count_template_people(loaded, people_needed)
        templates = collect_templates(loaded, assumed, budget.people, seed)
        trials = {}
        for family in families:
            tried = sample_sizes or default_sizes(loaded, assumed, templates, alpha, seed, family)
            trials[family] = run_trials(
                loaded, assumed, tried, repetitions, seed, jobs or -1, alpha, templates, [family]
            )
        report = PowerReport(loaded, assumed, trials, alpha, templates, seed)
        report.write_to(out)
        cautions = report.cautions()

    for family, tables in report.tables.items():
        studies = f"from {repetitions:,} simulated studies each"
        print(f"{TITLES[family]}: power at alpha {alpha:g} by arrivals, {studies}:\n")
        print(tabulate(tables.by_size(), "keys", showindex=False, floatfmt=".2f"))
        print("\nArrivals needed, with 95% Monte Carlo intervals:\n")
        print(tabulate(tables.needed(), "keys", showindex=False, disable_numparse=True))
        print()
    sources = sources_in_words(loaded, assumed, for_power=True)
    _print_effects(sources, "The power is for these effects:", report.effects, report.reach())
    for caution in cautions:
        print(caution)
    if report.effects:
        print(f"\nFor the preregistration: {paragraph_for(loaded, report.result)}\n")
    print(f"Wrote {out / 'report.html'}, with the plot, the tables and the assumptions.")


def _parse_sizes(text: str) -> tuple[int, ...]:
    """Return the distinct sample sizes that `--sizes` lists, in rising order."""
    words = text.replace(",", " ").split()
    if not 0 < len(words) <= MAX_SAMPLE_SIZES or not all(_is_size(word) for word in words):
        raise InputError(
            f"Write 1 to {MAX_SAMPLE_SIZES} whole numbers from 2 to {MAX_PARTICIPANTS}, with "
            f"commas only between them, such as 400,800,1200; found {text!r:.80}.",
            place="--sizes",
        )
    return tuple(sorted({int(word) for word in words}))


def _is_size(word: str) -> bool:
    # A leading zero is refused, so that 1,050 is not read as two sizes.
    return bool(re.fullmatch("[1-9][0-9]{0,5}", word)) and 2 <= int(word) <= MAX_PARTICIPANTS


def _print_effects(
    sources: list[str], heading: str, effects: list["PlantedEffect"], remarks: dict[str, str]
) -> None:
    """Say where the effects come from, and which one each hypothesis has, with any remark on it."""
    for sentence in sources:
        print(sentence)
    if effects:
        print(heading)
    for hypothesis, _, words in effects:
        print(f"  {hypothesis.name}: {words}")
        if hypothesis.name in remarks:
            print(f"    {remarks[hypothesis.name]}")
