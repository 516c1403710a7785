"""Define the commands that turn an export into results and into a public archive."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError


def analyse(
    export: options.ExportArgument,
    out: options.Out,
    study: options.WhichStudy = None,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    fingerprint: Annotated[
        str | None, typer.Option(help="Use only those who arrived under this version of the study.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(help="Take the labels from this study folder.", show_default="studies/STUDY"),
    ] = None,
) -> None:
    """Analyse an export, and write report.html, tables/ and figures/."""
    from recommender_core.analysis.export import read_export
    from recommender_core.analysis.export.relabelling import with_current_labels

    left_out = options.ids_in(leave_out)
    whole = read_export(export)
    selected = whole.select(study, session or (), include_tests)
    if fingerprint:
        selected = selected.of_version(fingerprint)
    selected, notes = with_current_labels(selected, folder)

    # The statistics are slow to import, so bad input is refused first.
    from recommender_core.analysis.report.writing import write_analysis
    from recommender_core.papers.registry import PAPERS

    messages = write_analysis(whole, selected, left_out, out, PAPERS)
    print(f"Wrote {out / 'report.html'}.", *messages, *notes, sep="\n")


def adjust(
    export: options.ExportArgument,
    out: options.Out,
    alpha: Annotated[
        float | None, typer.Option(help="The global slope, in [0, 1). Estimated if not given.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option(help="Adjust only ratings further than this from the value shown.")
    ] = 0,
    round_to: Annotated[
        float, typer.Option(help="Round adjusted ratings to this step, such as 0.5.")
    ] = 0,
    direction: Annotated[
        Literal["both", "up", "down"], typer.Option(help="Which way a rating may be moved.")
    ] = "both",
    protocol: Annotated[
        Literal["both", "paper", "leak-free"],
        typer.Option(help="Score on the initial ratings (paper) or the controls (leak-free)."),
    ] = "both",
    samples: Annotated[
        int, typer.Option(min=2, max=200, help="How many random samples to compare.")
    ] = 30,
    max_participants: Annotated[
        int, typer.Option(min=3, max=5000, help="The most participants that the experiments use.")
    ] = 500,
    seed: options.Seed = 0,
    study: options.WhichStudy = None,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
) -> None:
    """Take the anchors' pull out of ratings, and test whether recommenders gain from it."""
    options.require_extra("adjust", "surprise")
    if alpha is not None and not 0 <= alpha < 1:
        raise InputError(f"--alpha must be at least 0 and below 1; found {alpha:g}.")

    from recommender_core.analysis.export import read_export
    from recommender_core.papers.anchoring.adjusting.experiments import SCORED_ON
    from recommender_core.papers.anchoring.adjusting.report import write_adjustment_report
    from recommender_core.papers.anchoring.adjusting.results import AdjustmentOptions, adjust
    from recommender_core.papers.anchoring.adjusting.selection import select_ratings
    from recommender_core.rating.adjustment import Variant

    chosen = read_export(export).select(study, session or (), include_tests)
    selected = select_ratings(chosen, export, options.ids_in(leave_out))
    span = selected.task.maximum - selected.task.minimum
    for name, value in (("--tolerance", tolerance), ("--round-to", round_to)):
        if value and not 0.001 <= value <= span:
            raise InputError(f"{name} must be 0, or from 0.001 to {span:g}; found {value:g}.")
    protocols = tuple(name for name in SCORED_ON if protocol in (name, "both"))
    variant = Variant(tolerance, round_to, direction)
    results = adjust(
        selected, AdjustmentOptions(alpha, variant, protocols, samples, max_participants, seed)
    )
    warnings = write_adjustment_report(results, out)

    overall = results.adjuster.overall
    estimate = "cannot be estimated" if math.isnan(overall.alpha) else f"is {overall.alpha:.3f}"
    print(
        f"Wrote {out / 'report.html'} and {out / 'tables'} from {len(selected.anchored):,} "
        f"anchored ratings by {len(results.adjuster.slopes):,} participants. Alpha {estimate}.",
        *warnings,
        sep="\n",
    )


def share(
    export: options.ExportArgument,
    out: options.Out,
    study: options.WhichStudy = None,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    folder: options.StudyFolder = None,
    drop: Annotated[
        list[str] | None, options.repeatable("<name>", "Leave out the answers to this question.")
    ] = None,
    with_text: Annotated[
        bool, options.flag("--with-text", "Keep free text. Read it before you publish it.")
    ] = False,
    with_catalogue: Annotated[
        bool,
        options.flag("--with-catalogue", "Add items, media and models, if you may publish them."),
    ] = False,
    with_rare_answers: Annotated[
        bool,
        options.flag("--with-rare-answers", "Keep answers about themselves that few people gave."),
    ] = False,
) -> None:
    """Write an anonymous package of the study and its data, for OSF or Zenodo."""
    from recommender_core.analysis.export.reader import read_export
    from recommender_core.tools.sharing.package import ShareOptions, write_package

    left_out = options.ids_in(leave_out)
    requested = ShareOptions(
        left_out, drop or [], with_text, with_catalogue, folder, with_rare_answers
    )
    whole = read_export(export)
    selected = whole.select(study, session or (), include_tests)
    messages = write_package(whole, selected, requested, out)
    print(f"Wrote {out}.", *messages, sep="\n")
