from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options, rehearsal
from recommender_core.errors import InputError


def command(
    study: options.StudyArgument,
    out: options.Out,
    participants: Annotated[
        int, typer.Option(min=0, max=rehearsal.MAX_PARTICIPANTS, help="How many people arrive.")
    ] = 800,
    seed: options.Seed = 0,
    scenario: rehearsal.ScenarioFile = None,
    no_effects: rehearsal.NoEffects = False,
) -> None:
    """Rehearse the study with simulated participants, and write the admin's export."""
    from recommender_core.experiment.records import PILOT
    from recommender_core.files.project import new_folder
    from recommender_core.files.reports.progress import with_progress
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.simulation import scenario_file
    from recommender_core.tools.simulation.export_file import EXPORT_NAME, write_export
    from recommender_core.tools.simulation.session import Session

    loaded = load_study(find_study(study))
    assumed = scenario_file.load_scenario(loaded, scenario, no_effects)
    scenario_file.check_output(out, scenario)
    _refuse_other_exports(out, EXPORT_NAME)
    arrivals = Session(loaded, assumed, seed).run(participants)
    visits = list(with_progress(arrivals, participants, "Participants"))
    with new_folder(out) as draft:
        write_export(loaded, visits, draft / EXPORT_NAME)
        scenario_file.record_scenario(assumed, draft)
    print(f"Wrote {participants:,} simulated participants to {out / EXPORT_NAME}")
    for status, count in Counter(visit.person.status for visit in visits).most_common():
        print(f"{count:>8,} {status.replace('active', 'dropped_out').replace('_', ' ')}")
    rehearsal.print_planted(loaded, assumed)
    print(f"What was assumed is in {out / scenario_file.RECORD_NAME}")
    if loaded.mode == PILOT:
        print(f"{loaded.name} has no model.npz, so this was its pilot, with planted tastes.")


def _refuse_other_exports(out: Path, own_name: str) -> None:
    from recommender_core.analysis.export.reader import export_table

    for path in out.iterdir() if out.is_dir() else ():
        if path.name != own_name and path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
            try:
                export_table(path)
            except InputError:
                continue
            message = "Simulated data must not lie beside this export. Name another --out."
            raise InputError(message, file=path)
