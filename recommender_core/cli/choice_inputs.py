"""The options that `evaluate` and `tune` share, and the data that they name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from recommender_core.errors import InputError

if TYPE_CHECKING:
    from recommender_core.experiment.loaded_study import Study
    from recommender_core.files.catalogue import Catalogue
    from recommender_core.tools.training.inputs import ChoiceData, Selection

Choices = Annotated[Path, typer.Option(help="Choices, or a pilot's export.")]
Items = Annotated[Path | None, typer.Option(help="The catalogue, unless --study gives it.")]
Users = Annotated[Path | None, typer.Option(help="Each user's group.")]
Groups = Annotated[
    tuple[str, str] | None, typer.Option(metavar="A B", help="The two groups to compare.")
]
StudyName = Annotated[
    str | None, typer.Option(help="Take the catalogue, groups and settings from this study.")
]
Simulated = Annotated[
    bool, typer.Option("--simulated", help="Label the results as from simulated data.")
]


class Inputs(NamedTuple):
    data: "ChoiceData"
    catalogue: "Catalogue"
    study: "Study | None"


def read_inputs(
    choices: Path,
    items: Path | None,
    users: Path | None,
    rankings: Path | None,
    groups: tuple[str, str] | None,
    study_name: str | None,
    selection: "Selection",
    simulated: bool,
) -> Inputs:
    from recommender_core.files.catalogue import read_catalogue
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.training.inputs import read_choice_data

    if groups and groups[0].casefold() == groups[1].casefold():
        raise InputError("--groups needs two different labels.")
    study, labels = None, tuple(groups or ())
    if study_name and not items:
        study = load_study(find_study(study_name), with_model=False)
        if not study.plan.steps_of_type("choices"):
            raise InputError(f"{study.name} has no choices, so it takes no --choices.")
        catalogue, selection = study.catalogue, replace(selection, study=study.name)
        labels = labels or (study.plan.groups.labels if study.plan.groups else ())
    elif items and not study_name:
        catalogue = read_catalogue(items)
    else:
        raise InputError("Give the catalogue with either --items FILE or --study STUDY.")
    data = read_choice_data(choices, catalogue.ids, users, rankings, labels, selection)
    if groups and data.groups is None:
        raise InputError("--groups needs users of both groups. Name their file with --users.")
    return Inputs(replace(data, simulated=simulated or data.simulated), catalogue, study)
