"""What a reader must be told about a study that was edited while people took part."""

from collections.abc import Callable, Iterator

from recommender_core.analysis.sample import Sample
from recommender_core.analysis.versions.changes import MISSING, NOT_COMPARABLE, UNUSED, Change
from recommender_core.experiment.plan.hypotheses import Hypothesis

_CONSEQUENCES = {
    NOT_COMPARABLE: "That is not comparable with the last version, and is pooled with it.",
    MISSING: "Results that need this are without those people.",
    UNUSED: "No result uses that.",
}


def version_caveats(sample: Sample) -> list[str]:
    """A sentence on each kind of change in each version. A mere renaming needs none."""
    caveats = list(_sentences(sample, lambda change: True))
    if guessed := sample.included["participant"].isin(sample.history.guessed).sum():
        caveats.append(
            f"{guessed:,} included participant(s) met two versions, and the export does not say "
            "which pages were of which. They are scored by the later one."
        )
    return caveats


def caveats_for(sample: Sample, hypothesis: Hypothesis) -> list[str]:
    """On the changes to the measures and factors of this hypothesis."""
    names = [*hypothesis.measures, *hypothesis.compare]
    measures = [measure for name in names for measure in sample.plan.measures_named(name)]

    def concerns_it(change: Change) -> bool:
        return change.factor in hypothesis.compare or any(m in change.measures for m in measures)

    return list(_sentences(sample, concerns_it))


def _sentences(sample: Sample, is_wanted: Callable[[Change], bool]) -> Iterator[str]:
    for version, changes in sample.changes.items():
        who = f"For {sample.included_in(version):,} included participant(s), in version {version}"
        for consequence, meaning in _CONSEQUENCES.items():
            own = [c.text for c in changes if c.consequence == consequence and is_wanted(c)]
            if own:
                yield f"{who}, {'; '.join(own)}. {meaning}"
