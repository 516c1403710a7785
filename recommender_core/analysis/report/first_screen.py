"""Tell the result on the report's first screen, and write the same as results.md to paste."""

from collections.abc import Iterator, Sequence

from recommender_core.analysis.randomisation import limits_of
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.estimates_figure import add_estimates
from recommender_core.analysis.report.finding import Finding
from recommender_core.analysis.report.sentences import sentence_on
from recommender_core.analysis.sample import IN_PILOT, Sample
from recommender_core.analysis.statistics.hypotheses.wording import ONE_ITEM, ROUGH_P
from recommender_core.analysis.statistics.means import mean_of
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.prose import capitalised, counted, joined
from recommender_core.files.reports.markdown import markdown_of
from recommender_core.files.reports.summary import Headline, Summary

_RESULTS = "results.md"
_MOST_LEVELS_NAMED = 8
_MOST_TESTS_NAMED = 3
_ENOUGH_WITH_VALUES = 0.9
"""If a smaller share of the people asked enters a test, the first screen says so."""


def report_first_screen(document: Document, sample: Sample, findings: Sequence[Finding]) -> None:
    """Sum up the study and its findings. This comes last, as any section may have a warning."""
    facts = {"Participants": _participants(sample)}
    if varied := _varied(sample, findings):
        facts["Varied"] = varied
    heading, text = _heading(sample, findings)
    headlines = [
        Headline(f.title, f.verdict, f.result.supported, sentence_on(f), f.anchor) for f in findings
    ]
    figure, caption = add_estimates(document, findings)
    notes = [f"{_RESULTS} has this page as text, and methods.md says what was done."]
    if any(f.result.estimable and not f.result.supported for f in findings):
        notes.insert(0, "Not significant does not mean no effect.")
    if count := len(document.lesser_warnings):
        notes.append(f"The sections below have {counted(count, 'lesser warning')}.")
    caveats = list(_caveats(sample, findings))
    summary = Summary(heading, text, facts, caveats, headlines, " ".join(notes), figure, caption)
    document.report.summary = summary
    _write_markdown(document, summary, findings)


def _heading(sample: Sample, findings: Sequence[Finding]) -> tuple[str, str]:
    """Return the heading above the findings, and what must be said before them."""
    if sample.is_pilot:
        return (
            "A pilot, without tests",
            "The sections below describe who took part and what they answered.",
        )
    if not findings:
        return "No hypothesis was declared in advance", "Every result below is exploratory."
    if not findings[0].is_declared:
        text = "No hypothesis was declared in advance, so these tests are exploratory."
        return "The paper's main comparisons", text
    supported = sum(finding.result.supported for finding in findings)
    untested = sum(not finding.result.estimable for finding in findings)
    if len(findings) == 1:
        return f"The hypothesis was {findings[0].verdict}", ""
    if untested == len(findings):
        return f"Of {len(findings)} hypotheses, none can be tested", ""
    if supported == len(findings):
        return f"{'Both' if supported == 2 else f'All {supported}'} hypotheses were supported", ""
    number = f"{supported} were" if supported > 1 else f"{supported or 'none'} was"
    heading = f"Of {len(findings)} hypotheses, {number} supported"
    return heading + (f" and {untested} cannot be tested" if untested else ""), ""


def _participants(sample: Sample) -> str:
    """Say how many count, and give their groups and age where the study asked for those."""
    people, labels = sample.included, sample.plan.labels
    arrived = int((sample.reasons != IN_PILOT).sum())
    parts = [f"{len(people):,} included, of {arrived:,} who arrived"]
    group = sample.group or sample.columns.get("gender")
    if group and len(people) and sample.levels(group):
        counts = people[group].value_counts()
        name = sample.plan.groups.question if sample.plan.groups else "gender"
        given = [level for level in sample.levels(group) if level in counts]
        # Beside labels such as "women", the bare name of another option would read oddly.
        named = [level for level in given if level in labels.levels.get(name, given)]
        listing = [f"{counts[level]:,} {labels.level(name, level)}" for level in named]
        if others := sum(counts[level] for level in given if level not in named):
            listing.append(f"{others:,} with another answer")
        if listing:
            parts.append(f"{labels.factor(name)}: {', '.join(listing)}")
    age = sample.columns.get("age")
    if age in sample.variables and not sample.levels(age) and people[age].count() > 1:
        years = mean_of(people[age])
        parts.append(f"age: M = {apa.number(years.mean, 1)}, SD = {apa.number(years.sd, 1)}")
    return " ".join(f"{capitalised(part)}." for part in parts)


