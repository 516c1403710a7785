"""The sentences that a Method section and a preregistration share."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from recommender_core.experiment.description import Description
from recommender_core.experiment.narrator import Narrator
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.prose import PAST
from recommender_core.experiment.step_types import settings_types
from recommender_core.files.reports.markdown import Paragraph, markdown_of
from recommender_core.migrations import migrate_description
from recommender_core.study import load_study
from recommender_core.study.describing.claims import claim_of
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.design import design_of
from recommender_core.study.describing.materials import materials_of
from recommender_core.study.describing.recommenders import compare_recommenders
from recommender_core.study.describing.references import references_in
from recommender_core.study.describing.walkthrough import procedure_of
from tests.analysis.planted import write_study
from tests.experiment.screens.examples import CHOICES, study_with
from tests.tools.simulation.rehearsing import made_up_study

ARMS = (
    '[recommenders]\nown = { type = "logit" }\n[factors]\narm = ["a", "b", "c"]\nsize = ["s", "l"]'
)


def text_of(paragraphs):
    return "\n".join(f"{lead} {text}".strip() for text, lead, _ in paragraphs)


def described(description):
    """Return the design and the procedure of a study, and its describer."""
    d = Describer(description, PAST)
    return text_of(design_of(d)), text_of(procedure_of(d, ["en"])), d


def study_of(folder, *steps, files=None):
    folder = study_with(folder, [CHOICES, *steps], ARMS, files=files)
    path = folder / "study.toml"
    path.write_text(path.read_text().replace('["en", "de"]', '["en"]\nitem = "course"'))
    return Description.of(load_study(folder))


@pytest.fixture(scope="module")
def three_arms(tmp_path_factory):
    step = (
        '{ name = "offer", type = "list", ask = "liking", pick = "optional", '
        'length = { by = "size", s = 3, l = 12 }, title = { by = "size", s = "Few", l = "Many" }, '
        'note = { by = "arm", a = "", b = "Overridden", c = "Like {because}: {category}" } }'
    )
    files = {"texts/en.toml": '[steps.offer.note]\nb = "Our pick for you."'}
    return study_of(tmp_path_factory.mktemp("arms"), step, files=files)


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    return load_study(write_study(tmp_path_factory.mktemp("kinds") / "kinds", {}))


def test_a_note_from_a_column_is_quoted_with_its_entries(tmp_path):
    note = 'note = { by = "arm", a = "", b = "{category}", c = "{title}" }'
    step = f'{{ type = "list", recommender = "chance", length = 3, {note} }}'
    tables = '[recommenders]\nchance = { type = "random" }\n[factors]\narm = ["a", "b", "c"]'
    design, *_ = described(Description.of(made_up_study(tmp_path / "study", [step], tables, {})))
    assert "“c0” for eight items, “c1” for eight items, “c2” for seven items" in design
    assert "Dish" not in design, "A column with many entries is not quoted."


def test_what_differs_stands_under_its_factor_and_what_is_shared_is_said_once(three_arms):
    design, procedure, _ = described(three_arms)
    arm, size = design.split("\nSize. ")
    assert "3 (arm) × 2 (size) between-subjects design" in arm
    assert "A. The recommended courses had no note." in arm
    assert "B. A note under each recommended course read “Our pick for you.”" in arm
    assert "Here, {because} stood for" in arm and "Here, {category} stood for" in arm
    assert (
        "a list of three" in size
        and "a list of 12" in size
        and "title of the list of recommendations read “Many”" in size
    )
    assert "a list of" not in arm and "note" not in size + procedure
    assert (design + procedure).count("could pick one of the courses or decline them all") == 1
    assert "had to pick" not in design + procedure


def test_a_text_is_quoted_whole_or_put_into_an_appendix(tmp_path):
    long = " ".join(f"word{number}" for number in range(150))
    texts = f'{{ by = "arm", a = "Be **bold** with {{x}}.", b = "{long}\\n\\nThe end of {{x}}." }}'
    step = (
        f'{{ type = "text", when.arm = ["a", "b"], text = {texts}, '
        'terms.x = { text = "it", tooltip = "Anything" } }'
    )
    by_arm = '{ by = "arm", a = 4, b = 4, c = 6 }'
    sized = f'{{ type = "list", length = {{ by = "size", s = 2, l = {by_arm} }} }}'
    design, procedure, d = described(study_of(tmp_path, step, sized))
    assert "A. The text read “Be bold with it.”" in design
    assert "Participants could open a tooltip on “it” (“Anything”)." in procedure
    assert "B. The text is given in Appendix A." in design and "word7" not in design + procedure
    assert "C. Participants were not shown the text." in design
    assert "In the conditions with arm a or arm b, participants were then shown a text" in procedure
    assert [(name, text_of(text)) for name, text in d.appendices()] == [
        ("Appendix A", f"{long}\nThe end of it.")
    ]
    assert "depended on the size and the arm together" in design
    assert "L, c. Participants saw a list of six" in design


def test_an_export_without_the_materials_gets_a_plainer_text(three_arms):
    stored = json.loads(three_arms.to_json())
    assert len(json.dumps(stored.pop("materials"))) < 5000
    design, _, d = described(migrate_description(json.dumps(stored)))
    assert "“Like {because}: {category}”" in design and "read “Few”" in design
    assert "The catalogue held 100 courses." in text_of(materials_of(d))
    _, _, d = described(three_arms)
    assert "100 courses, such as “Hatha yoga for beginners”" in text_of(materials_of(d))


ANCHORS = {"anchors": ["high_artificial", "low_artificial", "high_perturbed"]}
OTHER_VALUES = {
    "practice": ({}, {"options": 3, "attempts": 1}),
    "choices": (
        {"select": "informative"},
        {"sets": 3, "options": 3, "select": "random", "batch": 2, "question": "?"},
    ),
    "favourites": ({}, {"at_least": 2, "at_most": 7, "per_page": 9}),
    "ratings": (
        {},
        {
            "initial": 3,
            "per_page": 3,
            "minimum": 2,
            "maximum": 4,
            "step": 1,
            "ask_heard_before": False,
        },
    ),
    "text": (
        {"text": "A {b}", "terms": {"b": {"text": "b", "tooltip": "c"}}},
        {"text": "B", "terms": {}},
    ),
    "questions": ({"ask": "trust"}, {"ask": "joy", "shuffle": True}),
    "quiz": ({"ask": "trust"}, {"ask": "joy", "attempts": 3, "text": "Read"}),
    "page": ({"template": "a"}, {"template": "b", "ask": "joy", "texts": {"a": "Hello"}}),
    "list": (
        {"recommender": "best", "pick": True, "layout": "carousels"},
        {"recommender": "cheap", "length": 2, "fresh": True, "note": "Hi", "pick": "optional"}
        | {"ask": "joy", "ask_each": "joy", "question": "?"}
        | {"layout": "grid", "shelves": [{"title": "New"}]},
    ),
    "compare": (
        {"lists": ["best", "cheap", "chance"], "pick": True},
        {"lists": ["best", "cheap"], "show": 2, "length": 2, "fresh": True, "note": "Hi"}
        | {"pick": False, "ask": "joy", "ask_each": "joy", "question": "?"},
    ),
    "ranking": (
        {},
        {"recommender": "best", "top": 2, "rerank_top": 2, "rerank_bottom": 0, "random": 10},
    ),
    "anchors": (
        {"display": "own"},
        dict.fromkeys(["high_artificial", "low_artificial", "high_perturbed", "low_perturbed"], 0)
        | {"accurate": 1, "control": 0, "high_range": [4, 5], "low_range": [1, 2], "per_page": 2}
        | {"perturbation": 2, "display": "binary", "half_width": 1, "threshold": 2, "decimals": 0},
    ),
    "price": (
        ANCHORS | {"paid": True, "delivery": "By mail", "display": "own"},
        {"of": "offer", "items": 3, "maximum": 2, "currency": "€", "paid": False, "endowment": 5}
        | {"ask_each": "joy", "anchors": "accurate", "high_range": [4, 5], "low_range": [1, 2]}
        | {"perturbation": 2, "display": "binary", "half_width": 1, "threshold": 2, "decimals": 0}
        | {"question": "?"},
    ),
}
"""For each type of step, these are some settings, and another value for each of its settings."""
OTHER_REACTIONS = {"at_least": 2, "learn": False, "display": "binary"}
OTHER_REACTIONS |= {"half_width": 1, "threshold": 2, "decimals": 0}
TOLD_BY_THE_DESCRIBER = {"title", "intro", "delivery", "section"}


@pytest.mark.parametrize("step_type", sorted(settings_types().keys() - {"consent", "assign"}))
def test_every_setting_changes_what_a_step_says_of_itself(step_type, every_kind):
    model = settings_types()[step_type]
    base, others = OTHER_VALUES[step_type]
    if "card" in model.model_fields:
        others = others | {"listen": 2, "card": {"lines": 1}, "badge": "seal"}
    changes = [(base, setting, value) for setting, value in others.items()]
    if "react" in model.model_fields:
        changes.append((base, "react", "like"))
        rated = base | {"react": "rate", "display": "own"}
        changes += [(rated, setting, value) for setting, value in OTHER_REACTIONS.items()]
    if "more" in model.model_fields:
        changes += [(base | {"layout": "feed"}, "more", 2), (base, "controls", "joy")]
    assert {each[1] for each in changes} == model.model_fields.keys() - TOLD_BY_THE_DESCRIBER
    narrator = Narrator(every_kind.plan, PAST, every_kind.questionnaires, materials=None)
    for before, setting, value in changes:
        facts = model.model_validate(before).describe(narrator)
        assert model.model_validate(before | {setting: value}).describe(narrator) != facts, setting


@pytest.mark.parametrize(
    ("recommender", "words"),
    [
        (
            {"type": "logit", "settings": {"debias": {"method": "parity", "strength": 2}}},
            ["Yao and Huang (2017)", "strength of 2"],
        ),
        (
            {
                "type": "logit",
                "settings": {"debias": {"method": "parity", "penalty": "methods.py:gap"}},
            },
            ["methods.py:gap"],
        ),
        (
            {"type": "logit", "settings": {"debias": {"method": "projection", "strength": 0.5}}},
            ["projection (Krause et al., 2025)", "by 0.5"],
        ),
        ({"type": "logit", "settings": {"fold_in_penalty": 9}}, ["penalty of 9"]),
        (
            {"type": "random", "rerank": {"type": "diversity", "weight": 0.7, "candidates": 20}},
            ["top 20", "Smyth", "0.7 on", "0.3 on"],
        ),
        (
            {"type": "plugins/x.py:rank", "settings": {"depth": 3}},
            ["rank in plugins/x.py", "depth = 3", "TO DO"],
        ),
    ],
)
def test_a_recommender_is_given_with_its_settings_and_its_source(recommender, words, three_arms):
    plan = three_arms.plan.changed(recommenders={"own": recommender})
    d = Describer(three_arms.model_copy(update={"plan": plan}), PAST)
    text = " ".join(compare_recommenders(d, ["own"])[0])
    assert [each for each in words if each not in text] == []
    assert "TO DO" not in text_of(references_in([Paragraph(text)]))


SIZES = {"size": ["long", "short"]}
STYLES = {"style": ["plain", "bold", "warm"]}


@pytest.mark.parametrize(
    ("keys", "claim"),
    [
        (
            {"outcome": "offer.picked.stars", "compare": SIZES, "expect": "less"},
            "The stars of the picked item is lower with the long size than with the short size.",
        ),
        (
            {"outcome": "offer.picked_any", "compare": SIZES},
            "The chance of picking any item differs between the long size and the short size.",
        ),
        (
            {"outcome": "trust", "compare": STYLES, "covariates": "before.mood"},
            "Trust depends on the style, after adjusting for mood (before).",
        ),
        (
            {"outcome": "pay.price", "slope": "pay.shown", "expect": "less"},
            "Willingness to pay decreases with the rating shown.",
        ),
        (
            {"outcome": "joy", "slope": "trust", "compare": SIZES, "expect": "greater"},
            "The slope of joy on trust is more positive with the long size "
            "than with the short size.",
        ),
        (
            {"outcome": "joy", "compare": SIZES | {"pet": ["cat", "dog"]}},
            "The effect of the long size, compared with the short size, "
            "on joy differs between those with pet “cat” and those with pet “dog”.",
        ),
        (
            {"outcome": "colour", "compare": SIZES, "expect": "greater"},
            "The share of “red” for colour is higher with the long size than with the short size.",
        ),
        (
            {
                "outcome": "duel.picked",
                "compare": {"recommender": ["best", "cheap"]},
                "expect": "less",
            },
            "The list of the best recommender is picked less often "
            "than that of the cheap recommender.",
        ),
        (
            {"outcome": "again", "expect": "greater"},
            "The share of “yes” for again is above chance level.",
        ),
    ],
)
def test_a_claim_says_what_is_tested_and_in_which_direction(keys, claim, every_kind):
    assert claim_of(Hypothesis(name="h", **keys), every_kind.plan) == claim


def test_the_references_are_the_works_cited_and_an_unknown_one_is_asked_for():
    text = (
        "After Holm's (1979) and Doe et al. (2001) (CR2; Bell & McCaffrey, 2002): “Alien (1979)”."
    )
    references = text_of(references_in([Paragraph(text)])).splitlines()
    assert [line[:8] for line in references] == ["Bell, R.", "Holm, S.", "The recs", "[TO DO: "]
    assert "Doe et al. 2001" in references[-1]


PIECES = [*"_*`#>+-=|~\\!<[]():&;1. a", "&amp;", "<b>", "[a](b)", "1. ", "~~", "---"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_a_label_stays_text_in_markdown(label):
    label = " ".join(label.split())
    paragraphs = [Paragraph(label), Paragraph(label, f"{label}.", "bullet")]
    tokens = MarkdownIt().enable("strikethrough").parse(markdown_of(label, {"H": paragraphs}))
    inline = [token.children for token in tokens if token.type == "inline"]
    texts = ["".join(child.content for child in children) for children in inline]
    assert texts == [label, "H", label, f"{label}. {label}"]
    marks = [child.type for children in inline for child in children if child.type != "text"]
    assert marks == ["strong_open", "strong_close"]
    assert not re.search("quote|ordered|code|html|hr", " ".join(token.type for token in tokens))


def test_two_prices_are_not_read_as_a_formula():
    # GitHub and pandoc set whatever stands between two dollar signs as mathematics.
    assert markdown_of("T", {"H": ["From US$3 to US$5"]}).endswith("From US\\$3 to US\\$5\n")


def test_irregular_verbs_are_right_in_the_past():
    verbs = {"leads": "led", "goes": "went", "varies": "varied", "refer": "referred"}
    assert {verb: getattr(PAST, verb) for verb in verbs} == verbs
