import re
import shutil

import pandas as pd
import pytest

from recommender_core.experiment.plan.cells import cells_of
from recommender_core.study import load_study
from tests.support.server import run_otree
from tests.support.studies import ROOT


def played(project, study):
    result = run_otree(project, "test", study, "--export", study)
    assert result.returncode == 0, result.stderr[-3000:]
    assert "SubmissionMustFail" in result.stderr
    export = pd.read_csv(project / study / "consent_custom.csv", dtype={"item": str})
    return dict(list(export.groupby("table")))


@pytest.fixture(scope="module")
def courses(project):
    return played(project, "courses")


def test_bots_finish_in_all_four_cells_and_leave_early(courses):
    people = courses["participants"]
    finished = people[people["status"] == "completed"]
    assert set(finished["cell"]) == {"biased/no", "biased/yes", "debiased/no", "debiased/yes"}
    assert set(finished["group"]) == {"female", "male", "diverse", "undisclosed"}
    assert set(finished["comprehension_attempts"]) == {1, 2}
    assert set(people["status"]) == {"completed", "no_consent", "failed_comprehension"}
    assert set(people["session_kind"]) == {"bot"}
    assert set(people["model_simulated"]) == {1}


def test_stored_recommendations_follow_from_the_stored_choices(courses, project):
    recommender = load_study(project / "studies" / "courses").recommender
    people = courses["participants"].query("status == 'completed'")
    assert len(people) == 8
    for person in people.itertuples():
        choices = courses["choices"].query("participant == @person.participant & task == 'choice'")
        sets = choices.groupby("choice_set")["item"].agg(list).tolist()
        chosen = choices.query("chosen == 1")["item"].tolist()
        rankings = recommender.recommend(sets, chosen, person.group)

        stored = courses["recommendations"].query("participant == @person.participant")
        shown = stored.sort_values("position").groupby("role")["item"].agg(list)
        best_first = list(rankings[person.recommender].items)
        assert shown["top"] == best_first[:5]
        assert set(shown["rerank_top"]) == set(best_first[5:10])
        assert set(shown["rerank_bottom"]) == set(best_first[-5:])
        for model, ranking in rankings.items():
            places = [ranking.items.index(item) for item in stored["item"]]
            assert stored[f"rank_{model}"].tolist() == [place + 1 for place in places]
            scores = [ranking.scores[place] for place in places]
            assert stored[f"score_{model}"].tolist() == pytest.approx(scores, abs=1e-6)


def test_the_wide_export_shows_conditions_and_scale_scores(courses, project):
    wide = pd.read_csv(project / "courses" / "all_apps_wide.csv").set_index("participant.code")
    answers = courses["answers"]
    sexism = answers[answers["question"].str.startswith("sexism")].copy()
    reverse = sexism["question"].str[-1].isin(list("13458"))
    sexism.loc[reverse, "value"] = 8 - sexism["value"]
    pleasure = answers[answers["questionnaire"] == "satisfaction"]
    for scale, rows in (("sexism", sexism), ("satisfaction", pleasure)):
        expected = rows.groupby("participant")["value"].mean()
        stored = wide.loc[expected.index, f"participant.score_{scale}"]
        assert stored.tolist() == pytest.approx(expected.tolist(), abs=1e-6)
    people = courses["participants"].query("status == 'completed'").set_index("participant")
    for factor in ("recommender", "intervention"):
        assert wide.loc[people.index, f"participant.{factor}"].tolist() == people[factor].tolist()


def test_bots_finish_with_all_seven_displays_and_predictions_follow_from_their_ratings(project):
    jokes, model = played(project, "jokes"), load_study(project / "studies" / "jokes").model
    people = jokes["participants"].query("status == 'completed'")
    assert people["display"].nunique() == 7
    for person in people.itertuples():
        rows = jokes["ratings"].query("participant == @person.participant")
        initial, later = rows.query("condition == 'initial'"), rows.query("condition != 'initial'")
        assert (len(initial), len(later), rows["item"].nunique()) == (50, 30, 80)
        predicted = model.predict(dict(initial[["item", "rating"]].values), list(later["item"]))
        assert later["predicted"].tolist() == pytest.approx(predicted, abs=1e-6)
        assert later.groupby("page").size().tolist() == [5] * 6
        assert set(later.query("page == 11")["condition"]) == {"control"}
        anchored = later.query("condition != 'control'")
        assert anchored["shown_low"].notna().all() == person.display.endswith("vague")
        assert anchored["shown_as"].notna().all() == (person.display == "binary")


def test_bots_finish_every_whole_study_that_the_manual_prints(project):
    pages = [path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    blocks = [block for page in pages for block in re.findall(r"```toml\n(.*?)```", page, re.S)]
    studies = [block for block in blocks if "format = 2" in block]
    assert studies
    for number, settings in enumerate(studies):
        folder = shutil.copytree(ROOT / "designs/common", project / f"studies/manual_{number}")
        (folder / "study.toml").write_text(settings, "utf-8")
        people = played(project, folder.name)["participants"]
        cells = people.loc[people["status"] == "completed", "cell"]
        assert cells.nunique() == len(cells_of(load_study(folder).factors))
