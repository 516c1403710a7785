"""Who was flagged, and whether the hypotheses depend on them."""

import pandas as pd

from recommender_core.analysis.hypotheses import results
from recommender_core.analysis.inclusion import FLAGGED
from recommender_core.analysis.quality import figures_of, flags_of, rules_met
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.shared import cells_and_total, percent
from recommender_core.analysis.report.verdicts import exceptions
from recommender_core.analysis.report.wording import listed, spoken
from recommender_core.analysis.sample import Sample

_MAIN, _WITH, _WITHOUT = "as declared", "with all flagged", "without any flagged"
_FIGURES = ["n", "estimate", "se", "ci_low", "ci_high", "p", "p_holm"]


def quality(document: Document, sample: Sample) -> None:
    judged = sample.reasons.isin(["", FLAGGED])
    if not judged.any():
        return
    document.section("Data quality")
    export, rules = sample.export, sample.plan.quality
    figures = figures_of(export, judged[export.participants.index])
    flags = flags_of(figures, rules)
    people, flagged = sample.people.loc[figures.index], flags.any(axis=1)
    _rules(document, sample, flags, figures)
    rows = [
        {**cell, "n": len(own), "flagged": flagged[own.index].sum()}
        | {"percent": percent(flagged[own.index].sum(), len(own))}
        for cell, own in cells_and_total(people, sample.factors)
    ]
    caption = "Participants with any flag, per cell"
    document.table("quality_cells", pd.DataFrame(rows), caption, show=flagged.any())
    table = pd.concat([people[["participant", "included"]], figures, flags.astype(int)], axis=1)
    caption = "The figures and flags of everyone whom no other rule excludes"
    document.data("quality", table.sort_values("participant"), caption)
    if sample.plan.hypotheses and not sample.is_pilot:
        _with_and_without(document, sample, people.index[flagged])


def _rules(document: Document, sample: Sample, flags: pd.DataFrame, figures: pd.DataFrame) -> None:
    rules, excluded = sample.plan.quality, int((sample.reasons == FLAGGED).sum())
    document.text(
        f"Of the {len(flags):,} participants whom no other rule excludes, "
        f"{flags.any(axis=1).sum():,} have a flag, and {excluded:,} are excluded for one. A flag "
        "excludes only if the study said so when the person arrived. It is a sign, and no proof: "
        "someone may read fast, or hold the same view of every item."
    )
    rows = [
        (flag, rule.capitalize(), "yes" if flag in rules.exclude else "no", flags[flag].sum())
        for flag, rule in rules.rules.items()
    ]
    table = pd.DataFrame(rows, columns=["flag", "rule", "excludes", "flagged"])
    table["percent"] = [percent(count, len(flags)) for count in table["flagged"]]
    document.table("quality_flags", table, "Flags; a person may have several")
    unmeasured = int(figures["seconds_away"].isna().sum())
    if not rules.record:
        document.note("This study does not record time out of focus or pasted text.")
    elif unmeasured:
        document.note(
            f"Time out of focus and pasted text are unknown for {unmeasured:,} participant(s), who "
            "had no JavaScript, or consented before the study recorded them."
        )
    versions = [*rules_met(sample.export).values()]
    if any(each != rules for each in versions) and any(each.exclude for each in versions):
        document.warning(
            "The rules under [quality] changed after the first arrival. Each person is excluded "
            "by those that stood when they arrived; the flags shown follow the latest."
        )


def _with_and_without(document: Document, sample: Sample, flagged: pd.Index) -> None:
    reasons = sample.reasons
    is_flagged = reasons.index.isin(flagged) | (reasons == FLAGGED)
    if not is_flagged.any():
        document.text("Nobody is flagged, so the hypotheses are the same with and without.")
        return
    kept, dropped = reasons.mask(is_flagged, ""), reasons.mask(is_flagged, FLAGGED)
    main = results(sample)
    found = {
        name: main if other.equals(reasons) else results(sample.with_reasons(other))
        for name, other in ((_MAIN, reasons), (_WITH, kept), (_WITHOUT, dropped))
    }
    rows = [
        {"name": each[place].name, "sample": name}
        | {figure: getattr(each[place], figure) for figure in _FIGURES}
        | {"supported": int(each[place].supported)}
        for place in range(len(main))
        for name, each in found.items()
    ]
    table = pd.DataFrame(rows)
    caption = "The hypotheses with and without flagged participants" + exceptions(main)
    document.table("quality_hypotheses", table, caption)
    verdicts = table.groupby("name", sort=False)["supported"].nunique()
    if fragile := [spoken(name) for name in verdicts.index[verdicts > 1]]:
        document.warning(
            f"Whether flagged participants count changes the verdict on {listed(fragile)}. The "
            "declared analysis stands; report the other beside it."
        )
    else:
        document.text("No verdict depends on whether flagged participants count.")
