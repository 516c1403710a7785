"""Draft a study's preregistration, under the headings of AsPredicted's form."""

from collections.abc import Iterator
from pathlib import Path

from recommender_core.analysis.inclusion import FAILED_ATTENTION, FLAGGED, OUTSIDE_GROUPS
from recommender_core.analysis.report.analysis_in_words import (
    analysis_in_words,
    hypotheses_in_words,
)
from recommender_core.analysis.report.exclusions_in_words import exclusion_rules
from recommender_core.analysis.sample import IN_PILOT
from recommender_core.experiment.description import Description
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.prose import PRESENT, joined
from recommender_core.experiment.records import (
    EXPERIMENT,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
)
from recommender_core.files.reports.markdown import Paragraph, markdown_of
from recommender_core.papers.registry import PAPERS
from recommender_core.study import Study
from recommender_core.study.describing import measures
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.design import design_of
from recommender_core.study.describing.materials import materials_of
from recommender_core.study.describing.references import references_in
from recommender_core.study.describing.walkthrough import procedure_of
from recommender_core.tools.power.sample_size import sample_size_paragraph
from recommender_core.tools.preview.planned_tests import planned_tests

_OTHER = "8. Other"


def preregistration_of(study: Study, power: Path | None = None) -> str:
    """Return the draft as Markdown. What only the researcher knows is marked TO DO.

    `power` is the folder with the result of `recstudy power`, if that is not its default one.
    """
    plan = study.plan
    d = Describer(Description.of(study), PRESENT)
    # Without hypotheses, the papers' models are all that is planned.
    outcomes = measures.outcomes_of(d) or measures.distinct_names(d, plan.analysis.outcomes)
    predictors = measures.predictors_of(d)
    others = measures.other_measures_of(d, [*outcomes, *predictors])
    sections = {
        "1. Data collection": [_to_do("say whether any data exist yet, a pilot's included")],
        "2. Hypothesis": list(hypotheses_in_words(d))
        or [_to_do("declare [[hypotheses]] in study.toml")],
        "3. Dependent variable": list(measures.measures_in_words(d, outcomes))
        or [_to_do("name each hypothesis's outcome in study.toml")],
        "4. Conditions": list(design_of(d)),
        "5. Analyses": [
            *analysis_in_words(d, planned_tests(plan), PAPERS, with_claims=False),
            *_under("Covariates and other predictors", measures.measures_in_words(d, predictors)),
        ],
        "6. Outliers and exclusions": [Paragraph(text) for text in _exclusions(d)],
        "7. Sample size": [Paragraph(sample_size_paragraph(study, power))],
        _OTHER: [
            Paragraph(" ".join(_version(study))),
            *_under("Materials", materials_of(d)),
            *_under("Procedure", procedure_of(d, plan.languages)),
            *_under("Other measures", _other_measures(d, others)),
        ],
    }
    references = references_in(each for section in sections.values() for each in section)
    sections[_OTHER] += _under("References", iter(references))
    for name, paragraphs in d.appendices():
        sections[_OTHER] += _under(name, iter(paragraphs))
    return markdown_of(f"Preregistration: {plan.title}", sections)


def _to_do(task: str) -> Paragraph:
    return Paragraph(f"[TO DO: {task}.]")


def _under(heading: str, paragraphs: Iterator[Paragraph]) -> list[Paragraph]:
    """Return the paragraphs below a subheading, or nothing if there are none."""
    found = list(paragraphs)
    return [Paragraph(heading, style="heading"), *found] if found else []


def _other_measures(d: Describer, names: list[str]) -> Iterator[Paragraph]:
    yield from measures.measures_in_words(d, names)
    yield from measures.attention_checks_of(d)


def _exclusions(d: Describer) -> Iterator[str]:
    """List the rules of exclusion that can apply to this study, and its flags of quality."""
    quality, exits = d.plan.quality, d.outline.exits
    can_apply = {
        IN_PILOT: False,
        NO_CONSENT: NO_CONSENT in exits,
        SCREENED_OUT: bool(measures.screening_rules(d)),
        FAILED_COMPREHENSION: FAILED_COMPREHENSION in exits,
        OUTSIDE_GROUPS: d.plan.groups is not None,
        FAILED_ATTENTION: any(measures.attention_checks_of(d)),
        FLAGGED: bool(quality.exclude),
    }
    *rules, last = [rule for key, rule in exclusion_rules(d).items() if can_apply.get(key, True)]
    yield f"We will exclude people who {'; '.join(rules)}; or {last}."
    reported = [rule for flag, rule in quality.rules.items() if flag not in quality.exclude]
    text = ""
    if reported:
        text = f"We will flag, but not exclude, people who {joined(reported, 'or')}. "
    if d.plan.hypotheses:
        text += "We will report the tests both with and without all flagged people. "
    yield f"{text}No other value will be removed as an outlier."


def _version(study: Study) -> Iterator[str]:
    """Identify the version of the study and its models, and say how long it takes."""
    yield f"Taking part is expected to take {expected_minutes(study, EXPERIMENT)}."
    yield (
        f"The study's fingerprint in recstudy is {study.fingerprint}. It is a hash of the design, "
        "the planned analysis, the texts and the catalogue, and is stored with each participant."
    )
    for kind, model in study.models.found.items():
        yield f"The {kind.replace('_', ' ')}'s fingerprint is {model.fingerprint}."
