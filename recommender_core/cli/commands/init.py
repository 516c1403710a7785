from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make an oTree project with both bundled studies."""
    from recommender_core.files.project import create_project

    create_project(folder)
    print(f"Wrote {folder}. In that folder, run: otree devserver")
