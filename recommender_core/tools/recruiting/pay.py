"""Work out how many minutes to announce for a study, and what participants are paid for them.

The researcher types amounts such as 1.50. Everywhere else here, an amount is whole cents or pence.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.plan.panel import CONNECT, PROLIFIC, Panel, currency_code
from recommender_core.experiment.records import COMPLETED
from recommender_core.study import Study
from recommender_core.study.stated_duration import stated_durations

_FEWEST_TIMES = 3
"""A pilot's times count only if at least this many people have finished it."""
_IMPLAUSIBLE_MULTIPLE = 20
"""An amount beyond this multiple of the recommended rate was probably typed in cents."""
_SCREENING_MINUTES = 2


class HourlyRates(NamedTuple):
    """A panel demands and recommends these amounts per hour, in one currency."""

    minimum: int
    recommended: int
    minimum_screen_out: int = 0
    """Someone who is screened out gets at least this amount, however soon that happens."""


RATES = {
    PROLIFIC: {"GBP": HourlyRates(600, 900, 10), "USD": HourlyRates(800, 1200, 14)},
    CONNECT: {"USD": HourlyRates(750, 1000)},
}
"""These rates are from the panels' help pages."""


# The time


class Timing(NamedTuple):
    """A Timing holds the minutes to announce, and says in words where that figure comes from."""

    minutes: int
    source: str


def timing_of(study: Study, given_minutes: int | None, pilot: pd.DataFrame | None) -> Timing:
    """Return the time to pay for, which is never less than the consent page tells people.

    It is `given_minutes`, or else the median time of the participants in `pilot`, or else an
    estimate from the study's pages.
    """
    timing = Timing(given_minutes, "as given") if given_minutes else _expected_timing(study, pilot)
    stated = max(stated_durations(study), default=None)
    if stated is None or stated.minutes <= timing.minutes:
        return timing
    if given_minutes:
        message = (
            f"This tells people that the study takes {stated.minutes} minutes, and --minutes would "
            f"pay for {given_minutes}. Correct the text, or leave out --minutes."
        )
        path = study.folder / "texts" / f"{stated.language}.toml"
        raise InputError(message, file=path, place=stated.key)
    source = f"as the consent page states; otherwise {timing.minutes}: {timing.source}"
    return Timing(stated.minutes, source)


def _expected_timing(study: Study, pilot: pd.DataFrame | None) -> Timing:
    """Return the median time of those in `pilot` who took the same pages, or else an estimate."""
    if pilot is None:
        source = "estimated from the pages of the slowest cell; a few real people will tell better"
        return Timing(_whole_minutes(expected_minutes(study).longest), source)
    finished = pilot[(pilot["status"] == COMPLETED) & (pilot["mode"] == study.mode)]
    if len(finished) < _FEWEST_TIMES:
        source = (
            f"estimated from the pages, because only {len(finished)} people in the export "
            f"finished the {study.mode}"
        )
        return Timing(_whole_minutes(expected_minutes(study).longest), source)
    spent = pd.to_datetime(finished["finished_at"]) - pd.to_datetime(finished["arrived_at"])
    median = spent.dt.total_seconds().median() / 60
    source = f"the median of {len(finished)} people in the export was {median:.1f}"
    return Timing(_whole_minutes(median), source)


def _whole_minutes(minutes: float) -> int:
    return max(math.ceil(minutes), 1)


def notes_on_understated_time(study: Study, timing: Timing) -> list[str]:
    """Return a note for each text that promises a much shorter study than the panel will."""
    return [
        f"`{stated.key}` in texts/{stated.language}.toml says {stated.minutes} minute(s), and the "
        f"panel will say {timing.minutes}. Correct the text."
        for stated in stated_durations(study)
        if stated.is_far_below(timing.minutes)
    ]


# The money


