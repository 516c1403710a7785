"""Create a study of the design `popularity` with informative sets, on 2,000 made-up items."""

import contextlib
from pathlib import Path

import numpy as np
import pandas as pd

from recommender_core.cli import main

NAME, ITEMS, DIMENSIONS = "informative", 2000, 32


def run_command(project: Path, command: str) -> None:
    """Run `recstudy COMMAND` quietly in the project, and stop if it fails."""
    with contextlib.chdir(project), contextlib.redirect_stdout(None):
        try:
            main(command.split())
        except SystemExit as stop:
            if stop.code:
                raise


def add_informative_study(project: Path) -> Path:
    """Create and train the study in the project, and return the study's folder."""
    rng = np.random.default_rng(0)
    ids = pd.RangeIndex(ITEMS, name="item")
    pd.DataFrame({"title": [f"Made-up film {n}" for n in ids]}, ids).to_csv(project / "items.csv")
    vectors = pd.DataFrame(rng.normal(size=(ITEMS, DIMENSIONS)), ids)
    vectors.assign(bias=rng.normal(size=ITEMS)).to_csv(project / "vectors.csv")
    run_command(project, f"new {NAME} --from popularity --items items.csv")
    run_command(project, f"train {NAME} --vectors vectors.csv --simulated")
    settings = project / "studies" / NAME / "study.toml"
    step = 'type = "choices"'
    text = settings.read_text("utf-8").replace(step, f'{step}\nselect = "informative"')
    settings.write_text(text, "utf-8")
    return settings.parent
