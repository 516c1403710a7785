"""Lists side by side: whatever their order, answers are stored against the recommenders."""

from collections import Counter

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Answer, Condition, Measurement, Recommendation
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import study_with
from tests.support.studies import ROOT, Walk

ARMS = """
[recommenders]
high = { type = "column", column = "up" }
low = { type = "column", column = "down" }
chance = { type = "random" }
"""
FILES = {
    "model.npz": None,
    "items.csv": "item,title,up,down\n" + "".join(f"i{n},Title {n},{n},{-n}\n" for n in range(10)),
    "questionnaires/versus.toml": """
points = 5
labels = { en = ["Much more A than B", "Much more B than A"], de = ["Eher A", "Eher B"] }
questions = [{ name = "varied", text = { en = "More varied?", de = "Bunter?" } }]
""",
    "questionnaires/which.toml": """
[[questions]]
name = "newer"
type = "choice"
text = { en = "Newer?", de = "Neuer?" }
options = { b = { en = "B", de = "B" }, a = { en = "A", de = "A" }, same = { en = "=", de = "=" } }
""",
}
TWO = 'lists = ["high", "low"]'
THREE = 'lists = ["high", "low", "chance"]'


def folder_with(tmp_path, settings, tables=""):
    step = f'{{ name = "duel", type = "compare", length = 3, {settings} }}'
    return study_with(tmp_path / "s", [step], ARMS + tables, files=FILES)


def sides_of(walk):
    rows = [row for row in walk.stored(Condition) if row.list]
    return {row.list: row.level for row in rows}


def by_recommender(walk, record, **wanted):
    rows = [r for r in walk.stored(record) if all(getattr(r, k) == v for k, v in wanted.items())]
    return {sides_of(walk)[row.list]: row.value for row in rows}


def test_someone_who_prefers_one_list_is_stored_alike_on_either_side(tmp_path):
    asks = 'pick = true, ask = ["versus", "which"], ask_each = "liking"'
    study = load_study(folder_with(tmp_path, f"{TWO}, {asks}"))
    sides = set()
    for seed in range(8):
        walk = Walk(study, seed).go_to("duel")
        html = Renderer(ROOT, str).screen(walk.procedure, walk.run)
        if html.index("Title 9") < html.index(">List B<") < html.index("Title 0"):
            walk.submit(q1="4", q3="2", q5="1", q6="a", pick="A")
        else:
            walk.submit(q1="2", q3="4", q5="5", q6="b", pick="B")
        sides.add(sides_of(walk)[1])
        assert by_recommender(walk, Answer, question="like") == {"high": 4, "low": 2}
        assert by_recommender(walk, Answer, question="varied") == {"high": 5, "low": 1}
        assert [row.text for row in walk.stored(Answer) if row.question == "newer"] == ["high"]
        for measure in ("picked", "newer"):
            assert by_recommender(walk, Measurement, measure=measure) == {"high": 1, "low": 0}
        tops = {r.recommender: r.item for r in walk.stored(Recommendation) if r.position == 1}
        assert tops == {"high": "i9", "low": "i0"}
        assert walk.run.memory.scores == {}
    assert sides == {"high", "low"}


def test_an_answer_that_names_no_list_counts_for_none(tmp_path):
    walk = Walk(load_study(folder_with(tmp_path, f'{TWO}, ask = "which"')))
    walk.go_to("duel").submit(q1="same")
    assert [row.text for row in walk.stored(Answer)] == ["same"]
    assert by_recommender(walk, Measurement, measure="newer") == {"high": 0, "low": 0}


def test_two_of_three_come_in_every_order_about_equally_often(tmp_path):
    study = load_study(folder_with(tmp_path, f"{THREE}, show = 2"))
    pairs = Counter(tuple(sides_of(Walk(study, seed).finish()).values()) for seed in range(240))
    assert len(pairs) == 6
    assert all(len(set(pair)) == 2 and 22 <= count <= 58 for pair, count in pairs.items())


def test_pairs_given_by_level_offer_all_their_recommenders_to_a_hypothesis(tmp_path):
    lists = 'lists = { by = "pair", one = ["high", "low"], two = ["high", "chance"] }, pick = true'
    tables = """
[factors]
pair = ["one", "two"]

[[hypotheses]]
name = "h1"
outcome = "duel.picked"
compare = { recommender = ["high", "chance"] }
"""
    study = load_study(folder_with(tmp_path, lists, tables))
    (picked,) = study.plan.measures_named("duel.picked")
    assert picked.varied == {"recommender": ("high", "low", "chance")}
    assert set(sides_of(Walk(study, pair="two").finish()).values()) == {"high", "chance"}


@pytest.mark.parametrize(
    ("outcome", "compared", "message"),
    [
        ("duel.picked", 'pair = ["one", "two"]', "one list gains what the others lose"),
        ("varied", 'pair = ["one", "two"]', "one list gains what the others lose"),
        ("varied", 'recommender = ["low", "chance"]', "No page shows `low` beside `chance`"),
        ("newer", 'recommender = ["low", "best"]', "`best` is no level of recommender"),
    ],
)
def test_a_hypothesis_that_no_page_can_decide_is_an_error(tmp_path, outcome, compared, message):
    lists = 'lists = { by = "pair", one = ["high", "low"], two = ["high", "chance"] }'
    tables = '[factors]\npair = ["one", "two"]\n[[hypotheses]]\nname = "h1"\n'
    tables += f'outcome = "{outcome}"\ncompare = {{ {compared} }}'
    with pytest.raises(InputError, match=message):
        load_study(
            folder_with(tmp_path, f'{lists}, pick = true, ask = ["versus", "which"]', tables)
        )


def test_labels_that_name_no_list_are_replaced_with_a_warning(tmp_path):
    study, _, warnings = inspect_study(folder_with(tmp_path, f'{TWO}, ask = ["liking", "versus"]'))
    (warning,) = (str(found) for found in warnings if "are replaced" in str(found))
    assert "`liking`" in warning
    walk = Walk(study).go_to("duel")
    html = Renderer(ROOT, str).screen(walk.procedure, walk.run)
    assert "Clearly list B" in html
    assert "Much more B than A" in html
    assert "Very much" not in html


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('lists = ["high"]', "at least 2"),
        ('lists = ["high", "lwo"]', r"`lwo` is not under \[recommenders\]"),
        ('lists = ["high", "low", "chance", "more"]', "Add show = 2"),
        (f"{TWO}, show = 3", "`lists` names 2"),
        (f'{THREE}, ask = "versus"', "no end for a third list"),
        (f'{THREE}, ask = "which"', "one option for each list: a, b, c"),
        (f'{TWO}, note = "{{because}}"', "would be untrue"),
    ],
)
def test_what_cannot_be_shown_is_an_error(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load_study(folder_with(tmp_path, settings))
