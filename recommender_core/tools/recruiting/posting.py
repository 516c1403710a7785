"""A study as a panel offers it to participants."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from recommender_core.errors import InputError, InputErrors
from recommender_core.experiment.duration import screening_minutes
from recommender_core.experiment.plan.panel import CONNECT, PLACEHOLDER, PROLIFIC, SONA, Panel
from recommender_core.experiment.records import EXPERIMENT, SCREENED_OUT
from recommender_core.experiment.screens.sequence import Sequence as Screens
from recommender_core.study import Study
from recommender_core.study.loading import launch_objections
from recommender_core.study.panel_rules import broken_rules, paying_steps
from recommender_core.study.readiness import exits_of
from recommender_core.tools.recruiting.address import study_link
from recommender_core.tools.recruiting.codes import new_codes
from recommender_core.tools.recruiting.pay import Pay, currency_for, pay_for
from recommender_core.tools.recruiting.timing import Timing, timing_of, understatements

DEVICES = ("desktop", "tablet", "mobile")
_PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")
_SCREENED_OUT_PER_PLACE = 0.25


@dataclass(frozen=True, kw_only=True)
class RecruitOptions:
    """The command's options. Amounts are in the currency's main unit."""

    url: str
    places: int | None
    minutes: int | None
    currency: str
    hourly_rate: float | None
    reward: float | None
    devices: Sequence[str]
    at_once: int
    screen_out_slots: int | None
    screen_out_reward: float | None
    block: Sequence[str]
    project: str
    make_codes: bool


class ScreenOut(NamedTuple):
    slots: int
    reward: int


@dataclass(frozen=True, kw_only=True)
class Posting:
    study: Study
    panel: Panel
    """With the codes that were made."""
    made_codes: dict[str, str]
    exits: list[str]
    """Those that this study can reach."""
    link: str
    places: int
    timing: Timing
    pay: Pay | None
    devices: list[str]
    at_once: int
    screen_out: ScreenOut | None
    blocked: list[str]
    """Prolific's IDs of earlier studies."""
    project: str
    """Prolific's ID of the project that gets the draft. Empty for the account's first one."""
    notes: list[str]
    """What the researcher must see to for this study."""

    @property
    def title(self) -> str:
        """What participants read. The study's own title might give the hypothesis away."""
        return self._text("interface.study_title")

    @property
    def description(self) -> str:
        passages = [self._text(f"consent.{self.study.mode}") or self.title]
        if self.panel.type == PROLIFIC:  # It advises that every study forbids AI tools in words.
            passages.append(self._text("interface.no_ai"))
        return "\n\n".join(passages).strip()

    def _text(self, key: str) -> str:
        return self.study.texts[self.study.plan.languages[0]].text(key).strip()


def posting_of(study: Study, wishes: RecruitOptions, pilot: pd.DataFrame | None) -> Posting:
    """`pilot` holds the participants of an earlier export."""
    link = study_link(wishes.url, study)
    refusals = {str(error): error for error in (*broken_rules(study), *launch_objections(study))}
    if refusals:
        raise InputErrors(list(refusals.values()))
    sequence = Screens(study.plan, study.mode)
    exits = exits_of(study, sequence.screens)
    _refuse_needless(study.panel, wishes, exits)
    codes = new_codes(study, exits, wishes.make_codes)
    planned = study.plan.assignment.planned_sample if study.mode == EXPERIMENT else None
    places = wishes.places or planned
    if places is None:
        raise InputError("Say how many people to recruit, with --places.")
    timing = timing_of(study, wishes.minutes, pilot)
    of_bonus = next((step.currency for step in paying_steps(sequence.screens)), "")
    currency = currency_for(study.panel, wishes.currency, of_bonus)
    pay = pay_for(study.panel, timing.minutes, currency, wishes.hourly_rate, wishes.reward)
    screen_out = None
    if pay and study.panel.type == PROLIFIC and SCREENED_OUT in exits:
        slots = wishes.screen_out_slots or math.ceil(_SCREENED_OUT_PER_PLACE * places)
        reward = pay.for_screening(wishes.screen_out_reward, screening_minutes(study))
        screen_out = ScreenOut(slots, reward)
    blocked, notes = _blocked(study.panel, wishes.block, pilot)
    notes += [*understatements(study, timing), *_duties(study.panel, sequence, of_bonus)]
    if planned and planned != places:
        notes.append(f"These are {places} places, and the planned sample is {planned}.")
    return Posting(
        study=study,
        panel=study.panel.model_copy(update=codes),
        made_codes=codes,
        exits=[name for name in study.panel.exits if name in exits],
        link=link,
        places=places,
        timing=timing,
        pay=pay,
        devices=_devices(wishes.devices),
        at_once=wishes.at_once,
        screen_out=screen_out,
        blocked=blocked,
        project=wishes.project and _prolific_id(wishes.project, "project", "--project"),
        notes=notes,
    )


