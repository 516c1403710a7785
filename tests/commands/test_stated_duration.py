"""People are paid for at least the time that the consent page tells them to expect."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from recommender_core.study import load_study
from recommender_core.tools.recruiting.pay import timing_of
from tests.experiment.screens.examples import study_with
from tests.support.payouts import SURVEY, on_panel
from tests.support.studies import copy_study

WHERE = ("--url", "https://lab.example.org", "--places", 9, "--out", "out", "--make-codes")

pytestmark = pytest.mark.usefixtures("empty_project")


def paid_time():
    draft = json.loads(Path("out/draft.json").read_text())
    return draft["estimated_completion_time"], draft["reward"]


@pytest.fixture(scope="module")
def short_survey(tmp_path_factory):
    """A study that takes one minute, and whose consent states no time."""
    files = {f"texts/{language}.toml": "consent.body = 'Hi.'" for language in ("en", "de")}
    return load_study(study_with(tmp_path_factory.mktemp("survey"), [SURVEY], files=files))


def test_courses_pays_for_the_ten_minutes_that_it_states(recstudy):
    copy_study("courses", Path("studies/courses"))
    assert "takes 10 minutes" in recstudy("recruit", "courses", *WHERE, "--minutes", 8).err
    assert "as the consent page states" in recstudy("recruit", "courses", *WHERE).out
    assert paid_time() == (10, 150)
    assert "says 10 minute(s)" in recstudy("recruit", "courses", *WHERE, "--minutes", 20).out


@pytest.mark.parametrize(
    ("language", "text", "minutes"),
    [
        ("en", "It takes about twenty-five\nminutes.", 25),
        ("en", "Duration: approx. **10-15** min. Each clip lasts 20 minutes.", 15),
        ("en", "This 12-minute study is fun. We pay within 90 minutes, which takes no time.", 12),
        ("en", "You need half an hour. Payment may take 48 hours.", 30),
        ("en", "Prolific allows you 60 minutes.", 1),
        ("en", "It takes about 6 minutes and pays £0.90 (£9 an hour).", 6),
        ("en", "We pay about nine pounds an hour.", 1),
        ("en", "It takes about an hour.", 60),
        ("en", "We ask about films that last about 90 minutes. It takes 5 minutes.", 5),
        ("de", "Es dauert zehn Minuten und wird mit 0,5 Stunden vergütet.", 10),
        ("de", "Das dauert ca. fünfundvierzig Minuten.", 45),
        ("de", "Sie brauchen 1,5 Stunden.", 90),
        ("de", "Es dauert etwa dreißig Minuten.", 30),
    ],
)
def test_a_time_is_found_as_people_write_it(short_survey, language, text, minutes):
    texts = short_survey.texts[language]
    reworded = replace(texts, entries={**texts.entries, "consent.body": text})
    study = replace(short_survey, texts={**short_survey.texts, language: reworded})
    assert timing_of(study, None, None).minutes == minutes


def test_check_names_a_time_that_is_much_too_short(recstudy):
    files = {"texts/de.toml": 'consent.experiment = "Das dauert zwei Minuten."'}
    checked = recstudy("check", on_panel(['{ type = "ratings", initial = 60 }'], files=files))
    assert "de.toml, consent.experiment: This says that the study takes 2 minute" in checked.out


def test_the_time_of_a_short_part_is_not_taken_for_the_study_s(recstudy):
    text = "The first page takes about 1 minute. In all it takes 15 minutes."
    files = {"texts/en.toml": f'consent.experiment = "{text}"'}
    recstudy("recruit", on_panel(['{ type = "ratings", initial = 60 }'], files=files), *WHERE)
    assert paid_time()[0] == 15
