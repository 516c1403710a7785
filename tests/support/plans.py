"""Write small studies that have a catalogue of the test's own, and no model yet."""

from pathlib import Path

import pandas as pd
import tomlkit

ITEMS = 64
IDS = [f"i{number}" for number in range(ITEMS)]
LOGIT = {"base": {"type": "logit"}}
GENDER = {"groups": {"question": "gender", "labels": ["female", "male"]}}
_ABOUT_YOU = """
[[questions]]
name = "gender"
type = "choice"
text = "Your gender"
options = { female = "Female", male = "Male", other = "Another" }
"""


def write_study(folder, items, recommenders, elicitation=({"type": "choices"},), **tables):
    """Write a study with one arm for each recommender. `items` is a data frame."""
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "questionnaires" / "about_you.toml").write_text(_ABOUT_YOU)
    items.to_csv(folder / "items.csv", index=False)
    steps = [{"type": "consent"}, {"type": "questions", "ask": ["about_you"]}, {"type": "assign"}]
    settings = {"format": 2, "title": "Example", "languages": ["en"], "recommenders": recommenders}
    settings["factors"] = {"recommender": list(recommenders)}
    settings["steps"] = [*steps, *elicitation, {"type": "list"}]
    (folder / "study.toml").write_text(tomlkit.dumps(settings | tables))
    return folder


def study_with(recommenders=LOGIT, pools=True, **more):
    """Write the study `mine` under the working folder, and return its folder."""
    items = pd.DataFrame({"item": IDS, "title": [f"Film {item}" for item in IDS]})
    if pools:
        items["pool"] = ["elicitation", "recommendation"] * (ITEMS // 2)
    return write_study(Path("studies/mine"), items, recommenders, **more)
