"""Every measure after assignment, described by each factor's levels."""

from collections import Counter
from collections.abc import Iterator
from math import nan

import pandas as pd

from recommender_core.analysis.hypotheses import kind_of
from recommender_core.analysis.observations import observations
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.analysis.statistics.terms import ALL
from recommender_core.experiment.plan.plan import Measure

_COLUMNS = ["measure", "option", "factor", "level", "n", "mean", "sd", "se", "ci_low", "ci_high"]
_COLUMNS += ["median", "skipped"]


def measures_by_level(document: Document, sample: Sample) -> None:
    measures = [measure for measure in sample.measures if _stands_alone(sample, measure)]
    rows = observations(sample, measures, with_skipped=True)
    steps = rows["step"].str.partition(".")[0] if len(rows) else rows["step"]
    places = rows.groupby([rows["measure"], steps]).indices
    times = Counter(measure.name for measure in sample.measures)
    described = []
    for measure in (m for m in measures if (m.name, m.step) in places):
        name = f"{measure.step}.{measure.name}" if times[measure.name] > 1 else measure.name
        if name != measure.name and name in times:  # As the step's own `offer.diversity` is.
            name += " (answer)"
        own = rows.iloc[places[measure.name, measure.step]]
        described += [(name, *row) for row in _described(sample, measure, own)]
    table = pd.DataFrame(described, columns=_COLUMNS)
    if len(table):
        document.exploratory("Measures by condition")
        document.text(
            "Each person counts once per level, with the mean of their values there. For an option "
            "or a pick, the mean is a share. The other factors are pooled, and nothing is tested. "
            "Everyone who answered at a level counts there, so where values were skipped, the "
            "levels hold different people."
        )
    document.table("measures_by_level", table.drop(columns="se"), "Every measure by level")


def _stands_alone(sample: Sample, measure: Measure) -> bool:
    """A scale's items are described with their scale, and a check of attention is no result."""
    steps = sample.steps_asking(measure.questionnaire) if measure.questionnaire else [measure.step]
    if sample.untreated.issuperset(steps):
        return False
    if measure.source == "choices":  # Picks of items are described by their position.
        return False
    if measure.question is None:
        return True
    scale = sample.questionnaires[str(measure.questionnaire)]
    question = next(q for q in scale.questions if q.name == measure.question)
    return not (question.is_attention_check or (scale.score and question in scale.scored))


def _described(sample: Sample, measure: Measure, rows: pd.DataFrame) -> Iterator[tuple]:
    splits = {
        name: (rows[name], levels)
        for name, levels in sample.all_factors.items()
        if rows[name].nunique() > 1
    }
    splits = splits or {ALL: (pd.Series(ALL, rows.index), (ALL,))}
    options = ["yes"] if kind_of(measure) == "binary" else measure.options
    skipped = rows["value"].isna()
    for option in options or [""]:
        values = (rows["value"] == option if option else rows["value"]).astype(float).mask(skipped)
        for factor, (column, levels) in splits.items():
            by_person = values.groupby([column, rows["person"]]).mean()
            for level in (level for level in levels if level in by_person.index):
                mean = mean_of(by_person[level])
                median = by_person[level].dropna().median() if measure.type == "number" else nan
                if measure.type != "number":
                    mean = mean._replace(ci_low=max(mean.ci_low, 0), ci_high=min(mean.ci_high, 1))
                yield option, factor, level, *mean, median, int(skipped[column == level].sum())
