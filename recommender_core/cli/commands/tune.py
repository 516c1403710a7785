from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import choice_inputs, options
from recommender_core.cli.extras import require_extra
from recommender_core.errors import InputError
from recommender_core.files.project import check_folder, new_folder


def command(
    choices: choice_inputs.Choices,
    items: choice_inputs.Items = None,
    users: choice_inputs.Users = None,
    groups: choice_inputs.Groups = None,
    study: choice_inputs.StudyName = None,
    write: Annotated[
        bool, typer.Option("--write", help="Put the result into the study's study.toml.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A folder for training.toml and trials.csv.")
    ] = None,
    share: Annotated[
        float,
        typer.Option(min=0, max=0.5, help="The share of users that `evaluate` will not score."),
    ] = 0.33,
    trials: Annotated[int, typer.Option(min=1, max=300, help="At most this many trials.")] = 60,
    patience: Annotated[
        int, typer.Option(min=1, max=300, help="Stop after this many trials without progress.")
    ] = 15,
    seed: options.Seed = 0,
    simulated: choice_inputs.Simulated = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
) -> None:
    """Choose dimensions and penalties by Bayesian optimisation."""
    require_extra("train", "optuna")
    from recommender_core.tools.training.inputs import Selection

    if write and not study:
        raise InputError("--write needs a study to write into. Name it with --study.")
    if out:
        check_folder(out)
    selection = Selection(None, session or (), include_tests, options.ids_in(leave_out))
    data, catalogue, loaded = choice_inputs.read_inputs(
        choices, items, users, None, groups, study, selection, simulated
    )

    from recommender_core.files.reports.progress import with_progress
    from recommender_core.files.tables.writing import write_table
    from recommender_core.tools.training.settings_file import write_training
    from recommender_core.tools.training.tuning import search, tuning_data

    apart = tuning_data(data, catalogue, share)
    tried = list(with_progress(search(apart, trials, patience, seed), trials, "Trials"))
    best = min(tried, key=lambda trial: trial.loss)
    print(
        *data.notes,
        f"{'Stopped early after' if len(tried) < trials else 'Ran'} {len(tried)} trial(s) on "
        f"{len(apart.data.choices):,} of {len(data.choices):,} "
        f"{'simulated ' * data.simulated}choices. "
        f"Loss per held-out choice: {best.loss:.4f}, and {tried[0].loss:.4f} with the defaults.",
        "\n[training]",
        *(f"{name} = {value}" for name, value in best.settings),
        "",
        sep="\n",
    )
    if out:
        with new_folder(out) as draft:
            write_training(best.settings, draft / "training.toml")
            rows = [
                {"trial": number, **dict(settings), "loss": loss, "simulated": data.simulated}
                for number, (settings, loss) in enumerate(tried, start=1)
            ]
            write_table(draft / "trials.csv", list(rows[0]), (row.values() for row in rows))
        print(f"Wrote {out / 'training.toml'}. Give it to `recstudy evaluate` with --training.")
    if write and loaded:
        write_training(best.settings, loaded.folder / "study.toml")
        print(f"Wrote {loaded.folder / 'study.toml'}. Run `recstudy train` for a model to match.")
    if not (out or write):
        print("Copy this into study.toml, with tuning_share, or run again with --write or --out.")
