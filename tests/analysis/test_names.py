"""Whatever a researcher calls things, the results are those of the same data under plain names."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from tests.analysis.edited_study import edited_study
from tests.analysis.exports import Data, Output, report_of
from tests.analysis.planted import walked
from tests.support.commands import status_of
from tests.tools.sharing.test_r_script import run_r

# Every name that starts with zz is replaced in the export, as if it had been used all along.
STUDY = """
format = 2
title = "Names"
groups = { question = "zzgroup", labels = ["zzcat", "zzdog"] }
analysis = { outcomes = ["zzscale"], covariates = ["zzage"] }
steps = [
  { type = "consent" },
  { name = "entry", type = "questions", ask = ["about"] },
  { type = "assign" },
  { for_each = "zzwithin", steps = [
    { name = "offer", type = "list", recommender = "chance", pick = true, ask = ["fit"], LENGTH },
  ] },
  { name = "duel", type = "compare", lists = ["best", "chance"], length = 3, ask = ["versus"] },
  { name = "one", type = "questions", ask = ["zzscale"], when = { zzfirst = "zzlow" } },
  { name = "other", type = "questions", ask = ["zzscale"], when = { zzfirst = "zzhigh" } },
  { name = "extra", type = "questions", ask = ["more"], when = { zzsecond = "on" } },
]

[[hypotheses]]
name = "zzclaim"
outcome = "zzscale"
compare = { zzfirst = ["zzhigh", "zzlow"] }
covariates = "zzage"

[[hypotheses]]
name = "within"
outcome = "suits"
compare = { zzwithin = ["few", "many"], zzgroup = ["zzcat", "zzdog"] }

[[hypotheses]]
name = "named"
outcome = "zzside"

[recommenders]
best = { type = "column", column = "stars" }
chance = { type = "random" }

[factors]
zzfirst = ["zzlow", "zzhigh"]
zzsecond = ["on", "off"]
zzwithin = { levels = ["few", "many"], within = true }
""".replace("LENGTH", 'length = { by = "zzwithin", few = 2, many = 3 }')
LIKERT = 'labels = ["No", "Yes"]\n'
QUESTIONNAIRES = {
    "about": """questions = [
      { name = "zzgroup", type = "choice", text = "?", options = { zzcat = "A", zzdog = "B" } },
      { name = "zzage", type = "number", text = "?", minimum = 18, maximum = 80 }]""",
    "fit": LIKERT + 'questions = [{ name = "suits", text = "?" }]',
    "more": LIKERT + 'questions = [{ name = "zzmore", text = "?" }]',
    "zzscale": LIKERT
    + 'score = "mean"\nquestions = [{ name = "s1", text = "1" }, { name = "s2", text = "2" }]',
    "versus": """questions = [
      { name = "zzside", type = "choice", text = "?", options = { a = "A", b = "B" } }]""",
}
ROLES = "first second within group age scale more side low high cat dog claim"
NAMES = [
    "order flagged note p value value_answer zzwithin_order diversity all nan all na NA",
    "residual noise all used simulated list_position text picked 01 1 null inf T",
]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "questionnaires").mkdir()
    (folder / "study.toml").write_text(STUDY)
    for name, text in QUESTIONNAIRES.items():
        (folder / "questionnaires" / f"{name}.toml").write_text(text)
    items = (f"i{n},Thing {n},{n},{'abc'[n % 3]}" for n in range(12))
    (folder / "items.csv").write_text("\n".join(["item,title,stars,category", *items]))
    data = walked(load_study(folder), 32, Respondent)
    return data, report_of(data, tmp_path_factory.mktemp("plain"))


def renamed(text, names):
    for _ in range(2):  # One name is made of another.
        text = re.sub(r"zz([a-z]+)", lambda found: names[found[1]], text)
    return text


def numbers_in(table, texts):
    """Return the table's numbers sorted, since names decide the order of some rows."""
    return np.sort(table.loc[:, ~texts].to_numpy(float), axis=0)


@pytest.fixture(scope="module", params=NAMES, ids=lambda listed: listed.split()[0])
def shared(request, plain, tmp_path_factory):
    """Share the plain data under awkward names, and return those names and the package."""
    data, _ = plain
    names = dict(zip(ROLES.split(), request.param.split(), strict=True))
    tmp_path = tmp_path_factory.mktemp("awkward")
    description = Description.from_json(renamed(data.descriptions[0].to_json(), names))
    awkward = Data([description], json.loads(renamed(json.dumps(data.tables), names)))
    out = tmp_path / "shared"
    assert status_of("share", awkward.write(tmp_path / "export.csv"), "--out", out) == 0
    return names, out


@pytest.mark.outside
def test_r_agrees_under_awkward_names(shared):
    _, out = shared
    assert run_r(out).returncode == 0


def test_awkward_names_change_no_result(plain, shared):
    _, expected = plain
    names, out = shared
    found = Output(out)
    for name in {n for n in expected.names() if not n.startswith("codebook")}:
        right, table = expected.table(name), found.table(renamed(name, names))
        assert table.shape == right.shape, name
        assert not any(re.search(r"\.\d$", column) for column in table), "a header is repeated"
        texts = ~right.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)
        np.testing.assert_allclose(
            numbers_in(table, texts), numbers_in(right, texts), 1e-7, 1e-9, err_msg=name
        )
    attrition = pd.read_csv(out / "tables/attrition.csv", dtype=str, keep_default_na=False)
    assert list(attrition.iloc[:4, 0]) == 2 * [names["low"]] + 2 * [names["high"]]
    assert attrition.iloc[-1, 0] not in (names["low"], names["high"])
    assert "anchor" not in found.text.split("Codebook")[0]


def test_a_group_question_that_is_asked_again_has_a_column_of_its_own(tmp_path):
    study = edited_study(
        tmp_path / "study",
        ('["mood", "extra"]', '["mood", "about"]'),
        ("factors.size", 'groups = { question = "pet", labels = ["cat", "dog"] }\nfactors.size'),
        ("pet", "status"),
    )
    people = report_of(walked(study, 6, Respondent), tmp_path / "out").table("participants")
    assert people["status_answer"].equals(people["before.status"])
    assert set(people["status"]) == {"completed"}
