"""The tables, the plot and the report of a power analysis."""

import math
import textwrap
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recommender_core.files.reports.figures import PALETTE, new_figure, svg_of
from recommender_core.files.reports.report import Report
from recommender_core.files.tables.writing import write_table
from recommender_core.study import Study
from recommender_core.tools.power.curves import TARGETS, power_table, sample_table
from recommender_core.tools.power.trials import Trials
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.scenario_file import RECORD_NAME, record_scenario
from recommender_core.tools.simulation.statement import Planted, planted_in

_COLUMNS = 4


class PowerReport:
    def __init__(
        self, study: Study, scenario: Scenario, trials: Trials, alpha: float, walked: int
    ) -> None:
        """`walked` is how many people went through the screens."""
        self._planted, self._walked = planted_in(study, scenario), walked
        self._study, self._scenario, self._trials, self._alpha = study, scenario, trials, alpha
        self._power, self._samples = power_table(trials, alpha), sample_table(trials, alpha)

    def _size(self, size: float) -> str:
        if math.isfinite(size):
            return f"{size:.0f}"
        return f"> {self._trials.sizes[-1]}" if size > 0 else f"<= {self._trials.sizes[0]}"

    def _with_interval(self, *sizes: float) -> str:
        found, low, high = map(self._size, sizes)
        return found if low == high else f"{found} ({low} to {high})"

    def needed(self) -> pd.DataFrame:
        """One row per test, for reading."""
        columns = {"Test": list(self._trials.tests)}
        for target in TARGETS:
            rows = self._samples[self._samples["power"] == target].iloc[:, 2:].to_numpy()
            columns[f"{target:.0%} power"] = [self._with_interval(*row) for row in rows]
        return pd.DataFrame(columns)

    def by_size(self) -> pd.DataFrame:
        """Tests by sizes, for reading."""
        wide = self._power.pivot(index="test", columns="participants", values="power")
        return wide.loc[list(self._trials.tests)].rename_axis("Test").reset_index()

    def cautions(self) -> list[str]:
        """Where a curve is not the power for a smallest effect."""
        found = []
        for hypothesis, size, _ in self._planted:
            if size is None:
                found.append(
                    f"The power of {hypothesis.name} is for the effect that {self._walked:,} "
                    "simulated people got on the study's screens, not for a `smallest_effect`. "
                    "The intervals leave out their sampling error; try another --seed."
                )
            elif not size and hypothesis.expect != "equivalent":
                found.append(
                    f"Nothing was planted for {hypothesis.name}, so its power is its rate of "
                    "false positives."
                )
        return found

    def _corrections(self) -> str:
        declared, others = len(self._planted), len(self._trials.tests) - len(self._planted)
        if declared < 2:
            return "with no correction for multiple tests"
        rest = " and none for the papers' own tests" if others else ""
        return f"with Holm's correction over the {declared} hypotheses{rest}"

    def write(self, folder: Path, seed: int) -> None:
        samples = self._samples.copy()
        samples[samples.columns[2:]] = samples.iloc[:, 2:].map(self._size)
        for name, table in (("power", self._power.round(4)), ("sample_sizes", samples)):
            write_table(folder / f"{name}.csv", list(table), table.itertuples(index=False))
        figure = self._figure()
        figure.savefig(folder / "power.png")
        (folder / "power.svg").write_bytes(svg := svg_of(figure))
        record_scenario(self._scenario, folder)
        self._report(svg, seed).write(folder / "report.html")

    def _figure(self) -> Figure:
        count = len(self._trials.tests)
        columns = 3 if count in (5, 6, 9) else min(count, _COLUMNS)
        rows = math.ceil(count / columns)
        figure = new_figure(max(1.9 * columns, 4), 0.6 + 1.6 * rows + (rows == 1), simulated=True)
        for place, (test, curve) in enumerate(self._power.groupby("test", sort=False)):
            axes, sizes = figure.add_subplot(rows, columns, place + 1), curve["participants"]
            for level in (self._alpha, *TARGETS):
                axes.axhline(level, color=PALETTE[-1], linewidth=0.6, linestyle=":")
            margins = (curve[["ci_low", "ci_high"]].T - curve["power"]).abs().to_numpy()
            axes.errorbar(sizes, curve["power"], margins, fmt="o-", markersize=2.5, linewidth=1)
            lines = (textwrap.fill(part, 28) for part in test.replace("_", " ").split(": ", 1))
            axes.set_title("\n".join(lines), fontsize=8)
            axes.set(ylim=(0, 1.03), xlim=(0, None), yticks=(0, 0.5, 0.8, 1))
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.tick_params(labelleft=place % columns == 0, labelsize=8)
        figure.supxlabel("Participants who arrive", fontsize=9)
        figure.supylabel("Power", fontsize=9)
        return figure

    def _report(self, svg: bytes, seed: int) -> Report:
        trials, report = self._trials, Report(f"Power: {self._study.plan.title}")
        report.warning("All of this is simulated. It holds as far as the assumptions below do.")
        if self._study.models.simulated:
            report.warning("The study's model is a demo, trained on simulated data.")
        report.section("Participants needed")
        report.text(
            f"{len(trials.p):,} studies were simulated at each size (seed {seed}) and tested at "
            f"α = {self._alpha:g}, {self._corrections()}. Sizes count everyone who "
            f"arrives; {trials.included.mean(axis=0).sum() / sum(trials.sizes):.0%} of them were "
            "included. A test whose effect was not planted stays near α at every size."
        )
        report.table(self.needed(), "Arrivals needed, with 95% Monte Carlo intervals.")
        for caution in self.cautions():
            report.note(caution)
        report.section("Power by sample size")
        lines = f"Dotted lines mark α, {TARGETS[0]:.0%} and {TARGETS[1]:.0%}."
        report.figure(svg, f"Power, with 95% Monte Carlo intervals. {lines}")
        places = dict.fromkeys(map(str, trials.sizes), 2)
        report.table(self.by_size(), "Power by arrivals. power.csv has the intervals.", places)
        if len(failed := self._power[self._power["not_estimable"] > 0]):
            report.note(
                f"{failed['test'].nunique()} of the tests could not always be estimated, at sizes "
                f"up to {failed['participants'].max():,}. Such a study counts as not significant; "
                "power.csv has the numbers."
            )
        _add_assumptions(report, self._scenario, self._planted)
        return report


