"""One run of `check` names every mistake, and nothing that merely follows from one."""

import shutil
from typing import NamedTuple

import pytest

from recommender_core.study.loading import inspect_study
from tests.support.studies import ROOT

SETTINGS = """
format = 2
title = "Many parts"
languages = ["en"]
groups = { question = "gender", labels = ["female", "male"] }
prolific = { completed = "C0DE" }
quality = { speeding = 0.25 }
steps = [
  { type = "consent" },
  { name = "entry", type = "questions", ask = ["person"] },
  { type = "assign", strata = ["gender"] },
  { type = "practice", attempts = 2 },
  { type = "choices", sets = 3 },
  { name = "hint", type = "text", when = { size = "long" }, terms.tip.tooltip = "A tip", terms.tip.text = "tip" },
  { for_each = "recommender", steps = [
    { name = "offer", type = "list", length = 4, pick = true, note = "{because}", ask = ["trust"] },
  ] },
  { name = "duel", type = "compare", lists = ["base", "chance"], pick = true },
  { name = "pay", type = "price", of = "duel" },
  { name = "order", type = "ranking", recommender = "first" },
  { name = "closing", type = "questions", ask = ["mood"] },
]
hypotheses = [
  { name = "h1", outcome = "trust", compare = { recommender = ["base", "chance"] } },
  { name = "h2", outcome = "calm", compare = { size = ["long", "short"] }, covariates = "age" },
  { name = "h3", outcome = "offer.picked.popularity", compare = { size = ["short", "long"] } },
  { name = "h4", outcome = "duel.picked", compare = { recommender = ["chance", "base"] } },
  { name = "h5", outcome = "consent.seconds", compare = { gender = ["female", "male"] } },
]

[recommenders]
base = { type = "logit" }
chance = { type = "logit", fold_in_penalty = 9 }
first = { type = "column", column = "popularity" }

[factors]
recommender = { levels = ["base", "chance"], within = true }
size = ["short", "long"]
"""  # noqa: E501
STUDY, PERSON, TRUST, MOOD, TEXTS = (
    "study.toml",
    *(f"questionnaires/{name}.toml" for name in ("person", "trust", "mood")),
    "texts/en.toml",
)
FILES = {
    STUDY: SETTINGS,
    PERSON: """
questions = [
  { name = "gender", type = "choice", text = "Gender", options = { female = "F", male = "M" } },
  { name = "age", type = "number", text = "Age", screen_out_below = 18 },
]""",
    TRUST: """
score = "mean"
points = 3
labels = ["No", "Perhaps", "Yes"]
questions = [{ name = "reliable" }, { name = "alert", text = "Pick {expected}", expected = 2 }]""",
    MOOD: """
labels = ["No", "Yes"]
questions = [{ name = "calm", text = "Calm?" }, { name = "glad", text = "Glad?" }]""",
    TEXTS: """
questions.reliable.text = "It is reliable."
steps.hint.text = "Here is a {tip}."
consent.title = "Welcome"
""",
}


class Mistake(NamedTuple):
    file: str
    old: str | None
    """None stands for the whole file."""
    new: str | None
    """None deletes the file."""
    error: str


