"""INTERIM."""

from functools import cache
from typing import Any

from recommender_core.experiment.screens.contract import StepContext
from recommender_core.experiment.screens.registry import screen_types
from recommender_core.experiment.steps import StepSettings


@cache
def settings_types() -> dict[str, type[StepSettings]]:
    def adapt(screen: Any) -> Any:
        def built(self: Any, plan: Any) -> Any:
            return screen(self, StepContext(plan, ""))

        class Nothing:
            pass

        model = screen.settings_model
        model.follows_factor, model.provides = screen.follows_factor, screen.provides
        model.exits = screen.exits.fget(None)
        model.asks = property(lambda self: built(self, Nothing()).asks)
        model.recommenders = lambda self, plan: built(self, plan).recommenders
        model.needs = lambda self, plan: built(self, plan).needs
        model.describe = lambda self, plan: built(self, plan).describe()
        return model

    return {name: adapt(screen) for name, screen in screen_types().items()}
