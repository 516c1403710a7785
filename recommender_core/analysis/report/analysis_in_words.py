"""Say how a study's hypotheses are tested, for its Method section and its preregistration.

The Method section passes the results of the tests that ran. A preregistration passes results that
hold no numbers yet, and only say which test is planned.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from recommender_core.analysis.hypotheses import is_mirrored, kind_of, times_in
from recommender_core.analysis.paper import Paper, papers_for
from recommender_core.analysis.randomisation import limits_of
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.observations import column_for
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.prose import capitalised, continued, joined, sentence, spelled
from recommender_core.files.reports.markdown import Paragraph
from recommender_core.study.describing.claims import claim_of, noun_for
from recommender_core.study.describing.describer import Describer

_ERRORS = re.compile(r"([HC][CR]\d)( by person)?( and item)?")
_IMPLIED_BY_A_FAMILIAR_NAME = (wording.T_TEST, wording.JOHANSEN, wording.HOTELLING)
_CITATIONS = {
    "Bell–McCaffrey degrees of freedom": " (Bell & McCaffrey, 2002)",
    "Johansen's": " (1980)",
}
_MODELS = {
    "number": "a linear model",
    "binary": "a logistic regression",
    "choice": "one logistic regression per answer",
    "pick": "a conditional logit model (allowing for side and position)",
}


def hypotheses_in_words(d: Describer) -> Iterator[Paragraph]:
    """Yield each hypothesis as one claim, under its label."""
    for hypothesis in d.plan.hypotheses:
        yield Paragraph(claim_of(hypothesis, d.plan), _lead(d, hypothesis), "bullet")


def analysis_in_words(
    d: Describer, results: Sequence[Result], papers: Iterable[Paper], *, with_claims: bool
) -> Iterator[Paragraph]:
    """Yield each hypothesis's test, the rule of decision, the details, and the papers' models."""
    hypotheses = d.plan.hypotheses
    if hypotheses:
        yield from _tests(d, results, with_claims)
        yield Paragraph(" ".join([*_decision(d), *limits_of(hypotheses, d.plan)]), "Inference.")
        for number, text in enumerate(_details(d, results)):
            yield Paragraph(text, "" if number else "Details of the tests.")
    secondary = [text for paper in papers_for(d.plan, papers) for text in paper.methods(d)]
    if secondary:
        lead = "Secondary analyses." if hypotheses else "Models."
        yield Paragraph(" ".join(secondary), lead)
    others = "other " if hypotheses else ""
    text = f"All {others}analyses are exploratory."
    yield Paragraph(text if hypotheses else f"No hypothesis was declared. {text}")


def _lead(d: Describer, hypothesis: Hypothesis) -> str:
    return sentence(d.labels.hypothesis(hypothesis.name))


def we(d: Describer, verb: str) -> str:
    """Return words such as "We used" or "We will use"."""
    return f"We {getattr(d.tense, verb)}" if d.tense.is_past else f"We will {verb}"


def _tests(d: Describer, results: Sequence[Result], with_claims: bool) -> Iterator[Paragraph]:
    hypotheses = d.plan.hypotheses
    models = [_model(d, each, result) for each, result in zip(hypotheses, results, strict=True)]
    count = f"{spelled(len(hypotheses))} hypotheses" if hypotheses[1:] else "one hypothesis"
    sentences = [f"{we(d, 'test')} {count}."]
    # A model is told once, if it is the same in all tests of its outcomes.
    outcomes_of: dict[str, list[str]] = {}
    for outcome, model in dict.fromkeys(zip((h.outcome for h in hypotheses), models, strict=True)):
        outcomes_of.setdefault(model, []).append(outcome)
    outcomes = [outcome for each in outcomes_of.values() for outcome in each]
    shared = len(set(outcomes)) == len(outcomes) and len(outcomes_of) < len(hypotheses)
    for model, names in outcomes_of.items():
        if shared and model:
            nouns = joined(noun_for(name, d.plan) for name in names)
            sentences.append(f"{we(d, 'analyse')} {nouns} in {model}.")
    yield Paragraph(" ".join(sentences))
    last_model = ""
    for hypothesis, result, model in zip(hypotheses, results, models, strict=True):
        sentences = [claim_of(hypothesis, d.plan)] if with_claims else []
        test = _test(d, hypothesis, result)
        if model and not shared:
            test += f" in {'the same kind of model' if model == last_model else model}"
        last_model = model
        if result.cause:
            sentences.append(f"The planned test was {test}, but the data did not allow it.")
        else:
            sentences.append(f"{we(d, 'use')} {test}.")
        if hypothesis.smallest_effect and hypothesis.expect != "equivalent":
            effect = _smallest_effect(d, hypothesis)
            sentences.append(f"The smallest effect of interest {d.tense.is_} {effect}.")
        yield Paragraph(" ".join(sentences), _lead(d, hypothesis), "bullet")


def _test(d: Describer, hypothesis: Hypothesis, result: Result) -> str:
    """Name a test, as in "a one-sided paired t-test"."""
    of_times = " on log seconds" if _is_logged(d, hypothesis) else ""
    if hypothesis.is_omnibus:
        name = f"an omnibus F-test of {_contrast(d, hypothesis)}"
        if result.familiar_name:
            name = result.familiar_name + of_times
        return name
    if hypothesis.through:
        name, of_what = "bootstrap test", " of the product of two linear paths" + of_times
    elif result.familiar_name:
        name, of_what = result.familiar_name, of_times
    elif hypothesis.compare or hypothesis.slope:
        name, of_what = "t-test", f" of {_contrast(d, hypothesis)}"
    else:
        name, of_what = "score test", " against chance"
    if hypothesis.expect == "equivalent":
        bounds = _smallest_effect(d, hypothesis)
        return f"two one-sided {name}s (TOST, with bounds of ±{bounds}){of_what}"
    return f"a {'two' if hypothesis.expect == 'different' else 'one'}-sided {name}{of_what}"


def _contrast(d: Describer, hypothesis: Hypothesis) -> str:
    """Say what is tested, as in "the difference in means"."""
    slope = "trend" if is_trend(hypothesis, d.plan) else "slope"
    if not hypothesis.compare:
        return f"the {slope}"
    compared = "means" if _kind(d, hypothesis) == "number" else "shares"
    if _is_logged(d, hypothesis):
        compared = "mean log seconds"
    if hypothesis.slope:
        compared = f"{slope}s"
    if len(hypothesis.compare) == 2:
        factors = [*map(d.labels.factor, hypothesis.compare)]
        factors += [d.labels.measure(hypothesis.slope)] if hypothesis.slope else []
        return f"the {' × '.join(factors)} interaction"
    return f"the difference{'s' * hypothesis.is_omnibus} in {compared}"


def _model(d: Describer, hypothesis: Hypothesis, result: Result) -> str:
    """Name a test's model and its errors, or return nothing if the test's name implies them."""
    if result.familiar_name or hypothesis.through:
        return ""
    kind = _kind(d, hypothesis)
    model = "a linear probability model" if hypothesis.slope and kind != "number" else _MODELS[kind]
    errors = _ERRORS.search(result.model)
    if not errors:
        return model
    version, by_person, by_item = errors.groups()
    if not by_person:
        return f"{model} with heteroscedasticity-robust ({version}) standard errors"
    clusters = f"participant and by {d.labels.item}" if by_item else "participant"
    return f"{model} with robust ({version}) standard errors clustered by {clusters}"


def _kind(d: Describer, hypothesis: Hypothesis) -> str:
    return kind_of(d.plan.measures_named(hypothesis.outcome)[0])


def _is_logged(d: Describer, hypothesis: Hypothesis) -> bool:
    return hypothesis.log_times and hypothesis.outcome in times_in(d.plan, hypothesis)


def _smallest_effect(d: Describer, hypothesis: Hypothesis) -> str:
    size = hypothesis.smallest_effect or 0
    effect = f"{size:g} SD"
    if _kind(d, hypothesis) != "number":
        effect = f"{100 * size:g} percentage points"
    elif _is_logged(d, hypothesis):
        effect += " of the log seconds"
    elif is_mirrored(d.plan, hypothesis):
        effect += " between the mean answer and the scale's midpoint"
    if is_trend(hypothesis, d.plan):
        effect += " per SD of the round's number"
    elif hypothesis.slope:
        effect += f" per SD of {noun_for(hypothesis.slope, d.plan)}"
    if hypothesis.is_omnibus:
        is_interaction = len(hypothesis.compare) == 2
        extremes = (
            "largest and the smallest effect" if is_interaction else "highest and the lowest level"
        )
        effect += f" between the {extremes}"
    return effect


def _decision(d: Describer) -> Iterator[str]:
    t, hypotheses = d.tense, d.plan.hypotheses
    if len(hypotheses) == 1:
        yield f"The hypothesis {t.counts} as supported if its p-value {t.is_} below α = .05."
    else:
        yield (
            f"A hypothesis {t.counts} as supported if its p-value {t.is_} below α = .05 after "
            f"Holm's (1979) correction over the {spelled(len(hypotheses))} tests. One that "
            f"{t.can} not be tested {t.enters} that correction with p = 1."
        ).replace("can not", "cannot")
    if any(each.expect == "equivalent" for each in hypotheses):
        yield f"For an equivalence, that p-value {t.is_} the larger of the two one-sided ones."
    if any(each.is_omnibus for each in hypotheses):
        yield (
            f"Differences between pairs of levels {t.count} as findings only if their omnibus "
            f"test {t.is_} significant."
        )


def _details(d: Describer, results: Sequence[Result]) -> Iterator[str]:
    """Yield the tests' methods, in one paragraph for each set of hypotheses that shares some."""
    hypotheses = d.plan.hypotheses
    holds_for: dict[str, list[str]] = {}
    for hypothesis, result in zip(hypotheses, results, strict=True):
        for text in _method(d, hypothesis, result):
            holds_for.setdefault(text, []).append(hypothesis.name)
    by_hypotheses: dict[tuple[str, ...], list[str]] = {}
    for text, names in holds_for.items():
        by_hypotheses.setdefault(tuple(names), []).append(text)
    uncited = dict(_CITATIONS)
    for whose in sorted(by_hypotheses, key=len, reverse=True):
        text = " ".join(by_hypotheses[whose])
        if len(whose) < len(hypotheses):
            text = f"For {_some_tests(d, whose)}, {continued(text)}"
        for words in [words for words in uncited if words in text]:
            text = text.replace(words, words + uncited.pop(words), 1)
        yield text


