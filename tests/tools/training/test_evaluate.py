"""Test `evaluate --choices`: its table, its report and its messages."""

import re
from unittest.mock import Mock

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from recommender_core.papers.debiasing.offline_evaluation import comparison


@pytest.fixture
def evaluate(recstudy, files, tmp_path):
    def run(*options, repetitions=2, **edits):
        out = ["--out", tmp_path / "out", "--repetitions", repetitions]
        return recstudy("evaluate", *files(**edits), *out, *options)

    return run


@pytest.fixture
def means(tmp_path):
    return lambda: (
        pd.read_csv(tmp_path / "out/metrics.csv").groupby(["method", "metric"]).value.mean()
    )


def setting(rows, column, value):
    def edit(table):
        table[column] = table[column].astype(object)
        table.loc[rows, column] = value
        return table

    return edit


def test_the_table_and_the_report(draws_figures, evaluate, means, tmp_path, monkeypatch):
    progress = Mock(wraps=comparison.with_progress)
    monkeypatch.setattr(comparison, "with_progress", progress)
    result = evaluate("--simulated", repetitions=10)
    found = means()
    assert found["biased", "ndcg"] > found["best_rated", "ndcg"] + 0.05
    assert found["biased", "ndcg_fold_in"] > found["best_rated", "ndcg_fold_in"] + 0.05
    for method in ("projection", "subtraction", "deconfounding", "parity"):
        assert found[method, "u_par_rank_fold_in"] < 0.7 * found["biased", "u_par_rank_fold_in"]
        assert found[method, "u_par_rank"] < 0.7 * found["biased", "u_par_rank"]
        assert found[method, "dcc"] > 0.4
        assert 0.3 < found[method, "top_changed"] < 5
    assert found["deconfounding", "dcc_own"] > 0.8

    html = (tmp_path / "out/report.html").read_text("utf-8")
    page = BeautifulSoup(html, "html.parser")
    assert f"{found['biased', 'ndcg']:.3f} [" in page.find("table").text
    for words in ("not independent", "are simulated", "all 78 tests", "<b>Course "):
        assert words in page.text
    assert len(page("img")) == 2
    assert not page("b")
    assert not re.search(r'(src|href)="(?!data:|#)', html)
    assert result.err == "" and progress.call_args.args[1:] == (10, "Splits")


def test_the_midpoint_is_warned_of_and_the_default_centre_helps(evaluate, means):
    def most_young_leave(table):
        number = table["user"].str[1:].astype(int)
        return table[(number % 4 > 0) | (number % 8 == 0)]

    edits = {"choices": most_young_leave, "rankings": most_young_leave}
    warned = evaluate("--centre", "midpoint", repetitions=3, **edits)
    assert means()["deconfounding", "dcc_young"] < 0
    assert re.search("group young is negative.*the centre `population`", warned.out)
    assert "young has only 12 users" in warned.out
    assert "young is" not in evaluate(repetitions=3, **edits).out
    assert means()["deconfounding", "dcc_young"] > 0.4


def test_without_groups_or_rankings_choices_are_scored(evaluate, means, tmp_path):
    assert evaluate(users=None, rankings=None).status == 0
    assert set(means()["biased"].index) == {"ndcg", "ndcg_fold_in", "length_ratio"}
    assert set(means().index.levels[0]) == {"popularity", "best_rated", "biased"}
    assert means()["biased", "ndcg"] > means()["popularity", "ndcg"] + 0.03
    assert "simulated" not in (tmp_path / "out/report.html").read_text("utf-8").lower()


def test_without_pools_the_earlier_half_is_known(evaluate, means, tmp_path):
    evaluate(items=lambda items: items[["item", "title"]], rankings=None)
    assert "earlier half" in (tmp_path / "out/report.html").read_text("utf-8")
    assert means()["biased", "ndcg"] > means()["popularity", "ndcg"] + 0.03


def test_a_third_group_and_a_label_that_is_a_metric(evaluate, means):
    def relabelled(users):
        return setting([1, 2, 3, 5], "group", "other")(users.replace("young", "own"))

    result = evaluate("--groups", "own", "old", users=relabelled)
    assert "4 user(s) in neither group" in result.out
    assert {"dcc_own", "dcc_group_own", "dcc_own_group_old"} <= set(means()["deconfounding"].index)


def test_too_few_choices_for_tastes_are_warned_of(draws_figures, evaluate):
    def few(choices):
        return choices[(choices["choice_set"] < 2) & (choices["user"].str.len() == 2)]

    result = evaluate(choices=few, rankings=None, repetitions=10)
    assert "learns no personal tastes" in result.out


def test_a_garbled_catalogue_is_warned_of(evaluate):
    result = evaluate(items=setting(1, "title", "Der KÃ¶nig"), users=None, repetitions=1)
    assert re.search("Warning: The catalogue, row 3.* garbled by a wrong encoding", result.out)


def test_the_seed_alone_decides_the_result(evaluate, tmp_path):
    written = []
    for options in ((), ("--jobs", 2), ("--seed", 1)):
        evaluate(*options, users=None)
        written.append((tmp_path / "out/metrics.csv").read_text())
    assert written[0] == written[1] != written[2]
    assert written[0].startswith("repetition,method,metric,value\n1,popularity,ndcg,0.")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"choices": setting([3, 4, 5, 6], "chosen", 0)}, "choices.csv, row 5: .*no chosen"),
        ({"choices": setting([3, 4], "chosen", 1)}, "choices.csv, row 5: .*more than one"),
        ({"choices": setting(7, "item", "nope")}, "choices.csv, row 9: .*`nope` is unknown"),
        (
            {"users": lambda users: users[1:]},
            "users.csv: .*`u0` is in the training data but has no group",
        ),
        ({"users": setting(4, "group", "")}, "users.csv, row 6: `group` is empty"),
        ({"users": lambda users: users.assign(group="a")}, "users.csv: .*two groups"),
        ({"users": setting(4, "group", "third")}, "users.csv, row 6: .*--groups"),
        ({"users": setting(slice(1, None), "group", "old")}, "3 users of the group `young`"),
        ({"rankings": lambda ranks: ranks[::6]}, "ranks two items"),
        ({"choices": lambda table: table[table["choice_set"] == 0]}, "just one choice"),
        ({"items": lambda items: items.assign(pool="elicitation")}, "Parity needs two items"),
        ({"items": None}, "--items FILE or --study"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(evaluate, tmp_path, edits, message):
    result = evaluate(**edits)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert re.search(message, result.err)
    assert not (tmp_path / "out").exists()


def test_bad_options(evaluate, tmp_path):
    assert "two different" in evaluate("--groups", "old", "Old").err
    assert "--users" in evaluate("--groups", "old", "young", users=None).err
    assert "no such file" in evaluate("--training", tmp_path / "absent.toml").err
    (tmp_path / "out").touch()
    assert "in the way" in evaluate().err
