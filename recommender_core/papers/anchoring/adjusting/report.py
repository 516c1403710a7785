"""Write the report of `recstudy adjust`, with its tables and its figure."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report.layout import for_readers
from recommender_core.experiment.plan.labels import Labels
from recommender_core.files.reports.figures import MARKERS, PALETTE
from recommender_core.files.reports.report import Report
from recommender_core.files.reports.writer import ResultsWriter, writing_results
from recommender_core.papers.anchoring.adjusting import wording
from recommender_core.papers.anchoring.adjusting.adjustments import (
    ADJUSTMENTS,
    BIASED,
    MIN_PEOPLE,
    PER_USER,
    RECENTRED,
    SLOPE_STATUSES,
)
from recommender_core.papers.anchoring.adjusting.experiments import SCORED_ON
from recommender_core.papers.anchoring.adjusting.results import (
    SWEEP,
    SWEPT_ALPHAS,
    AdjustmentResults,
)
from recommender_core.papers.anchoring.adjusting.selection import is_anchored
from recommender_core.papers.anchoring.adjusting.wording import label

_POSITIONS_BESIDE_SWEEP = {PER_USER: 1.1, RECENTRED: 1.42}
"""Where the adjustments that have no single α stand on the figure's axis of α."""


def write_adjustment_report(results: AdjustmentResults, out: Path) -> list[str]:
    """Write the results into the folder `out`, and return what to print for the researcher."""
    selected = results.selected
    title = f"Post-hoc rating adjustment: {selected.study or 'an empty export'}"
    with writing_results(out, title, simulated=selected.simulated) as writer:
        for name, table in results.tables.items():
            writer.write_table(f"tables/{name}.csv", table)
        report = writer.report
        report.warnings += selected.warnings
        report.text(wording.SOURCE)
        _add_sample(report, results)
        _add_slopes(report, results)
        _add_adjustments(report, results)
        _add_first_experiment(report, results)
        _add_second_experiment(writer, results)
    return [*report.warnings, *selected.private_notes]


def _add_table(report: Report, frame: pd.DataFrame, caption: str) -> None:
    """Add a table of statistics, with headers that a reader understands."""
    frame, headers = for_readers(frame, Labels())
    report.table(frame, caption, headers=headers)


def _add_sample(report: Report, results: AdjustmentResults) -> None:
    """Add the section on who was included."""
    selected = results.selected
    people = len(results.adjuster.slopes)
    report.section("Sample")
    counts = {"Included": selected.ratings["participant"].nunique()} | selected.excluded
    report.table(pd.DataFrame(counts.items(), columns=["Participants", "n"]), "Who counts")
    if selected.anchored.empty:
        report.warning(
            "No included participant rated an item beside a prediction, so nothing can be "
            "estimated. Test, demo and bot sessions count only with --include-tests."
        )
    elif people > results.experiments.people:
        report.note(
            f"Slopes and adjusted ratings cover all {people:,} participants. The experiments use "
            f"{results.experiments.people:,} of them, drawn at random; see --max-participants."
        )


def _add_slopes(report: Report, results: AdjustmentResults) -> None:
    """Add the section on the pooled slopes and on people's own."""
    adjuster = results.adjuster
    estimate = adjuster.overall.alpha
    report.section("Anchoring")
    report.text(wording.SLOPES)
    _add_table(report, results.tables["alpha"], "The anchoring slope α, with uncorrected p-values")
    if pd.isna(estimate):
        report.note(
            f"α cannot be estimated. That needs {MIN_PEOPLE} participants, each with four "
            "or more anchored ratings, some of them beside an altered prediction, and "
            "ratings that vary."
        )
    elif not 0 <= estimate < 1 and results.options.alpha is None:
        report.warning(
            f"The estimated slope is {estimate:.3f}, outside [0, 1), so the global adjustment "
            "leaves every rating as submitted. --alpha sets another."
        )
    counts = adjuster.slopes["status"].value_counts().reindex(SLOPE_STATUSES, fill_value=0)
    report.table(
        counts.rename_axis("Own slope").reset_index(name="n"),
        "Participants by their own slope. Those outside [0, 1) are significant, but not used",
    )
    report.text(wording.OWN_SLOPES)
    if pd.notna(adjuster.sd_between):
        report.text(
            "Within a display, people's true slopes are estimated to differ with an SD of "
            f"{adjuster.sd_between:.3f}."
        )


