"""What is stored is what happened, and no more."""

from itertools import chain

import pytest
from bs4 import BeautifulSoup

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Choice, Rating
from recommender_core.study import load_study
from tests.experiment.screens.examples import RATINGS, study_with
from tests.support.studies import ROOT, Walk


def page_of(walk):
    return BeautifulSoup(Renderer(ROOT, str).screen(walk.procedure, walk.run), "html.parser")


def test_at_most_ten_choices_wait_in_the_browser(tmp_path):
    walk = Walk(load_study(study_with(tmp_path, ['{ type = "choices", sets = 25 }']))).submit()
    counters = []
    while walk.person.screen != "exit":
        counters.append([counter.text for counter in page_of(walk).select(".counter")])
        walk.submit()
    assert list(map(len, counters)) == [10, 10, 5]
    assert list(chain(*counters)) == [f"Choice {number} of 25" for number in range(1, 26)]
    assert [row.choice_set for row in walk.stored(Choice) if row.chosen] == list(range(1, 26))


@pytest.mark.parametrize(
    ("display", "edit"), [("numeric_vague", "half_width = 0.9"), ("binary", "threshold = 1.1")]
)
def test_an_open_page_is_stored_as_it_was_shown_before_an_edit(tmp_path, display, edit):
    def study(name, more):
        steps = [RATINGS, f'{{ type = "anchors", display = "{display}"{more} }}']
        return load_study(study_with(tmp_path / name, steps, catalogue="jokes"))

    def drawn(walk):
        rows = walk.submit().stored(Rating)
        return [(row.shown_low, row.shown_high, row.shown_as) for row in rows if row.shown]

    before, after = study("before", ""), study("after", f", {edit}")
    midway = Walk(before).submit().submit()
    midway.procedure = Procedure(after)
    assert midway.procedure.obstacle(midway.run) is None
    unedited, edited = (drawn(Walk(each).submit().submit()) for each in (before, after))
    assert drawn(midway) == unedited != edited