def _method(d: Describer, hypothesis: Hypothesis, result: Result) -> Iterator[str]:
    if not result.familiar_name and not hypothesis.slope and hypothesis.compare:
        yield (
            "The model has a term for each cell of the design, and a comparison weights the "
            "levels of any other factor equally."
        )
    for text in result.method:
        if not (result.familiar_name and text in _IMPLIED_BY_A_FAMILIAR_NAME):
            for name in hypothesis.predictors:
                text = text.replace(f"`{column_for(name)}`", noun_for(name, d.plan))
            yield capitalised(text.replace("`", ""))
    if times_in(d.plan, hypothesis):
        if hypothesis.log_times:
            yield "The same test in raw seconds is reported too, and decides no verdict."
        else:
            yield "Times enter as raw seconds."


def _some_tests(d: Describer, names: Sequence[str]) -> str:
    """Name some of the hypotheses: by their outcome, if they are all those that have it."""
    outcomes = [each.outcome for each in d.plan.hypotheses if each.name in names]
    with_outcome = [each for each in d.plan.hypotheses if each.outcome == outcomes[0]]
    if len(set(outcomes)) == 1 and len(with_outcome) == len(names) > 1:
        return f"the tests of {noun_for(outcomes[0], d.plan)}"
    return joined(_short_name(d, name) for name in names)


def _short_name(d: Describer, name: str) -> str:
    """Return "H1" for the label "H1: anchors" if no other begins so, and else the quoted label."""
    numbers = [d.labels.hypothesis(each.name).partition(":")[0] for each in d.plan.hypotheses]
    label = d.labels.hypothesis(name)
    number = label.partition(":")[0]
    if re.fullmatch(r"[A-Za-z]{1,2}\d+\w?", number) and numbers.count(number) == 1:
        return capitalised(number)
    return f"“{label}”"
