"""Careless people are planted, found, and excluded only as declared."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import FLAGGED, exclusion_reasons
from recommender_core.analysis.report.writing import write_analysis
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from recommender_core.tools.simulation.export_file import tables_of
from tests.experiment.screens.examples import study_with
from tests.support.commands import treating_figures
from tests.support.studies import Walk

TABLES = """
[factors]
variant = ["long", "short"]

[[hypotheses]]
name = "h1"
outcome = "liking"
compare = { variant = ["long", "short"] }

[quality]
straight_lining = 4
"""
STEPS = [
    '{ type = "text", text = "Long reading.", when = { variant = "long" } }',
    '{ type = "questions", ask = ["liking", "more"] }',
]
MORE = """labels = { en = ["No", "Yes"], de = ["Nein", "Ja"] }
questions = [
  { name = "a", text = { en = "A", de = "A" } },
  { name = "b", text = { en = "B", de = "B" }, reverse = true },
]"""
PLANTED = {"p0": "speeding", "p2": "straight_lining", "p4": "away", "p6": "pasted"}


def study_excluding(folder, flags):
    tables = f"{TABLES}exclude = {flags}"
    return load_study(study_with(folder, STEPS, tables, files={"questionnaires/more.toml": MORE}))


def visit(study, number):
    """The long cell takes seven times as long, and likes it more unless it is careless."""
    is_long, flag = number % 2 == 0, PLANTED.get(f"p{number}")
    walk = Walk(study, seed=number, variant="long" if is_long else "short").submit()
    if is_long:
        walk.now += timedelta(seconds=0 if flag == "speeding" else 330)
        walk.submit(away="70000" if flag == "away" else "0")
    liking = "1" if flag else str(3 + is_long + number // 2 % 2)
    fields = {"q1": liking, "q2": liking, "q3": liking}
    fields["q4"] = liking if flag == "straight_lining" else "7"
    fields["away"] = "50000" if flag == "away" else "1000"
    fields["pasted"] = "q1:5:20" if flag == "pasted" else "q1:5:19"
    return walk.submit(**fields)


def export_of(*groups):
    walks = [visit(study, number) for study, numbers in groups for number in numbers]
    tables = {name: list(rows) for name, rows in tables_of(walks).items()}
    return Export.from_records([Description.of(study) for study, _ in groups], tables)


def excluded(export):
    return set(export.participants["participant"][exclusion_reasons(export) == FLAGGED])


def test_the_report_flags_the_planted_and_tests_with_and_without_them(tmp_path):
    study = study_excluding(tmp_path / "s", ["speeding", "away"])
    export = export_of((study, range(20)))
    with treating_figures("skipped"):
        said = write_analysis(export, export, (), tmp_path / "out", papers=())
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "out/tables").glob("*.csv")}

    flags = tables["quality"].set_index("participant")[list(PLANTED.values())].stack()
    assert dict(flags[flags == 1].index) == PLANTED
    assert excluded(export) == {"p0", "p4"}
    assert tables["flow"].set_index("step")["excluded"][FLAGGED] == 2

    tested = tables["quality_hypotheses"].set_index("sample")
    long = {"as declared": [1, 1], "with all flagged": [1, 1, 1, 1], "without any flagged": []}
    for sample, careless in long.items():
        difference = np.mean([*careless, 4, 5, 4, 5, 4, 5]) - 3.5
        assert tested["estimate"][sample] == pytest.approx(difference)
        assert tested["n"][sample] == 16 + len(careless)
    assert any("changes the verdict on “h1”" in line for line in said)
    assert tested["supported"].tolist() == (tested["p_holm"] < 0.05).astype(int).tolist()
    shown = (tmp_path / "out/tables/quality_hypotheses.tex").read_text("utf-8")
    assert "& yes" in shown and "& no" in shown


def test_a_rule_added_later_excludes_nobody_who_arrived_before_it(tmp_path):
    before = study_excluding(tmp_path / "a" / "s", [])
    after = study_excluding(tmp_path / "b" / "s", list(PLANTED.values()))
    assert before.fingerprint != after.fingerprint
    assert excluded(export_of((before, range(20)))) == set()
    assert excluded(export_of((before, range(3)), (after, range(3, 20)))) == {"p4", "p6"}
