"""Reading a scenario, checking it against its study, and writing it out in full."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import tomlkit

from recommender_core.errors import Finding, InputError, InputErrors
from recommender_core.files.project import check_folder
from recommender_core.files.toml_file import read_settings
from recommender_core.study import Study
from recommender_core.tools.simulation.defaults import (
    reachable_scale,
    with_defaults,
    without_effects,
)
from recommender_core.tools.simulation.quantities import (
    PickedNumber,
    Scaled,
    ScoreQuantity,
    SingleChoice,
)
from recommender_core.tools.simulation.recorded import Recorded, recorded_by, why_not_given
from recommender_core.tools.simulation.scenario import Effect, Scale, Scenario, Where

RECORD_NAME = "scenario_used.toml"
_SLACK = 0.05


def load_scenario(study: Study, path: Path | None = None, no_effects: bool = False) -> Scenario:
    """With every default filled in."""
    _require_eligible_answers(study)
    given = Scenario()
    if path is not None:
        if not path.is_file():
            cure = f"To start one, copy the {RECORD_NAME} that `recstudy simulate` writes."
            raise InputError(f"There is no such scenario file. {cure}", file=path)
        problems: list[InputError] = []
        given = read_settings(path, Scenario, problems)
        problems += [InputError(m, file=path, place=p) for p, m in _findings(given, study)]
        if problems:
            raise InputErrors(problems)
    scenario = with_defaults(given, study)
    return without_effects(scenario) if no_effects else scenario


def _numbers(recorded: Recorded) -> dict[str, Scaled]:
    return {name: q for name, q in recorded.quantities.items() if isinstance(q, Scaled)}


def _require_eligible_answers(study: Study) -> None:
    recorded = recorded_by(study)
    closed = [name for name, question in recorded.single_choices.items() if not question.eligible]
    closed += [name for name, q in _numbers(recorded).items() if q.bounds[0] > q.bounds[1]]
    if closed:
        message = f"No answer to `{closed[0]}` lets a person go on. Widen what it accepts."
        raise InputError(message, file=study.folder / "questionnaires")


def check_output(out: Path, scenario: Path | None) -> None:
    """Before the work starts, so that none of it is lost."""
    check_folder(out)
    if scenario is not None and scenario.resolve() == (out / RECORD_NAME).resolve():
        message = "This run would overwrite its own scenario. Rename the file, or change --out."
        raise InputError(message, file=scenario)


def record_scenario(scenario: Scenario, folder: Path) -> None:
    header = "# All that this simulation assumed. Copy it, edit it, and pass it to --scenario.\n"
    content = scenario.model_dump(mode="json", exclude_none=True)
    for entry in (*content["effects"], *content["dropouts"]):
        where = tomlkit.inline_table()
        where.update(entry.pop("where"))
        entry |= {"where": where} if where else {}
    (folder / RECORD_NAME).write_text(header + tomlkit.dumps(content), "utf-8")


def _unknown(place: str, name: str, known: Collection[str]) -> Iterator[Finding]:
    if name not in known:
        cure = f"Use one of: {', '.join(known)}." if known else "Remove it."
        yield place, f"This study has no `{name}` to put here. {cure}"


def _findings(given: Scenario, study: Study) -> Iterator[Finding]:
    recorded = recorded_by(study)
    numbers = _numbers(recorded)
    answers = {name: question.eligible for name, question in recorded.single_choices.items()}
    for display in given.anchoring:
        yield from _unknown("anchoring", display, recorded.levels.get("display", ()))
    for number, dropout in enumerate(given.dropouts, start=1):
        yield from _where_findings(
            f"dropouts[{number}].where", dropout.where, answers | study.factors
        )
    for name, shares in given.shares.items():
        yield from _unknown("shares", name, answers)
        for option in shares if name in answers else ():
            yield from _unknown(f"shares.{name}", option, answers[name])
        if abs(sum(shares.values()) - 1) > 0.011:
            yield f"shares.{name}", f"Make the shares add up to 1, not {sum(shares.values()):g}."
    for name, scale in given.scales.items():
        yield from _unknown("scales", name, numbers)
        if name in numbers:
            yield from _scale_findings(f"scales.{name}", scale, numbers[name])
    for number, effect in enumerate(given.effects, start=1):
        yield from _where_findings(
            f"effects[{number}].where", effect.where, answers | recorded.levels
        )
        yield from _effect_findings(f"effects[{number}]", effect, recorded)
        if effect.per and _leads_back(effect, given.effects, recorded):
            cause = f"`{effect.per}` has a `per` effect itself, which leads back here"
            yield f"effects[{number}].per", f"{cause}. Remove one of them."


def _where_findings(
    place: str, where: Where, labels: Mapping[str, Collection[str]]
) -> Iterator[Finding]:
    for name, label in where.items():
        yield from _unknown(place, name, labels)
        if name in labels:
            yield from _unknown(f"{place}.{name}", label, labels[name])


def _scale_findings(place: str, scale: Scale, quantity: Scaled) -> Iterator[Finding]:
    low, high = quantity.bounds
    if scale.mean is not None and not low <= scale.mean <= high:
        yield f"{place}.mean", f"Choose a mean from {low:g} to {high:g}."
    elif scale.sd is not None and scale.sd > max(high - low, 1) / 2:
        yield f"{place}.sd", f"On this scale an SD is at most {(high - low) / 2:g}. Lower it."
    elif not isinstance(quantity, ScoreQuantity):
        if scale.alpha is not None:
            yield f"{place}.alpha", "A number has no Cronbach's alpha. Remove it."
    else:
        got = reachable_scale(quantity, scale)
        if any(value and abs(value - getattr(got, key)) > _SLACK for key, value in scale):
            nearest = ", ".join(f"{key} = {value:g}" for key, value in got)
            yield place, f"These items cannot give such a score. The nearest is {nearest}."


def _effect_findings(place: str, effect: Effect, recorded: Recorded) -> Iterator[Finding]:
    named = {"outcome": effect.outcome} | ({"per": effect.per} if effect.per else {})
    faults = [(f"{place}.{key}", _name_fault(name, recorded)) for key, name in named.items()]
    if any(fault for _, fault in faults):
        yield from ((key, fault) for key, fault in faults if fault)
        return
    quantity, untreated = recorded.behind(effect.outcome), recorded.sequence.untreated
    if effect.option is not None:
        options = quantity.eligible if isinstance(quantity, SingleChoice) else ()
        yield from _unknown(f"{place}.option", effect.option, options)
    if effect.per and any(isinstance(recorded.behind(n), PickedNumber) for n in named.values()):
        yield f"{place}.per", "A number of the picked item cannot take part in a `per` effect."
    varied = {factor for measure in recorded.measures(effect.outcome) for factor in measure.varied}
    present = {*recorded.study.factors, *recorded.for_each_of(effect.outcome), *varied}
    for factor in effect.where.keys() & recorded.levels.keys() - present:
        yield f"{place}.where", f"`{effect.outcome}` is not recorded by {factor}. Remove it."
    causes = effect.where.keys() & recorded.levels.keys()
    if effect.per and not recorded.steps_of(effect.per) <= untreated:
        causes.add(effect.per)
    if causes and recorded.steps_of(effect.outcome) <= untreated:
        cause = f"`{effect.outcome}` is asked before assignment, so `{min(causes)}`"
        yield place, f"{cause} cannot move it. Remove the effect."


def _name_fault(name: str, recorded: Recorded) -> str | None:
    quantity, measures = recorded.behind(name), recorded.measures(name)
    if not measures:
        return next(_unknown("", name, recorded.quantities))[1]
    if quantity is None:
        return f"No effect can use it, since {why_not_given(name)}."
    if quantity.name != measures[0].name:
        return f"`{name}` is a question of the score `{quantity.name}`. Name the score."
    return None


def _leads_back(start: Effect, effects: Collection[Effect], recorded: Recorded) -> bool:
    """Whether a chain of `per` effects makes the outcome its own cause."""
    reached = {recorded.source_of(str(start.per))}
    for _ in effects:
        further = (e.per for e in effects if e.per and recorded.source_of(e.outcome) in reached)
        if (wider := reached | set(map(recorded.source_of, further))) == reached:
            break
        reached = wider
    steps, quantity = recorded.steps_of(start.outcome), recorded.behind(start.outcome)
    return any(recorded.behind(n) is quantity and recorded.steps_of(n) & steps for n in reached)
