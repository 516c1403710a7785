"""From arrival to inclusion: who was lost, where, and from which cell."""

import pandas as pd
from scipy import stats

from recommender_core.analysis.inclusion import FLAGGED, OUTSIDE_GROUPS, UNFINISHED
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import cells, cells_and_total, percent
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.sample import IN_PILOT, REASONS, Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.effect_sizes import cramers_v
from recommender_core.experiment.records import ERASED, PILOT


def flow(document: Document, sample: Sample) -> None:
    document.section("From arrival to inclusion")
    counts, remaining = sample.reasons.value_counts(), len(sample.people)
    rows = [("arrived", "Arrived", 0, remaining)]
    absent = {
        IN_PILOT: True,
        ERASED: True,
        FLAGGED: not sample.plan.quality.exclude,
        OUTSIDE_GROUPS: sample.group is None,
        "failed_comprehension": not protocol_of(sample.description).has_comprehension_check,
    }
    for reason, description in REASONS.items():
        if (excluded := int(counts.get(reason, 0))) or not absent.get(reason):
            remaining -= excluded
            rows.append((reason, description, excluded, remaining))
    rows.append(("included", "Included", 0, remaining))
    table = pd.DataFrame(rows, columns=["step", "description", "excluded", "remaining"])
    document.table("flow", table, "Exclusions; each person counts under the first rule that fits")
    withdrew = sample.withheld & (sample.reasons != IN_PILOT)
    if withdrew.any() or (sample.arrivals.participants["status"] == ERASED).any():
        document.text(
            "Someone who withdrew or was erased before reaching the end counts where they stopped, "
            "here and in their cell's attrition. Their answers are not used."
        )
    screens = sample.arrivals.participants["screen"][sample.reasons == UNFINISHED]
    stopped = screens.groupby(screens).size().reset_index(name="unfinished")
    document.table("dropout_screens", stopped, "Where those who did not finish stopped")
    if sample.factors:
        _attrition(document, sample)
        _cell_sizes(document, sample)


def _attrition(document: Document, sample: Sample) -> None:
    assigned = sample.people[sample.arrivals.participants["cell"] != ""]
    assigned = assigned[sample.arrivals.participants["mode"][assigned.index] != PILOT]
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
    if len(table) > 2:
        with document.attempt("A difference in attrition between cells"):
            _test_attrition(document, table.iloc[:-1].query("assigned > 0"))


def _test_attrition(document: Document, table: pd.DataFrame) -> None:
    counts = pd.concat([table["included"], table["assigned"] - table["included"]], axis=1)
    if len(counts) < 2:
        raise NotEstimable("fewer than two cells have participants")
    if not counts.sum().all():
        raise NotEstimable("nobody or everybody was excluded after assignment")
    test, n = stats.chi2_contingency(counts, correction=False), int(table["assigned"].sum())
    v, low, high = cramers_v(test.statistic, test.dof, n)
    row = {"n": n, "chi2": test.statistic, "df": test.dof, "p": test.pvalue}
    row |= {"v": v, "v_low": low, "v_high": high}
    document.table("attrition_test", pd.DataFrame([row]), "Attrition by cell", show=False)
    rough = " Some expected counts are below 5, so p is rough." * bool(test.expected_freq.min() < 5)
    document.text(
        f"The share excluded was {apa.significantly(test.pvalue)} different between cells, "
        f"χ²({test.dof}, N = {n}) = {apa.number(test.statistic)}, {apa.p_value(test.pvalue)}, "
        f"Cramér's V = {apa.bounded(v)}, {apa.bounded_interval(low, high)}.{rough}"
    )
    if test.pvalue < apa.LEVEL:
        document.warning("Attrition differs between cells, which can bias their comparison.")


def _cell_sizes(document: Document, sample: Sample) -> None:
    group, rows = sample.group, []
    for cell, people in cells_and_total(sample.included, sample.factors):
        labels = sample.between[group] if group else ()
        counts = {f"n_{label}": int((people[group] == label).sum()) for label in labels}
        rows.append({**cell, **counts, "n": len(people)})
    document.table("cell_sizes", pd.DataFrame(rows), "Included participants per cell")
    empty = [
        ", ".join(f"{spoken(name)}: {spoken(level)}" for name, level in cell.items())
        for cell, people in cells(sample.included, sample.between)
        if people.empty
    ]
    if empty and len(sample.included):
        document.warning(f"No included participant is in these cells: {'; '.join(empty)}.")
