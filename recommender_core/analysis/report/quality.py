"""Report who was flagged for the quality of their data, and whether a verdict depends on them."""

import pandas as pd

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.inclusion import FLAGGED
from recommender_core.analysis.quality import quality_figures, quality_flags, rules_by_version
from recommender_core.analysis.report.cells import cells_and_total, percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.hypothesis_tables import HEADERS
from recommender_core.analysis.report.verdicts import caption_notes
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.prose import counted, joined

_RESULT_COLUMNS = ["n", "estimate", "se", "ci_low", "ci_high", "p", "p_holm"]
_OMNIBUS_COLUMNS = ["F", "df_effect", "df"]
_SHOWN_COLUMNS = (
    "name",
    "sample",
    "n",
    "estimate",
    "se",
    "ci_low",
    "F",
    "p",
    "p_holm",
    "supported",
)


def report_quality(document: Document, sample: Sample) -> None:
    """Add the flags by rule, by cell and by person, and the hypotheses with and without them."""
    judged = sample.reasons.isin(["", FLAGGED])
    if not judged.any():
        return
    document.section("Data quality")
    figures = quality_figures(sample.export, judged[sample.export.participants.index])
    flags = quality_flags(figures, sample.plan.quality)
    _report_rules(document, sample, flags, figures)
    people = sample.people.loc[figures.index]
    has_flag = flags.any(axis=1)
    rows = []
    for cell, own in cells_and_total(people, sample.factors):
        count = has_flag[own.index].sum()
        rows.append({**cell, "n": len(own), "flagged": count, "percent": percent(count, len(own))})
    caption = "Participants with any flag, per cell"
    document.table("quality_cells", pd.DataFrame(rows), caption, show=has_flag.any())
    table = pd.concat([people[["participant", "included"]], figures, flags.astype(int)], axis=1)
    caption = "The figures and flags of everyone whom no other rule excludes"
    document.data("quality", table.sort_values("participant"), caption)
    if sample.plan.hypotheses and not sample.is_pilot:
        _test_with_and_without(document, sample, people.index[has_flag])


def _report_rules(
    document: Document, sample: Sample, flags: pd.DataFrame, figures: pd.DataFrame
) -> None:
    """Say what earns each flag and how many people have it, and what could not be measured."""
    rules = sample.plan.quality
    excluded = int((sample.reasons == FLAGGED).sum())
    document.text(
        f"Of the {len(flags):,} participants whom no other rule excludes, "
        f"{flags.any(axis=1).sum():,} have a flag, and {excluded:,} are excluded for one. A flag "
        "excludes only if the study said so when the person arrived. It is a sign, and no proof: "
        "someone may read fast, or hold the same view of every item."
    )
    rows = []
    for flag, rule in rules.rules.items():
        excludes = "yes" if flag in rules.exclude else "no"
        count = int(flags[flag].sum())
        rows.append((flag, rule.capitalize(), excludes, count, percent(count, len(flags))))
    table = pd.DataFrame(rows, columns=["flag", "rule", "excludes", "flagged", "percent"])
    document.table("quality_flags", table, "Flags; a person may have several")
    unmeasured = int(figures["seconds_away"].isna().sum())
    if not rules.record:
        document.note("This study does not record time out of focus or pasted text.")
    elif unmeasured:
        document.note(
            "Time out of focus and pasted text are unknown for "
            f"{counted(unmeasured, 'participant')}, who had no JavaScript, or consented before the "
            "study recorded them."
        )
    versions = rules_by_version(sample.export).values()
    if any(each != rules for each in versions) and any(each.exclude for each in versions):
        document.warning(
            "The rules under [quality] changed after the first arrival. Each person is excluded "
            "by those that stood when they arrived; the flags shown follow the latest."
        )


def _test_with_and_without(document: Document, sample: Sample, flagged: pd.Index) -> None:
    """Test the hypotheses again with all flagged people, and with none of them."""
    reasons = sample.reasons
    is_flagged = reasons.index.isin(flagged) | (reasons == FLAGGED)
    if not is_flagged.any():
        document.text("Nobody is flagged, so the hypotheses are the same with and without.")
        return
    declared = hypothesis_results(sample)
    results_by_sample = {"as declared": declared}
    for name, reason in (("with all flagged", ""), ("without any flagged", FLAGGED)):
        other_reasons = reasons.mask(is_flagged, reason)
        other = sample if other_reasons.equals(reasons) else sample.with_reasons(other_reasons)
        results_by_sample[name] = hypothesis_results(other)
    rows = []
    for number in range(len(declared)):
        for name, results in results_by_sample.items():
            result = results[number]
            figures = {column: getattr(result, column) for column in _RESULT_COLUMNS}
            supported = int(result.supported)
            row = {"name": result.name, "sample": name, **figures, "supported": supported}
            rows.append(row | {column: getattr(result, column) for column in _OMNIBUS_COLUMNS})
    table = pd.DataFrame(rows)
    caption = "The hypotheses with and without flagged participants" + caption_notes(declared)
    known = HEADERS | {"sample": "Sample"}
    headers = {column: known[column] for column in _SHOWN_COLUMNS}
    if table["F"].isna().all():
        del headers["F"]
    document.table("quality_hypotheses", table, caption, headers=headers)
    verdicts = table.groupby("name", sort=False)["supported"].nunique()
    fragile = [f"“{sample.plan.labels.hypothesis(name)}”" for name in verdicts.index[verdicts > 1]]
    if fragile:
        document.warning(
            f"Whether flagged participants count changes the verdict on {joined(fragile)}. The "
            "declared analysis stands; report the other beside it."
        )
    else:
        document.text("No verdict depends on whether flagged participants count.")
