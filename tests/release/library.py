"""A program written against the releases, which calls every public name by its keywords."""

import shutil
import tomllib

import numpy as np

from recommender_core import metrics
from recommender_core.analysis.export import read_export
from recommender_core.errors import InputError
from recommender_core.rating.adjustment import inverted, recentred
from recommender_core.study import load_study
from tests.support.studies import edit_toml

SETS = [["c001", "c031", "c047", "c067"], ["c003", "c021", "c039", "c061"]]
OWN_METHOD = """
import numpy as np


def own_method(model, users, settings):
    assert settings.method == "own_method" and len(model.groups) == 2
    for part in (model.base, model.deconfounded):
        assert len(part.vectors) == len(part.intercepts) == len(part.group_effects)
    membership = np.stack([users.sign > 0, users.sign < 0], axis=1)
    halved = model.base.scores(users.base - 0.5 * membership @ model.group_means)
    tilt = model.mean_sign * np.linspace(0, 1, len(model.items))
    return halved + model.deconfounded.scores(embeddings=users.deconfounded) + tilt
"""


def _lists(study):
    found = {}
    for group in ("female", "male", None):
        arms = study.recommender.recommend(sets=SETS, chosen=["c001", "c003"], group=group)
        for arm in ("biased", "debiased"):
            found[f"{group} {arm} items"] = arms[arm].items[:8]
            found[f"{group} {arm} scores"] = arms[arm].scores[:8]
    return found


def of_courses(project):
    study = load_study(folder=project / "studies/courses")
    return _lists(study) | {
        "name": [study.name],
        "ids": study.catalogue.ids[::10],
        "pool": study.catalogue.pool(name="recommendation")[::10],
        "title": [study.catalogue.title(item="c001", language=code) for code in ("en", "de")],
    }


def of_an_own_method(project):
    folder = shutil.copytree(project / "studies/courses", project / "elsewhere/own")
    (folder / "methods.py").write_text(OWN_METHOD)
    settings = folder / "study.toml"
    is_format_1 = tomllib.loads(settings.read_text("utf-8"))["format"] == 1
    section = "debiasing" if is_format_1 else "recommenders.debiased.debias"
    edit_toml(settings, {f"{section}.method": "own_method"})
    study = load_study(folder)
    return _lists(study) | {"fingerprint": [study.fingerprint]}


def of_jokes(project):
    model = load_study(project / "studies/jokes").model
    ratings = {"j001": 5, "j002": 4.5, "j011": 1}
    return {"predict": model.predict(ratings=ratings, items=["j003", "j012"])}


def of_an_export(project):
    export = read_export(path=project / "server.csv")
    jokes = export.select(study="jokes", sessions=(), include_tests=True)
    tables = ("participants", "choices", "recommendations", "ratings", "answers", "events")
    return {
        "rows": [len(getattr(export, table)) for table in tables],
        "rows of jokes": [len(getattr(jokes, table)) for table in tables],
    }


def of_metrics(_project):
    biased, debiased = np.sin(np.arange(40.0) ** 2).reshape(2, 4, 5)
    sign, counts = [1, 1, -1, -1], np.array([[3.0, 0, 5, 1, 2], [1, 4, 2, 2, 0]])
    ratios = metrics.choice_ratios(chosen=counts, shown=counts[::-1] + 6)
    shifted = {"biased": biased, "debiased": debiased, "sign": sign, "ratios": ratios}
    gains = metrics.ranking_gains(true_ranks=[2, 1, 5, 3, 4])
    anchored = {"submitted": np.array([4, 2.5]), "shown": np.array([5, 1.0]), "alpha": 0.3}
    return {
        "u_par": metrics.u_par(scores=biased, sign=sign),
        "u_par_rank": metrics.u_par_rank(scores=biased, sign=sign),
        "choice_ratios": ratios,
        "group_dcc": metrics.group_dcc(**shifted),
        "dcc": metrics.dcc(**shifted),
        "ranking_gains": gains,
        "ndcg": metrics.ndcg(gains=gains, scores=biased[0]),
        "inverted": inverted(**anchored),
        "recentred": recentred(**anchored, expected=np.array([3, 3.0])),
    }


def of_bad_input(project):
    folder = shutil.copytree(project / "studies/jokes", project / "elsewhere/broken")
    (folder / "items.csv").unlink()
    try:
        load_study(folder)
    except InputError as error:
        return {"names the file": [any("items.csv" in str(found) for found in error.problems)]}
    return {}


PARTS = {
    part.__name__: part
    for part in (of_courses, of_an_own_method, of_jokes, of_an_export, of_metrics, of_bad_input)
}


def results_of(part, project):
    """Return a part's results as flat lists. `project` has the release's studies and exports."""
    return {name: np.ravel(value).tolist() for name, value in PARTS[part](project).items()}
