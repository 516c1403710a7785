"""A paper's methods section, from what really ran."""

from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby

import pandas as pd

from recommender_core.analysis import hypotheses
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.references import references_of
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import REASONS, Sample
from recommender_core.analysis.statistics.hypotheses import Result
from recommender_core.analysis.versions.caveats import version_caveats
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.reports.markdown import markdown_of
from recommender_core.models.rating.settings import AnchorSettings
from recommender_core.study import in_words
from recommender_core.study.in_words import counted, joined, plain
from recommender_core.study.tasks import tasks_of

METHODS = "methods.md"
_RELIABILITIES = (("alpha", "Cronbach's α"), ("omega", "McDonald's ω"))


def methods(document: Document, sample: Sample) -> None:
    """In the report, and as a file to start the paper from. It quotes the tables before it."""
    sequence = Sequence(sample.plan, PILOT if sample.is_pilot else EXPERIMENT)
    sections = {
        "Participants": [" ".join(_participants(sample, sequence))],
        "Design": list(_design(sample)),
        "Procedure": list(_procedure(sample, sequence)),
        "Recommenders": [] if sample.is_pilot else list(_recommenders(sample, sequence)),
        "Measures": list(_measures(sample, document.tables.get("scales"))),
        "Analysis": [] if sample.is_pilot else list(_analysis(sample, hypotheses.results(sample))),
        "References": references_of(sample.plan),
    }
    sections = {heading: paragraphs for heading, paragraphs in sections.items() if paragraphs}
    document.section("Methods")
    for heading, paragraphs in sections.items():
        document.text(f"{heading}. {' '.join(paragraphs)}")
    document.file(METHODS, markdown_of("Methods", sections), "A methods section for the paper")


def _participants(sample: Sample, sequence: Sequence) -> Iterator[str]:
    if sample.export.simulated:
        yield "These data are simulated, and say nothing about real people."
    yield (
        f"Of {len(sample.people):,} participants who opened the study, "
        f"{len(sample.included):,} were included."
    )
    counts = sample.reasons.value_counts()
    excluded = [
        f"{description[0].lower()}{description[1:]} ({counts[reason]:,})"
        for reason, description in REASONS.items()
        if reason in counts
    ]
    if excluded:
        yield f"The others fell under these rules, each under the first: {'; '.join(excluded)}."
    quality = sample.plan.quality
    if rules := [quality.rules[flag] for flag in quality.exclude]:
        yield f"The declared rules of data quality flagged whoever {', or '.join(rules)}."
    entry = {ask.questionnaire for s in sequence.screens if s.place.untreated for ask in s.asks}
    about = [q for name in sample.questionnaires if name in entry for q in _about(sample, name)]
    if about and len(sample.included) > 1:
        yield f"The included participants reported: {'; '.join(about)}."
    minutes = minutes_on_pages(sample.arrivals)[sample.reasons == ""]
    if minutes.count():
        yield f"They took a median of {minutes.median():.1f} minutes."


def _about(sample: Sample, name: str) -> Iterator[str]:
    questionnaire = sample.questionnaires[name]
    for variable in sample.variables.values():
        question = variable.question
        if question not in questionnaire.questions or question.is_attention_check:
            continue
        values = sample.included[variable.column]
        if question.type == "choice":
            counts = values.value_counts()
            given = (f"{counts[o]:,} {plain(o)}" for o in variable.options if o in counts)
            yield f"{plain(question.name)} ({', '.join(given) or 'no answers'})"
        elif question.type == "number" and values.count() > 1:
            yield f"{plain(question.name)} (M = {values.mean():.1f}, SD = {values.std():.1f})"


def _design(sample: Sample) -> Iterator[str]:
    if sample.is_pilot:
        yield "This was a pilot that collected training data, with no conditions."
        return
    factors = list(in_words.factors_in_words(sample.plan))
    if factors:
        yield f"The factors were {'; '.join(factors)}."
    if "test" in set(sample.export.participants["session_kind"]):
        yield "Test sessions are included, in which conditions may have been set by hand."


