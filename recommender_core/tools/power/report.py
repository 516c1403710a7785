"""Write the tables, the plot and the report of a power analysis."""

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from recommender_core.files.reports.report import Report
from recommender_core.files.reports.writer import writing_results
from recommender_core.models.plugins.budget import stand_in_remarks
from recommender_core.study import Study
from recommender_core.tools.power.curves import TARGETS
from recommender_core.tools.power.reach import is_out_of_reach, reach_in_words
from recommender_core.tools.power.sample_size import paragraph_for
from recommender_core.tools.power.stored_result import (
    RESULT_NAME,
    HypothesisPower,
    StoredResult,
    design_of,
)
from recommender_core.tools.power.tables import PowerTables
from recommender_core.tools.power.templates import Templates
from recommender_core.tools.power.trials import Family, Trials
from recommender_core.tools.simulation.defaults import sources_in_words
from recommender_core.tools.simulation.scenario import Scenario, Where
from recommender_core.tools.simulation.scenario_file import RECORD_NAME, record_scenario
from recommender_core.tools.simulation.statement import (
    PlantedEffect,
    effect_in_words,
    planted_effects,
)
from recommender_core.tools.simulation.study_quantities import quantities_of

TITLES: dict[Family, str] = {"hypotheses": "The hypotheses", "papers": "The papers' own tests"}


class PowerReport:
    """A PowerReport presents the trials of one study, in the terminal and as a results folder."""

    def __init__(
        self,
        study: Study,
        scenario: Scenario,
        trials: Mapping[Family, Trials],
        alpha: float,
        templates: Templates,
        seed: int,
    ) -> None:
        self._study = study
        self._scenario = scenario
        self._alpha = alpha
        self._templates = templates
        self._seed = seed
        self.effects = [self._as_powered(each) for each in planted_effects(study, scenario)]
        """These are the effects that the hypotheses' power is for."""
        self.tables = {family: PowerTables(each, alpha) for family, each in trials.items()}

    def _as_powered(self, planted: PlantedEffect) -> PlantedEffect:
        """Return the effect that was planted for a hypothesis, or else the one that was set."""
        hypothesis = planted.hypothesis
        if planted.size is not None:
            return planted
        size = self._scenario.power_for.get(hypothesis.name)
        if size is None:
            return PlantedEffect(hypothesis, None, "whatever the simulation itself produces")
        words = effect_in_words(size, hypothesis, quantities_of(self._study))
        return PlantedEffect(hypothesis, size, words)

    def reach(self) -> dict[str, str]:
        """Return, by hypothesis, what the arms produce where they and not people decide it."""
        quantities, produced = quantities_of(self._study), self._templates.produced
        return {
            hypothesis.name: reach_in_words(hypothesis, produced[hypothesis.name], quantities)
            for hypothesis in quantities.hypotheses
            if hypothesis.name in produced
        }

    def cautions(self) -> list[str]:
        """Return sentences on stand-ins, and on curves that are not for a `smallest_effect`."""
        found = stand_in_remarks()
        if found and self._templates.produced:
            found.append("Whatever follows from those plug-ins is that of their stand-ins here.")
        for hypothesis, size, _ in self.effects:
            if size is None:
                found.append(
                    f"The power of {hypothesis.name} is for the effect that "
                    f"{len(self._templates.cells):,} simulated people got on the study's screens, "
                    "not for a `smallest_effect`. The intervals leave out their sampling error; "
                    "try another --seed."
                )
            elif not size and hypothesis.expect != "equivalent":
                found.append(
                    f"Nothing was planted for {hypothesis.name}, so its power is its rate of "
                    "false positives."
                )
        return found

    def _correction_in_words(self, family: Family) -> str:
        if family == "papers" or len(self.effects) < 2:
            return "with no correction for multiple tests"
        return f"with Holm's correction over the {len(self.effects)} hypotheses"

    @cached_property
    def result(self) -> StoredResult:
        """Return what the preregistration needs to know."""
        tables = next(iter(self.tables.values()))
        trials = tables.trials
        hypotheses = {}
        for hypothesis, size, _ in self.effects:
            needed = tables.samples[tables.samples["test"] == hypothesis.name]
            arrivals = {
                round(100 * power): None if count == math.inf else int(max(count, trials.sizes[0]))
                for power, count in zip(needed["power"], needed["participants"], strict=True)
            }
            produced = self._templates.produced.get(hypothesis.name)
            hypotheses[hypothesis.name] = HypothesisPower(
                effect=size,
                is_out_of_reach=produced is not None
                and is_out_of_reach(hypothesis, produced, quantities_of(self._study)),
                is_share=self._study.plan.measures_named(hypothesis.outcome)[0].type != "number",
                power=tuple(tables.power.loc[tables.power["test"] == hypothesis.name, "power"]),
                arrivals=arrivals,
            )
        return StoredResult(
            design=design_of(self._study),
            alpha=self._alpha,
            repetitions=len(trials.p),
            seed=self._seed,
            sizes=trials.sizes,
            finished=trials.finished[:, -1].mean() / trials.sizes[-1],
            included=trials.included[:, -1].mean() / trials.sizes[-1],
            hypotheses=hypotheses,
        )

    def write_to(self, out: Path) -> None:
        """Write the report, its tables and its plots, and the scenario into the folder `out`."""
        tables = self.tables.values()
        with writing_results(out, f"Power: {self._study.plan.title}") as results:
            results.write_table("power.csv", pd.concat(each.power for each in tables).round(4))
            samples = pd.concat(each.samples_as_text() for each in tables)
            results.write_table("sample_sizes.csv", samples)
            results.write_text(RESULT_NAME, self.result.model_dump_json(indent=1) + "\n")
            record_scenario(self._scenario, results.draft)

            report = results.report
            report.warning("All of this is simulated. It holds as far as the assumptions below do.")
            if self._study.models.simulated:
                report.warning("The study's model is a demo, trained on simulated data.")
            if self.effects:
                report.section("For the preregistration")
                report.text(paragraph_for(self._study, self.result))
            for name, family in zip(("power", "power_of_papers"), self.tables, strict=False):
                svg = results.write_figure(name, self.tables[family].figure())
                self._add_results(report, family, svg)
            sources = sources_in_words(self._study, self._scenario, for_power=True)
            _add_assumptions(report, self._scenario, self.effects, sources)

    def _add_results(self, report: Report, family: Family, svg: bytes) -> None:
        """Add a section with the participants that a family's tests need, and their power."""
        tables = self.tables[family]
        trials = tables.trials
        report.section(TITLES[family])
        report.text(
            f"{len(trials.p):,} studies were simulated at each size (seed {self._seed}) and tested "
            f"at α = {self._alpha:g}, {self._correction_in_words(family)}. Sizes count everyone "
            f"who arrives; {trials.included.mean(axis=0).sum() / sum(trials.sizes):.0%} of them "
            "were included. A test whose effect was not planted stays near α at every size."
        )
        report.table(tables.needed(), "Arrivals needed, with 95% Monte Carlo intervals.")
        if family == "hypotheses":
            for name, words in self.reach().items():
                report.text(f"{name}: {words}".replace("`", ""))
            for caution in self.cautions():
                report.note(caution)
        lines = f"Dotted lines mark α, {TARGETS[0]:.0%} and {TARGETS[1]:.0%}."
        report.figure(svg, f"Power, with 95% Monte Carlo intervals. {lines}")
        places = dict.fromkeys(map(str, trials.sizes), 2)
        report.table(tables.by_size(), "Power by arrivals. power.csv has the intervals.", places)
        failed = tables.power[tables.power["not_estimable"] > 0]
        if len(failed):
            report.note(
                f"{failed['test'].nunique()} of the tests could not always be estimated, at sizes "
                f"up to {failed['participants'].max():,}. Such a study counts as not significant; "
                "power.csv has the numbers."
            )


