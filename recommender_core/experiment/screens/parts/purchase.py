"""Handle amounts of money, and sell an item so that it pays to state one's true price.

The rule is that of Becker, DeGroot and Marschak (1964): a price is drawn, and the person buys at
that price if it is no higher than the amount that they stated. Amounts are held in cents, so that
they compare exactly.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.content.texts import Defaults, Texts, bilingual
from recommender_core.experiment.screens.parts.form import in_ascii_digits

PAYS_DRAWN = "drawn"
PAYS_STATED = "stated"
NO_PURCHASE = "none"
EXAMPLE_OPTIONS = (PAYS_STATED, PAYS_DRAWN, NO_PURCHASE)
"""These are the answers that a participant can give to an example of the rule."""
_AMOUNT = re.compile(r"(\d{0,7})(?:[.,](\d{0,2}))?", re.ASCII)

PURCHASE_TEXTS: Defaults = {
    "price.rule.title": bilingual("How buying works", "So funktioniert der Kauf"),
    "price.rule.body": bilingual(
        "You get an extra **{endowment}**, and you may spend some of it on one purchase.\n\n"
        "On the next page you state the most that you would pay for each entry. Then the computer "
        "draws one of the entries, and a price from {lowest} to {maximum}. Every price is equally "
        "likely, whatever you have stated.\n\n"
        "- If the price is **no higher** than your amount, you buy the entry at the **drawn "
        "price**. You keep the rest of the money as a bonus.\n"
        "- If the price is **higher**, you buy nothing. You keep all the money as a bonus.\n\n"
        "Your amount does not set the price. So you do best by stating what each entry is really "
        "worth to you.",
        "Sie erhalten zusätzlich **{endowment}** und können davon einen Kauf bezahlen.\n\n"
        "Auf der nächsten Seite geben Sie für jeden Eintrag an, wie viel Sie höchstens dafür "
        "zahlen würden. Dann lost der Computer einen der Einträge aus und einen Preis von {lowest} "
        "bis {maximum}. Jeder Preis ist gleich wahrscheinlich, unabhängig von Ihren Angaben.\n\n"
        "- Ist der Preis **nicht höher** als Ihr Betrag, kaufen Sie den Eintrag zum **ausgelosten "
        "Preis**. Den Rest des Geldes behalten Sie als Bonus.\n"
        "- Ist der Preis **höher**, kaufen Sie nichts. Sie behalten das ganze Geld als Bonus.\n\n"
        "Ihr Betrag bestimmt nicht den Preis. Am besten fahren Sie also, wenn Sie angeben, was "
        "Ihnen jeder Eintrag wirklich wert ist.",
    ),
    "price.check.title": bilingual("Two examples", "Zwei Beispiele"),
    "price.check.question": bilingual(
        "You have stated {stated}, and the price drawn is {drawn}. What happens?",
        "Sie haben {stated} angegeben, und der ausgeloste Preis ist {drawn}. Was geschieht?",
    ),
    "price.check.stated": bilingual("I buy it for {stated}.", "Ich kaufe für {stated}."),
    "price.check.drawn": bilingual("I buy it for {drawn}.", "Ich kaufe für {drawn}."),
    "price.check.none": bilingual("I do not buy it.", "Ich kaufe nicht."),
    "price.check.retry": bilingual(
        "That was not quite right. You buy only if the drawn price is no higher than your amount, "
        "and then you pay the drawn price. Please answer the examples again.",
        "Das war nicht ganz richtig. Sie kaufen nur, wenn der ausgeloste Preis nicht höher ist als "
        "Ihr Betrag, und zahlen dann den ausgelosten Preis. Bitte beantworten Sie die Beispiele "
        "noch einmal.",
    ),
    "price.check.answer": bilingual(
        "The right answer is: “{answer}” Please select it.",
        "Die richtige Antwort lautet: „{answer}“ Bitte wählen Sie sie aus.",
    ),
    "price.real": bilingual(
        "One of these will be drawn, and you may really buy it.",
        "Einer dieser Einträge wird ausgelost, und Sie kaufen ihn vielleicht wirklich.",
    ),
    "price.outcome.title": bilingual("The draw", "Die Auslosung"),
    "price.outcome.item": bilingual("The entry drawn", "Der ausgeloste Eintrag"),
    "price.outcome.stated": bilingual("Your amount", "Ihr Betrag"),
    "price.outcome.drawn": bilingual("The price drawn", "Der ausgeloste Preis"),
    "price.outcome.bonus": bilingual("Your bonus", "Ihr Bonus"),
    "price.outcome.bought": bilingual(
        "The price is no higher than your amount, so you buy this for {drawn}.",
        "Der Preis ist nicht höher als Ihr Betrag, also kaufen Sie diesen Eintrag für {drawn}.",
    ),
    "price.outcome.not_bought": bilingual(
        "The price is higher than your amount, so you buy nothing.",
        "Der Preis ist höher als Ihr Betrag, also kaufen Sie nichts.",
    ),
    "price.outcome.paid": bilingual(
        "Please finish the study. The bonus is paid afterwards.",
        "Bitte schließen Sie die Studie ab. Der Bonus wird danach ausgezahlt.",
    ),
    "price.delivery": bilingual("", ""),
}


class Deal(NamedTuple):
    """A Deal is the amount that a person stated and the price that was drawn, both in cents."""

    stated: int
    drawn: int

    @property
    def is_bought(self) -> bool:
        return self.drawn <= self.stated

    @property
    def cost(self) -> int:
        return self.drawn if self.is_bought else 0

    @property
    def right_answer(self) -> str:
        """The one of EXAMPLE_OPTIONS that says what happens in this deal."""
        return PAYS_DRAWN if self.is_bought else NO_PURCHASE


def example_deals(maximum: int) -> dict[str, Deal]:
    """Return one deal that ends in a purchase and one that does not, by the field that asks."""
    return {
        "example_1": Deal(stated=round(0.7 * maximum), drawn=round(0.4 * maximum)),
        "example_2": Deal(stated=round(0.3 * maximum), drawn=round(0.6 * maximum)),
    }


def draw_deal(
    stated: Mapping[str, int], maximum: int, rng: np.random.Generator
) -> tuple[str, Deal]:
    """Draw one item and its price. Prices start at one cent, so whoever states 0 never buys."""
    item = list(stated)[rng.integers(len(stated))]
    return item, Deal(stated[item], int(rng.integers(1, maximum + 1)))


def to_cents(amount: float) -> int:
    return round(100 * amount)


def format_cents(cents: int, currency: str, texts: Texts) -> str:
    """Write an amount with its currency, as the participant's language does."""
    amount = texts.number(cents / 100, decimals=2)
    # A code, unlike a sign, needs a space before the number.
    unit = f"{currency}\N{NO-BREAK SPACE}" if currency[-1].isalpha() else currency
    return texts.text("price.money", amount=amount, currency=unit).strip()


def parse_cents(typed: str, currency: str) -> int | None:
    """Read an amount such as 0.5, .50, 0,50 or $0.50.

    Return None for what is no amount, or could be two different ones, such as 1,500.
    """
    bare = in_ascii_digits(typed.strip().removeprefix(currency).removesuffix(currency))
    amount = _AMOUNT.fullmatch(bare)
    if not amount:
        return None
    whole, fraction = amount.groups(default="")
    if not whole and not fraction:
        return None
    return 100 * int(whole or 0) + int(fraction.ljust(2, "0"))
