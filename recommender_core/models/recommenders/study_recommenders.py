"""Build all the recommenders that a study declares, and put them to work for a participant."""

import zlib
from collections.abc import Collection, Sequence

from recommender_core.errors import InputErrors
from recommender_core.models.recommenders.checks import declaration_problems, model_problems
from recommender_core.models.recommenders.declarations import Specs
from recommender_core.models.recommenders.participant import EstimatedTaste, Profile
from recommender_core.models.recommenders.plugin import Plugin, is_plugin
from recommender_core.models.recommenders.ranker import ParticipantRanker
from recommender_core.models.recommenders.ranking import Ranking
from recommender_core.models.recommenders.registry import (
    BUILT_IN,
    qualities_available,
    settings_of,
)
from recommender_core.models.recommenders.scorer import Scorer
from recommender_core.models.recommenders.shared_inputs import SharedInputs

DEFAULT_LIST_LENGTH = 5


class Recommenders:
    """Recommenders holds a scorer for each recommender of a study. It is `Study.recommender`.

    Creating it raises InputErrors if a declaration is faulty, or a model is missing.
    """

    def __init__(self, specs: Specs, inputs: SharedInputs) -> None:
        problems = list(declaration_problems(specs, inputs.catalogue, inputs.folder))
        problems += model_problems(specs, inputs)
        if problems:
            raise InputErrors(problems)
        self.specs = dict(specs)
        self.names = tuple(specs)
        self.inputs = inputs
        self._scorers = {name: self._build_scorer(name) for name in specs}
        self._quality_names = qualities_available(specs, inputs.catalogue)

    def for_person(
        self, profile: Profile, seed: int, stream: str = "", withheld: Collection[str] | None = None
    ) -> ParticipantRanker:
        """Return the ranker for one participant.

        `seed` decides any random draws, and another `stream` gives the same seed other draws. No
        recommender lists an item that is `withheld`. By default those are the items that the
        participant picked, rated, liked or disliked, if the study's rules exclude them, and else
        their favourites.
        """
        if withheld is None:
            excludes_own = self.inputs.rules.exclude_own_items
            withheld = profile.own_items if excludes_own else profile.favourites
        taste = EstimatedTaste(profile, self.inputs)
        return ParticipantRanker(
            self.specs, self._scorers, self._quality_names, taste, seed, stream, withheld
        )

    def recommend(
        self, sets: Sequence[Sequence[str]], chosen: Sequence[str], group: str | None = None
    ) -> dict[str, Ranking]:
        """Return each recommender's ranking for someone who picked `chosen` from the `sets`.

        Re-rankers and placebos assume a list of five. The picks seed any random draws.
        """
        profile = Profile(list(zip(sets, chosen, strict=True)), group=group)
        ranker = self.for_person(profile, seed=zlib.crc32("\n".join(chosen).encode()))
        return {name: ranker.ranking(name, DEFAULT_LIST_LENGTH) for name in self.names}

    def _build_scorer(self, name: str) -> Scorer:
        spec = self.specs[name]
        if is_plugin(spec.type):
            return Plugin(spec, self.inputs)
        return BUILT_IN[spec.type](settings_of(spec), self.inputs)