def _add_assumptions(
    report: Report, scenario: Scenario, planted: list[PlantedEffect], sources: list[str]
) -> None:
    """Add the section that lists the planted effects and the assumed losses."""
    report.section("Assumptions")
    record = f"{RECORD_NAME} has all assumptions. Edit a copy and pass it to --scenario."
    report.text(" ".join([*sources, record]).replace("`", ""))
    if planted:
        rows = [(each.hypothesis.name, each.words.replace("`", "")) for each in planted]
        table = pd.DataFrame(rows, columns=["Hypothesis", "Effect"])
        report.table(table, "What each hypothesis has to find.")
    if scenario.effects:
        effects = []
        for effect in scenario.effects:
            outcome = f"{effect.outcome}: {effect.option}" if effect.option else effect.outcome
            effects.append((outcome, _where_in_words(effect.where), effect.per, effect.d))
        table = pd.DataFrame(effects, columns=["Outcome", "For", "Per SD of", "d"])
        report.table(table, "Planted effects, in within-cell SDs or as shares.")
    if scenario.anchoring:
        table = pd.DataFrame(scenario.anchoring.items(), columns=["Display", "Slope"])
        report.table(table, f"Anchoring, with an SD of {scenario.anchoring_sd:g} between people.")
    if not planted and not scenario.effects and not any(scenario.anchoring.values()):
        report.note("No effects were planted, so every rejection is a false positive.")
    rates = [(name.replace("_", " "), rate) for name, rate in scenario.rates]
    rates += [(f"dropout where {_where_in_words(d.where)}", d.rate) for d in scenario.dropouts]
    table = pd.DataFrame(rates, columns=["Loss", "Rate"])
    report.table(table, "Shares of the people who get that far, where the study has that step.")


def _where_in_words(where: Where) -> str:
    if not where:
        return "everyone"
    return ", ".join(f"{name} = {label}" for name, label in where.items())
