"""Test the method `parity` as a researcher meets it: in `train`, `check`, `evaluate` and live."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recommender_core.errors import InputError
from recommender_core.files.project import create_project
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.manipulation_check import rank_parity
from recommender_core.models.recommenders.participant import Profile
from recommender_core.study import load_study
from recommender_core.tools.preview.preregistration import preregistration_of
from recommender_core.tools.training import study_models
from recommender_core.tools.training.installing import install_models
from recommender_core.tools.training.sources import Sources
from tests.support.plans import GENDER, IDS, LOGIT, study_with, write_study
from tests.support.server import environment, lend_bytecode
from tests.support.studies import ROOT, Walk, edit_toml

pytestmark = pytest.mark.usefixtures("quick_training")

RATINGS = "--ratings", "ratings.csv", "--users", "users.csv"
CLICKS = "--interactions", "clicks.inter", "--users", "users.csv"
CHOICES = "--choices", "choices.csv", "--users", "users.csv"
OWN_METHOD = (
    "\n\ndef halved(model, users, settings):\n    return model.base.scores(users.base / 2)\n"
)


def parity(**debias):
    return {"type": "logit", "debias": {"method": "parity", **debias}}


def documented(language):
    manual = (ROOT / "docs" / "recommenders.md").read_text("utf-8")
    return re.search(f"### Your own penalty.*?```{language}\n(.*?)```", manual, re.DOTALL)[1]


def choices_among(rows, liking, count, rng):
    """Return the options and the pick of so many sets, for a person with these likings."""
    sets = [rng.choice(rows, 4, replace=False) for _ in range(count)]
    return [(shown, shown[np.argmax(liking[shown] + rng.gumbel(size=4))]) for shown in sets]


def write_choices(world):
    rng, rows = np.random.default_rng(2), []
    for user, liking in enumerate(world.liking):
        made = choices_among(np.arange(0, len(IDS), 2), liking, 14, rng)
        made += choices_among(np.arange(1, len(IDS), 2), liking, 14, rng)
        for number, (shown, pick) in enumerate(made):
            rows += [(user, number, IDS[item], int(item == pick)) for item in shown]
    table = pd.DataFrame(rows, columns=["user", "choice_set", "item", "chosen"])
    table.to_csv("choices.csv", index=False)


@pytest.fixture(scope="module")
def newcomers(world):
    """Return the choices, likings and groups of 200 further people of the world."""
    rng = np.random.default_rng(3)
    sign = np.tile([1, -1], 100)
    liking = rng.normal(0, 0.7, (len(sign), 2)) @ world.traits.T + np.outer(sign, world.effect)
    ids = np.array(IDS)
    made = [choices_among(np.arange(0, len(IDS), 2), own, 10, rng) for own in liking]
    choices = [[(ids[shown].tolist(), IDS[pick]) for shown, pick in own] for own in made]
    return choices, liking - np.outer(sign, world.effect), sign


def serve(study, newcomers):
    """Return each arm's U_Par^rank above chance, and how well its top 5 suit personal tastes."""
    choices, taste, sign = newcomers
    rankings = [study.recommender.recommend(*zip(*own, strict=True)) for own in choices]
    excess, gain = {}, {}
    for arm in study.recommender.names:
        order = np.array([[int(item[1:]) for item in own[arm].items] for own in rankings])
        gap = rank_parity(order.argsort(axis=1), sign > 0)
        excess[arm] = gap.observed - gap.chance
        gain[arm] = np.take_along_axis(taste, order[:, :5], axis=1).mean()
    return excess, gain


@pytest.mark.parametrize("data", [CHOICES, RATINGS, CLICKS], ids=lambda data: data[0])
def test_newcomers_get_parity_without_telling_their_group(
    in_data_folder, recstudy, world, newcomers, data
):
    if data == CHOICES:
        write_choices(world)
    own = tomllib.loads(documented("toml"))["recommenders"]
    folder = study_with(LOGIT | {"weak": parity(strength=0.05), "full": parity()} | own)
    (folder / "methods.py").write_text(documented("python"))
    result = recstudy("train", "mine", *data)
    assert result.status == 0, result.err
    excess, gain = serve(load_study(folder), newcomers)
    assert excess["full"] < 0.3 * excess["base"] < excess["weak"] < 0.9 * excess["base"]
    assert excess["equal"] < 0.5 * excess["base"]
    assert min(gain["full"], gain["equal"]) > 0.9 * gain["base"] > 0


