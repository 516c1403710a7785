"""Report the way from arrival to inclusion: who was lost, where, and from which cell."""

import numpy as np
import pandas as pd
from scipy import special

from recommender_core.analysis.inclusion import FLAGGED, OUTSIDE_GROUPS, UNFINISHED
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.cells import cells, cells_and_total, percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.times import with_rounds
from recommender_core.analysis.sample import IN_PILOT, REASONS, Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.effect_sizes import cramers_v
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.records import ERASED, FAILED_COMPREHENSION, PILOT


def report_flow(document: Document, sample: Sample) -> None:
    """Add the exclusions, the screens on which people stopped, and the attrition per cell."""
    document.section("From arrival to inclusion")
    caption = "Exclusions; each person counts under the first rule that fits"
    document.table("flow", _exclusions(sample), caption)
    withdrew = sample.withheld & (sample.reasons != IN_PILOT)
    if withdrew.any() or (sample.arrivals.participants["status"] == ERASED).any():
        document.text(
            "Someone who withdrew or was erased before reaching the end counts where they stopped, "
            "here and in their cell's attrition. Their answers are not used."
        )
    screens = sample.arrivals.participants["screen"][sample.reasons == UNFINISHED]
    stopped = with_rounds(sample, screens.groupby(screens).size().reset_index(name="unfinished"))
    document.table("dropout_screens", stopped, "Where those who did not finish stopped")
    if sample.factors:
        _report_attrition(document, sample)
        _report_cell_sizes(document, sample)


def _exclusions(sample: Sample) -> pd.DataFrame:
    """Count the people whom each rule excludes, and those who remain after it."""
    # These rules get a row only if they exclude somebody.
    unexpected = {IN_PILOT, ERASED}
    if not sample.plan.quality.exclude:
        unexpected.add(FLAGGED)
    if sample.group is None:
        unexpected.add(OUTSIDE_GROUPS)
    if FAILED_COMPREHENSION not in Outline(sample.plan).exits:
        unexpected.add(FAILED_COMPREHENSION)
    counts = sample.reasons.value_counts()
    remaining = len(sample.people)
    rows = [("arrived", "Arrived", 0, remaining)]
    for reason, description in REASONS.items():
        excluded = int(counts.get(reason, 0))
        if excluded or reason not in unexpected:
            remaining -= excluded
            rows.append((reason, description, excluded, remaining))
    rows.append(("included", "Included", 0, remaining))
    return pd.DataFrame(rows, columns=["step", "description", "excluded", "remaining"])


def _report_attrition(document: Document, sample: Sample) -> None:
    arrived = sample.arrivals.participants
    assigned = sample.people[(arrived["cell"] != "") & (arrived["mode"] != PILOT)]
    rows = []
    for cell, people in cells_and_total(assigned, sample.factors):
        unfinished = int((people["exclusion_reason"] == UNFINISHED).sum())
        included = int(people["included"].sum())
        rows.append(
            {
                **cell,
                "assigned": len(people),
                "unfinished": unfinished,
                "otherwise_excluded": len(people) - unfinished - included,
                "included": included,
                "percent_unfinished": percent(unfinished, len(people)),
                "percent_excluded": percent(len(people) - included, len(people)),
            }
        )
    table = pd.DataFrame(rows)
    document.table("attrition", table, "Attrition per cell")
    by_cell = table.iloc[:-1]  # The last row is the total.
    if len(by_cell) > 1:
        with document.attempt("A difference in attrition between cells"):
            _test_attrition(document, by_cell[by_cell["assigned"] > 0])


def _test_attrition(document: Document, table: pd.DataFrame) -> None:
    """Test by chi-squared whether the cells differ in their share of excluded people."""
    counts = pd.concat([table["included"], table["assigned"] - table["included"]], axis=1)
    if len(counts) < 2:
        raise NotEstimable("fewer than two cells have participants")
    if not counts.sum().all():
        raise NotEstimable("nobody or everybody was excluded after assignment")
    # Pearson's test is written out, because importing scipy.stats would slow every analysis.
    n, df = int(table["assigned"].sum()), len(counts) - 1
    expected = np.outer(counts.sum(axis=1), counts.sum()) / n
    chi2 = float(((counts.to_numpy() - expected) ** 2 / expected).sum())
    p = float(special.chdtrc(df, chi2))
    v, low, high = cramers_v(chi2, df, n)
    row = {"n": n, "chi2": chi2, "df": df, "p": p}
    row |= {"v": v, "v_low": low, "v_high": high}
    document.table("attrition_test", pd.DataFrame([row]), "Attrition by cell", show=False)
    text = (
        f"The share excluded was {apa.significantly(p)} different between cells, "
        f"χ²({df}, N = {n}) = {apa.number(chi2)}, {apa.p_value(p)}, "
        f"Cramér's V = {apa.bounded(v)}, {apa.bounded_interval(low, high)}."
    )
    if expected.min() < 5:
        text += " Some expected counts are below 5, so p is rough."
    document.text(text)
    if p < apa.LEVEL:
        document.warning("Attrition differs between cells, which can bias their comparison.")


def _report_cell_sizes(document: Document, sample: Sample) -> None:
    """Count the included people per cell and group, and warn of empty cells."""
    group = sample.group
    labels = sample.between[group] if group else ()
    rows = []
    for cell, people in cells_and_total(sample.included, sample.factors):
        counts = {f"n_{label}": int((people[group] == label).sum()) for label in labels}
        rows.append({**cell, **counts, "n": len(people)})
    document.table("cell_sizes", pd.DataFrame(rows), "Included participants per cell")
    words, empty = sample.plan.labels, []
    for cell, people in cells(sample.included, sample.between):
        if people.empty:
            named = (f"{words.factor(f)}: {words.level(f, level)}" for f, level in cell.items())
            empty.append(", ".join(named))
    if empty and len(sample.included):
        document.warning(f"No included participant is in these cells: {'; '.join(empty)}.")
