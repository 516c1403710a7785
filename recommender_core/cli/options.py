"""Arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from recommender_core.errors import InputError

StudyArgument = Annotated[str, typer.Argument(help="A name under studies/, or a study's folder.")]
ExportArgument = Annotated[
    Path, typer.Argument(help="The admin's complete export, or a folder that holds it.")
]
Out = Annotated[Path, typer.Option(help="The folder to write to.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed, the same result.")]
WhichStudy = Annotated[str | None, typer.Option(help="Which study, if the export has several.")]
Sessions = Annotated[
    list[str] | None, typer.Option("--session", help="Use only this session. Repeatable.")
]
IncludeTests = Annotated[
    bool, typer.Option("--include-tests", help="Also use test, demo and bot sessions.")
]
LeaveOut = Annotated[
    list[Path] | None,
    typer.Option(help="A file of Prolific IDs, participant codes or users. Repeatable."),
]
Scale = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LOW HIGH", help="The scale of --ratings. Other numbers are left out."),
]


def check_scale(scale: tuple[float, float] | None, ratings: Path | None) -> None:
    if scale and not ratings:
        raise InputError("--scale has an effect only with --ratings. Remove it.")
    if scale and not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError("--scale takes the lowest rating and then the highest, such as 1 10.")


def ids_in(files: list[Path] | None) -> set[str]:
    from recommender_core.files.training_data.leaving_out import read_ids

    return {name for file in files or () for name in read_ids(file)}
