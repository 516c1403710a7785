"""Gather all that a panel must know of a study: its link, time, pay, places and exits."""

import math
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
from recommender_core.tools.recruiting.codes import new_codes
from recommender_core.tools.recruiting.options import (
    PROLIFIC_ID,
    RecruitOptions,
    allowed_devices,
    checked_prolific_id,
    refuse_needless_options,
    study_link,
)
from recommender_core.tools.recruiting.pay import (
    Pay,
    Timing,
    currency_for,
    notes_on_understated_time,
    pay_for,
    timing_of,
)

_SCREENED_OUT_PER_PLACE = 0.25


class ScreenOut(NamedTuple):
    """Prolific pays up to `slots` people who are screened out, with `reward` cents each."""

    slots: int
    reward: int


@dataclass(frozen=True, kw_only=True)
class Posting:
    """A Posting is a study as a panel offers it to participants."""

    study: Study
    panel: Panel
    """The study's panel has `made_codes` here in place of its placeholders."""
    made_codes: dict[str, str]
    exits: list[str]
    """A participant can leave this study by these exits."""
    link: str
    places: int
    timing: Timing
    pay: Pay | None
    devices: list[str]
    at_once: int
    screen_out: ScreenOut | None
    blocked: list[str]
    """The participants of the Prolific studies with these IDs may not take part."""
    project: str
    """The Prolific project with this ID gets the draft. If it is empty, the first one does."""
    notes: list[str]
    """These sentences tell the researcher what they must still do by hand."""

    @property
    def title(self) -> str:
        """Return the title that participants read. The study's own might tell the hypothesis."""
        return self._text("interface.study_title")

    @property
    def description(self) -> str:
        """Return the consent page's description of the study, in the first language."""
        passages = [self._text(f"consent.{self.study.mode}") or self.title]
        if self.panel.type == PROLIFIC:  # It advises that every study forbids AI tools in words.
            passages.append(self._text("interface.no_ai"))
        return "\n\n".join(passages).strip()

    def _text(self, key: str) -> str:
        return self.study.texts[self.study.plan.languages[0]].text(key).strip()


def posting_of(study: Study, options: RecruitOptions, pilot: pd.DataFrame | None) -> Posting:
    """Work out the study's posting, or raise InputError if it must not be offered like this.

    `pilot` holds the participants of a past export. They give the time, and are blocked.
    """
    panel = study.panel
    link = study_link(options.url, study)
    _refuse_unfit_study(study)
    sequence = Screens(study.plan, study.mode)
    exits = exits_of(study, sequence.screens)
    refuse_needless_options(options, panel, exits)
    codes = new_codes(study, exits, options.make_codes)

    planned = study.plan.assignment.planned_sample if study.mode == EXPERIMENT else None
    places = options.places or planned
    if places is None:
        raise InputError("Say how many people to recruit, with --places.")

    timing = timing_of(study, options.minutes, pilot)
    bonus_currency = next((step.currency for step in paying_steps(sequence.screens)), "")
    currency = currency_for(panel, options.currency, bonus_currency)
    pay = pay_for(panel, timing.minutes, currency, options.hourly_rate, options.reward)
    screen_out = None
    if pay and panel.type == PROLIFIC and SCREENED_OUT in exits:
        slots = options.screen_out_slots or math.ceil(_SCREENED_OUT_PER_PLACE * places)
        reward = pay.screen_out_reward(options.screen_out_reward, screening_minutes(study))
        screen_out = ScreenOut(slots, reward)

    blocked, notes = _studies_to_block(panel, options.block, pilot)
    notes += notes_on_understated_time(study, timing)
    notes += _tasks_by_hand(panel, sequence, bonus_currency)
    if planned and planned != places:
        notes.append(f"These are {places} places, and the planned sample is {planned}.")

    devices = allowed_devices(options.devices)
    project = ""
    if options.project:
        project = checked_prolific_id(options.project, "project", "--project")
    return Posting(
        study=study,
        panel=panel.model_copy(update=codes),
        made_codes=codes,
        exits=[name for name in panel.exits if name in exits],
        link=link,
        places=places,
        timing=timing,
        pay=pay,
        devices=devices,
        at_once=options.at_once,
        screen_out=screen_out,
        blocked=blocked,
        project=project,
        notes=notes,
    )


def _refuse_unfit_study(study: Study) -> None:
    """Raise InputErrors if the study breaks a rule of its panel, or may not be launched at all."""
    # The two checks can find the same fault, which is named only once.
    faults = {str(error): error for error in (*broken_rules(study), *launch_objections(study))}
    if faults:
        raise InputErrors(list(faults.values()))


def _tasks_by_hand(panel: Panel, sequence: Screens, bonus_currency: str) -> Iterator[str]:
    """Yield a note on each thing that the researcher must do outside the draft or the form."""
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
    if panel.type == PROLIFIC and _deceives(sequence):
        yield (
            "This study deceives, so Prolific requires its deception prescreener. Add it to the "
            "draft by hand. `recstudy payments` writes the debrief for those who leave early."
        )


def _deceives(sequence: Screens) -> bool:
    """Return whether a page has something to disclose, or the debrief differs by condition."""
    if any(screen.disclosures for screen in sequence.screens):
        return True
    return sequence.mode == EXPERIMENT and any(passage.when for passage in sequence.plan.debrief)


def _studies_to_block(
    panel: Panel, typed: Sequence[str], pilot: pd.DataFrame | None
) -> tuple[list[str], list[str]]:
    """Return the IDs of the Prolific studies to block, and a note if the pilot is not among them.

    They are the studies that --block names, and those from which the pilot's participants came.
    """
    blocked = {checked_prolific_id(each, "study", "--block") for each in typed}
    if pilot is None:
        return sorted(blocked), []
    if panel.type != PROLIFIC:
        return [], ["Exclude the pilot's participants on the panel by hand."]
    # The IDs came in participants' links, so they may be anything.
    blocked.update(each for each in pilot["prolific_study_id"] if PROLIFIC_ID.fullmatch(each))
    if not blocked:
        return [], ["The pilot's export holds no ID of a Prolific study. Name it with --block."]
    return sorted(blocked), []
