"""Word the preregistration's paragraph on the sample size, from the stored result of `power`."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.prose import joined
from recommender_core.study import Study
from recommender_core.tools.power.stored_result import (
    RESULT_NAME,
    HypothesisPower,
    StoredResult,
    default_folder,
    design_of,
    read_result,
)

_USUAL_POWER, _HIGH_POWER = 80, 90


def sample_size_paragraph(study: Study, folder: Path | None = None) -> str:
    """Return how many people the study recruits and why, as plain text.

    `folder` holds the result of `recstudy power`, and is by default where that command writes.
    Without a result for this very study, the paragraph is a TO DO that says how to get one.
    """
    result = read_result(folder or default_folder(study))
    if result is None and folder:
        message = f"There is no {RESULT_NAME} here. Name a folder that `recstudy power` wrote."
        raise InputError(message, file=folder)
    if not study.plan.hypotheses:
        to_do = "declare [[hypotheses]], each with a smallest_effect, and run recstudy power."
    elif result is None:
        to_do = (
            "run recstudy power, and then recstudy preview again, which will justify the sample "
            "size here. If you gave power an --out, give preview that folder as --power."
        )
    elif result.design != design_of(study):
        to_do = (
            "the study, its model or its hypotheses have changed since recstudy power ran, so "
            "that result is not used. Run it again, and then recstudy preview."
        )
    else:
        return paragraph_for(study, result)
    return " ".join([*_planned_sample(study), f"TO DO: {to_do}"])


def paragraph_for(study: Study, result: StoredResult) -> str:
    """Return the paragraph for a result that is known to be this study's."""
    # With no effect to find, a test's power stays at α however many people take part.
    powered = {
        hypothesis.name: result.hypotheses[hypothesis.name]
        for hypothesis in study.plan.hypotheses
        if _has_something_to_find(hypothesis, result.hypotheses[hypothesis.name])
    }
    if not powered:
        to_do = (
            "TO DO: recstudy power ran without any effect to find. Give each hypothesis a "
            "smallest_effect, and run it again without --no-effects."
        )
        return " ".join([*_planned_sample(study), to_do])
    sentences = [*_recruitment(study, result, powered), *_method(study, result, powered)]
    if beyond := [name for name, found in powered.items() if found.is_out_of_reach]:
        sentences.append(
            "TO DO: in simulation, the conditions themselves did not produce what we assumed for "
            f"{_named(study, beyond)}, so the real power may be far lower. Change the conditions "
            "or the smallest_effect, or say why people will differ from the simulation."
        )
    others = [name for name in result.hypotheses if name not in powered]
    if others:
        sentences.append(
            f"No effect size was set for {_named(study, others)}, so the sample is not planned "
            f"for {'it' if len(others) == 1 else 'them'}."
        )
    return " ".join(sentences)


def _has_something_to_find(hypothesis: Hypothesis, found: HypothesisPower) -> bool:
    return found.effect is not None and (found.effect != 0 or hypothesis.expect == "equivalent")


def _planned_sample(study: Study) -> Iterator[str]:
    planned = study.plan.assignment.planned_sample
    if planned:
        yield _stopping_rule(study, planned)


def _stopping_rule(study: Study, finishers: int) -> str:
    cells = len(cells_of(study.plan.between))
    in_each = f": about {finishers / cells:,.0f} in each of {cells} conditions" if cells > 1 else ""
    return f"We will recruit until {finishers:,} people have finished, before exclusions{in_each}."


