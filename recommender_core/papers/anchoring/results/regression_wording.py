"""What a regression's coefficients mean. Beside an interaction, none is a main effect."""

from collections.abc import Iterator

from recommender_core.analysis.report import apa
from recommender_core.analysis.report.wording import level_name, term_name
from recommender_core.papers.anchoring.results.coefficients import AVERAGE, Model, Tested

PARTS_OF_TERMS = {
    "high": "high anchor",
    "noise": "anchor's place in its range",
    "predicted": "true prediction",
}
_OPPOSITES = {"numeric": "graphic", "precise": "vague"}
_HIGH_AGAINST_LOW = "beside high than beside low anchors"


def _baseline(model: Model, found: Tested) -> str:
    display = "graphic_vague" if model.two_by_two else found.fit.baselines["display"]
    return level_name("display", display)


def labels(model: Model, found: Tested) -> dict[str, str]:
    """For every term. Those that hold at the other term's baseline alone say so."""
    named = {term: term_name(term, PARTS_OF_TERMS) for term in found.table["term"]}
    interacting = [term.removesuffix(":high") for term in found.focal if term.endswith(":high")]
    named |= {term: f"{term_name(term)}, beside low anchors" for term in interacting}
    return named | {"high": f"high anchor, with {_baseline(model, found)}"}


def _subject(model: Model) -> str:
    if model.only:
        return f"Beside {model.only} anchors, the {model.anchoring.manipulation.outcome}"
    return "The effect of high against low anchors"


def overall_sentences(model: Model, found: Tested) -> Iterator[str]:
    outcome = f"the {model.anchoring.manipulation.outcome}"
    displays = "the four numeric and graphic displays" if model.two_by_two else "the displays"
    for row in found.overall.dropna(subset="p_robust").to_dict("records"):
        if row["test"] == AVERAGE:
            yield (
                f"Averaged over {displays}, {outcome} was {apa.points(row['estimate'])} "
                f"{_HIGH_AGAINST_LOW}. That was {apa.significant(row['p_robust'])}, "
                f"{apa.robust_t(row)}."
            )
        else:
            verdict = f"was {apa.significantly(row['p_robust'])} different between the displays"
            yield f"{_subject(model)} {verdict}, {apa.robust_f(row)}."


def term_sentences(model: Model, found: Tested) -> Iterator[str]:
    outcome = f"the {model.anchoring.manipulation.outcome}"
    subject = _subject(model)
    baseline = _baseline(model, found)
    focal = found.table[found.table["term"].isin(found.focal)].dropna(subset="p")
    for row in focal.to_dict("records"):
        size = apa.points(row["estimate"])
        term = row["term"].removesuffix(":high")
        if term == "high":
            claim = f"With {baseline} alone, {outcome} was {size} {_HIGH_AGAINST_LOW}"
        elif term in _OPPOSITES:
            claim = f"{subject} was {size} with {term} than with {_OPPOSITES[term]} displays"
        else:
            display = level_name("display", term.removeprefix("display[").removesuffix("]"))
            claim = f"{subject} was {size} with {display} than with {baseline}"
        yield f"{claim}. That {apa.robust_t_verdict(row)}."