INDEPENDENT = [
    Mistake(STUDY, 'title = "Many parts"', 'kind = "choice"\ntitle = "T"', "belongs to format 1"),
    Mistake(STUDY, 'title = "', 'title = 5 # "', "title: Write a text"),
    Mistake(STUDY, '"C0DE"', '"https://x/?cc=A"', "the code alone"),
    Mistake(STUDY, "speeding = 0.25", 'exclude = "slow"', "quality.exclude"),
    Mistake(STUDY, '"practice"', '"practise"', "Did you mean `practice`?"),
    Mistake(STUDY, "sets = 3", 'sets = 3, select = "best"', "steps.choices.select"),
    Mistake(STUDY, 'size = "long" }', 'size = "lang" }', "`lang` is no level of size"),
    Mistake(STUDY, '"{because}"', '"{colour}"', "steps.offer.note"),
    Mistake(STUDY, 'of = "duel"', 'of = "entry"', "`entry` is no step that shows a list"),
    Mistake(STUDY, 'recommender = "first"', 'recommender = "last"', "`last` is not under"),
    Mistake(STUDY, '"popularity" }', '"popularity", rerank = 1 }', "recommenders.first.rerank"),
    Mistake(STUDY, '"h5",', '"h5", expect = "equivalent",', "needs `smallest_effect`"),
    Mistake(STUDY, '"duel.picked"', '"duel.pickd"', "or write `duel.picked`"),
    Mistake(STUDY, '["long", "short"]', '["long", "tiny"]', "`tiny` is no level of size"),
    Mistake(STUDY, 'covariates = "age"', 'covariates = "years"', "Remove `years`"),
    Mistake(STUDY, "[factors]", '[factors]\ntone = ["warm", "cold"]', "`tone` changes nothing"),
    Mistake(STUDY, 'strata = ["gender"]', 'strata = ["age"]', "`age` is not known before"),
    Mistake(TRUST, "expected = 2", "expected = 4", "from 1 to 3"),
    Mistake(TRUST, '"Perhaps", ', '"Hardly", "Perhaps", ', "there are 4 labels"),
    Mistake(MOOD, '"Glad?"', '"Glad?", type = "dial"', "questions[2].type"),
    Mistake(MOOD, ', text = "Calm?"', "", "questions.calm.text"),
    Mistake(TEXTS, "consent.title", "consent.titel", "did you mean `consent.title`"),
    Mistake("model.npz", None, "no model", "model.npz"),
]
"""None of these has a bearing on another."""
FAR_REACHING = [
    Mistake(STUDY, '["en"]', '["English"]', "languages[1]"),
    Mistake(STUDY, '["female", "male"] }\n', '["female"] }\n', "groups.labels"),
    Mistake(STUDY, 'question = "gender"', 'question = "sex"', "`sex` is not asked"),
    Mistake(STUDY, "[recommenders]", "[recommender]", "did you mean `recommenders`"),
    Mistake(STUDY, 'base = { type = "logit" }', 'base = "logit"', "Write a table"),
    Mistake(STUDY, 'base = { type = "logit" }', 'base = { type = "logti" }', "`logit`"),
    Mistake(STUDY, "[factors]", "[factor]", "did you mean `factors`"),
    Mistake(STUDY, 'size = ["short", "long"]\n', 'size = "short"\n', "List the levels"),
    Mistake(STUDY, 'size = ["short", "long"]\n', 'Size = ["short", "long"]\n', "lower-case"),
    Mistake(STUDY, "within = true", "witin = true", "did you mean `within`"),
    Mistake(STUDY, 'for_each = "recommender"', 'for_each = "recomender"', "`recomender` is not"),
    Mistake(STUDY, '"questions", ask = ["person"]', '"form", ask = ["person"]', "type `form`"),
    Mistake(STUDY, 'type = "choices"', 'type = "choice"', "Did you mean `choices`?"),
    Mistake(STUDY, 'type = "list", ', "", "type: This is missing"),
    Mistake(STUDY, 'ask = ["trust"]', 'asks = ["trust"]', "did you mean `ask`"),
    Mistake(STUDY, "length = 4, pick = true", 'length = 4, pick = "yes"', "steps.offer.pick"),
    Mistake(STUDY, "length = 4", 'length = { by = "sise", short = 2, long = 4 }', "`sise`"),
    Mistake(STUDY, 'lists = ["base", "chance"]', 'lists = ["base"]', "steps.duel.lists"),
    Mistake(STUDY, 'recommender = "first"', 'recomender = "first"', "did you mean `recommender`"),
    Mistake(STUDY, 'name = "closing"', 'name = "entry"', "2 steps are named `entry`"),
    Mistake(STUDY, "when = { size", "whn = { size", "did you mean `when`"),
    Mistake(PERSON, None, None, "person.toml: This file is missing"),
    Mistake(PERSON, ', male = "M"', "", "at least two `options`"),
    Mistake(TRUST, None, "score = mean", "not valid TOML"),
    Mistake(TRUST, "points = 3", "points = 30", "points"),
    Mistake(TRUST, 'score = "mean"', 'score = "median"', "score"),
    Mistake(TRUST, '{ name = "reliable" }', '{ name = "Reliable" }', "lower-case"),
    Mistake(TEXTS, None, "consent.title = Welcome", "not valid TOML"),
    Mistake("items.csv", None, None, "items.csv"),
    Mistake("items.csv", None, "name\nA", "items.csv"),
]
"""Other parts of the study rely on what these spoil."""
ELSEWHERE = [
    Mistake(STUDY, 'of = "duel"', 'of = "duel", paid = true', "`paid` needs `delivery`"),
    Mistake(MOOD, '"Glad?"', '"Glad?", type = "number", screen_out_below = 1', "screens people"),
    Mistake(STUDY, '"consent.seconds"', '"consent.second"', "or write `consent.seconds`"),
]


def errors_of(folder, mistakes):
    folder = shutil.copytree(ROOT / "designs/common", folder / "study")
    shutil.rmtree(folder / "questionnaires")
    files = dict(FILES)
    for file, old, new, _ in mistakes:
        assert old is None or files[file].count(old) == 1, old
        files[file] = new if old is None else files[file].replace(old, new)
    for file, content in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).unlink(missing_ok=True)
        if content is not None:
            (folder / file).write_text(content, "utf-8")
    _, problems, warnings = inspect_study(folder)
    list(warnings)  # They are found lazily, and `check` lists them too.
    return [str(problem).removeprefix(str(folder)) for problem in problems]


def assert_one_error_each(folder, mistakes):
    errors = errors_of(folder, mistakes)
    assert [m.error for m in mistakes if not any(m.error in error for error in errors)] == []
    assert len(errors) == len(mistakes), "\n".join(errors)


def test_the_study_has_no_mistake_of_its_own(tmp_path):
    assert errors_of(tmp_path, []) == []


def test_independent_mistakes_are_all_listed_at_once(tmp_path):
    assert_one_error_each(tmp_path, INDEPENDENT)


@pytest.mark.parametrize("mistake", FAR_REACHING, ids=lambda mistake: mistake.error)
def test_a_mistake_hides_no_other_and_causes_none(tmp_path, mistake):
    assert_one_error_each(tmp_path, [mistake, *ELSEWHERE])


def test_the_other_files_are_read_although_study_toml_is_not(tmp_path):
    mistakes = [
        Mistake(STUDY, None, "format = two", "study.toml: This is not valid TOML"),
        Mistake(TEXTS, None, "consent.title = Welcome", "en.toml: This is not valid TOML"),
        Mistake(TRUST, "expected = 2", "expected = 4", "from 1 to 3"),
        Mistake("items.csv", None, "item\n1", "items.csv"),
    ]
    assert_one_error_each(tmp_path, mistakes)


def test_a_step_and_a_question_name_each_of_their_own_mistakes(tmp_path):
    mistakes = [
        Mistake(STUDY, 'size = "long" }', 'size = "lang" }', "`lang` is no level of size"),
        Mistake(STUDY, 'type = "text",', 'type = "text", title = 1,', "steps.hint.title"),
        Mistake(PERSON, '"Age",', '"Age", reverse = true, max_length = 3,', "`reverse` needs"),
    ]
    assert_one_error_each(tmp_path / "one", mistakes)
    assert "`max_length` needs" in "".join(errors_of(tmp_path / "two", mistakes))
