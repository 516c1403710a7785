"""Read a scenario file, check it against its study, and write out all that was assumed."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import tomlkit

from recommender_core.errors import Finding, InputError, InputErrors
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.files.results import check_folder
from recommender_core.files.toml_file import read_settings
from recommender_core.models.plugins.budget import stand_in_remarks
from recommender_core.study import Study
from recommender_core.tools.simulation.defaults import (
    complete_scale,
    displays_of,
    has_published_effects,
    with_defaults,
    without_effects,
)
from recommender_core.tools.simulation.likert import ScoreQuantity
from recommender_core.tools.simulation.plantable import (
    CausalLink,
    not_plantable,
    steered_by_screens,
    why_no_quantity,
    why_not_a_cause,
)
from recommender_core.tools.simulation.quantities import (
    ScaledQuantity,
    SingleChoiceQuantity,
)
from recommender_core.tools.simulation.rounds import largest_trend_sd
from recommender_core.tools.simulation.scenario import (
    Effect,
    ScaleAssumptions,
    Scenario,
    Source,
    Where,
)
from recommender_core.tools.simulation.study_quantities import (
    StudyQuantities,
    quantities_of,
)

RECORD_NAME = "scenario_used.toml"
_TOLERANCE = 0.05
"""A scale is refused if its questions miss the mean, SD or alpha that it asks for by more."""


def load_scenario(
    study: Study, path: Path | None = None, no_effects: bool = False, source: Source | None = None
) -> Scenario:
    """Return the scenario in this file, or the default one, with every default filled in."""
    _require_eligible_answers(study)
    given = Scenario() if path is None else _read_scenario(path, study)
    scenario = with_defaults(given, study, source)
    return without_effects(scenario, study) if no_effects else scenario


def check_source(study: Study, source: Source, path: Path | None, no_effects: bool) -> None:
    """Check that the option --effects has something to choose for this study."""
    fault = None
    if no_effects or (path and "effects" in _read_scenario(path, study).model_fields_set):
        fault = f"{'--no-effects' if no_effects else path} already says what the effects are"
    elif source == "published" and not has_published_effects(study):
        fault = "Neither paper has published effects for this design"
    elif source == "smallest" and not any(h.smallest_effect for h in study.plan.hypotheses):
        fault = "No hypothesis has a `smallest_effect`"
    if fault:
        raise InputError(f"{fault}. Leave this option out.", place="--effects")


def check_output(out: Path, scenario: Path | None) -> None:
    """Check that the results can go into `out`. Call it before the work, so that none is lost."""
    check_folder(out)
    if scenario is not None and scenario.resolve() == (out / RECORD_NAME).resolve():
        message = "This run would overwrite its own scenario. Rename the file, or change --out."
        raise InputError(message, file=scenario)


def record_scenario(scenario: Scenario, folder: Path) -> None:
    """Write the whole scenario into the folder, as a file that `load_scenario` can read."""
    header = "# All that this simulation assumed. Copy it, edit it, and pass it to --scenario.\n"
    header += "".join(f"# {remark}\n" for remark in stand_in_remarks())
    content = scenario.model_dump(mode="json", exclude_none=True)
    for entry in (*content["effects"], *content["dropouts"]):
        where = entry.pop("where")
        if where:
            entry["where"] = tomlkit.inline_table()
            entry["where"].update(where)
    (folder / RECORD_NAME).write_text(header + tomlkit.dumps(content), "utf-8")


def _read_scenario(path: Path, study: Study) -> Scenario:
    """Read the file, and raise all of its problems at once."""
    if not path.is_file():
        cure = f"To start one, copy the {RECORD_NAME} that `recstudy simulate` writes."
        raise InputError(f"There is no such scenario file. {cure}", file=path)
    problems: list[InputError] = []
    given = read_settings(path, Scenario, problems)
    for place, message in _check_scenario(given, study):
        problems.append(InputError(message, file=path, place=place))
    if problems:
        raise InputErrors(problems)
    return given


def _require_eligible_answers(study: Study) -> None:
    """Refuse a study with a question at which every answer screens a person out."""
    quantities = quantities_of(study)
    closed = [name for name, choice in quantities.single_choices.items() if not choice.eligible]
    closed += [name for name, q in quantities.scaled.items() if q.bounds[0] > q.bounds[1]]
    if closed:
        message = f"No answer to `{closed[0]}` lets a person go on. Widen what it accepts."
        raise InputError(message, file=study.folder / "questionnaires")


def _check_scenario(given: Scenario, study: Study) -> Iterator[Finding]:
    """Yield each place at which the scenario does not fit the study, with what is wrong."""
    quantities = quantities_of(study)
    answers = {name: question.eligible for name, question in quantities.single_choices.items()}
    for display in given.anchoring:
        yield from _check_known("anchoring", display, displays_of(quantities))
    if given.trend_sd is not None:
        yield from _check_trend_sd(given, study)
    for name in given.power_for:
        yield from _check_known("power_for", name, [h.name for h in not_plantable(quantities)])
    for number, dropout in enumerate(given.dropouts, start=1):
        yield from _check_where(f"dropouts[{number}].where", dropout.where, answers | study.factors)
    for name, shares in given.shares.items():
        yield from _check_known("shares", name, answers)
        if name in answers:
            for option in shares:
                yield from _check_known(f"shares.{name}", option, answers[name])
        if abs(sum(shares.values()) - 1) > 0.011:
            yield f"shares.{name}", f"Make the shares add up to 1, not {sum(shares.values()):g}."
    for name, scale in given.scales.items():
        yield from _check_known("scales", name, quantities.scaled)
        if name in quantities.scaled:
            yield from _check_scale(f"scales.{name}", scale, quantities.scaled[name])
    for number, effect in enumerate(given.effects, start=1):
        place = f"effects[{number}]"
        yield from _check_where(f"{place}.where", effect.where, answers | quantities.factor_levels)
        if effect.per and _is_its_own_cause(effect, given.effects, quantities):
            cause = f"`{effect.per}` has a `per` effect itself, which leads back here"
            yield f"{place}.per", f"{cause}. Remove one of them."
        else:
            yield from _check_effect(place, effect, quantities)
    links = [
        CausalLink(quantities.drawn_name(effect.outcome), quantities.drawn_name(effect.per))
        for effect in given.effects
        if effect.per and quantities.measures_named(effect.per)
    ]
    if link := steered_by_screens(links, quantities):
        cause = f"`{link.moved}` steers the study, so it cannot follow from `{link.cause}`"
        yield "effects", f"{cause}, which the screens record. Remove that effect."


def _check_trend_sd(given: Scenario, study: Study) -> Iterator[Finding]:
    if not study.plan.has_rounds:
        yield "trend_sd", "This study has no rounds. Remove it."
    elif (given.trend_sd or 0) > (largest := largest_trend_sd(given)):
        cure = "Lower it, or lower `repeat_correlation`."
        yield "trend_sd", f"With this `repeat_correlation` it is at most {largest:g}. {cure}"


def _check_known(place: str, name: str, known: Collection[str]) -> Iterator[Finding]:
    if name not in known:
        cure = f"Use one of: {', '.join(known)}." if known else "Remove it."
        yield place, f"This study has no `{name}` to put here. {cure}"


def _check_where(
    place: str, where: Where, labels: Mapping[str, Collection[str]]
) -> Iterator[Finding]:
    """Check a `where` against the levels or answers that each factor or question has."""
    for name, label in where.items():
        yield from _check_known(place, name, labels)
        if name in labels:
            yield from _check_known(f"{place}.{name}", label, labels[name])


def _check_scale(
    place: str, scale: ScaleAssumptions, quantity: ScaledQuantity
) -> Iterator[Finding]:
    """Check that the quantity can have this mean, SD and alpha."""
    low, high = quantity.bounds
    if scale.mean is not None and not low <= scale.mean <= high:
        yield f"{place}.mean", f"Choose a mean from {low:g} to {high:g}."
    elif scale.sd is not None and scale.sd > max(high - low, 1) / 2:
        yield f"{place}.sd", f"On this scale an SD is at most {(high - low) / 2:g}. Lower it."
    elif isinstance(quantity, ScoreQuantity):
        nearest = complete_scale(quantity, scale)
        if any(value and abs(value - getattr(nearest, key)) > _TOLERANCE for key, value in scale):
            settings = ", ".join(f"{key} = {value:g}" for key, value in nearest)
            yield place, f"These items cannot give such a score. The nearest is {settings}."
    elif scale.alpha is not None:
        yield f"{place}.alpha", "A number has no Cronbach's alpha. Remove it."


def _check_effect(place: str, effect: Effect, quantities: StudyQuantities) -> Iterator[Finding]:
    """Check that an effect names measures that it can use, and that it can move its outcome."""
    wrong_names = list(_check_measure(f"{place}.outcome", effect.outcome, quantities))
    # A cause needs no quantity, as it may be any number that a screen records.
    per = None if quantities.goes_by_round(effect) else effect.per
    if per and (quantities.is_drawn(per) or not quantities.measures_named(per)):
        wrong_names += _check_measure(f"{place}.per", per, quantities)
    if wrong_names:
        yield from wrong_names
        return

    quantity = quantities.quantity_for(effect.outcome)
    if effect.option is not None:
        options = quantity.eligible if isinstance(quantity, SingleChoiceQuantity) else ()
        yield from _check_known(f"{place}.option", effect.option, options)
    if per and (cause := why_not_a_cause(CausalLink(effect.outcome, per), quantities)):
        yield f"{place}.per", f"{cause}. Remove the effect, or turn it round."
    rounds = [str(number) for number in quantities.rounds_of(effect.outcome)]
    if quantities.goes_by_round(effect) and len(rounds) < 2:
        yield f"{place}.per", f"`{effect.outcome}` is not recorded in several rounds. Remove it."
    elif rounds and effect.where.get(ROUND) in quantities.factor_levels[ROUND]:
        yield from _check_known(f"{place}.where.{ROUND}", effect.where[ROUND], rounds)

    factors = [name for name in effect.where if name in quantities.factor_levels]
    if factors and quantities.steps_of(effect.outcome) <= quantities.sequence.untreated:
        cause = f"`{effect.outcome}` is asked before assignment, so `{min(factors)}`"
        yield place, f"{cause} cannot move it. Remove the effect."
        return
    for factor in factors:
        if factor not in quantities.factors_of(effect.outcome):
            yield f"{place}.where", f"`{effect.outcome}` is not recorded by {factor}. Remove it."


def _check_measure(place: str, name: str, quantities: StudyQuantities) -> Iterator[Finding]:
    """Check that a name stands for a whole quantity, and not for a part of one."""
    measures = quantities.measures_named(name)
    quantity = quantities.quantity_for(name)
    if not measures:
        yield from _check_known(place, name, quantities.by_name)
    elif quantity is None:
        cure = "Give its hypothesis a size under `power_for`."
        yield place, f"No effect can move it, since {why_no_quantity(name, quantities)}. {cure}"
    elif quantity.name != measures[0].name:
        yield place, f"`{name}` is a question of the score `{quantity.name}`. Name the score."


def _is_its_own_cause(
    effect: Effect, effects: Collection[Effect], quantities: StudyQuantities
) -> bool:
    """Return whether a chain of `per` effects leads from this effect back to its outcome."""
    outcome = quantities.quantity_for(effect.outcome)
    steps = quantities.steps_of(effect.outcome)
    seen = set()
    causes = [quantities.drawn_name(str(effect.per))]
    while causes:
        cause = causes.pop()
        if cause in seen:
            continue
        seen.add(cause)
        if quantities.quantity_for(cause) is outcome and quantities.steps_of(cause) & steps:
            return True
        for other in effects:
            if other.per and quantities.drawn_name(other.outcome) == cause:
                causes.append(quantities.drawn_name(other.per))
    return False