@dataclass(frozen=True)
class Pay:
    """Pay holds the reward that each participant gets for finishing, and the time it is for."""

    currency: str
    minutes: int
    reward: int
    rates: HourlyRates | None
    """The panel's rates are None if they are not known for this currency."""

    @property
    def hourly(self) -> int:
        return self.reward * 60 // self.minutes

    def written(self, cents: int) -> str:
        """Return an amount as people read it, such as "1.50 GBP"."""
        return f"{cents / 100:,.2f} {self.currency}".strip()

    def screen_out_reward(self, given: float | None, minutes_worked: float) -> int:
        """Return what someone gets who is screened out after so many minutes, within the limits.

        Unless the researcher has `given` an amount, it is the pay for the minutes worked. These
        count as at least two minutes, or half the study if that is shorter.
        """
        minimum = self.rates.minimum_screen_out if self.rates else 0
        if given is None:
            least_share = min(Fraction(_SCREENING_MINUTES, self.minutes), Fraction(1, 2))
            earned = min(math.ceil(self.reward * minutes_worked / self.minutes), self.reward - 1)
            cents = max(math.ceil(self.reward * least_share), earned, minimum)
        else:
            cents = _in_cents(given, "--screen-out-reward")
        if not minimum <= cents < self.reward:
            limits = f"at least {self.written(minimum)}, and less than {self.written(self.reward)}"
            message = f"Prolific needs it to be {limits}, the reward. Change one of the two."
            raise InputError(message, place="--screen-out-reward")
        return cents


def currency_for(panel: Panel, given: str, bonus_currency: str) -> str:
    """Return the reward's currency: the one given, or the bonus's, or the panel's usual one.

    An account has one currency, so the reward must be in that of any bonus.
    """
    currency = currency_code(given) or bonus_currency
    if not currency and panel.currencies:
        currency = panel.currencies[0]
    if not panel.can_pay(currency):
        message = f"{panel.name} pays in {' or '.join(panel.currencies)}."
        raise InputError(message, place="--currency")
    if bonus_currency and currency != bonus_currency:
        message = (
            f"The pages promise a bonus in {bonus_currency}, which an account in {currency} would "
            f'pay as that many {currency}. Write currency = "{currency}" in the step with the '
            "prices."
        )
        raise InputError(message, place="--currency")
    return currency


def pay_for(
    panel: Panel, minutes: int, currency: str, hourly_rate: float | None, reward: float | None
) -> Pay | None:
    """Return the pay by the researcher's reward or hourly rate, or by the panel's recommendation.

    Return None if there is none of these. Raise InputError if it is too low or implausibly high.
    """
    if hourly_rate is not None and reward is not None:
        raise InputError("Give either --hourly-rate or --reward: one follows from the other.")
    rates = RATES.get(panel.type, {}).get(currency)
    option = "--hourly-rate" if reward is None else "--reward"
    if reward is not None:
        hourly = Fraction(_in_cents(reward, option) * 60, minutes)
    elif hourly_rate is not None:
        hourly = Fraction(_in_cents(hourly_rate, option))
    elif rates:
        hourly = Fraction(rates.recommended)
    else:
        return None

    pay = Pay(currency, minutes, math.ceil(hourly * minutes / 60), rates)
    finding = f"This is {pay.written(int(hourly))} an hour"
    if rates and hourly < rates.minimum:
        least = pay.written(math.ceil(rates.minimum * minutes / 60))
        cause = f"{finding}, below {panel.name}'s minimum of {pay.written(rates.minimum)}"
        raise InputError(f"{cause}. Pay at least {least} for {minutes} minute(s).", place=option)
    if rates and hourly > _IMPLAUSIBLE_MULTIPLE * rates.recommended:
        cure = "Write amounts like 1.50, not in cents or pence."
        raise InputError(f"{finding}. {cure}", place=option)
    return pay


def _in_cents(amount: float, option: str) -> int:
    """Return a typed amount in cents, or raise InputError about the option that it was for."""
    if not 0 < amount < 10**9 or round(amount, 2) != amount:
        raise InputError("Write an amount above 0 with two decimals at most.", place=option)
    return round(amount * 100)