def _duties(panel: Panel, sequence: Screens, bonus_currency: str) -> Iterator[str]:
    """What the draft or the form cannot see to."""
    if PLACEHOLDER in panel.completed and panel.type in (SONA, CONNECT):
        yield (
            f"{panel.name} shows its completion address once the study is set up there. Paste it "
            "into study.toml as `completed`, and put that file on the server before you publish."
        )
    if bonus_currency and panel.type == SONA:
        yield f"The pages promise a bonus in {bonus_currency}. SONA pays none, so pay it yourself."
    elif bonus_currency:
        yield (
            f"The pages promise a bonus in {bonus_currency}, so publish only from an account that "
            f"pays in {bonus_currency}. Otherwise change `currency` in study.toml first."
        )
    misleads = any(screen.disclosures for screen in sequence.screens)
    corrects = sequence.mode == EXPERIMENT and any(p.when for p in sequence.plan.debrief)
    if panel.type == PROLIFIC and (misleads or corrects):
        yield (
            "This study deceives, so Prolific requires its deception prescreener. Add it to the "
            "draft by hand. `recstudy payments` writes the debrief for those who leave early."
        )


def _refuse_needless(panel: Panel, wishes: RecruitOptions, exits: set[str]) -> None:
    needless: dict[str, str] = {}
    screening = ("screen_out_slots", "screen_out_reward")
    if SCREENED_OUT not in exits:
        needless |= dict.fromkeys(screening, "this study screens nobody out")
    if panel.type != PROLIFIC:
        needless |= dict.fromkeys((*screening, "block", "project"), "it is a setting of Prolific's")
    if panel.type == SONA:
        needless |= dict.fromkeys(("currency", "hourly_rate", "reward"), "SONA grants credit")
    for option, reason in needless.items():
        if getattr(wishes, option) not in (None, "", ()):
            raise InputError(f"Leave out --{option.replace('_', '-')}: {reason}.")


def _devices(given: Sequence[str]) -> list[str]:
    named = {device for entry in given for device in entry.lower().replace(",", " ").split()}
    if unknown := named - set(DEVICES):
        raise InputError(f"`{min(unknown)}` is none of {', '.join(DEVICES)}.", place="--devices")
    return [device for device in DEVICES if device in named or not named]


def _prolific_id(typed: str, of: str, option: str) -> str:
    entry = typed.strip().lower()
    if not _PROLIFIC_ID.fullmatch(entry):
        cure = f"It is the 24 digits and letters at the end of the {of}'s address on Prolific."
        raise InputError(f"`{entry:.80}` is no {of}'s ID. {cure}", place=option)
    return entry


def _blocked(
    panel: Panel, given: Sequence[str], pilot: pd.DataFrame | None
) -> tuple[list[str], list[str]]:
    """The studies to block, and notes."""
    blocked = {_prolific_id(entry, "study", "--block") for entry in given}
    if pilot is None:
        return sorted(blocked), []
    if panel.type != PROLIFIC:
        return [], ["Exclude the pilot's participants on the panel by hand."]
    # The IDs came in participants' links, so they may be anything.
    found = set(filter(_PROLIFIC_ID.fullmatch, pilot["prolific_study_id"]))
    note = "The pilot's export holds no ID of a Prolific study. Name it with --block."
    return sorted(blocked | found), [] if blocked | found else [note]