def _add_assumptions(report: Report, scenario: Scenario, planted: list[Planted]) -> None:
    def people(where: dict[str, str]) -> str:
        return ", ".join(f"{name} = {label}" for name, label in where.items()) or "everyone"

    report.section("Assumptions")
    report.text(f"{RECORD_NAME} has them all. Edit a copy and pass it to --scenario.")
    if planted:
        rows = [(each.hypothesis.name, each.words.replace("`", "")) for each in planted]
        table = pd.DataFrame(rows, columns=["Hypothesis", "Planted"])
        report.table(table, "What each hypothesis has to find.")
    if scenario.effects:
        effects = [
            (f"{e.outcome}: {e.option}" if e.option else e.outcome, people(e.where), e.per, e.d)
            for e in scenario.effects
        ]
        table = pd.DataFrame(effects, columns=["Outcome", "For", "Per SD of", "d"])
        report.table(table, "Planted effects, in within-cell SDs or as shares.")
    if scenario.anchoring:
        table = pd.DataFrame(scenario.anchoring.items(), columns=["Display", "Slope"])
        report.table(table, f"Anchoring, with an SD of {scenario.anchoring_sd:g} between people.")
    if not planted and not scenario.effects and not any(scenario.anchoring.values()):
        report.note("No effects were planted, so every rejection is a false positive.")
    rates = [(name.replace("_", " "), rate) for name, rate in scenario.rates]
    rates += [(f"dropout where {people(d.where)}", d.rate) for d in scenario.dropouts]
    table = pd.DataFrame(rates, columns=["Loss", "Rate"])
    report.table(table, "Shares of the people who get that far, where the study has that step.")
