"""Draft a paper's methods section from what really ran."""

from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby

import pandas as pd

from recommender_core.analysis.cautions import version_caveats
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.references import references_of
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import REASONS, Sample
from recommender_core.analysis.scales import assess_scales, versions_that_rescore
from recommender_core.experiment.prose import counted, joined, plain
from recommender_core.files.reports.markdown import markdown_of
from recommender_core.models.rating.settings import AnchorSettings
from recommender_core.study import in_words
from recommender_core.study.describing.claims import claim_of

_RELIABILITIES = {"alpha": "Cronbach's α", "omega": "McDonald's ω"}


def report_methods(document: Document, sample: Sample) -> None:
    """Add the methods to the report, and write them as methods.md to start a paper from."""
    sections = {
        "Participants": [" ".join(_participants(sample))],
        "Design": list(_design(sample)),
        "Procedure": list(_procedure(sample)),
        "Recommenders": [] if sample.is_pilot else list(_recommenders(sample)),
        "Measures": [_questionnaire(sample, name) for name in sample.questionnaires],
        "Analysis": [] if sample.is_pilot else list(_analysis(sample)),
        "References": references_of(sample.plan),
    }
    sections = {heading: paragraphs for heading, paragraphs in sections.items() if paragraphs}
    document.section("Methods")
    for heading, paragraphs in sections.items():
        document.text(f"{heading}. {' '.join(paragraphs)}")
    document.file("methods.md", markdown_of("Methods", sections), "A methods section for the paper")


def _participants(sample: Sample) -> Iterator[str]:
    """Say how many people took part, who was excluded, and who the others were."""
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
    if quality.exclude:
        rules = ", or ".join(quality.rules[flag] for flag in quality.exclude)
        yield f"The declared rules of data quality flagged whoever {rules}."
    reported: list[str] = []
    for name in sample.questionnaires:
        if not sample.untreated.isdisjoint(sample.history.last.asked_in[name]):
            reported += _answers_in_brief(sample, name)
    if reported and len(sample.included) > 1:
        yield f"The included participants reported: {'; '.join(reported)}."
    minutes = minutes_on_pages(sample)[sample.reasons == ""]
    if minutes.count():
        yield f"They took a median of {minutes.median():.1f} minutes."


def _answers_in_brief(sample: Sample, questionnaire: str) -> Iterator[str]:
    """Sum up each choice and number of a questionnaire, as in "age (M = 31.2, SD = 9.0)"."""
    for variable in sample.variables.values():
        question = variable.question
        if question is None or question.is_attention_check:
            continue
        if variable.questionnaire_name != questionnaire:
            continue
        values = sample.included[variable.column]
        if question.type == "choice":
            counts = values.value_counts()
            given = [f"{counts[o]:,} {plain(o)}" for o in variable.options if o in counts]
            yield f"{plain(question.name)} ({', '.join(given) if given else 'no answers'})"
        elif question.type == "number" and values.count() > 1:
            yield f"{plain(question.name)} (M = {values.mean():.1f}, SD = {values.std():.1f})"


def _design(sample: Sample) -> Iterator[str]:
    if sample.is_pilot:
        yield "This was a pilot that collected training data, with no conditions."
        return
    factors = in_words.factors_in_words(sample.plan)
    if factors:
        yield f"The factors were {'; '.join(factors)}."
    if "test" in set(sample.export.participants["session_kind"]):
        yield "Test sessions are included, in which conditions may have been set by hand."


def _procedure(sample: Sample) -> Iterator[str]:
    """Say which steps people went through, and under which version of the study."""
    people = sample.export.participants
    languages = sorted(set(people["language"]) - {""})
    yield (
        f"The study ran in the browser (language: {joined(languages) if languages else '–'}) with "
        f"recstudy {version('recstudy')}, which is built on oTree (Chen et al., 2016). Its steps "
        f"were: {'; '.join(in_words.steps_in_words(sample.outline))}."
    )
    if anchors := sample.outline.first("anchors"):
        yield _anchors(anchors)
    last = sample.description.study_fingerprint
    text = f"This describes the version with the fingerprint {last}"
    if others := int((~people["study_fingerprint"].isin([last, ""])).sum()):
        text += f"; {counted(others, 'participant')} began with another version"
    yield f"{text}."
    yield from version_caveats(sample)


def _anchors(anchors: AnchorSettings) -> str:
    """Say how many items were rated beside each kind of anchor."""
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


def _recommenders(sample: Sample) -> Iterator[str]:
    """Describe the recommenders, the catalogue and the models' training data."""
    description, shown = sample.description, sample.outline.recommenders
    yield from in_words.recommenders_in_words(sample.plan, shown)
    if description.items and shown:
        items, pool = description.items, description.pool
        yield f"Of the catalogue's {items:,} items, {pool:,} could be recommended."
    for provenance in (description.provenance, *description.further_provenance):
        if provenance:
            yield f"The model was trained on {provenance.summary()}."


def _questionnaire(sample: Sample, name: str) -> str:
    """Describe a questionnaire, with its reliability if it is a scale."""
    sentences = [in_words.questionnaire_in_words(name, sample.questionnaires[name])]
    if sample.questionnaires[name].score:
        row = assess_scales(sample).table.set_index("scale").loc[name]
        known = [
            f"{symbol} = {apa.bounded(row[column])}"
            for column, symbol in _RELIABILITIES.items()
            if pd.notna(row[column])
        ]
        if known:
            sentences.append(f"Its reliability was {joined(known)}.")
    if versions_that_rescore(sample, name):
        sentences.append(
            "It was scored differently in another version, whose participants do not enter "
            "its reliability."
        )
    return " ".join(sentences)


def _analysis(sample: Sample) -> Iterator[str]:
    """State each hypothesis, and how it was tested."""
    results = hypothesis_results(sample)
    if not results:
        yield "The study declared no hypotheses."
        return
    for hypothesis, result in zip(sample.plan.hypotheses, results, strict=True):
        claim = claim_of(hypothesis, sample.plan)
        yield f"Hypothesis {hypothesis.name}: {claim} Model: {result.model}."
    # Most sentences of a method hold for several hypotheses, so each is given once.
    hypotheses_of: dict[str, list[str]] = {}
    for result in results:
        for sentence in result.method:
            hypotheses_of.setdefault(sentence.replace("`", ""), []).append(result.name)
    for names, sentences in groupby(hypotheses_of, key=lambda text: hypotheses_of[text]):
        whose = "all hypotheses" if len(names) == len(results) else joined(names)
        yield f"For {whose}: {' '.join(sentences)}"
    if any(result.raw for result in results):
        yield "The tests with times in raw seconds are reported too, and decide no verdict."
    yield (
        "HC2 and CR2 are robust standard errors (Bell & McCaffrey, 2002). The p-values are "
        "corrected across the hypotheses (Holm, 1979), at α = .05, and one that could not be "
        "tested counts with p = 1. All other analyses are exploratory."
    )
