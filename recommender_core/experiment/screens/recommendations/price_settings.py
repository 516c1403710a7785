"""The settings and default texts of a `price` step."""

from typing import Self

from pydantic import Field, model_validator

from recommender_core.experiment.content.texts import Defaults, worded
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.rating_displays import showing
from recommender_core.experiment.screens.rating_pages import RatingPagesScreen
from recommender_core.experiment.screens.recommendations import bdm, money
from recommender_core.experiment.screens.recommendations.price_anchors import PriceAnchors
from recommender_core.files.names import Name, Names, Wording

TEXTS: Defaults = {
    **showing.DISPLAY_TEXTS,
    **bdm.TEXTS,
    "ratings.labels": RatingPagesScreen.defaults["ratings.labels"],
    "price.title": worded("What would you pay?", "Was würden Sie zahlen?"),
    "price.intro": worded(
        "For each entry, please state the most that you would pay, from {minimum} to {maximum}.",
        "Bitte geben Sie für jeden Eintrag an, wie viel Sie höchstens dafür zahlen würden, von "
        "{minimum} bis {maximum}.",
    ),
    "price.imagined": worded(
        "You will not really buy anything.", "Sie kaufen dabei nichts wirklich."
    ),
    "price.question": worded("The most that you would pay", "So viel würden Sie höchstens zahlen"),
    "price.money": worded("{currency}{amount}", "{amount}\N{NO-BREAK SPACE}{currency}"),
    "price.not_an_amount": worded(
        "Please enter an amount from {minimum} to {maximum}, with at most two decimals.",
        "Bitte geben Sie einen Betrag von {minimum} bis {maximum} ein, mit höchstens zwei "
        "Nachkommastellen.",
    ),
}


class PriceSettings(PriceAnchors, Listening):
    of: Name | None = None
    """An earlier step, whose list is priced."""
    items: int = Field(10, ge=1, le=60)
    """Without `of`: so many random items that the person has not seen."""
    maximum: float = Field(1, ge=0.1, le=1_000_000)
    currency: str = Field("$", min_length=1, max_length=5)
    paid: bool = False
    """One item and a price are drawn, and the person may really buy."""
    endowment: float | None = Field(None, le=1_000_000)
    """The money from which a purchase is paid. By default `maximum`."""
    delivery: Wording = {}
    """How a buyer gets the item."""
    ask_each: Names = ()
    """Questionnaires under each item."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}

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
        return money.cents_of(self.maximum)

    @property
    def endowment_cents(self) -> int:
        return money.cents_of(self.endowment or self.maximum)
