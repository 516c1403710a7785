"""Who has earned which bonus, and which of them a panel's bulk field can pay as promised."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.plan.panel import CURRENCIES, SERVICES
from recommender_core.experiment.records import COMPLETED
from recommender_core.study.panel_rules import paying_steps
from recommender_core.tools.payments.approvals import PLAIN_ID
from recommender_core.tools.payments.people import Payee

_CENT = Decimal("0.01")


@dataclass(frozen=True, eq=False)
class Bonus:
    person: Payee
    amount: Decimal
    currencies: frozenset[str]
    """Those that the person's pages named. There should be one."""

    @property
    def currency(self) -> str:
        return " and ".join(sorted(self.currencies))


def bonuses_in(export: Export, people: Iterable[Payee]) -> list[Bonus]:
    """The sum of each person's bonuses, where it is above 0, in the order of their IDs."""
    measures = export.measures
    rows = measures[measures["measure"] == "bonus"]
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for participant, value in zip(rows["participant"], rows["value"], strict=True):
        totals[participant] += Decimal(str(value))
    bonuses = []
    for person in sorted(people, key=lambda person: person.panel_id):
        if amount := totals[person.participant].quantize(_CENT, ROUND_HALF_UP):
            bonuses.append(Bonus(person, amount, _currencies_met(person)))
    return bonuses


def _currencies_met(person: Payee) -> frozenset[str]:
    sequence = person.sequence
    met = (screen for _, screen in sequence.met_in(person.cell))
    return frozenset(s.currency for s in paying_steps(met if person.cell else sequence.screens))


def obstacles(bonuses: Sequence[Bonus], approved: Collection[str]) -> dict[Bonus, str]:
    """Why a bonus cannot go on a list. These bonuses are all of one study on the panel.

    `approved` holds IDs in lower case.
    """
    finishers = [bonus for bonus in bonuses if bonus.person.status == COMPLETED]
    visits = Counter(bonus.person.panel_id.casefold() for bonus in finishers)
    promised = {currency for bonus in finishers for currency in bonus.currencies}
    found = {}
    for bonus in bonuses:
        person, name = bonus.person, bonus.person.panel_id.casefold()
        payable = CURRENCIES.get(person.panel)
        if person.status != COMPLETED:
            found[bonus] = "did not finish"
        elif not name:
            found[bonus] = "has no ID"
        elif name not in approved:
            found[bonus] = "returned, was rejected or revoked consent"
        elif not re.fullmatch(PLAIN_ID, name):  # A comma in it could set another amount.
            found[bonus] = "has an ID that the bulk field could misread"
        elif visits[name] > 1:
            found[bonus] = "finished more than once"
        elif payable and not bonus.currencies.issubset(payable):
            panel = SERVICES[person.panel].name
            found[bonus] = f"was promised {bonus.currency}, which {panel} cannot pay"
        elif len(promised) > 1:
            found[bonus] = f"is in a study that promised {' and '.join(sorted(promised))}"
    return found
