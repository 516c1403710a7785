"""Define the commands that train a study's models, tune them and evaluate them offline."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError
from recommender_core.files.results import new_folder

if TYPE_CHECKING:
    from recommender_core.files.catalogue import Catalogue
    from recommender_core.models.fitting.inputs import ChoiceData
    from recommender_core.study import Study
    from recommender_core.tools.training.sources import DataSelection

ChoicesFile = Annotated[Path | None, typer.Option(help="A table of choices, or a pilot's export.")]
RatingsFile = Annotated[Path | None, typer.Option(help="A table of ratings, or a pilot's export.")]
InteractionsFile = Annotated[Path | None, typer.Option(help="A table of clicks or purchases.")]
ItemsFile = Annotated[Path | None, typer.Option(help="The catalogue, unless --study gives it.")]
UsersFile = Annotated[Path | None, typer.Option(help="A table of each user's group.")]
GroupLabels = Annotated[
    tuple[str, str] | None, typer.Option(metavar="A B", help="The two groups to compare.")
]
RatingRange = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LOW HIGH", help="The scale of --ratings. Other numbers are left out."),
]
IsSimulated = Annotated[
    bool, options.flag("--simulated", "Label the results as from simulated data.")
]


def train(
    study: options.StudyArgument,
    choices: ChoicesFile = None,
    users: UsersFile = None,
    ratings: RatingsFile = None,
    seed: options.Seed = 0,
    simulated: Annotated[
        bool, options.flag("--simulated", "Label the model as a demo from simulated data.")
    ] = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    interactions: InteractionsFile = None,
    vectors: Annotated[Path | None, typer.Option(help="Item vectors trained elsewhere.")] = None,
    texts: Annotated[bool, options.flag("--texts", "Train on the catalogue's texts.")] = False,
    text_model: Annotated[
        str | None,
        typer.Option(help="The sentence model for --texts: a folder, or a Hugging Face name."),
    ] = None,
    scale: RatingRange = None,
) -> None:
    """Train the models that the study's recommenders need, and say what they are worth."""
    from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.training.installing import install_models
    from recommender_core.tools.training.sources import DataSelection, Sources
    from recommender_core.tools.training.study_models import train_models

    _check_scale(scale, ratings)
    if texts and not text_model:
        text_model = DEFAULT_MODEL
    if text_model:
        options.require_extra("texts", "onnxruntime", "tokenizers", "huggingface_hub")
    loaded = load_study(find_study(study), with_model=False)
    left_out = options.ids_in(leave_out)
    sources = Sources(
        choices=choices,
        ratings=ratings,
        interactions=interactions,
        vectors=vectors,
        text_model=text_model or None,
        users=users,
        selection=DataSelection(loaded.name, session or (), include_tests, left_out, scale),
        simulated=simulated,
        seed=seed,
    )
    trained = train_models(loaded, sources)
    install_models(loaded, {path: model for model, path, _ in trained})
    for model, path, notes in trained:
        print(f"Wrote {path} ({model.fingerprint}) from {model.provenance.summary()}.")
        for line in (*notes, *model.provenance.cautions):
            print(line)
    options.warn_of_other_code(loaded.folder)