def _add_adjustments(report: Report, results: AdjustmentResults) -> None:
    """Add the section on each adjustment's rule, and on how much it changed."""
    report.section("Adjustments")
    for name, rule in wording.RULES.items():
        report.text(f"{label(name)}: {rule}")
    report.text(_options_in_words(results))
    table = results.tables["adjusted_ratings"]
    rows = table[is_anchored(table)]
    if rows.empty:
        return
    values = rows[list(ADJUSTMENTS)].rename(columns=label)
    change = values.sub(rows["rating"], axis=0).abs()
    moved_to_an_end = values.isin(results.adjuster.scale) & (change > 0)
    summary = {
        "Changed": (change > 0).sum(),
        "Moved to an end of the scale": moved_to_an_end.sum(),
        "Mean size of change": change.mean(),
        "SD of ratings": values.std(),
    }
    caption = f"The {len(rows):,} anchored ratings; their SD was {rows['rating'].std():.3f}"
    report.table(pd.DataFrame(summary).reset_index(names="Adjustment"), caption)


def _options_in_words(results: AdjustmentResults) -> str:
    """Return sentences on the global α, and on which adjustments were kept."""
    variant = results.options.variant
    alpha = results.adjuster.alpha
    origin = "as estimated" if results.options.alpha is None else "as set by --alpha"
    if pd.isna(alpha):
        sentences = ["There is no global α."]
    else:
        sentences = [f"The global α is {alpha:.3f}, {origin}."]
    if variant.tolerance:
        distance = f"{variant.tolerance:g}"
        sentences.append(f"Only ratings over {distance} from the value shown are adjusted.")
    if variant.direction != "both":
        sentences.append(f"Ratings are only moved {variant.direction}.")
    if variant.round_to:
        sentences.append(f"Results are rounded to steps of {variant.round_to:g}.")
    sentences.append("Every result is cut to fit the scale.")
    return " ".join(sentences)


def _why_not_run(protocol: str) -> str:
    return (
        f"{label(protocol)} cannot be run. It needs {MIN_PEOPLE} participants with "
        f"anchored ratings, and {SCORED_ON[protocol]} ratings to score on."
    )


