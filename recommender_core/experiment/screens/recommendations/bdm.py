"""The rule under which it pays to state one's true price: Becker, DeGroot and Marschak (1964)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.content.texts import Defaults, worded

PAYS_DRAWN = "drawn"
PAYS_STATED = "stated"
NO_PURCHASE = "none"
CHECK_OPTIONS = (PAYS_STATED, PAYS_DRAWN, NO_PURCHASE)

TEXTS: Defaults = {
    "price.rule.title": worded("How buying works", "So funktioniert der Kauf"),
    "price.rule.body": worded(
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
    "price.check.title": worded("Two examples", "Zwei Beispiele"),
    "price.check.question": worded(
        "You have stated {stated}, and the price drawn is {drawn}. What happens?",
        "Sie haben {stated} angegeben, und der ausgeloste Preis ist {drawn}. Was geschieht?",
    ),
    "price.check.stated": worded("I buy it for {stated}.", "Ich kaufe für {stated}."),
    "price.check.drawn": worded("I buy it for {drawn}.", "Ich kaufe für {drawn}."),
    "price.check.none": worded("I do not buy it.", "Ich kaufe nicht."),
    "price.check.retry": worded(
        "That was not quite right. You buy only if the drawn price is no higher than your amount, "
        "and then you pay the drawn price. Please answer the examples again.",
        "Das war nicht ganz richtig. Sie kaufen nur, wenn der ausgeloste Preis nicht höher ist als "
        "Ihr Betrag, und zahlen dann den ausgelosten Preis. Bitte beantworten Sie die Beispiele "
        "noch einmal.",
    ),
    "price.check.answer": worded(
        "The right answer is: “{answer}” Please select it.",
        "Die richtige Antwort lautet: „{answer}“ Bitte wählen Sie sie aus.",
    ),
    "price.real": worded(
        "One of these will be drawn, and you may really buy it.",
        "Einer dieser Einträge wird ausgelost, und Sie kaufen ihn vielleicht wirklich.",
    ),
    "price.outcome.title": worded("The draw", "Die Auslosung"),
    "price.outcome.item": worded("The entry drawn", "Der ausgeloste Eintrag"),
    "price.outcome.stated": worded("Your amount", "Ihr Betrag"),
    "price.outcome.drawn": worded("The price drawn", "Der ausgeloste Preis"),
    "price.outcome.bonus": worded("Your bonus", "Ihr Bonus"),
    "price.outcome.bought": worded(
        "The price is no higher than your amount, so you buy this for {drawn}.",
        "Der Preis ist nicht höher als Ihr Betrag, also kaufen Sie diesen Eintrag für {drawn}.",
    ),
    "price.outcome.not_bought": worded(
        "The price is higher than your amount, so you buy nothing.",
        "Der Preis ist höher als Ihr Betrag, also kaufen Sie nichts.",
    ),
    "price.outcome.paid": worded(
        "Please finish the study. The bonus is paid afterwards.",
        "Bitte schließen Sie die Studie ab. Der Bonus wird danach ausgezahlt.",
    ),
    "price.delivery": worded("", ""),
}


class Deal(NamedTuple):
    """A stated and a drawn price, in cents."""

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
        return PAYS_DRAWN if self.is_bought else NO_PURCHASE


def examples(maximum: int) -> dict[str, Deal]:
    """By the field that asks for each one's result. One ends in a purchase, and one does not."""
    return {
        "example_1": Deal(stated=round(0.7 * maximum), drawn=round(0.4 * maximum)),
        "example_2": Deal(stated=round(0.3 * maximum), drawn=round(0.6 * maximum)),
    }


def draw(stated: Mapping[str, int], maximum: int, rng: np.random.Generator) -> tuple[str, Deal]:
    """One item and its deal. Prices start at one cent, so that whoever states 0 never buys."""
    item = list(stated)[rng.integers(len(stated))]
    return item, Deal(stated[item], int(rng.integers(1, maximum + 1)))
