"""Nothing has an effect, but low raters skip their questions at one level of a within factor."""

import numpy as np
import pytest

from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from recommender_core.tools.power.trials import results_at_size
from tests.analysis.exports import report_of
from tests.analysis.planted import walked
from tests.tools.simulation.rehearsing import (
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    simulate_for_power,
)

PEOPLE = 80
STYLE, LISTS = 'style = ["a", "b"]', 'recommender = ["rich", "lean"]'
STEPS = [
    '{ for_each = "style", steps = [{ name = "offer", type = "list", recommender = "chance", '
    'length = 3, fresh = true, pick = "optional", ask_each = "appeal", ask = ["fit", "ease"], '
    'note = { by = "style", a = "New", b = "" } }, '
    '{ name = "duel", type = "compare", lists = ["rich", "lean"], length = 2, ask_each = "joy", '
    'ask = "sides" }] }',
    '{ name = "tip", type = "text", text = "A hint.", when = { hint = "on" } }',
]
FACTORS = '[factors]\nhint = ["on", "off"]\nstyle = { levels = ["a", "b"], within = true }'
HYPOTHESES = {
    "plain": hypothesis("fit", STYLE, 0, "different"),
    "mixed": hypothesis("fit", f'{STYLE}, hint = ["on", "off"]', 0, "different"),
    "mediated": hypothesis("fit", STYLE, 0, "different", 'through = "ease"'),
    "per_item": hypothesis("appeal", STYLE, 0, "different"),
    "per_list": hypothesis("joy", LISTS, 0, "different"),
    "pick": hypothesis("better", f"{LISTS}, {STYLE}", 0, "different"),
    "picked": hypothesis("offer.picked_position", STYLE, 0, "different"),
    "same": hypothesis("fit", STYLE, 0.4, "equivalent"),
    "answered": hypothesis("ease", STYLE, 0, "different"),
}


class LowRatersSkip(Respondent):
    def __init__(self, rng):
        super().__init__(rng)
        self.low = rng.random() < 0.5

    def _skips(self, turn):
        return self.low and turn.levels["style"] == "b" and self.rng.random() < 0.7

    def answer(self, asked, turn):
        section = asked.section
        if section.name == "joy":
            lean = turn.state["lists"][section.list - 1]["recommender"] == "lean"
            skips = self.low and lean and turn.levels["hint"] == "on"
        else:
            skips = section.name != "ease" and self._skips(turn)
        return "" if skips else str((2 if self.low else 6) + self.rng.integers(-1, 2))

    def pick(self, items, turn, may_decline):
        return None if self._skips(turn) else items[self.low + self.rng.integers(2)]

    def prefer(self, lists, turn, measure):
        favourite = "lean" if self.low == (self.rng.random() < 0.85) else "rich"
        return [offer.recommender for offer in lists].index(favourite)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skips") / "study"
    made_up_study(folder, STEPS, RECOMMENDERS + FACTORS, HYPOTHESES)
    for path in (folder / "questionnaires").iterdir():
        path.write_text(path.read_text().replace('text = "', 'optional = true, text = "'))
    sides = folder / "questionnaires/sides.toml"
    sides.write_text(sides.read_text().replace("true, ", "true\n"))
    return load_study(folder)


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    data = walked(study, PEOPLE, LowRatersSkip)
    # Whoever skipped `fit` at style b skips the choice between the lists there too.
    style = {
        (row["participant"], row["step"]): row["level"]
        for row in data.tables["conditions"]
        if row["factor"] == "style"
    }
    answers = data.tables["answers"]
    skippers = {r["participant"] for r in answers if r["question"] == "fit_1" and not r["value"]}

    def is_skipped(row):
        return row["participant"] in skippers and style[row["participant"], row["step"]] == "b"

    for row in answers:
        if row["question"] == "better" and is_skipped(row):
            row["text"] = None
    data.tables["measures"] = [
        row
        for row in data.tables["measures"]
        if not (row["measure"] == "better" and is_skipped(row))
    ]
    return report_of(data, tmp_path_factory.mktemp("report"))


def by_style(report, measure):
    rows = report.table("observations").query("measure == @measure").astype({"value": float})
    return rows.pivot_table("value", "participant", "style")


@pytest.mark.parametrize("name", [name for name in HYPOTHESES if name != "same"])
def test_skipping_makes_no_effect(report, name):
    assert report.table("hypotheses", "name").loc[name, "p"] > 0.05


def test_the_equivalence_is_found(report):
    assert report.table("hypotheses", "name").loc["same", "supported"] == 1


@pytest.mark.parametrize(("name", "measure"), [("plain", "fit"), ("per_item", "appeal")])
def test_the_test_and_its_figure_are_of_complete_pairs(report, name, measure):
    pairs = by_style(report, measure).dropna()
    hint = report.table("participants", "participant")["hint"]
    means = pairs.groupby(hint).mean().mean()
    row = report.table("hypotheses", "name").loc[name]
    assert row["n"] == len(pairs) < PEOPLE
    assert row["estimate"] == pytest.approx(means["a"] - means["b"])
    cells = report.table("hypothesis_cells", "name", "cell").sort_index().loc[name]
    assert cells["estimate"].to_dict() == pytest.approx(means.to_dict())
    assert (cells["n"] == len(pairs)).all()


def test_skips_are_counted_by_cell(report):
    table = report.table("skipped_outcomes", "name", "cell").sort_index()
    hint = report.table("participants", "participant")["hint"]
    missing = by_style(report, "fit").isna().groupby(hint).sum()
    expected = {f"{s}/{h}": missing.loc[h, s] for s in "ab" for h in ("on", "off")}
    for name in ("plain", "pick"):
        assert table.loc[name, "skipped"].to_dict() == expected
        assert table.loc[name, "asked"].sum() == 2 * PEOPLE
    assert table.loc["per_item", "asked"].sum() == 6 * PEOPLE
    assert not table.loc["answered", "skipped"].any()
    described = report.table("measures_by_level", "measure", "level")["skipped"]
    assert described["fit", "b"] == missing["b"].sum()


@pytest.mark.parametrize("name", HYPOTHESES)
def test_a_difference_between_cells_is_warned_of(report, name):
    warned = f"That can bias the test of “{name.replace('_', ' ')}”" in report.text
    assert warned == (name != "answered")


def test_power_pairs_those_who_picked_an_item_both_times(study):
    results = {r.name: r for r in results_at_size(study, simulate_for_power(study, 200), 200, 0.5)}
    assert np.isfinite(results["picked"].p) and results["picked"].n < 0.8 * results["plain"].n
