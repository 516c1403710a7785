"""The report of `recstudy adjust`, with its tables and figure."""

from pathlib import Path

import pandas as pd

from recommender_core.analysis.report.layout import for_readers
from recommender_core.files.reports.figures import svg_of
from recommender_core.files.reports.report import Report
from recommender_core.files.tables.writing import write_table
from recommender_core.papers.anchoring.adjusting import slopes, wording
from recommender_core.papers.anchoring.adjusting.adjustments import ADJUSTMENTS, BIASED
from recommender_core.papers.anchoring.adjusting.experiments import SCORED_ON
from recommender_core.papers.anchoring.adjusting.figure import sweep_figure
from recommender_core.papers.anchoring.adjusting.results import SWEEP, AdjustmentResults
from recommender_core.papers.anchoring.adjusting.selection import is_anchored
from recommender_core.papers.anchoring.adjusting.wording import label

FIGURES = ("figures/sweep.svg", "figures/sweep.png")


def write_results(results: AdjustmentResults, folder: Path) -> list[str]:
    """Returns what the researcher should hear."""
    selected = results.selected
    (folder / "tables").mkdir()
    for name, table in results.tables.items():
        labelled = table.assign(simulated=1) if selected.simulated else table
        write_table(folder / "tables" / f"{name}.csv", list(labelled), labelled.itertuples(False))
    report = Report(f"Post-hoc rating adjustment: {selected.study or 'an empty export'}")
    report.warnings += selected.warnings
    report.text(wording.SOURCE)
    _sample(report, results)
    _anchoring(report, results)
    _adjustments(report, results)
    _first_experiment(report, results)
    _second_experiment(report, results, folder)
    report.write(folder / "report.html")
    return [*report.warnings, *selected.private_notes]


def _table(report: Report, frame: pd.DataFrame, caption: str) -> None:
    frame, headers = for_readers(frame)
    report.table(frame, caption, headers=headers)


def _sample(report: Report, results: AdjustmentResults) -> None:
    selected, ratings = results.selected, results.selected.ratings
    report.section("Sample")
    counts = {"Included": ratings["participant"].nunique()} | selected.excluded
    report.table(pd.DataFrame(counts.items(), columns=["Participants", "n"]), "Who counts")
    if selected.anchored.empty:
        report.warning(
            "No included participant rated an item beside a prediction, so nothing can be "
            "estimated. Test, demo and bot sessions count only with --include-tests."
        )
    elif (people := len(results.adjuster.slopes)) > results.experiments.people:
        report.note(
            f"Slopes and adjusted ratings cover all {people:,} participants. The experiments use "
            f"{results.experiments.people:,} of them, drawn at random; see --max-participants."
        )


def _anchoring(report: Report, results: AdjustmentResults) -> None:
    adjuster = results.adjuster
    report.section("Anchoring")
    report.text(wording.SLOPES)
    _table(report, results.tables["alpha"], "The anchoring slope α, with uncorrected p-values")
    if pd.isna(estimate := adjuster.overall.alpha):
        report.note(
            f"α cannot be estimated. That needs {slopes.MIN_PEOPLE} participants, each with four "
            "or more anchored ratings, some of them beside an altered prediction, and "
            "ratings that vary."
        )
    elif not 0 <= estimate < 1 and results.plan.alpha is None:
        report.warning(
            f"The estimated slope is {estimate:.3f}, outside [0, 1), so the global adjustment "
            "leaves every rating as submitted. --alpha sets another."
        )
    counts = adjuster.slopes["status"].value_counts().reindex(slopes.STATUSES, fill_value=0)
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


def _adjustments(report: Report, results: AdjustmentResults) -> None:
    plan, variant, alpha = results.plan, results.plan.variant, results.adjuster.alpha
    report.section("Adjustments")
    for name, rule in wording.RULES.items():
        report.text(f"{label(name)}: {rule}")
    origin = "as estimated" if plan.alpha is None else "as set by --alpha"
    settings = [
        f"The global α is {alpha:.3f}, {origin}." if pd.notna(alpha) else "There is no global α.",
        f"Only ratings over {variant.tolerance:g} from the value shown are adjusted."
        * bool(variant.tolerance),
        f"Ratings are only moved {variant.direction}." * (variant.direction != "both"),
        f"Results are rounded to steps of {variant.round_to:g}." * bool(variant.round_to),
        "Every result is cut to fit the scale.",
    ]
    report.text(" ".join(filter(None, settings)))
    table = results.tables["adjusted_ratings"]
    if len(rows := table[is_anchored(table)]):
        values = rows[list(ADJUSTMENTS)].rename(columns=label)
        change = values.sub(rows["rating"], axis=0).abs()
        ends = values.isin(results.adjuster.scale) & (change > 0)
        summary = {
            "Changed": (change > 0).sum(),
            "Moved to an end of the scale": ends.sum(),
            "Mean size of change": change.mean(),
            "SD of ratings": values.std(),
        }
        caption = f"The {len(rows):,} anchored ratings; their SD was {rows['rating'].std():.3f}"
        report.table(pd.DataFrame(summary).reset_index(names="Adjustment"), caption)