def tune(
    choices: Annotated[Path, typer.Option(help="A table of choices, or a pilot's export.")],
    items: ItemsFile = None,
    users: UsersFile = None,
    groups: GroupLabels = None,
    study: Annotated[
        str | None, typer.Option(help="Take the catalogue, groups and settings from this study.")
    ] = None,
    write: Annotated[
        bool, options.flag("--write", "Put the result into the study's study.toml.")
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
    simulated: IsSimulated = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
) -> None:
    """Choose dimensions and penalties by Bayesian optimisation."""
    options.require_extra("train", "optuna")
    from recommender_core.tools.training.sources import DataSelection

    if write and not study:
        raise InputError("--write needs a study to write into. Name it with --study.")
    selection = DataSelection(None, session or (), include_tests, options.ids_in(leave_out))
    data, catalogue, loaded = _read_choice_inputs(
        choices, items, users, None, groups, study, selection, simulated
    )

    # optuna is slow to import, so bad input is refused first.
    from recommender_core.files.reports.progress import with_progress
    from recommender_core.files.tables.writing import write_table
    from recommender_core.models.fitting.tuning import search_settings, tuning_data
    from recommender_core.tools.training.settings_file import write_training

    for_tuning = tuning_data(data, catalogue, share)
    tried = list(
        with_progress(search_settings(for_tuning, trials, patience, seed), trials, "Trials")
    )
    best = min(tried, key=lambda trial: trial.loss)

    ending = "Stopped early after" if len(tried) < trials else "Ran"
    kind = "simulated choices" if data.simulated else "choices"
    print(
        *data.notes,
        f"{ending} {len(tried)} trial(s) on "
        f"{len(for_tuning.data.choices):,} of {len(data.choices):,} {kind}. "
        f"Loss per held-out choice: {best.loss:.4f}, and {tried[0].loss:.4f} with the defaults.",
        "\n[training]",
        *(f"{name} = {value}" for name, value in best.settings),
        "",
        sep="\n",
    )
    if out:
        rows = [
            {"trial": number, **dict(settings), "loss": loss, "simulated": data.simulated}
            for number, (settings, loss) in enumerate(tried, start=1)
        ]
        with new_folder(out) as draft:
            write_training(best.settings, draft / "training.toml")
            write_table(draft / "trials.csv", list(rows[0]), (row.values() for row in rows))
        print(f"Wrote {out / 'training.toml'}. Give it to `recstudy evaluate` with --training.")
    if write and loaded:
        write_training(best.settings, loaded.folder / "study.toml")
        print(f"Wrote {loaded.folder / 'study.toml'}. Run `recstudy train` for a model to match.")
    if not (out or write):
        print("Copy this into study.toml, with tuning_share, or run again with --write or --out.")


def evaluate(
    out: options.Out,
    study: Annotated[str | None, typer.Option(help="Compare this study's arms.")] = None,
    choices: ChoicesFile = None,
    ratings: RatingsFile = None,
    interactions: InteractionsFile = None,
    items: ItemsFile = None,
    users: UsersFile = None,
    rankings: Annotated[
        Path | None, typer.Option(help="Users' own rankings. Without, held-out choices are scored.")
    ] = None,
    groups: GroupLabels = None,
    training: Annotated[
        Path | None, typer.Option(help="The training.toml that `recstudy tune` wrote.")
    ] = None,
    centre: Annotated[
        Literal["midpoint", "population"] | None,
        typer.Option(help="The centre of deconfounding. Default: the study's, or population."),
    ] = None,
    repetitions: Annotated[
        int | None, typer.Option(min=1, max=1000, help="How many splits. Default: 100.")
    ] = None,
    seed: options.Seed = 0,
    jobs: Annotated[int, typer.Option(min=1, max=32, help="Processes that share the work.")] = 1,
    simulated: IsSimulated = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    scale: RatingRange = None,
    plugins: options.Plugins = None,
) -> None:
    """Compare a study's arms, and with --choices the de-biasing methods, before anyone is paid."""
    from recommender_core.models.plugins.budget import CallBudget
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.evaluation.arms import PEOPLE_TO_EVALUATE
    from recommender_core.tools.evaluation.evaluate import evaluate_on_choices, evaluate_study
    from recommender_core.tools.training.settings_file import read_training
    from recommender_core.tools.training.sources import DataSelection, Sources

    data_files = [file for file in (choices, ratings, interactions) if file]
    if len(data_files) > 1:
        raise InputError("Give only one of --choices, --ratings and --interactions.")
    if plugins and not study:
        raise InputError("--plugins has an effect only with --study. Remove it.")
    _check_scale(scale, ratings)
    selection = DataSelection(None, session or (), include_tests, options.ids_in(leave_out), scale)
    with CallBudget(plugins, people=PEOPLE_TO_EVALUATE):
        if choices:
            data, catalogue, loaded = _read_choice_inputs(
                choices, items, users, rankings, groups, study, selection, simulated
            )
            settings = read_training(training) if training else None
            lines = evaluate_on_choices(
                out, data, catalogue, loaded, settings, centre, repetitions or 100, seed, jobs
            )
        else:
            if not study:
                raise InputError("Name a study with --study, or give --choices and --items.")
            only_with_choices = {
                "--items": items,
                "--rankings": rankings,
                "--groups": groups,
                "--training": training,
                "--centre": centre,
                "--repetitions": repetitions,
                "--jobs": jobs > 1,
            }
            for flag, value in only_with_choices.items():
                if value:
                    raise InputError(f"{flag} has an effect only with --choices. Remove it.")
            sources = Sources(
                ratings=ratings,
                interactions=interactions,
                users=users,
                selection=selection,
                simulated=simulated,
                seed=seed,
            )
            lines = evaluate_study(out, load_study(find_study(study), with_model=False), sources)
    print(*lines, sep="\n")


def _check_scale(scale: tuple[float, float] | None, ratings: Path | None) -> None:
    """Check that `--scale` comes with `--ratings`, and names two finite numbers in rising order."""
    if not scale:
        return
    if not ratings:
        raise InputError("--scale has an effect only with --ratings. Remove it.")
    lowest, highest = scale
    if not -math.inf < lowest < highest < math.inf:
        raise InputError("--scale takes the lowest rating and then the highest, such as 1 10.")


def _read_choice_inputs(
    choices: Path,
    items: Path | None,
    users: Path | None,
    rankings: Path | None,
    groups: tuple[str, str] | None,
    study_name: str | None,
    selection: "DataSelection",
    simulated: bool,
) -> tuple["ChoiceData", "Catalogue", "Study | None"]:
    """Read the choices and the catalogue that the options of `tune` and `evaluate` name.

    The catalogue comes from `--items` or from `--study`. With `--items`, the study is None.
    """
    from recommender_core.experiment.trained_models import CHOICE_MODEL
    from recommender_core.files.catalogue import read_catalogue
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.training.reading import read_choice_data

    if groups and groups[0].casefold() == groups[1].casefold():
        raise InputError("--groups needs two different labels.")
    study = None
    labels = tuple(groups or ())
    if study_name and not items:
        study = load_study(find_study(study_name), with_model=False)
        if not (study.plan.steps_of_type("choices") or CHOICE_MODEL in study.models.needed):
            raise InputError(f"{study.name} has no choices, so it takes no --choices.")
        catalogue = study.catalogue
        selection = replace(selection, study=study.name)
        if not labels and study.plan.groups:
            labels = study.plan.groups.labels
    elif items and not study_name:
        catalogue = read_catalogue(items)
    else:
        raise InputError("Give the catalogue with either --items FILE or --study STUDY.")
    data = read_choice_data(choices, catalogue.ids, users, rankings, labels, selection)
    if groups and data.groups is None:
        raise InputError("--groups needs users of both groups. Name their file with --users.")
    return replace(data, simulated=simulated or data.simulated), catalogue, study
