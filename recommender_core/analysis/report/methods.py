"""Draft a paper's Method section from what really ran."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version

import pandas as pd

from recommender_core.analysis.cautions import version_caveats
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.analysis_in_words import analysis_in_words
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.exclusions_in_words import exclusion_rules
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.report.times import minutes_on_pages
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.scales import assess_scales, versions_that_rescore
from recommender_core.analysis.variables import Variable
from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.prose import PAST, counted, joined, plain, quoted, so_many, spelled
from recommender_core.files.reports.markdown import Paragraph, markdown_of
from recommender_core.study.describing import measures
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.design import design_of
from recommender_core.study.describing.materials import materials_of
from recommender_core.study.describing.references import references_in
from recommender_core.study.describing.walkthrough import procedure_of

_RELIABILITIES = {"alpha": "Cronbach's α", "omega": "McDonald's ω"}
_WITHOUT_MATERIALS = (
    "[TO DO: this export does not hold the study's language files or its catalogue. Texts are "
    "quoted only where study.toml gave them, so check them and add the others. Any displays of "
    "ratings are described as the built-in ones.]"
)


def report_methods(
    document: Document,
    sample: Sample,
    papers: Sequence[Paper] = (),
    undeclared: Sequence[Finding] = (),
) -> None:
    """Add the methods to the report, and write them as methods.md to start a paper from.

    `undeclared` holds a paper's main comparisons, for a study without hypotheses.
    """
    sections = method_sections(sample, papers, undeclared)
    document.section("Methods")
    for heading, paragraphs in sections.items():
        document.subsection(heading)
        for paragraph in paragraphs:
            document.text(paragraph.text, paragraph.lead)
    document.file("methods.md", markdown_of("Method", sections), "A Method section for the paper")


def method_sections(
    sample: Sample, papers: Sequence[Paper], undeclared: Sequence[Finding] = ()
) -> dict[str, list[Paragraph]]:
    """Return the paragraphs of the Method section, by their headings."""
    d = Describer(sample.description, PAST, sample.outline.mode)
    languages = sorted(set(sample.export.participants["language"]) - {""})
    sections = {
        "Participants": [Paragraph(" ".join(_participants(d, sample)))],
        "Design": [*design_of(d), *_caveats_on_design(d, sample)],
        "Materials": list(materials_of(d)),
        "Procedure": [*procedure_of(d, languages), Paragraph(" ".join(_versions(sample)))],
        "Measures": list(_measures(d, sample)),
    }
    if not sample.is_pilot:
        tested = [paper for paper in papers if paper.has_tests(sample)]
        results = hypothesis_results(sample)
        sections["Analysis"] = [
            Paragraph(f"The data were analysed with recstudy {version('recstudy')}."),
            *_main_comparisons(undeclared),
            *analysis_in_words(d, results, tested, with_claims=True),
        ]
    sections["References"] = references_in(each for part in sections.values() for each in part)
    sections |= dict(d.appendices())
    return {heading: paragraphs for heading, paragraphs in sections.items() if paragraphs}


def _main_comparisons(findings: Sequence[Finding]) -> Iterator[Paragraph]:
    """Say how the comparisons were tested with which a report without hypotheses begins."""
    if not findings:
        return
    titles = joined(quoted(finding.title) for finding in findings)
    models = dict.fromkeys(finding.result.model for finding in findings)
    details = dict.fromkeys(f.reworded(text) for f in findings for text in f.result.method)
    text = (
        f"We made {so_many(len(findings), 'two-sided test')} with Holm's (1979) correction: "
        f"{titles}. They used robust standard errors ({'; '.join(models)})."
    )
    yield Paragraph(" ".join([text, *details]), "Main comparisons.")


def _participants(d: Describer, sample: Sample) -> Iterator[str]:
    """Say how many people took part, who was excluded, and who the others were."""
    if sample.export.simulated:
        yield "These data are simulated, and say nothing about real people."
    else:
        yield "[TO DO: say how participants were recruited and paid, and who approved the study.]"
    arrived, included = len(sample.people), len(sample.included)
    opened = f"In all, {counted(arrived, 'person', 'people')} opened the study"
    counts = sample.reasons.value_counts()
    excluded = [
        f"{rule} (n = {counts[reason]:,})"
        for reason, rule in exclusion_rules(d).items()
        if reason in counts
    ]
    if excluded:
        yield f"{opened}. We excluded those who {joined(excluded, 'or')}."
        yield f"This left {counted(included, 'participant')}."
    else:
        yield f"{opened}, and nobody was excluded."
    if included < 2:
        return
    for variable in sample.variables.values():
        steps = sample.history.last.asked_in[variable.questionnaire_name]
        if not sample.untreated.isdisjoint(steps):
            yield from _answers_in_brief(d, variable, sample.included[variable.column])
    if sample.factors and (cells := cells_of(sample.factors))[1:]:
        sizes = sample.included.value_counts(list(sample.factors))
        fewest, most = sizes.min() if len(sizes) == len(cells) else 0, sizes.max()
        each = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        yield f"Each of the {spelled(len(cells))} conditions had {each} participants."
    minutes = minutes_on_pages(sample)[sample.reasons == ""]
    if minutes.count():
        yield f"The median completion time was {minutes.median():.1f} minutes."


def _answers_in_brief(d: Describer, variable: Variable, values: pd.Series) -> Iterator[str]:
    """Sum up the answers to an entry question that is a choice or a number."""
    question = variable.question
    if question is None or question.is_attention_check:
        return
    name, wording = question.name, d.description.wording
    if question.type in ("number", "slider") and values.count() > 1:
        called = d.labels.measure(name)
        whose = f", among the {values.count():,} who answered," if values.isna().any() else ""
        yield f"The mean {called}{whose} was {values.mean():.1f} (SD = {values.std():.1f})."
    if question.type != "choice":
        return
    counts = values.value_counts()
    labelled = d.labels.levels.get(name, {})
    with_label, without_label = [], []
    for option in filter(counts.__contains__, variable.options):
        if option in labelled:
            with_label.append(f"{counts[option]:,} {d.labels.level(name, option)}")
        else:
            answer = quoted(str(wording.get(f"questions.{name}.options.{option}", plain(option))))
            without_label.append(f"{counts[option]:,} {'who ' * bool(labelled)}answered {answer}")
    if labelled and (with_label or without_label):
        yield f"The sample comprised {joined([*with_label, *without_label])}."
    elif without_label:
        asked = quoted(str(wording.get(f"questions.{name}.text", plain(name))))
        yield f"Asked {asked}, {joined(without_label)}."


def _caveats_on_design(d: Describer, sample: Sample) -> Iterator[Paragraph]:
    if not sample.is_pilot and "test" in set(sample.export.participants["session_kind"]):
        yield Paragraph(
            "Test sessions are included, in which conditions may have been set by hand."
        )
    if d.materials is None:
        yield Paragraph(_WITHOUT_MATERIALS)


def _versions(sample: Sample) -> Iterator[str]:
    """Say which version of the study is described, and who met another."""
    last = sample.description.study_fingerprint
    text = f"This describes the version of the study with the fingerprint {last}"
    if others := int((~sample.export.participants["study_fingerprint"].isin([last, ""])).sum()):
        text += f"; {counted(others, 'participant')} began with another version"
    yield f"{text}."
    yield from version_caveats(sample)


def _measures(d: Describer, sample: Sample) -> Iterator[Paragraph]:
    """Describe the hypotheses' measures first, and then all else that was asked."""
    names = [] if sample.is_pilot else [*measures.outcomes_of(d), *measures.predictors_of(d)]
    names += measures.other_measures_of(d, names)
    yield from measures.measures_in_words(d, names, partial(_reliability, sample))
    yield from measures.attention_checks_of(d)


def _reliability(sample: Sample, scale: str) -> Iterator[str]:
    row = assess_scales(sample).table.set_index("scale").loc[scale]
    known = [
        f"{symbol} = {apa.bounded(row[column])}"
        for column, symbol in _RELIABILITIES.items()
        if pd.notna(row[column])
    ]
    if known:
        yield f"In this sample, the reliability was {joined(known)}."
    if versions_that_rescore(sample, scale):
        yield (
            "It was scored differently in another version, whose participants do not enter its "
            "reliability."
        )
