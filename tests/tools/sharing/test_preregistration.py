from recommender_core.study import load_study
from recommender_core.tools.preview.preregistration import preregistration_of
from tests.analysis.planted import HYPOTHESES, SIZE, write_study


def sections_of(study):
    parts = preregistration_of(study).split("\n## ")[1:]
    return {int(part[0]): part for part in parts}


def test_it_states_design_hypotheses_tests_exclusions_sample_and_fingerprint(tmp_path):
    study = load_study(write_study(tmp_path / "s", more="[assignment]\nplanned_sample = 120"))
    sections = sections_of(study)
    assert list(sections) == list(range(1, 9))
    assert all(f"\n{name}: " in sections[number] for name in HYPOTHESES for number in (2, 5))
    assert "Trust is higher with the bold style than with the plain style" in sections[2]
    assert "Trust: the mean of 3 items" in sections[3]
    assert "style (within people)" in sections[4] and "size (between people)" in sections[4]
    assert "conditional logit" in sections[5] and "interest is 0.6 SD" in sections[5]
    assert "did not finish" in sections[6] and "two groups" not in sections[6]
    assert "about 60 in each of 2 conditions" in sections[7]
    assert study.fingerprint in sections[8]


def test_it_says_on_which_scale_times_are_tested(tmp_path):
    keys = f'outcome = "duel.seconds"\n{SIZE}\nsmallest_effect = 0.3'
    declared = {"logged": keys, "raw": f"{keys}\nlog_times = false"}
    logged, raw = sections_of(load_study(write_study(tmp_path / "s", declared)))[5].split("\nraw: ")
    assert "ratio of geometric means" in logged and "0.3 SD of the log seconds" in logged
    assert "raw seconds" in raw and "logarithm" not in raw


def test_it_marks_what_only_the_researcher_can_say(courses):
    sections = sections_of(courses)
    assert "TO DO" in sections[1] and "TO DO" in sections[7]
    assert "two groups" in sections[6] and "simulated" in sections[8]
