"""A list's pick and notes."""

import pytest
from markupsafe import escape

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Choice, Measurement, Recommendation
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from recommender_core.tools.preview.plugin_trial import try_plugins
from tests.experiment.screens.examples import BY_QUALITY, CHOICES, RATINGS, study_with
from tests.support.studies import ROOT, Walk

ITEMS = """item,title,quality,cost,sponsored,label,label_de
a,First,4,"2,5",no,<b>New</b> & {title},Neu
b,Second,3,7,Yes,,
c,Third,2,1,no,Old,Alt
d,Fourth,1,0,no,,
"""


def by_quality(folder, settings, tables="", **files):
    step = f'{{ name = "offer", type = "list", length = 3, {settings} }}'
    files = {"items.csv": ITEMS, "model.npz": None} | files
    return load_study(study_with(folder / "s", [step], BY_QUALITY + tables, files=files))


def explained(folder, recommender, before=CHOICES, catalogue="courses", files=None):
    steps = [before, '{ name = "offer", type = "list", length = 8, note = "For {because}" }']
    tables = f'[recommenders]\narm = {{ type = "{recommender}" }}'
    return load_study(study_with(folder / "s", steps, tables, catalogue, files))


def measured(walk):
    return {row.measure: row.value for row in walk.stored(Measurement)}


def test_a_pick_is_stored_with_its_place_time_and_numbers(tmp_path):
    study = by_quality(tmp_path, "pick = true")
    walk = Walk(study).go_to("offer").submit(pick="2", ms_pick="1500")
    stored = [(row.task, row.item, row.position, row.chosen) for row in walk.stored(Choice)]
    assert stored == [("pick", "a", 1, False), ("pick", "b", 2, True), ("pick", "c", 3, False)]
    assert measured(walk) == {
        "pick_seconds": 1.5,
        "picked_position": 2,
        "picked.quality": 3,
        "picked.cost": 7,
        "picked.sponsored": 1,
        "mean.cost": 3.5,
        "mean.quality": 3,
    }
    assert study.plan.measures_named("offer.picked.sponsored")[0].options == ("no", "yes")
    assert study.plan.measures_named("offer.picked.label") == []
    assert measured(Walk(study).go_to("offer").submit(pick="1"))["picked.cost"] == 2.5


def test_only_an_optional_pick_may_be_declined(tmp_path):
    required = Walk(by_quality(tmp_path / "a", "pick = true")).go_to("offer")
    for pick in ("", "none", "4", "a"):
        with pytest.raises(Invalid):
            required.submit(pick=pick)
    walk = Walk(by_quality(tmp_path / "b", 'pick = "optional"')).go_to("offer")
    walk.submit(pick="none", ms_pick="")
    assert measured(walk) == {"picked_any": 0, "mean.cost": 3.5, "mean.quality": 3}
    assert [row.chosen for row in walk.stored(Choice)] == [False] * 3


def test_a_hypothesis_needs_a_number_of_the_picked_item(tmp_path):
    with pytest.raises(InputError, match=r"Use offer\.picked\.COLUMN"):
        by_quality(tmp_path, "pick = true", '[[hypotheses]]\nname = "h1"\noutcome = "offer.picked"')


def test_a_note_is_text_is_stored_as_shown_and_needs_all_its_gaps(tmp_path):
    study = by_quality(tmp_path, 'note = { en = "{label}, {match}%", de = "{label}!" }')
    walk = Walk(study).go_to("offer")
    html = Renderer(ROOT, str).screen(walk.procedure, walk.run)
    notes = [row.note for row in walk.submit().stored(Recommendation)]
    assert notes == ["<b>New</b> & {title}, 100%", None, "Old, 33%"]
    assert html.count('class="note"') == 2
    assert str(escape(notes[0])) in html
    german = Walk(study, language="de").finish()
    assert [row.note for row in german.stored(Recommendation)] == ["Neu!", None, "Alt!"]


@pytest.mark.parametrize(
    ("note", "message"),
    [
        ("{lable}", r"nothing to put in \{lable\}\. Did you mean \{label\}"),
        ("{ label }", "nothing to put in"),
        ("{Because}", r"Did you mean \{because\}"),
        ("{category}", "`category` is empty"),
        ("{because}", "`best` uses none of the person's picks or ratings"),
    ],
)
def test_a_gap_that_cannot_be_filled_is_an_error(tmp_path, note, message):
    with pytest.raises(InputError, match=message):
        by_quality(tmp_path / "inline", f'note = "{note}"')
    translated = {"texts/de.toml": f'steps.offer.note = "{note}"'}
    with pytest.raises(InputError, match=message):
        by_quality(tmp_path / "translated", 'note = "{label}"', **translated)


def reasons_of(walk, gains):
    """`gains` takes an item, and gives what each own item adds to its score."""
    title = walk.procedure.study.catalogue.title
    for row in walk.stored(Recommendation):
        gain, reason = max(gains(row.item))
        yield row.note, f"For {title(reason, 'en')}" if gain > 1e-6 else None


def test_because_names_the_pick_without_which_the_score_falls_most(tmp_path):
    study = explained(tmp_path, "logit")
    walk = Walk(study).finish()
    choices = walk.run.memory.choices

    def score(item, made):
        ranking = study.recommender.recommend(*zip(*made, strict=True))["arm"]
        return ranking.scores[ranking.items.index(item)]

    def gains(item):
        for place, (_, picked) in enumerate(choices):
            yield score(item, choices) - score(item, choices[:place] + choices[place + 1 :]), picked

    stored, expected = zip(*reasons_of(walk, gains), strict=True)
    assert stored == expected
    assert len(set(stored)) > 1


def test_because_names_the_rating_without_which_the_prediction_falls_most(tmp_path):
    study = explained(tmp_path, "item_knn", RATINGS, "jokes")
    walk = Walk(study).finish()
    ratings, predict = walk.run.memory.ratings, study.models.rating.predict

    def gains(item):
        for rated in ratings:
            others = {other: value for other, value in ratings.items() if other != rated}
            yield predict(ratings, [item])[0] - predict(others, [item])[0], rated

    stored, expected = zip(*reasons_of(walk, gains), strict=True)
    assert stored == expected
    assert any(stored)


@pytest.mark.parametrize(("factor", "is_true"), [("len(profile.choices)", True), ("1", False)])
def test_a_plug_in_must_use_the_picks_to_give_reasons(tmp_path, factor, is_true):
    code = (
        f"def score(profile, items, context):\n    return [n * {factor} for n in range(len(items))]"
    )
    study = explained(tmp_path, "plugins/own.py:score", files={"plugins/own.py": code})
    problems = " ".join(map(str, try_plugins(study).problems))
    assert ("{because} would be untrue" not in problems) == is_true
