from recommender_core.study import load_study
from recommender_core.study.languages import texts_in_use
from tests.support.studies import copy_study, edit_toml


def test_a_new_language_gets_no_default_variant_of_a_passage_that_the_study_words(tmp_path):
    folder = copy_study("courses", tmp_path / "courses", format=2)
    edit_toml(folder / "texts/en.toml", {"debrief.compared": "My own words."})
    to_translate = texts_in_use(load_study(folder), "fr")
    assert [key for key in to_translate if "debrief.compared" in key] == ["debrief.compared"]
