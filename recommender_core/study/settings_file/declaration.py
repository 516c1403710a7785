"""What a study.toml of any format says."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.plan.plan import Plan
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.study.left_out import LeftOut


@dataclass(frozen=True)
class Declaration:
    plan: Plan
    """Without its measures, which need the questionnaires."""
    catalogue: Catalogue
    """With the pools that this format gives it."""
    panel: Panel
    training: TrainingSettings
    fingerprint: Callable[[Study], str]
    left_out: LeftOut = field(default_factory=LeftOut)
    """The faulty parts of study.toml, without which the plan was made."""
    # What remains serves an older format.
    is_released_format: bool = False
    """What the first release ran with must go on running, so some faults are only doubts."""
    questionnaires: Collection[str] = ()
    """To be read first and in this order, whether or not a step asks them."""
    required_texts: Collection[str] = ()
    """Keys for which no default stands in."""
    silent_texts: Collection[str] = ()
    """Keys whose default is to show nothing."""
    places: Mapping[str, str] = field(default_factory=dict)
    """For the start of a place in the plan, its name in this file."""

    def place(self, in_plan: str) -> str:
        for start in sorted(self.places, key=len, reverse=True):
            if f"{in_plan}.".startswith(f"{start}."):
                return self.places[start] + in_plan.removeprefix(start)
        return in_plan
