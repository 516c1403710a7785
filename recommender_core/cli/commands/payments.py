from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options


def command(
    export: options.ExportArgument,
    prolific: Annotated[
        list[Path] | None, typer.Option(help="Prolific's demographic export. Repeatable.")
    ] = None,
    paid: Annotated[
        list[Path] | None,
        typer.Option(help="Bonuses already paid: an earlier list, or its folder. Repeatable."),
    ] = None,
    list_again: Annotated[
        bool,
        typer.Option("--list-again", help="Earlier lists that are not --paid were never sent."),
    ] = False,
    out: options.Out = Path("payments"),
    study: options.WhichStudy = None,
    folder: Annotated[
        Path | None, typer.Option(help="The study's folder, if it is not under studies/.")
    ] = None,
    session: options.Sessions = None,
    include_tests: Annotated[
        bool,
        typer.Option("--include-tests", help="Also use test, demo, bot and devserver sessions."),
    ] = False,
) -> None:
    """List whom to approve, give a bonus, credit or debrief, and compare with Prolific's list."""
    from recommender_core.analysis.export.reader import read_export
    from recommender_core.tools.payments.payout import PaymentOptions, write_payout

    wishes = PaymentOptions(
        study=study,
        sessions=session or [],
        include_tests=include_tests,
        prolific=prolific or [],
        paid=paid or [],
        list_again=list_again,
        folder=folder,
    )
    print(*write_payout(read_export(export), wishes, out), sep="\n")
