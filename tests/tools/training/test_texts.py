"""Test `train --texts` with the real sentence model, which is downloaded once."""

import json
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recommender_core.files.catalogue import Catalogue, Item
from recommender_core.models.fitting import sentence_files
from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
from recommender_core.models.fitting.sentences import text_vectors
from recommender_core.study import load_study
from recommender_core.study.readiness import launch_warnings
from tests.support.plans import LOGIT, write_study
from tests.support.studies import edit_toml

SWEET = (
    "Chocolate cake,Apple pie,Vanilla ice cream,Cheesecake,Brownies,Lemon tart,Fruit cake,Cookies"
)
FISH = "Grilled salmon,Tuna steak,Fried cod,Baked trout,Sardines,Smoked mackerel,Sea bass,Herring"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    titles = [*SWEET.split(","), *FISH.split(",")]
    items = pd.DataFrame({"item": range(16), "title": titles})
    items["pool"] = ["elicitation", "recommendation"] * 8
    steps = [{"type": "choices", "sets": 4, "options": 2}]
    arms = LOGIT | {"any": {"type": "random"}}
    return write_study(Path("studies/mine"), items, arms, steps, pilot={"sets": 16})


def test_texts_alone_recommend_the_like_and_are_unvalidated_everywhere(
    folder, few_simulated_people, recstudy
):
    assert recstudy("simulate", "mine", "--participants", 25, "--out", "pilot").status == 0
    assert "unvalidated" in recstudy("train", "mine", "--texts").out
    study = load_study(folder)
    sets = [[str(n), str(n + 8)] for n in (0, 2, 4, 6)]
    for place, alike in enumerate(({"1", "3", "5", "7"}, {"9", "11", "13", "15"})):
        ranking = study.recommender.recommend(sets, [options[place] for options in sets])["base"]
        assert set(ranking.items[:4]) == alike

    recstudy("preview", "mine", "--out", "preview")
    recstudy("evaluate", "--study", "mine", "--out", "evaluation")
    recstudy("simulate", "mine", "--participants", 20, "--out", "export")
    recstudy("analyse", "export", "--out", "results")
    assert "unvalidated" in recstudy("check", "mine").out
    assert any("unvalidated" in str(warning) for warning in launch_warnings(study))
    for page in ("preview/preview.html", "evaluation/report.html", "results/report.html"):
        assert "unvalidated" in Path(page).read_text("utf-8"), page

    with_pilot = recstudy("train", "mine", "--texts", "--choices", "pilot")
    assert "the catalogue's texts and" in with_pilot.out and "95% interval" in with_pilot.out
    assert "unvalidated" not in recstudy("check", "mine").out


def test_without_a_network_there_is_one_message_and_the_old_model_stays(
    folder, recstudy, monkeypatch
):
    import huggingface_hub as hub

    (folder / "model.npz").write_text("The old model")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    # The download would retry for half a minute, and print a line each time.
    monkeypatch.setattr(hub, "hf_hub_download", lambda *_: pytest.fail("It tried to download."))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setattr(hub, "hf_hub_url", lambda *_: address)
        refused = recstudy("train", "mine", "--texts")
    assert refused.status and refused.err.count("\n") == 1, refused.err
    assert "Check the network" in refused.err
    assert (folder / "model.npz").read_text() == "The old model"


@pytest.mark.parametrize("words", ["ต้มยำกุ้ง ผัดไทย ส้มตำ แกงเขียวหวาน", "Борщ Блины Уха Пельмени"])
def test_texts_that_the_model_cannot_read_are_refused_and_the_old_model_stays(
    folder, recstudy, words
):
    (folder / "model.npz").write_text("The old model")
    items = pd.read_csv(folder / "items.csv")
    items.assign(title=words.split() * 4).to_csv(folder / "items.csv", index=False)
    refused = recstudy("train", "mine", "--texts")
    assert "cannot read 16 of the 16" in refused.err and "--text-model" in refused.err
    assert (folder / "model.npz").read_text() == "The old model"


def catalogue_of(titles):
    return Catalogue([Item(str(n), {"": title}) for n, title in enumerate(titles)])


def test_one_text_that_the_model_cannot_read_is_named():
    (note,) = text_vectors(
        catalogue_of(["ผัดไทย", *SWEET.split(",") * 2]), DEFAULT_MODEL, "en"
    ).notes
    assert "cannot read 1 of the 17" in note and "`0`" in note and "--text-model" in note


def test_a_study_in_another_language_is_told_of_other_models(folder, recstudy):
    edit_toml(folder / "study.toml", {"languages": ["de"]})
    assert "--text-model" in recstudy("train", "mine", "--texts").out


@pytest.fixture(scope="module")
def model_files():
    from huggingface_hub import hf_hub_download

    names = ("onnx/model.onnx", "tokenizer.json")
    return [Path(hf_hub_download(DEFAULT_MODEL, name)) for name in names]


@pytest.fixture(scope="module")
def tokens_of_apple_pie(model_files):
    """Return the vectors that the model itself gives to the four tokens of "apple pie"."""
    import onnxruntime

    weights, tokenizer = model_files
    vocabulary = json.loads(tokenizer.read_text("utf-8"))["model"]["vocab"]
    ids = np.array([[vocabulary[token] for token in ("[CLS]", "apple", "pie", "[SEP]")]])
    given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return onnxruntime.InferenceSession(weights).run(None, given)[0][0]


@pytest.mark.parametrize(
    ("pooling", "pooled"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda t: t[0]),
        ({"pooling_mode_max_tokens": True}, lambda t: t.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda t: t[-1]),
    ],
)
def test_a_model_is_used_with_its_own_length_and_pooling(
    model_files, tokens_of_apple_pie, tmp_path, pooling, pooled
):
    for file in model_files:
        (tmp_path / file.name).symlink_to(file)
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 4}')
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
    found = text_vectors(catalogue_of(["apple pie with cream", "sea bass"]), str(tmp_path), "en")

    right = pooled(tokens_of_apple_pie)
    assert found.vectors[0] == pytest.approx(right / np.linalg.norm(right), abs=1e-6)
    assert found.notes == ("Of 1 long text(s), only the first 4 tokens count.",)


def test_an_onnx_export_takes_length_and_pooling_from_its_original(monkeypatch):
    built_in = sentence_files.find_sentence_model(DEFAULT_MODEL)
    monkeypatch.setattr(sentence_files, "DEFAULT_MODEL", "another")
    assert sentence_files.find_sentence_model(DEFAULT_MODEL) == built_in
    assert (built_in.max_tokens, built_in.pooling) == (256, ["mean"])