@pytest.fixture(scope="module")
def trained_folder(world_tables, tmp_path_factory):
    """Return a study with the built-in and an own penalty, and an own method beside the latter."""
    arms = LOGIT | {"fair": parity(), "equal": parity(penalty="methods.py:equal_exposure")}
    arms["own"] = {"type": "logit", "debias": {"method": "halved"}}
    items = pd.DataFrame({"item": IDS, "title": IDS})
    items["pool"] = ["elicitation", "recommendation"] * (len(IDS) // 2)
    folder = write_study(tmp_path_factory.mktemp("parity") / "mine", items, arms, **GENDER)
    (folder / "methods.py").write_text(documented("python") + OWN_METHOD)
    study = load_study(folder, with_model=False)
    sources = Sources(ratings=world_tables / "ratings.csv", users=world_tables / "users.csv")
    (new,) = study_models.train_models(study, sources)
    install_models(study, {new.path: new.model})
    return folder


@pytest.fixture
def folder(trained_folder, in_data_folder):
    return Path(shutil.copytree(trained_folder, "studies/mine"))


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


def test_training_is_repeatable_and_leaves_the_base_model_alone(folder, recstudy):
    def trained(*options):
        assert recstudy("train", "mine", *RATINGS, *options).status == 0
        return ChoiceModel.load(folder / "model.npz")

    first = trained()
    assert trained().fingerprint == first.fingerprint
    edit_toml(folder / "study.toml", {"recommenders.fair": LOGIT["base"]})
    fewer = trained()
    assert fewer.fingerprint != first.fingerprint and len(fewer.parity) == 1
    assert np.array_equal(fewer.base.vectors, first.base.vectors)


def test_the_group_changes_no_list_and_notes_name_a_pick(folder, newcomers):
    arms = load_study(folder).recommender
    choices = newcomers[0][0]
    rankers = [arms.for_person(Profile(choices, group=group), 0) for group in ("female", "male")]
    female, male = (ranker.ranking("fair", 5) for ranker in rankers)
    assert np.array_equal(female.scores, male.scores)
    assert female.items != rankers[0].ranking("base", 5).items
    assert rankers[0].because("fair", female.items[0]) in [pick for _, pick in choices]


def test_only_the_other_methods_need_the_group_question(folder, recstudy):
    edit_toml(folder / "study.toml", {"groups": None})
    with pytest.raises(InputError, match=r"needs \[groups\]"):
        load_study(folder)
    edit_toml(folder / "study.toml", {"recommenders.own": {"type": "placebo", "of": "fair"}})
    Walk(load_study(folder), recommender="own").finish()
    assert "by group (“female” and “male” in the training data)" in preregistration_of(
        load_study(folder)
    )
    (folder / "model.npz").unlink()
    assert "a pilot records them only under [groups]" in recstudy("check", "mine").out


def test_the_debrief_claims_no_share_of_a_full_strength(folder):
    edit_toml(folder / "study.toml", {"recommenders.fair.debias.strength": 2})
    specs = load_study(folder, with_model=False).plan.recommenders
    assert all("%" not in text for text in default_debrief("fair", specs).values())
    assert "not told which group" in default_debrief("fair", specs)["en"]
    assert "a goal that the researchers set" in default_debrief("equal", specs)["en"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recommenders.fair.debias.strength": 0.5}, "fair: .*not for .strength = 0.5.. Run"),
        ({"recommenders.fair.fold_in_penalty": 3}, "fair: .*fold_in_penalty = 3.0.. Run"),
        ({"recommenders.equal.debias.penalty": "methods.py:halved"}, "halved.. Run `recstudy tr"),
        ({"steps.3.sets": 6}, "make 10 choices, and the study asks for 6. Run `recstudy train`"),
        ({"recommenders.equal.debias.penalty": "methods.py:absent"}, "penalty: Define `absent"),
        ({"recommenders.equal.debias.penalty": "equal_exposure"}, 'Write "methods.py:NAME"'),
        ({"recommenders.equal.debias.method": "projection"}, 'needs method = "parity"'),
        ({"recommenders.fair.debias.centre": "midpoint"}, "centre: .*has no centre"),
    ],
)
def test_check_names_a_setting_that_cannot_be_served(folder, without_torch, changes, message):
    edit_toml(folder / "study.toml", changes)
    with pytest.raises(InputError, match=message) as raised:
        load_study(folder)
    assert len(raised.value.problems) == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("methods.py", "square", "abs", "methods.py has changed.*Run `recstudy train`"),
        ("methods.py", "def halved", "def parity(m, u, s): ...\ndef halved", "Rename your func"),
        ("methods.py", "def halved", "def def", r"methods.py, line \d+: .*SyntaxError"),
        ("items.csv", "i0,elicitation", "i0,recommendation", "`i0` was not in the recommendation"),
    ],
)
def test_check_notices_an_edited_file(folder, without_torch, file, old, new, message):
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_study(folder)


def test_other_line_ends_are_no_edit(folder):
    file = folder / "methods.py"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert load_study(folder).recommender


