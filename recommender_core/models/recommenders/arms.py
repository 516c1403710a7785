"""All recommenders of a study."""

import zlib
from collections.abc import Collection, Sequence

from recommender_core.errors import InputError, InputErrors
from recommender_core.models.recommenders.baselines import BestRated, Popular
from recommender_core.models.recommenders.checks import problems
from recommender_core.models.recommenders.contract import Profile, Ranking, Specs
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.personal import PersonalRecommenders
from recommender_core.models.recommenders.placebo import Placebo
from recommender_core.models.recommenders.plugin import Plugin
from recommender_core.models.recommenders.plugin_files import is_plugin
from recommender_core.models.recommenders.registry import (
    BUILT_IN,
    chain_of,
    needs,
    qualities_available,
    settings_of,
    uses_popularity,
)
from recommender_core.models.recommenders.resources import Resources
from recommender_core.models.recommenders.scorer import Scorer

DEFAULT_COUNT = 5
_MODEL_NAMES = {
    "choice_model": "a choice model",
    "rating_model": "a rating model",
    "any_model": "a model",
    "groups": "a model trained with groups (--users FILE)",
}
_NO_POPULARITY = (
    "This recommender goes by how many people met an item, and as far as the study knows, all "
    "items are equally popular. Give items.csv a column `popularity`, or train on data in which "
    "people decided for themselves what to rate, click or choose."
)
_NO_APPEAL = (
    "This recommender goes by how well items are liked, and the model holds all for equally "
    "good. Train it on people's ratings, clicks or choices."
)


class Recommenders:
    def __init__(self, specs: Specs, resources: Resources) -> None:
        faults = [*problems(specs, resources.catalogue, resources.folder)]
        faults += _missing_models(specs, resources)
        if faults:
            raise InputErrors(faults)
        self.specs = dict(specs)
        self.names = tuple(specs)
        self.resources = resources
        self._scorers = {name: self._scorer(name) for name in specs}
        self._qualities = qualities_available(specs, resources.catalogue)

    def for_person(
        self, profile: Profile, seed: int, stream: str = "", withheld: Collection[str] | None = None
    ) -> PersonalRecommenders:
        """No arm recommends an item that is `withheld`: by default, the profile's own items."""
        if withheld is None:
            withheld = profile.own_items if self.resources.rules.exclude_own_items else ()
        person = PersonModel(profile, self.resources)
        return PersonalRecommenders(
            self.specs, self._scorers, self._qualities, person, seed, stream, withheld
        )

    def recommend(
        self, sets: Sequence[Sequence[str]], chosen: Sequence[str], group: str | None = None
    ) -> dict[str, Ranking]:
        """The pool under each recommender's name, for lists of five. The choices seed any draws."""
        profile = Profile(list(zip(sets, chosen, strict=True)), group=group)
        person = self.for_person(profile, seed=zlib.crc32("\n".join(chosen).encode()))
        return {name: person.ranking(name, DEFAULT_COUNT) for name in self.names}

    def _scorer(self, name: str) -> Scorer:
        spec = self.specs[name]
        if is_plugin(spec.type):
            return Plugin(spec, self.resources)
        if spec.type == "placebo":
            *_, treatment = chain_of(name, self.specs)
            penalty = getattr(settings_of(self.specs[treatment]), "fold_in_penalty", None)
            return Placebo(settings_of(spec), self.resources, penalty)
        return BUILT_IN[spec.type](settings_of(spec), self.resources)


def _missing_models(specs: Specs, resources: Resources) -> list[InputError]:
    faults = []
    for name in specs:
        lacking = needs(name, specs, resources.catalogue) - resources.models
        missing = [text for need, text in _MODEL_NAMES.items() if need in lacking]
        if missing:
            message = f"This recommender needs {missing[0]}. Make it with `recstudy train`."
        elif _lacks_popularity(specs[name], resources):
            message = _NO_POPULARITY
        elif (
            specs[name].type == "best_rated" and len(set(BestRated.scores_of_pool(resources))) == 1
        ):
            message = _NO_APPEAL
        else:
            continue
        file = resources.folder / "study.toml"
        faults.append(InputError(message, file=file, place=f"recommenders.{name}"))
    return faults


def _lacks_popularity(spec: RecommenderSpec, resources: Resources) -> bool:
    """As with a model that was made from the items' texts alone."""
    if spec.type == "popular" and len(set(Popular.scores_of_pool(resources))) == 1:
        return True
    if spec.rerank and uses_popularity(spec.rerank, resources.catalogue):
        return len(set(resources.popularity.values())) <= 1
    return False