def _varied(sample: Sample, findings: Sequence[Finding]) -> str:
    """Name each factor that has more than one level, and say whether it differs within people."""
    labels = sample.plan.labels
    factors = dict(sample.all_factors)
    for finding in findings:  # The plan of an older export does not list the anchors as a factor.
        for name, levels in finding.hypothesis.compare.items():
            if name not in (*sample.all_factors, *finding.unassigned):
                factors[name] = tuple(dict.fromkeys([*factors.get(name, ()), *levels]))
    phrases: dict[str, list[str]] = {}
    rounds = factors.pop(ROUND, ()) if sample.plan.has_rounds else ()
    for name, levels in factors.items():
        if len(levels) > 1:
            named = joined((labels.level(name, level) for level in levels), "or")
            if len(levels) > _MOST_LEVELS_NAMED:
                named = f"{len(levels)} levels"
            how = "Between people" if name in sample.factors else "Within people"
            phrases.setdefault(how, []).append(f"{labels.factor(name)} ({named})")
    if rounds:
        phrases["In fixed order"] = [f"{len(rounds)} rounds"]
    if sample.plan.answer_options and not sample.is_pilot:
        phrases["By people's own answer"] = list(map(labels.factor, sample.plan.answer_options))
    return " ".join(f"{how}: {joined(own)}." for how, own in phrases.items())


def _caveats(sample: Sample, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield what limits the reading of these tests, once for all that it concerns."""
    tested = [finding for finding in findings if finding.result.estimable]
    yield from limits_of([finding.hypothesis for finding in tested], sample.plan)
    if any(finding.hypothesis.through for finding in tested):
        yield (
            "A mediator is measured, and not assigned. An indirect effect is causal only if "
            "nothing else affects both the mediator and the outcome."
        )
    short = [f for f in tested if f.result.n < _ENOUGH_WITH_VALUES * f.people_asked]
    if short:
        counts = [f"{f.result.n:,} of {f.people_asked:,} for “{f.title}”" for f in short]
        if len(short) > _MOST_TESTS_NAMED:
            further = counted(len(short) - _MOST_TESTS_NAMED, "further test")
            counts[_MOST_TESTS_NAMED:] = [f"only some for {further}"]
        yield (
            f"Only people with all the values needed count: {joined(counts)}. The others may "
            "differ from them."
        )
    concerns = {
        "rests on very few people or items, so p is rough": [
            finding for finding in tested if ROUGH_P in finding.result.caveats
        ],
        "has a cell with a single item, whose own effect it includes": [
            finding for finding in tested if ONE_ITEM in finding.result.caveats
        ],
    }
    for concern, affected in concerns.items():
        titles = [f"“{finding.title}”" for finding in affected]
        if len(titles) > _MOST_TESTS_NAMED:
            yield f"Each of {len(titles)} tests {concern}. Their sections below say so."
        elif titles:
            yield f"{'Each' if titles[1:] else 'The'} test of {joined(titles)} {concern}."


def _write_markdown(document: Document, summary: Summary, findings: Sequence[Finding]) -> None:
    report = document.report
    sections = {
        "The study": [*report.labels, *(f"{name}: {fact}" for name, fact in summary.facts.items())],
        summary.heading: [
            *filter(None, [summary.text]),
            *(f"{each.title} ({each.verdict}). {each.sentence}" for each in summary.headlines),
        ],
    }
    if cautions := [*report.warnings, *summary.caveats]:
        sections["Read with care"] = cautions
    if summary.caption:
        sections["The figure"] = [f"figures/estimates.png: {summary.caption}"]
    if any(finding.result.estimable for finding in findings):
        sections["Notes on the figures"] = [
            "Means and shares are the model's: adjusted for any covariates, and averaged equally "
            "over the other factors. d is a difference over the SD of single values within cells, "
            "and β is a slope in SDs per SD, or for a share its change per SD. Their intervals "
            "treat these SDs as known, and are not corrected for the number of tests."
        ]
    text = markdown_of(f"Results: {report.title}", sections)
    document.file(_RESULTS, text, "The report's first screen, as text to paste")
