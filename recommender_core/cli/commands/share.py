from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options


def command(
    export: options.ExportArgument,
    out: options.Out,
    study: options.WhichStudy = None,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    folder: Annotated[
        Path | None, typer.Option(help="The study's folder, if it is not under studies/.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(help="Leave out the answers to this question. Repeatable.")
    ] = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Keep free text. Read it before you publish it.")
    ] = False,
    with_catalogue: Annotated[
        bool,
        typer.Option(
            "--with-catalogue", help="Add items, media and models, if you may publish them."
        ),
    ] = False,
    with_rare_answers: Annotated[
        bool,
        typer.Option(
            "--with-rare-answers", help="Keep answers about themselves that few people gave."
        ),
    ] = False,
) -> None:
    """Write an anonymous package of the study and its data, for OSF or Zenodo."""
    from recommender_core.analysis.export.reader import read_export
    from recommender_core.tools.sharing.package import ShareOptions, write_package

    names = options.ids_in(leave_out)
    wishes = ShareOptions(names, drop or [], with_text, with_catalogue, folder, with_rare_answers)
    whole = read_export(export)
    messages = write_package(whole, whole.select(study, session or (), include_tests), wishes, out)
    print(f"Wrote {out}.", *messages, sep="\n")
