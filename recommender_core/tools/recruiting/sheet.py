"""Write a posting as a sheet from which the researcher fills in the panel's form.

The sheet holds no return address, since whoever knows SONA's can take credit.
"""

import textwrap
from collections.abc import Iterator

from recommender_core.experiment.plan.panel import (
    CONNECT,
    OTHER,
    PLACEHOLDER,
    PROLIFIC,
    SONA,
    is_address,
)
from recommender_core.experiment.records import SCREENED_OUT
from recommender_core.tools.recruiting.pay import Pay
from recommender_core.tools.recruiting.posting import Posting
from recommender_core.tools.recruiting.prolific import RETURN_REASONS, internal_name

UNTRIED = (
    "The draft is checked against Prolific's published specification, not against the live "
    "service. recstudy has called no panel and moved no money."
)
_SLOTS_PER_PLACE = 2
"""A panel refills the place of someone who leaves, but their slot in the session stays taken."""
_ADVICE = {
    PROLIFIC: (
        "Instead of typing, run `prolific study create -t draft.json` with Prolific's command "
        "line, or POST that file to /api/v1/studies/. Either makes an unpublished draft.",
        UNTRIED,
        "Prolific reads the draft's amounts in your workspace's currency. Check that it is the "
        "one above.",
        "Add your prescreeners, and the one for deception if the study deceives or hides its "
        "purpose. After publishing, the link, the reward and the prescreeners cannot change.",
        "The description forbids AI tools, as Prolific advises. Its own detection of them does "
        "not work in oTree.",
    ),
    SONA: (
        "Make it an Online External Study. SONA then shows a client-side completion URL, which "
        "belongs in study.toml as `completed`. Whoever has that URL can take credit: share it "
        "with nobody.",
    ),
    CONNECT: (
        "Connect has to add the participant's ID to the link. Try that in its preview.",
        "Exits other than `completed` need Connect's Partial Completes.",
    ),
    OTHER: ("In place of {id} in the link, write the panel's own placeholder for the ID.",),
}


def sheet_of(posting: Posting) -> str:
    """Return the sheet's text: each field of the form with its value, and then some advice."""
    lines = [f"{posting.study.name} on {posting.panel.name or 'the panel'}", ""]
    for label, value in _fields(posting):
        lines += [label, textwrap.indent(value, "    ")]
    slots = _SLOTS_PER_PLACE * posting.places
    if posting.screen_out:
        slots += posting.screen_out.slots
    last_advice = (
        f"Before you publish, create a session with {slots} slots in the room "
        f"{posting.study.name}, see that its Report tab says “Safe to launch”, and go through "
        "the panel's preview. Check the panel's current rules and rates."
    )
    for advice in (*posting.notes, *_ADVICE[posting.panel.type], last_advice):
        lines += ["", textwrap.fill(advice, 88, break_on_hyphens=False)]
    return "\n".join(lines) + "\n"


def _fields(posting: Posting) -> Iterator[tuple[str, str]]:
    """Yield the label and the value of each field."""
    on_prolific = posting.panel.type == PROLIFIC
    pay = posting.pay
    yield "Title, which participants see", posting.title
    yield "Internal name", internal_name(posting)
    if on_prolific:
        first = "The account's first one gets the draft. Name another with --project"
        yield "Project", posting.project or first
    yield "Description", posting.description
    url_label = "Study URL, with IDs as URL parameters" if on_prolific else "Study URL"
    yield url_label, posting.link
    yield "Places", str(posting.places)
    yield "Participants at once, at most", str(posting.at_once)
    devices = ", ".join(posting.devices)
    if posting.study.clips:
        devices += "; with audio"
    yield "Devices", devices
    yield f"Minutes ({posting.timing.source})", str(posting.timing.minutes)
    if pay:
        yield f"Reward ({pay.written(pay.hourly)} an hour)", pay.written(pay.reward)
        yield "All rewards, without fees, tax and bonuses", pay.written(_all_rewards(posting, pay))
    if posting.blocked:
        yield "Block the participants of these studies", "\n".join(posting.blocked)
    for status in posting.exits:
        yield f"Exit: {status}", _way_back(posting, status)


def _all_rewards(posting: Posting, pay: Pay) -> int:
    """Return the cents that are paid if every place and every screen-out slot is used."""
    total = posting.places * pay.reward
    if posting.screen_out:
        total += posting.screen_out.slots * posting.screen_out.reward
    return total


def _way_back(posting: Posting, status: str) -> str:
    """Describe how people return from the exit for this status, and what the panel should do."""
    way = posting.panel.exits[status]
    if not way:
        return "No code and no link: these people are told to close the page"
    if PLACEHOLDER in way:
        return f"Not set yet: paste {posting.panel.name}'s address into study.toml"
    if is_address(way):
        return "A button to the address in study.toml"
    if posting.panel.type != PROLIFIC:
        return way
    if status in RETURN_REASONS:
        return f"{way}\nAction: request a return, with the reason “{RETURN_REASONS[status]}”"
    if status == SCREENED_OUT and posting.screen_out and posting.pay:
        slots, reward = posting.screen_out
        return (
            f"{way}\nAction: screen-out payment of {posting.pay.written(reward)}, {slots} slots\n"
            "The study pauses when the slots run out: raise them, then start it again"
        )
    return f"{way}\nAction: review manually, then approve with `recstudy payments`"
