"""Report the details of each test on the first screen, and whether it was declared in time."""

from collections.abc import Iterator, Sequence

from recommender_core.analysis.cautions import version_caveats_for
from recommender_core.analysis.report import apa, verdicts
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding, declared_findings
from recommender_core.analysis.report.hypothesis_figure import add_figure
from recommender_core.analysis.report.hypothesis_tables import show_pairs, write_parts, write_tests
from recommender_core.analysis.report.sentences import cause_of
from recommender_core.analysis.report.skipped import report_skips, skips_in_words
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.skipping import Skips
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.prose import capitalised, joined
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.study.describing.claims import claim_of


def report_hypotheses(
    document: Document, sample: Sample, undeclared: Sequence[Finding] = ()
) -> None:
    """Add the table of all hypotheses, and a subsection on each. A pilot has no such section.

    `undeclared` holds a paper's main comparisons, for a study without hypotheses.
    """
    if sample.is_pilot:
        return
    document.section("The paper's main comparisons (exploratory)" if undeclared else "Hypotheses")
    findings = declared_findings(sample)
    if findings:
        noun = "hypotheses" if len(findings) > 1 else "hypothesis"
        document.text(
            f"The study declares {len(findings)} {noun}. "
            "One is supported if its p is below .05 after Holm's correction over all that are "
            "declared."
        )
    else:
        document.text("No hypothesis was declared in advance, so every result is exploratory.")
    _report_edits(document, sample)
    write_tests(document, "hypotheses", findings, "The hypotheses")
    if findings:
        write_parts(document, findings)
    skips = report_skips(document, sample, findings)
    for finding in findings:
        _report_details(document, finding, skips[finding.hypothesis.name])
    if undeclared:
        document.text(
            "These comparisons are tested as declared hypotheses are, two-sided and with Holm's "
            "correction over all of them. The paper's own models follow in later sections."
        )
        write_tests(document, "main_comparisons", undeclared, "The paper's main comparisons")
    for finding in undeclared:
        _report_details(document, finding)


def _report_edits(document: Document, sample: Sample) -> None:
    """Say whether the hypotheses changed after the first participant arrived."""
    versions = [each for each in sample.export.descriptions if each.mode == EXPERIMENT]
    declared_in = {each.study_fingerprint: sample.history.hypotheses_of(each) for each in versions}
    met = set(sample.export.participants["study_fingerprint"]) & declared_in.keys()
    if not met:
        return
    tested, labels = sample.plan.hypotheses, sample.plan.labels
    edits: set[str] = set()
    for version in met:
        edits.update(_edits_between(declared_in[version], tested, labels))
    if edits:
        document.warning(
            f"The hypotheses changed after the first arrival: {joined(sorted(edits))}. Those "
            "that the last arrival met are tested, so report the changed ones as exploratory."
        )
    later_edits = list(_edits_between(tested, versions[-1].plan.hypotheses, labels))
    if later_edits:
        document.warning(
            f"The hypotheses changed after the first arrival, in a version that nobody in this "
            f"analysis met: {joined(later_edits)}. That version's hypotheses are not tested."
        )
    if tested and not edits and not later_edits:
        document.text("The hypotheses have been the same since the first arrival.")


def _edits_between(
    before: Sequence[Hypothesis], after: Sequence[Hypothesis], labels: Labels
) -> Iterator[str]:
    earlier = {hypothesis.name: hypothesis for hypothesis in before}
    later = {hypothesis.name: hypothesis for hypothesis in after}
    for name in earlier | later:
        if name not in earlier:
            yield f"{labels.hypothesis(name)} was added"
        elif name not in later:
            yield f"{labels.hypothesis(name)} was removed"
        # A dictionary's equality ignores the order of the factors in `compare`, as the test does.
        elif earlier[name] != later[name]:
            yield f"{labels.hypothesis(name)} was edited"


def _report_details(document: Document, finding: Finding, skips: Skips | None = None) -> None:
    hypothesis, result = finding.hypothesis, finding.result
    document.subsection(finding.title, finding.anchor)
    if finding.is_declared:
        document.text(claim_of(hypothesis, finding.sample.plan), lead="Hypothesis:")
    for caveat in version_caveats_for(finding.sample, hypothesis):
        document.note(caveat)
    if result.estimable:
        _report_result(document, finding)
    else:
        document.cannot_estimate(f"The test of “{finding.title}”", cause_of(finding))
    if skips and skips.total:
        document.text(skips_in_words(finding.labels, hypothesis.outcome, skips))
        if skips.p < apa.LEVEL:
            document.note(
                f"The cells differ in that, {apa.p_value(skips.p)}. That can bias the test of "
                f"“{finding.labels.hypothesis(hypothesis.name)}”."
            )
    for caveat in result.caveats:
        document.note(capitalised(finding.reworded(caveat)))
    method = result.method if result.estimable else ()
    document.text(finding.reworded(" ".join([f"Model: {result.model}.", result.reason, *method])))


def _report_result(document: Document, finding: Finding) -> None:
    """Add the verdict, the figure, the pairs and the checks of a test that could be made."""
    result = finding.result
    document.text(verdicts.verdict(finding))
    if result.raw:
        document.text(verdicts.in_raw_seconds(finding, result.raw))
    add_figure(document, finding)
    if result.pairs:
        show_pairs(document, finding)
    if result.checks and result.raw:
        document.text("In the following estimates, times are in log seconds.")
    for check in result.checks:
        document.text(verdicts.check_in_words(check))