def _cannot_run(report: Report, results: AdjustmentResults, protocol: str) -> bool:
    if missing := protocol not in results.experiments.tests:
        report.note(
            f"{label(protocol)} cannot be run. It needs {slopes.MIN_PEOPLE} participants with "
            f"anchored ratings, and {SCORED_ON[protocol]} ratings to score on."
        )
    return missing


def _by_algorithm(rows: pd.DataFrame) -> pd.DataFrame:
    wide = rows.pivot_table("rmse", "algorithm", "training", sort=False)
    return wide.rename(index=label, columns=label).reset_index(names="Algorithm")


def _first_experiment(report: Report, results: AdjustmentResults) -> None:
    experiments, samples = results.experiments, results.plan.samples
    report.section("Unbiased, biased and adjusted training data (the paper's Table 1)")
    if experiments.can_sample:
        sizes = " to ".join(map(str, sorted({experiments.sizes.min(), experiments.sizes.max()})))
        report.text(
            f"Each of {samples} samples (seed {results.plan.seed}) trains on {sizes} rating(s) by "
            f"each of {experiments.people:,} participants. {wording.TESTS}"
        )
    elif experiments.tests:
        report.note("This cannot be run. It needs two initial ratings per person, to split them.")
        return
    for protocol in results.plan.protocols:
        if _cannot_run(report, results, protocol):
            continue
        report.text(wording.PROTOCOLS[protocol])
        accuracy, pairs = (
            table[table["protocol"] == protocol].drop(columns="protocol")
            for table in (results.tables["accuracy"], results.tables["contrasts"])
        )
        wide = _by_algorithm(accuracy)
        rmse = wide.drop(columns="Algorithm")
        wide["Lowest, untested"] = [
            ", ".join(row.index[row == row.min()]) for _, row in rmse.iterrows()
        ]
        report.table(wide, f"{label(protocol)}: mean RMSE by training data")
        pairs = _against_biased(pairs)
        _table(report, pairs, f"{label(protocol)}: RMSE minus that of biased data")
        report.text(wording.conclusion(pairs))


def _against_biased(pairs: pd.DataFrame) -> pd.DataFrame:
    swap = pairs["training"] == BIASED
    turned = pairs.assign(
        algorithm=pairs["algorithm"].map(label),
        training=pairs["training"].mask(swap, pairs["against"]).map(label),
        difference=pairs["difference"].mask(swap, -pairs["difference"]),
    )
    return turned[swap | (pairs["against"] == BIASED)].drop(columns="against")


def _second_experiment(report: Report, results: AdjustmentResults, folder: Path) -> None:
    report.section("The sweep over α (the paper's Figure 2)")
    sweep = results.tables["sweep"]
    if len(sweep):
        report.text(wording.SWEEP)
        figure = sweep_figure(sweep, results.adjuster.alpha, simulated=results.selected.simulated)
        (folder / "figures").mkdir()
        (folder / FIGURES[0]).write_bytes(svg := svg_of(figure))
        figure.savefig(folder / FIGURES[1])
        report.figure(svg, "RMSE by adjustment. A dotted line marks the global α")
    for protocol in results.plan.protocols:
        if not _cannot_run(report, results, protocol):
            rows = sweep[sweep["protocol"] == protocol]
            swept = rows["training"] == SWEEP
            best = rows[swept].set_index("alpha").groupby("algorithm", sort=False)["rmse"].idxmin()
            wide = _by_algorithm(rows[~swept]).assign(**{"α of the lowest RMSE": best.to_numpy()})
            report.table(wide, f"{label(protocol)}: RMSE", {"α of the lowest RMSE": 1})
