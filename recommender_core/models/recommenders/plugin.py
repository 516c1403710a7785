"""Use a researcher's own function, from the study's folder plugins/, as a recommender."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.models.plugins.calls import ScoreCall
from recommender_core.models.plugins.functions import PluginFunction, files_of_plugins
from recommender_core.models.plugins.runners import current_runner
from recommender_core.models.recommenders.declarations import RecommenderSpec, Specs
from recommender_core.models.recommenders.participant import EstimatedTaste, Reason
from recommender_core.models.recommenders.scorer import NewGenerator, Scorer
from recommender_core.models.recommenders.shared_inputs import SharedInputs


class Plugin(Scorer):
    """Plugin gets its scores from the researcher's `score(profile, items, context)`.

    On the server, its methods raise PluginPending until that function has returned.
    """

    reads = frozenset({"choices", "ratings", "likes"})

    def __init__(self, spec: RecommenderSpec, inputs: SharedInputs) -> None:
        super().__init__(spec.settings, inputs)
        self._function = PluginFunction(spec.type, inputs.folder.resolve())
        self._items = tuple(inputs.pool)

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        (result,) = current_runner().results([self._call(taste, rng)])
        return ScoreCall.scores_in(result)

    def scores_without_each(
        self, reasons: Sequence[Reason], taste: EstimatedTaste, new_rng: NewGenerator
    ) -> Floats:
        """Ask for all rows together, so that the participant waits once and not for each."""
        calls = [self._call(taste.without(reason), new_rng()) for reason in reasons]
        return np.array(list(map(ScoreCall.scores_in, current_runner().results(calls))))

    def _call(self, taste: EstimatedTaste, rng: np.random.Generator) -> ScoreCall:
        catalogue, time_limit = self.inputs.catalogue, self.inputs.rules.plugin_seconds
        return ScoreCall(
            self._function, taste.profile, self._items, catalogue, self.settings, rng, time_limit
        )


def is_plugin(type_name: str) -> bool:
    """Tell whether a recommender's `type` is meant as a plug-in, even if it is miswritten."""
    return ".py" in type_name or ":" in type_name or "/" in type_name


def load_plugin(name: str, folder: Path) -> None:
    """Get "plugins/FILE.py:FUNCTION" of the study's `folder` ready, or raise an InputError."""
    function = PluginFunction(name, folder.resolve())
    function.check_name()
    current_runner().load(function)


def plugin_files(specs: Specs, folder: Path) -> list[Path]:
    """Return the files under plugins/, or none if no recommender is a plug-in."""
    return files_of_plugins(folder) if any(is_plugin(spec.type) for spec in specs.values()) else []
