"""Amounts as people read and type them. They are held in cents, so that they compare exactly."""

import re

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.screens.form import in_ascii_digits

_AMOUNT = re.compile(r"(\d{0,7})(?:[.,](\d{0,2}))?", re.ASCII)


def cents_of(amount: float) -> int:
    return round(100 * amount)


def written(cents: int, currency: str, texts: Texts) -> str:
    amount = texts.number(cents / 100, decimals=2)
    # A code, unlike a sign, needs a space before the number.
    unit = f"{currency}\N{NO-BREAK SPACE}" if currency[-1].isalpha() else currency
    return texts.text("price.money", amount=amount, currency=unit).strip()


def typed_cents(typed: str, currency: str) -> int | None:
    """Of 0.5, .50, 0,50 or $0.50. None for what is no amount, or could be two, such as 1,500."""
    bare = in_ascii_digits(typed.strip().removeprefix(currency).removesuffix(currency))
    amount = _AMOUNT.fullmatch(bare)
    if not amount or not (amount[1] or amount[2]):
        return None
    return 100 * int(amount[1] or 0) + int((amount[2] or "").ljust(2, "0"))
