"""A question that is analysed after its reverse key is named as such, or its sign is misread."""

from tests.analysis.exports import Data, report_of
from tests.analysis.test_versions import study_with


def test_the_report_says_which_answers_are_reversed_and_which_are_not(tmp_path):
    edits = [
        ('"Again?"', '"Again?", reverse = true'),
        ('outcome = "after.mood"', 'outcome = "again", covariates = "before.m2"'),
    ]
    report = report_of(Data.simulated(study_with(tmp_path / "study", *edits), 20), tmp_path / "out")
    assert "again is reverse-keyed, so a higher value means a lower answer." in report.text
    assert "before.m2 is taken as given: its reverse key is for the score" in report.text
    assert "Questions answered with a number, with again reverse-keyed" in report.text
    assert "Extra: 1 question, with again reverse-keyed." in report.text
