"""Define what a study may write for a `price` step. Its screen is in `price.py`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from recommender_core.experiment.anchors import (
    ACCURATE,
    ANCHOR,
    CONTROL,
    FROM_PREDICTION,
    HIGH_ARTIFICIAL,
    HIGH_PERTURBED,
    LOW_ARTIFICIAL,
    LOW_PERTURBED,
    AnchorDealer,
)
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Plan, all_steps
from recommender_core.experiment.prose import (
    plain,
    spelled,
)
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.picks import question_facts
from recommender_core.experiment.screens.parts.predictions import (
    PREDICTIONS,
    PredictionSettings,
    anchor_in_words,
)
from recommender_core.experiment.screens.parts.purchase import (
    to_cents,
)
from recommender_core.experiment.steps import Activity, Ask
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


class PriceSettings(PriceAnchorSettings, ItemSettings):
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
    activity = Activity("complete", "pricing task")
    judges_each_item = True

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

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        items = f"each of {n.some_items(self.items, 'randomly drawn')}"
        if self.of:
            items = f"each {n.item} that they {t.have} seen in the step “{plain(self.of)}”"
        facts: Facts = {
            TASK: f"{t.state} the most that they would pay for {items}",
            "maximum": f"Participants {t.can} state up to {self._money(self.maximum)}.",
            **{
                key: Unremarkable(fact)
                for key, fact in question_facts(n, "price.question", self.question).items()
            },
            **self._anchor_facts(n),
            "ask_each": n.questions(f"Under each {n.item}", self.ask_each),
            **self.item_facts(n),
            "paid": f"The prices {t.are} hypothetical, and nothing {t.is_} bought.",
        }
        if self.paid:
            facts["paid"] = (
                f"One purchase {t.is_} real, by the mechanism of Becker et al. (1964): one "
                f"{n.item} and a price {t.are} drawn at random, and the participant {t.buys} it "
                f"at that price if they {t.have} stated at least as much. Beforehand, the rule "
                f"{t.is_} explained and tested with two examples."
            )
            facts["endowment"] = (
                f"The price {t.is_} paid from an endowment of "
                f"{self._money(self.endowment or self.maximum)}, and the rest {t.is_} a bonus."
            )
        return facts

    def _money(self, amount: float) -> str:
        return f"{self.currency}{' ' if self.currency[-1].isalpha() else ''}{amount:.2f}"

    def _anchor_facts(self, n: Narrator) -> Facts:
        t = n.tense
        if not self.shows_ratings:
            return {"anchors": Unremarkable(f"No predicted rating {t.is_} shown.")}
        dealer = self.dealer(rating_task(n.plan))
        how = {
            name: anchor_in_words(name, dealer.high_range, dealer.low_range, self.perturbation)
            for name in self.conditions
        }
        if len(how) == 1:
            facts: Facts = {"anchors": f"Each {n.item} {t.is_} priced {how[self.conditions[0]]}."}
            return facts | self.display_facts(n)
        facts = {
            "anchors": f"The {spelled(len(how))} kinds of anchor {t.are} dealt evenly over the "
            f"{n.items}, at random, and each value {t.is_} presented as a predicted rating."
        }
        for name, words in how.items():
            facts[ANCHOR, name] = f"The {n.item} {t.is_} priced {words}."
        return facts | self.display_facts(n)


def steps_with_lists(plan: Plan) -> list[str]:
    """Return the names of the steps whose items can be priced."""
    return [step.name for step in all_steps(plan.steps) if step.type in _STEPS_WITH_LISTS]