def test_without_torch_only_training_parity_is_refused(
    folder, without_torch, recstudy, monkeypatch
):
    before = (folder / "model.npz").read_bytes()
    assert recstudy("check", "mine").status == 0
    Walk(load_study(folder), recommender="equal").finish()
    with monkeypatch.context() as patch:
        patch.delattr(study_models, "_make_choice_model")  # The refusal must come before it.
        for command in (("train", "mine"), ("evaluate", "--study", "mine", "--out", "out")):
            result = recstudy(*command, *RATINGS)
            assert result.status == 1 and 'pip install ".[train]"' in result.err
    assert (folder / "model.npz").read_bytes() == before

    arms = tomllib.loads((folder / "study.toml").read_text())["recommenders"]
    edit_toml(
        folder / "study.toml",
        {f"recommenders.{arm}.debias.strength": 0 for arm in ("fair", "equal")},
    )
    assert recstudy("train", "mine", *RATINGS).status == 0
    edit_toml(folder / "study.toml", {"recommenders": arms})
    result = recstudy("check", "mine")
    assert result.status == 1 and "not trained for the method `parity`" in result.out + result.err


def test_without_torch_evaluate_says_what_it_leaves_out(without_torch, recstudy, files, tmp_path):
    result = recstudy("evaluate", *files(), "--repetitions", 1, "--out", tmp_path / "out")
    assert re.search(r"Warning: .*no row for `parity`.*\[train\]", result.out)
    assert "deconfounding" in set(pd.read_csv(tmp_path / "out/metrics.csv")["method"])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "line 3: .*ZeroDivisionError"),
        ("scores[sign == 2].mean()", "returns nan"),
        ("scores.square().sum() / 0", "returns inf"),
        ("scores.mean(dim=0)", r"a tensor of shape \(32,\)"),
        ("scores.square().mean().item()", "returns float"),
        ("scores.detach().square().mean()", "no gradient"),
        ("scores.round().square().mean()", "no gradient"),
        ("torch.ones(1, requires_grad=True)", "no gradient"),
        ("(scores[sign > 0].mean() - scores[sign < 0].mean() + 1).abs()", "mean score"),
        ("(0 * scores).sqrt().sum()", "gradient is NaN"),
        ("-scores.square().mean()", "falls without end"),
    ],
)
def test_a_faulty_penalty_is_one_error_and_keeps_the_model(folder, recstudy, body, message):
    before = (folder / "model.npz").read_bytes()
    code = f"import torch\ndef equal_exposure(scores, sign):\n    return {body}{OWN_METHOD}"
    (folder / "methods.py").write_text(code)
    edit_toml(folder / "study.toml", {"recommenders.fair": LOGIT["base"]})
    result = recstudy("train", "mine", *RATINGS)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert re.search(f"methods.py, .*{message}", result.err)
    assert (folder / "model.npz").read_bytes() == before


def test_data_that_cannot_teach_parity_are_refused(folder, recstudy):
    for data in (RATINGS[:2], ("--vectors", "vectors.csv")):
        assert "learns from each training user's group" in recstudy("train", "mine", *data).err
    ratings = pd.read_csv("ratings.csv")
    is_kept = (ratings["userId"] % 3 > 0) | (ratings.groupby("userId").cumcount() < 8)
    ratings[is_kept].to_csv("ratings.csv", index=False)
    assert "Too little is known of each male user" in recstudy("train", "mine", *RATINGS).err


def test_evaluate_gives_each_setting_a_row(folder, recstudy, world):
    write_choices(world)
    options = "--study", "mine", *CHOICES, "--repetitions", 1, "--out", "out"
    assert recstudy("evaluate", *options).status == 0
    figures = pd.read_csv("out/metrics.csv").set_index(["metric", "method"])["value"]
    gaps = figures["u_par_rank_fold_in"]
    assert gaps["parity"] != gaps["parity (equal)"] < 0.6 * gaps["biased"]
    arms = pd.read_csv("out/arms.csv", index_col="recommender")["u_par_rank"]
    assert max(arms["fair"], arms["equal"]) < 0.6 * arms["base"]
    assert "The items that parity moves most" in Path("out/report.html").read_text("utf-8")


@pytest.mark.outside
def test_the_server_imports_no_torch_although_the_studys_code_does(trained_folder, tmp_path):
    create_project(tmp_path)
    lend_bytecode(tmp_path)
    shutil.copytree(trained_folder, tmp_path / "studies/mine")
    code = (
        "import atexit, otree.main, sys\n"
        "atexit.register(lambda: print('Imported:', *sys.modules))\n"
        "sys.argv[:] = ['otree', 'test', 'mine', '4']\n"
        "otree.main.execute_from_command_line()"
    )
    command = [sys.executable, "-c", code]
    output = subprocess.check_output(
        command, cwd=tmp_path, env=environment(), stderr=subprocess.STDOUT, text=True
    )
    modules = output.partition("Imported:")[2].split()
    assert "Bots completed" in output and "recommender_core.models.choice.parity" in modules
    assert "torch" not in modules