def _rmse_by_algorithm(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the RMSE with a row for each algorithm and a column for each kind of training data."""
    wide = rows.pivot_table("rmse", "algorithm", "training", sort=False)
    return wide.rename(index=label, columns=label).reset_index(names="Algorithm")


def _add_first_experiment(report: Report, results: AdjustmentResults) -> None:
    """Add the section that compares the kinds of training data over random samples."""
    experiments = results.experiments
    samples = results.options.samples
    report.section("Unbiased, biased and adjusted training data (the paper's Table 1)")
    if experiments.can_sample:
        fewest, most = experiments.training_sizes.min(), experiments.training_sizes.max()
        sizes = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        report.text(
            f"Each of {samples} samples (seed {results.options.seed}) trains on {sizes} "
            f"rating(s) by each of {experiments.people:,} participants. {wording.TESTS}"
        )
    elif experiments.test_sets:
        report.note("This cannot be run. It needs two initial ratings per person, to split them.")
        return
    for protocol in results.options.protocols:
        if protocol not in experiments.test_sets:
            report.note(_why_not_run(protocol))
            continue
        report.text(wording.PROTOCOLS[protocol])
        wide = _rmse_by_algorithm(_rows_of(protocol, results.tables["accuracy"]))
        rmse = wide.drop(columns="Algorithm")
        wide["Lowest, untested"] = [
            ", ".join(row.index[row == row.min()]) for _, row in rmse.iterrows()
        ]
        report.table(wide, f"{label(protocol)}: mean RMSE by training data")
        pairs = _contrasts_with_biased(_rows_of(protocol, results.tables["contrasts"]))
        _add_table(report, pairs, f"{label(protocol)}: RMSE minus that of biased data")
        report.text(wording.conclusion(pairs))


def _rows_of(protocol: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["protocol"] == protocol].drop(columns="protocol")


def _contrasts_with_biased(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs that involve biased data, labelled, and each as other minus biased."""
    is_reversed = pairs["training"] == BIASED
    turned = pairs.assign(
        algorithm=pairs["algorithm"].map(label),
        training=pairs["training"].mask(is_reversed, pairs["against"]).map(label),
        difference=pairs["difference"].mask(is_reversed, -pairs["difference"]),
    )
    return turned[is_reversed | (pairs["against"] == BIASED)].drop(columns="against")


def _add_second_experiment(writer: ResultsWriter, results: AdjustmentResults) -> None:
    """Add the section on the error by the size of the adjustment, and write its figure."""
    report = writer.report
    report.section("The sweep over α (the paper's Figure 2)")
    sweep = results.tables["sweep"]
    if len(sweep):
        report.text(wording.SWEEP)
        figure = writer.new_figure(7.5, 3.8)
        _draw_sweep(figure, sweep, results.adjuster.alpha)
        svg = writer.write_figure("figures/sweep", figure, formats=("svg", "png"))
        report.figure(svg, "RMSE by adjustment. A dotted line marks the global α")
    for protocol in results.options.protocols:
        if protocol not in results.experiments.test_sets:
            report.note(_why_not_run(protocol))
            continue
        rows = _rows_of(protocol, sweep)
        is_swept = rows["training"] == SWEEP
        by_algorithm = rows[is_swept].set_index("alpha").groupby("algorithm", sort=False)
        wide = _rmse_by_algorithm(rows[~is_swept])
        wide["α of the lowest RMSE"] = by_algorithm["rmse"].idxmin().to_numpy()
        report.table(wide, f"{label(protocol)}: RMSE", {"α of the lowest RMSE": 1})


def _draw_sweep(figure: Figure, sweep: pd.DataFrame, alpha: float) -> None:
    """Draw the paper's Figure 2, with a panel for each protocol and a dotted line at `alpha`."""
    ticks = {swept: f"{swept:g}" for swept in SWEPT_ALPHAS[::2]}
    for training, position in _POSITIONS_BESIDE_SWEEP.items():
        ticks[position] = label(training).replace(" ", "\n")
    protocols = sweep.groupby("protocol", sort=False)
    panels = figure.subplots(1, len(protocols), squeeze=False)[0]
    for axes, (protocol, scores) in zip(panels, protocols, strict=True):
        for number, (algorithm, rows) in enumerate(scores.groupby("algorithm", sort=False)):
            style = {"color": PALETTE[number], "marker": MARKERS[number], "markersize": 4}
            line = rows[rows["training"] == SWEEP]
            axes.plot(line["alpha"], line["rmse"], label=label(algorithm), linewidth=1, **style)
            nudge = (number - 1.5) * 0.03  # It keeps the algorithms' markers apart.
            positions = [position + nudge for position in _POSITIONS_BESIDE_SWEEP.values()]
            rmse = rows.set_index("training")["rmse"][list(_POSITIONS_BESIDE_SWEEP)]
            axes.plot(positions, rmse, linestyle="", **style)
        if 0 <= alpha < 1:
            axes.axvline(alpha, color="#55616e", linestyle=":", linewidth=1, label="Global α")
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set(title=label(protocol), xlabel="Global α (0 is no adjustment)", ylabel="RMSE")
        axes.grid(axis="y")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
