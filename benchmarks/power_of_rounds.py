"""Measure whether `power` agrees with whole simulated studies when lists respond to people.

The study has favourites, three rounds of likes and a slider. Its factor `hint` changes nothing, so
the hypotheses about it measure false positives. The arguments are the numbers of arrivals and of
whole studies.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.measuring import verdict
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.study import Study, load_study
from recommender_core.study.creating import create_study
from recommender_core.study.folders import design_folders
from recommender_core.tools.power.simulated_study import SimulatedStudy
from recommender_core.tools.power.templates import collect_templates, count_template_people
from recommender_core.tools.power.trials import results_at_size
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario_file import load_scenario
from recommender_core.tools.simulation.session import Session

ARRIVALS, FULL_STUDIES, DRAWN_STUDIES = 40, 150, 600
ARMS, HINTS = {"recommender": ["debiased", "biased"]}, {"hint": ["on", "off"]}
HYPOTHESES: dict[str, dict[str, object]] = {
    "likes_by_arm": {"outcome": "offer.likes", "compare": ARMS},
    "liked_by_arm": {"outcome": "offer.liked", "compare": ARMS},
    "trend_of_liked": {"outcome": "offer.liked", "slope": "round"},
    "trend_of_stereotypy": {"outcome": "offer.stereotypy", "slope": "round"},
    "trends_of_likes": {"outcome": "offer.likes", "slope": "round", "compare": ARMS},
    "slider_and_list": {"outcome": "offer.diversity", "slope": "variety"},
    "trends_of_quality": {
        "outcome": "quality",
        "slope": "round",
        "compare": ARMS,
        "smallest_effect": 0.3,
    },
    "null_stereotypy": {"outcome": "offer.stereotypy", "compare": HINTS},
    "null_trends": {"outcome": "offer.stereotypy", "slope": "round", "compare": HINTS},
    "null_liked": {"outcome": "offer.liked", "compare": HINTS},
    "null_seconds_seen": {"outcome": "offer.seconds_seen", "compare": HINTS},
    "null_quality": {"outcome": "quality", "slope": "round", "compare": HINTS},
}
SLIDER = {"name": "variety", "type": "slider", "text": "Variety", "default": 0}


def study_with_rounds(folder: Path) -> Study:
    """Create the design `feedback_loop` with the slider, the idle factor and these hypotheses."""
    create_study(folder, design_folders()["feedback_loop"])
    settings = tomlkit.parse((folder / "study.toml").read_text("utf-8")).unwrap()
    settings["languages"] = ["en"]
    settings["factors"] |= HINTS
    for recommender in settings["recommenders"].values():
        recommender["rerank"] = {"type": "diversity", "weight": {"answer": "variety"}}
    block = next(step for step in settings["steps"] if "rounds" in step)
    block["rounds"] = 3
    block["steps"][0] |= {"controls": ["tuning"], "title": {"by": "hint", "on": "A", "off": "B"}}
    settings["hypotheses"] = [{"name": name, **keys} for name, keys in HYPOTHESES.items()]
    (folder / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")
    tuning = {"questions": [SLIDER | {"minimum": 0, "maximum": 0.5, "step": 0.05}]}
    (folder / "questionnaires/tuning.toml").write_text(tomlkit.dumps(tuning), "utf-8")
    return load_study(folder)


def summary(studies: list[list[Result]]) -> pd.DataFrame:
    """Return each test's rate of uncorrected rejections, and its mean estimate and error."""
    rows = [
        (result.name, result.p < 0.05, result.estimate / result.unit, result.se / result.unit)
        for results in studies
        for result in results
    ]
    table = pd.DataFrame(rows, columns=["test", "rejected", "effect", "error"])
    return table.groupby("test", sort=False).mean()


def main() -> None:
    """Print both ways' figures side by side, and fail if they lie too far apart."""
    arrivals, full_studies = map(int, sys.argv[1:] or (ARRIVALS, FULL_STUDIES))
    with tempfile.TemporaryDirectory() as scratch:
        study = study_with_rounds(Path(scratch) / "rounds")
        assumed = load_scenario(study)
        sessions = (Session(study, assumed, seed).run(arrivals) for seed in range(full_studies))
        full = summary([hypothesis_results(Sample(export_of(study, each))) for each in sessions])

        # `power` is given the effects that the arms really have.
        effects = {name: 0.0 if "null" in name else size for name, size in full["effect"].items()}
        assumed = assumed.model_copy(update={"power_for": effects})
        people = count_template_people(study, DRAWN_STUDIES * arrivals)
        templates = collect_templates(study, assumed, people, seed=0)
        population, rng = Population(study, assumed), np.random.default_rng(0)
        simulated = (
            SimulatedStudy(population, templates, arrivals, rng) for _ in range(DRAWN_STUDIES)
        )
        drawn = summary([results_at_size(study, each, arrivals, 0.05) for each in simulated])

    print(
        f"{full_studies} whole and {DRAWN_STUDIES} drawn SIMULATED studies of {arrivals} arrivals"
    )
    print(pd.concat({"whole": full, "power": drawn}, axis=1).round(3).to_string())
    counts = np.array([full_studies, DRAWN_STUDIES])
    pooled = np.average([full["rejected"], drawn["rejected"]], axis=0, weights=counts)
    errors = np.sqrt(pooled * (1 - pooled) * (1 / counts).sum()).clip(1e-9)
    gap = (abs(full["rejected"] - drawn["rejected"]) / errors).max()
    false_positives = drawn.filter(like="null", axis=0)["rejected"].mean()
    met = [
        verdict("The largest gap in rejections, in SEs", gap, at_most=3),
        verdict("False positives of `power`", false_positives, at_most=0.07),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
