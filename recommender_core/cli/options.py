"""Declare the arguments and options that several commands share, and check what they need."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from recommender_core.errors import InputError
from recommender_core.files.extras import how_to_install


def flag(name: str, help_text: str) -> Any:
    """Declare an option without a value. By default, the help would show it with `<bool>`."""
    return typer.Option(name, metavar="", help=help_text)


def repeatable(value: str, help_text: str) -> Any:
    """Declare an option that may be given several times, each with one `value` such as <path>."""
    return typer.Option(metavar=value, help=f"{help_text} Repeatable.")


StudyArgument = Annotated[str, typer.Argument(help="A name under studies/, or a study's folder.")]
ExportArgument = Annotated[
    Path, typer.Argument(help="The admin's complete export, or a folder that holds it.")
]
Out = Annotated[Path, typer.Option(help="The folder to write to.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")
]
WhichStudy = Annotated[str | None, typer.Option(help="Which study, if the export has several.")]
StudyFolder = Annotated[
    Path | None, typer.Option(help="The study's folder, if it is not under studies/.")
]
Sessions = Annotated[list[str] | None, repeatable("<code>", "Use only this session.")]
IncludeTests = Annotated[bool, flag("--include-tests", "Also use test, demo and bot sessions.")]
Plugins = Annotated[
    Literal["real", "stand-in", "stand-in-notes"] | None,
    typer.Option(
        help="Make all calls to slow or paid plug-ins, or use a stand-in for every plug-in, or "
        "only for those that write notes.",
        show_default="stop after a few slow or paid calls",
    ),
]
LeaveOut = Annotated[
    list[Path] | None,
    repeatable("<path>", "Leave out the panel IDs, participant codes or users in this file."),
]


def ids_in(files: list[Path] | None) -> set[str]:
    """Return the IDs of all the people whom the `--leave-out` files name."""
    from recommender_core.files.training_data.leaving_out import read_ids

    ids: set[str] = set()
    for file in files or ():
        ids.update(read_ids(file))
    return ids


def warn_of_other_code(study_folder: Path) -> None:
    """Warn if the project's server runs other code, which may refuse what a command has written."""
    from recommender_core.study.folders import other_code_in_project

    warning = other_code_in_project(study_folder)
    if warning:
        print(f"Warning: {warning}")


def require_extra(extra: str, *modules: str) -> None:
    """Check that the modules of an optional extra are installed, or say how to install them."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"This needs {how_to_install(module, extra)}")
