"""Define what a study may write for a `price` step. Its screen is in `price.py`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from recommender_core.experiment.anchors import (
    ACCURATE,
    CONTROL,
    FROM_PREDICTION,
    HIGH_ARTIFICIAL,
    HIGH_PERTURBED,
    LOW_ARTIFICIAL,
    LOW_PERTURBED,
    AnchorDealer,
)
from recommender_core.experiment.plan.plan import Plan, all_steps
from recommender_core.experiment.screens.parts.playback import PlaybackSettings
from recommender_core.experiment.screens.parts.predictions import (
    PREDICTIONS,
    PredictionSettings,
)
from recommender_core.experiment.screens.parts.purchase import (
    to_cents,
)
from recommender_core.experiment.steps import Ask
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.files.settings import Distinct, Name, Names, OneOrMore, Wording
from recommender_core.models.rating.settings import AnchorName, RatingTask

_STEPS_WITH_LISTS = ("list", "compare", "ranking")


class PriceAnchorSettings(PredictionSettings):
    """These settings of a `price` step decide which predicted rating stands beside each item."""

    anchors: Annotated[tuple[AnchorName, ...], Distinct, OneOrMore] = ()
    """These are dealt evenly over the items. With only a `display`, all get a true prediction."""
    high_range: tuple[float, float] | None = None
    """By default it runs from 5/8 to 7/8 of the rating scale."""
    low_range: tuple[float, float] | None = None
    """By default it runs from 1/8 to 3/8 of the rating scale."""
    perturbation: float = Field(1, gt=0)

    @property
    def conditions(self) -> tuple[str, ...]:
        if self.anchors:
            return self.anchors
        return (ACCURATE,) if "display" in self.model_fields_set else ()

    @property
    def shows_ratings(self) -> bool:
        return bool(set(self.conditions) - {CONTROL})

    @property
    def needs_predictions(self) -> bool:
        return not FROM_PREDICTION.isdisjoint(self.conditions)

    @property
    def alters_ratings(self) -> bool:
        return bool(set(self.conditions) - {ACCURATE, CONTROL})

    @property
    def unused_settings(self) -> list[str]:
        """The settings that the step gives, although none of its conditions uses them."""
        is_used = dict.fromkeys(PredictionSettings.model_fields, self.shows_ratings) | {
            "high_range": HIGH_ARTIFICIAL in self.conditions,
            "low_range": LOW_ARTIFICIAL in self.conditions,
            "perturbation": HIGH_PERTURBED in self.conditions or LOW_PERTURBED in self.conditions,
        }
        return [name for name in is_used if name in self.model_fields_set and not is_used[name]]

    def dealer(self, task: RatingTask) -> AnchorDealer:
        """Return the dealer for these settings on this rating scale."""
        eighth = (task.maximum - task.minimum) / 8
        return AnchorDealer(
            scale=task.scale,
            high_range=self.high_range or (task.maximum - 3 * eighth, task.maximum - eighth),
            low_range=self.low_range or (task.minimum + eighth, task.minimum + 3 * eighth),
            perturbation=self.perturbation,
            decimals=self.decimals,
        )


class PriceSettings(PriceAnchorSettings, PlaybackSettings):
    """These are the settings of a `price` step."""

    of: Name | None = None
    """The list of this earlier step is priced."""
    items: int = Field(10, ge=1, le=60)
    """Without `of`, so many random items are priced that the person has not seen."""
    maximum: float = Field(1, ge=0.1, le=1_000_000)
    currency: str = Field("$", min_length=1, max_length=5)
    paid: bool = False
    """One item and a price are drawn, and the person may really buy."""
    endowment: float | None = Field(None, le=1_000_000)
    """A purchase is paid from this money. By default it is `maximum`."""
    delivery: Wording = {}
    """This text says how a buyer gets the item."""
    ask_each: Names = ()
    """These questionnaires are asked under each item."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}

    follows_factor = ("display",)

    @model_validator(mode="after")
    def _can_be_paid(self) -> Self:
        if self.of and "items" in self.model_fields_set:
            raise ValueError("Give either `of` or `items`.")
        if any(amount != round(amount, 2) for amount in (self.maximum, self.endowment or 0)):
            raise ValueError("Write `maximum` and `endowment` with at most two decimals.")
        if self.endowment is not None and self.endowment < self.maximum:
            raise ValueError("`endowment` must be at least `maximum`, or a buyer could owe money.")
        if self.paid and not self.delivery:
            raise ValueError("`paid` needs `delivery`, a text that says how a buyer gets the item.")
        return self

    @property
    def maximum_cents(self) -> int:
        return to_cents(self.maximum)

    @property
    def endowment_cents(self) -> int:
        return to_cents(self.endowment or self.maximum)

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name, per_item=True) for name in self.ask_each]

    @property
    def disclosures(self) -> list[str]:
        return [PREDICTIONS] if self.alters_ratings else []

    def needs(self, plan: Plan) -> frozenset[str]:
        needed = {"ratings", RATING_MODEL} if self.needs_predictions else set()
        if self.of in steps_with_lists(plan):
            needed.add(f"step {self.of}")
        return frozenset(needed)

    def describe(self, plan: Plan) -> str:
        items = f"each item of {self.of}" if self.of else f"{self.items} random items"
        text = f"stating a price of up to {self.maximum:g} {self.currency} for {items}"
        if self.shows_ratings:
            text += f", beside a predicted rating ({', '.join(self.conditions)})"
        if self.paid:
            text += ", with one purchase for real money (Becker-DeGroot-Marschak)"
        return text


def steps_with_lists(plan: Plan) -> list[str]:
    """Return the names of the steps whose items can be priced."""
    return [step.name for step in all_steps(plan.steps) if step.type in _STEPS_WITH_LISTS]
