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
    fingerprint: Annotated[
        str | None, typer.Option(help="Use only those who arrived under this version of the study.")
    ] = None,
) -> None:
    """Analyse an export: report.html, tables/ and figures/."""
    from recommender_core.analysis.export import read_export

    names = options.ids_in(leave_out)
    whole = read_export(export)
    selected = whole.select(study, session or (), include_tests)
    if fingerprint:
        selected = selected.of_version(fingerprint)

    from recommender_core.analysis.report.writing import write_analysis

    messages = write_analysis(whole, selected, names, out)
    print(f"Wrote {out / 'report.html'}.", *messages, sep="\n")
