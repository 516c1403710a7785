"""What `simulate` and `power` both take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from recommender_core.study import Study
    from recommender_core.tools.simulation.scenario import Scenario

MAX_PARTICIPANTS = 20_000
ScenarioFile = Annotated[
    Path | None,
    typer.Option(
        help="A TOML file of effects, dropouts and failed checks.",
        show_default="the study's own effects",
    ),
]
NoEffects = Annotated[bool, typer.Option("--no-effects", help="Plant no effects and no anchoring.")]


def print_planted(study: "Study", scenario: "Scenario") -> None:
    from recommender_core.tools.simulation.statement import planted_in

    for place, planted in enumerate(planted_in(study, scenario)):
        heading = "" if place else "Planted for each hypothesis:\n"
        print(f"{heading}  {planted.hypothesis.name}: {planted.words}")
