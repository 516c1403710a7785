"""What participants are paid. Amounts are whole cents or pence."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import CONNECT, PROLIFIC, Panel, currency_code


class HourlyRates(NamedTuple):
    minimum: int
    recommended: int
    minimum_screen_out: int = 0


RATES = {
    PROLIFIC: {"GBP": HourlyRates(600, 900, 10), "USD": HourlyRates(800, 1200, 14)},
    CONNECT: {"USD": HourlyRates(750, 1000)},
}
"""Per hour, as the panels' help pages gave them."""
_IMPLAUSIBLE = 20
"""Times the recommended rate: the amount was probably typed in cents."""
_SCREENING_MINUTES = 2


@dataclass(frozen=True)
class Pay:
    currency: str
    minutes: int
    reward: int
    rates: HourlyRates | None

    @property
    def hourly(self) -> int:
        return self.reward * 60 // self.minutes

    def written(self, cents: int) -> str:
        return f"{cents / 100:,.2f} {self.currency}".strip()

    def for_screening(self, given: float | None, minutes_worked: float) -> int:
        """The pay for two minutes, or for more where the screening questions come later."""
        minimum = self.rates.minimum_screen_out if self.rates else 0
        share = min(Fraction(_SCREENING_MINUTES, self.minutes), Fraction(1, 2))
        earned = min(math.ceil(self.reward * minutes_worked / self.minutes), self.reward - 1)
        usual = max(math.ceil(self.reward * share), earned, minimum)
        cents = usual if given is None else _cents(given, "--screen-out-reward")
        if not minimum <= cents < self.reward:
            limits = f"at least {self.written(minimum)}, and less than {self.written(self.reward)}"
            message = f"Prolific needs it to be {limits}, the reward. Change one of the two."
            raise InputError(message, place="--screen-out-reward")
        return cents


def currency_for(panel: Panel, given: str, of_bonus: str) -> str:
    """An account has one currency, so the reward must be in that of any bonus."""
    currency = currency_code(given) or of_bonus or next(iter(panel.currencies), "")
    if not panel.can_pay(currency):
        message = f"{panel.name} pays in {' or '.join(panel.currencies)}."
        raise InputError(message, place="--currency")
    if of_bonus and currency != of_bonus:
        message = (
            f"The pages promise a bonus in {of_bonus}, which an account in {currency} would pay "
            f'as that many {currency}. Write currency = "{currency}" in the step with the prices.'
        )
        raise InputError(message, place="--currency")
    return currency


def pay_for(
    panel: Panel, minutes: int, currency: str, hourly_rate: float | None, reward: float | None
) -> Pay | None:
    """None if neither the researcher nor the panel names a rate."""
    known = RATES.get(panel.type, {})
    if hourly_rate is not None and reward is not None:
        raise InputError("Give either --hourly-rate or --reward: one follows from the other.")
    rates, option = known.get(currency), "--hourly-rate" if reward is None else "--reward"
    if reward is not None:
        hourly = Fraction(_cents(reward, option) * 60, minutes)
    elif hourly_rate is not None:
        hourly = Fraction(_cents(hourly_rate, option))
    elif rates:
        hourly = Fraction(rates.recommended)
    else:
        return None
    pay = Pay(currency, minutes, math.ceil(hourly * minutes / 60), rates)
    found = f"This is {pay.written(int(hourly))} an hour"
    if rates and hourly < rates.minimum:
        least = pay.written(math.ceil(rates.minimum * minutes / 60))
        cause = f"{found}, below {panel.name}'s minimum of {pay.written(rates.minimum)}"
        raise InputError(f"{cause}. Pay at least {least} for {minutes} minute(s).", place=option)
    if rates and hourly > _IMPLAUSIBLE * rates.recommended:
        raise InputError(f"{found}. Write amounts like 1.50, not in cents or pence.", place=option)
    return pay


def _cents(amount: float, option: str) -> int:
    if not 0 < amount < 10**9 or round(amount, 2) != amount:
        raise InputError("Write an amount above 0 with two decimals at most.", place=option)
    return round(amount * 100)