def _procedure(sample: Sample, sequence: Sequence) -> Iterator[str]:
    languages = joined(sorted(set(sample.export.participants["language"]) - {""}) or ["–"])
    yield (
        f"The study ran in the browser (language: {languages}) with recstudy "
        f"{version('recstudy')}, which is built on oTree (Chen et al., 2016). Its steps were: "
        f"{'; '.join(in_words.steps_in_words(sequence))}."
    )
    anchors = tasks_of(sample.plan).anchors
    if anchors and not sample.is_pilot:
        yield _anchors(anchors)
    met = sample.export.participants["study_fingerprint"]
    earlier = int(((met != sample.description.study_fingerprint) & (met != "")).sum())
    yield (
        f"This describes the version with the fingerprint {sample.description.study_fingerprint}"
        + (f"; {counted(earlier, 'participant')} began with another version." if earlier else ".")
    )
    yield from version_caveats(sample)


def _anchors(anchors: AnchorSettings) -> str:
    shown = [
        (anchors.high_artificial, "a value drawn from {:g} to {:g}".format(*anchors.high_range)),
        (anchors.low_artificial, "a value drawn from {:g} to {:g}".format(*anchors.low_range)),
        (anchors.high_perturbed, f"the prediction plus {anchors.perturbation:g}"),
        (anchors.low_perturbed, f"the prediction minus {anchors.perturbation:g}"),
        (anchors.accurate, "the true prediction"),
        (anchors.control, "no prediction, at the end"),
    ]
    parts = "; ".join(f"{count} beside {what}" for count, what in shown if count)
    return f"After the initial ratings, each person rated further items: {parts}."


def _recommenders(sample: Sample, sequence: Sequence) -> Iterator[str]:
    description = sample.description
    yield from in_words.recommenders_in_words(sample.plan, sequence.recommenders)
    if description.items and sequence.recommenders:
        items, pool = description.items, description.pool
        yield f"Of the catalogue's {items:,} items, {pool:,} could be recommended."
    for model in filter(None, [description.provenance, *description.further_provenance]):
        yield f"The model was trained on {model.summary()}."


def _measures(sample: Sample, scales: pd.DataFrame | None) -> Iterator[str]:
    rows = [] if scales is None else scales.to_dict("records")
    for name, questionnaire in sample.questionnaires.items():
        sentences = [in_words.questionnaire_in_words(name, questionnaire)]
        for row in (row for row in rows if row["scale"].split(".")[-1] == name):
            known = [
                f"{s} = {apa.bounded(row[k])}" for k, s in _RELIABILITIES if pd.notna(row.get(k))
            ]
            where = (
                "" if row["scale"] == name else f" in the step {plain(row['scale'].split('.')[0])}"
            )
            sentences += [f"Its reliability{where} was {joined(known)}."] if known else []
        if any(change.rescored == name for found in sample.changes.values() for change in found):
            sentences.append(
                "It was scored differently in another version, whose participants do not enter "
                "its reliability."
            )
        yield " ".join(sentences)


def _analysis(sample: Sample, results: list[Result]) -> Iterator[str]:
    if not results:
        yield "The study declared no hypotheses."
        return
    for hypothesis, result in zip(sample.plan.hypotheses, results, strict=True):
        claim = in_words.claim_of(hypothesis)
        yield f"Hypothesis {hypothesis.name}: {claim} Model: {result.model}."
    # Most sentences of a method hold for several hypotheses, so each is given once.
    users: dict[str, list[str]] = {}
    for result in results:
        for sentence in result.method:
            users.setdefault(sentence.replace("`", ""), []).append(result.name)
    for names, group in groupby(users, key=users.__getitem__):
        whose = "all hypotheses" if len(names) == len(results) else joined(names)
        yield f"For {whose}: {' '.join(group)}"
    if any(result.raw for result in results):
        yield "The tests with times in raw seconds are reported too, and decide no verdict."
    yield (
        "HC2 and CR2 are robust standard errors (Bell & McCaffrey, 2002). The p-values are "
        "corrected across the hypotheses (Holm, 1979), at α = .05, and one that could not be "
        "tested counts with p = 1. All other analyses are exploratory."
    )
