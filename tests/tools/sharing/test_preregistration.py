"""The preregistration says what will be tested, and the analysis then does just that."""

import re

import pytest

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.wording import SMALL_CELLS
from recommender_core.study import load_study
from recommender_core.study.creating import create_study
from recommender_core.study.folders import design_folders
from recommender_core.tools.preview.planned_tests import planned_tests
from recommender_core.tools.preview.preregistration import preregistration_of
from tests.analysis import test_slopes_and_omnibus
from tests.analysis.planted import HYPOTHESES, SIZE, walked, write_study


def sections_of(study):
    parts = preregistration_of(study).split("\n## ")[1:]
    return {int(part[0]): part for part in parts}


def test_it_states_design_hypotheses_tests_exclusions_sample_and_fingerprint(tmp_path):
    study = load_study(write_study(tmp_path / "s", more="[assignment]\nplanned_sample = 120"))
    sections = sections_of(study)
    assert list(sections) == list(range(1, 9))
    leads = [f"\n- **{name.replace('_', ' ').capitalize()}.** " for name in HYPOTHESES]
    assert all(lead in sections[number] for lead in leads for number in (2, 5))
    assert "Trust is higher with the bold style than with the plain style" in sections[2]
    assert "**Trust.** Participants answer three items (e.g., “Item 1”)" in sections[3]
    assert "**Size.** This factor has two levels and varies between" in sections[4]
    assert "**Style.** This factor has three levels and varies within" in sections[4]
    assert "conditional logit" in sections[5] and "bounds of ±0.6 SD" in sections[5]
    assert "counts as supported if" in sections[5]
    assert "do not finish" in sections[6] and "two groups" not in sections[6]
    assert "about 60 in each of 2 conditions" in sections[7]
    assert study.fingerprint in sections[8]


def test_it_says_on_which_scale_times_are_tested(tmp_path):
    keys = f'outcome = "duel.seconds"\n{SIZE}\nsmallest_effect = 0.3'
    logged, raw = (
        sections_of(load_study(write_study(tmp_path / name, {"time": keys + more})))[5]
        for name, more in {"logged": "", "raw": "\nlog_times = false"}.items()
    )
    assert "natural logarithm" in logged and "0.3 SD of the log seconds" in logged
    assert "raw seconds" in raw and "logarithm" not in raw and "log seconds" not in raw


def test_it_marks_what_only_the_researcher_can_say(courses):
    sections = sections_of(courses)
    assert "TO DO" in sections[1] and "TO DO" in sections[7]
    assert "two groups" in sections[6] and "demo model" in sections[8]


def test_only_what_the_hypotheses_are_about_is_an_outcome(jokes):
    sections = sections_of(jokes)
    assert re.findall(r"\*\*(.*)\.\*\*", sections[3]) == ["Rating", "Rating drift"]
    assert (
        "mean rating in the training data, gender, age"
        in sections[5].split("Secondary analyses")[1]
    )
    assert "What is your gender?" in sections[8]


def test_the_planned_tests_are_those_that_run(tmp_path):
    declared = HYPOTHESES | test_slopes_and_omnibus.HYPOTHESES
    declared |= {
        "plain": f'outcome = "after.mood"\n{SIZE}',
        "time": f'outcome = "pay.seconds"\n{SIZE}',
    }
    study = load_study(write_study(tmp_path / "s", declared))
    results = hypothesis_results(Sample(walked(study, 48).export()))
    assert "Welch's t-test" in {result.familiar_name for result in results}
    for planned, ran in zip(planned_tests(study.plan), results, strict=True):
        assert set(planned.method) - {SMALL_CELLS} <= set(ran.method) <= set(planned.method), (
            ran.name
        )
        assert planned.familiar_name == ran.familiar_name or SMALL_CELLS in ran.method, ran.name
        assert planned.model in ran.model.split(", ") or "bootstrap" in ran.model, ran.name


@pytest.mark.parametrize("name", ["courses", "jokes", *design_folders()])
def test_a_bundled_study_is_described_in_words_and_not_in_names(name, tmp_path, request):
    if name in design_folders():
        create_study(tmp_path / name, design_folders()[name])
    study = (
        load_study(tmp_path / name) if name in design_folders() else request.getfixturevalue(name)
    )
    sections = sections_of(study)
    text = "".join(sections[number] for number in (2, 3, 4, 5, 6, 8))
    assert not re.findall(r"\w+_\w+|[a-z]{2}\.[a-z]{2}\w*|TO DO|\bitem's", text)
    assert f"catalogue holds {len(study.catalogue.ids)} {study.plan.labels.items}, such as" in text
    assert study.plan.labels.item != "item"
    assert study.plan.labels.hypotheses.keys() == {each.name for each in study.plan.hypotheses}