def _recruitment(
    study: Study, result: StoredResult, powered: dict[str, HypothesisPower]
) -> Iterator[str]:
    """Yield the sentences on how many people are needed, and how many are planned."""
    planned = study.plan.assignment.planned_sample
    each = "the hypothesis" if len(powered) == 1 else "each hypothesis below"
    arrivals = {
        percent: _arrivals_for_all(powered, percent) for percent in (_USUAL_POWER, _HIGH_POWER)
    }
    finishers = {
        percent: math.ceil(count * result.finished) for percent, count in arrivals.items() if count
    }
    if not finishers:
        short = [name for name, found in powered.items() if not found.arrivals[_USUAL_POWER]]
        yield from _planned_sample(study)
        yield (
            f"TO DO: {result.sizes[-1]:,} arrivals, the most that were tried, do not give "
            f"{_named(study, short)} {_USUAL_POWER}% power. Run recstudy power with larger "
            "--sizes, or change the design."
        )
        return
    percent = _HIGH_POWER if planned and planned == finishers.get(_HIGH_POWER) else _USUAL_POWER
    needed = finishers[percent]
    recruited = planned or needed
    yield _stopping_rule(study, recruited)
    yield (
        f"For that we expect about {recruited / result.finished:,.0f} to start, and "
        f"{recruited / result.finished * result.included:,.0f} to be included after exclusions."
    )
    if recruited == needed:
        yield f"This gives {each} a power of at least {percent}%."
    else:
        yield (
            f"This is {'more' if recruited > needed else 'fewer'} than the {needed:,} finishers "
            f"that give {each} a power of at least {percent}%."
        )
        yield from _lowest_power(result, powered, recruited / result.finished)
    if percent != _HIGH_POWER and _HIGH_POWER in finishers:
        yield f"A power of {_HIGH_POWER}% takes {finishers[_HIGH_POWER]:,} finishers."


def _arrivals_for_all(powered: dict[str, HypothesisPower], percent: int) -> int | None:
    """Return the arrivals that the hardest hypothesis needs, or None if no size was enough."""
    needs = [found.arrivals[percent] for found in powered.values()]
    return None if None in needs else max(filter(None, needs))


def _lowest_power(
    result: StoredResult, powered: dict[str, HypothesisPower], arrivals: float
) -> Iterator[str]:
    """Yield the power that so many arrivals give, if sizes on both sides of them were tried."""
    if result.sizes[0] <= arrivals <= result.sizes[-1]:
        lowest = min(np.interp(arrivals, result.sizes, each.power) for each in powered.values())
        yield f"With our sample, the lowest power is about {lowest:.0%}."


def _method(
    study: Study, result: StoredResult, powered: dict[str, HypothesisPower]
) -> Iterator[str]:
    """Yield the sentences on the simulation, the correction and the assumed effects."""
    declared = len(study.plan.hypotheses)
    correction = f", with Holm's correction over the {declared} hypotheses" if declared > 1 else ""
    sizes = f"each of {len(result.sizes)} sample sizes" if result.sizes[1:] else "one sample size"
    yield (
        f"Power was estimated from {result.repetitions:,} simulated studies at {sizes} (seed "
        f"{result.seed}), each analysed with the planned tests at α = {result.alpha:g}{correction}."
    )
    names_by_effect = defaultdict(list)
    for hypothesis in study.plan.hypotheses:
        if hypothesis.name in powered:
            words = _effect_and_test(hypothesis, powered[hypothesis.name])
            names_by_effect[words].append(hypothesis.name)
    effects = [f"{words} for {_named(study, names)}" for words, names in names_by_effect.items()]
    yield f"We assumed {'; '.join(effects)}."


def _effect_and_test(hypothesis: Hypothesis, found: HypothesisPower) -> str:
    """Return words such as "a difference of 0.3 SD (one-sided test)"."""
    assert found.effect is not None

    def amount(size: float) -> str:
        words = f"{100 * size:g} percentage points" if found.is_share else f"{size:g} SD"
        return f"{words} per SD" if hypothesis.slope else words

    if hypothesis.through:
        kind = "an indirect effect"
    elif hypothesis.slope and not hypothesis.compare:
        kind = "a slope"
    else:
        kind = "a largest difference" if hypothesis.is_omnibus else "a difference"
        kind += " of differences" if len(hypothesis.compare) == 2 else ""
        kind += " in slope" if hypothesis.slope else ""
    effect = f"{kind} of {amount(abs(found.effect))}"
    if hypothesis.expect == "equivalent":
        bound = amount(hypothesis.smallest_effect or 0)
        return f"{effect if found.effect else 'no effect'} (equivalence test within ±{bound})"
    if hypothesis.is_omnibus:
        return f"{effect} (omnibus test)"
    if hypothesis.expect == "different":
        return f"{effect} (two-sided test)"
    is_contrary = (found.effect > 0) != (hypothesis.expect == "greater")
    return f"{effect}{' against the expected direction' if is_contrary else ''} (one-sided test)"


def _named(study: Study, hypotheses: list[str]) -> str:
    return joined(f"“{study.plan.labels.hypothesis(name)}”" for name in hypotheses)
