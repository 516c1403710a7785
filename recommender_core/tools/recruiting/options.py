"""Hold the options of `recstudy recruit`, and check what the researcher has typed for them."""

import ipaddress
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import PROLIFIC, SONA, Panel
from recommender_core.experiment.records import SCREENED_OUT
from recommender_core.study import Study

DEVICES = ("desktop", "tablet", "mobile")
PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")
_LOCAL_ENDINGS = ("localhost", "localdomain", "local", "internal", "lan")


@dataclass(frozen=True, kw_only=True)
class RecruitOptions:
    """Hold the command's options as they were typed, with amounts such as 1.50."""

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


def refuse_needless_options(options: RecruitOptions, panel: Panel, exits: Collection[str]) -> None:
    """Raise InputError if an option was given that has no effect on this panel or this study."""
    reasons: dict[str, str] = {}
    screening = ("screen_out_slots", "screen_out_reward")
    if SCREENED_OUT not in exits:
        reasons |= dict.fromkeys(screening, "this study screens nobody out")
    if panel.type != PROLIFIC:
        reasons |= dict.fromkeys((*screening, "block", "project"), "it is a setting of Prolific's")
    if panel.type == SONA:
        reasons |= dict.fromkeys(("currency", "hourly_rate", "reward"), "SONA grants credit")
    for option, reason in reasons.items():
        if getattr(options, option) not in (None, "", ()):
            raise InputError(f"Leave out --{option.replace('_', '-')}: {reason}.")


def study_link(url: str, study: Study) -> str:
    """Return the link to give the panel, with its placeholders for the participant's IDs.

    `url` is the server's address, the study's room, or a session's own link. Raise InputError if
    participants could not use it.
    """
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise _url_error("This is no address. Write one like https://lab.example.org.") from None
    if parts.hostname and _is_local(parts.hostname):
        raise _url_error(
            f"Participants cannot reach {parts.hostname}. Put the project on a server "
            "(docs/launching.md), and give its public https address."
        )
    if parts.scheme != "https" or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc):
        raise _url_error(
            "Give the server's address with https://, such as https://lab.example.org. Over http, "
            "IDs and answers would travel unencrypted."
        )
    room = f"/room/{study.name}"
    query = study.panel.link_query()
    path = parts.path.rstrip("/") or room
    leads_to_study = path == room or re.fullmatch(r"/join/\w+", path)
    if not leads_to_study or parts.query not in ("", query.removeprefix("?")):
        raise _url_error(f"This is not the study's link. Give only https://{parts.netloc}.")
    return f"https://{parts.netloc}{path}{query}"


def _url_error(message: str) -> InputError:
    return InputError(message, place="--url")


def _is_local(host: str) -> bool:
    """Return whether the host can be reached only from this computer or its own network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name, _, ending = host.rstrip(".").rpartition(".")
        # Browsers read a host that ends in a number, such as 127.1, as an IP address.
        return not name or ending in _LOCAL_ENDINGS or ending[:1].isdigit()


def allowed_devices(typed: Sequence[str]) -> list[str]:
    """Return the devices that --devices names, or all of them if it names none."""
    named = set(" ".join(typed).lower().replace(",", " ").split())
    if not named:
        return list(DEVICES)
    if unknown := named - set(DEVICES):
        raise InputError(f"`{min(unknown)}` is none of {', '.join(DEVICES)}.", place="--devices")
    return [device for device in DEVICES if device in named]


def checked_prolific_id(typed: str, kind: str, option: str) -> str:
    """Return Prolific's ID of a "study" or a "project", or raise InputError about the option."""
    cleaned = typed.strip().lower()
    if not PROLIFIC_ID.fullmatch(cleaned):
        cure = f"It is the 24 digits and letters at the end of the {kind}'s address on Prolific."
        raise InputError(f"`{cleaned:.80}` is no {kind}'s ID. {cure}", place=option)
    return cleaned
