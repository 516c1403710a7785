"""Describe the panel that sends participants, and the ways by which they return to it.

A participant leaves a study by one of four *exits*, such as `completed` or `screened_out`. For each
exit, the study may have a *way back*: a completion code to show, or an address to link to. These
earn money, so they are no part of the plan, which every export carries.
"""

import re
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from recommender_core.experiment.plan.participant_ids import (
    ID_COLUMNS,
    LinkParameters,
    PanelIds,
    clean_id,
    given_id,
    is_marked_as_gap,
    is_placeholder,
)
from recommender_core.experiment.records import COMPLETED, EXITS, NO_CONSENT
from recommender_core.files.settings import Settings

PROLIFIC = "prolific"
SONA = "sona"
CONNECT = "connect"
OTHER = "other"

PLACEHOLDER = "PLACEHOLDER"
"""A completion code contains this word until the researcher has filled in the real one."""
ID_GAP = "{id}"
"""In a return address, this mark is replaced by the participant's ID."""
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="

_CODE_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
_MAX_CODE_LENGTH = 64
_MAX_ADDRESS_LENGTH = 2000
Code = Annotated[str, StringConstraints(pattern=_CODE_PATTERN, max_length=_MAX_CODE_LENGTH)]


class PanelService(NamedTuple):
    """A PanelService holds a panel's name, and the parameters that it adds to a study's link."""

    name: str
    id_parameter: str
    study_parameter: str = ""
    submission_parameter: str = ""


SERVICES = {
    PROLIFIC: PanelService("Prolific", "PROLIFIC_PID", "STUDY_ID", "SESSION_ID"),
    SONA: PanelService("SONA", "sona_id"),
    CONNECT: PanelService("Connect", "participantId", "projectId", "assignmentId"),
    OTHER: PanelService("", "id"),
}
CURRENCIES = {PROLIFIC: ("GBP", "USD"), CONNECT: ("USD",)}
"""A panel pays in these currencies, where that is known. The usual one comes first."""
_CURRENCY_SIGNS = {"£": "GBP", "$": "USD", "US$": "USD", "€": "EUR"}


class Panel(Settings):
    """The section [panel] says where participants come from, and how they return there.

    Each exit is a code, an https address, or empty: then its page offers neither.
    """

    section: ClassVar[str] = "panel"
    """Messages point to this section of study.toml."""
    type: Literal["prolific", "sona", "connect", "other"]
    name: str = Field("", max_length=60)
    """The pages call the panel by this name."""
    id_parameter: str = ""
    """This parameter of the link holds the participant's ID. Each type of panel has a default."""
    completed: str = ""
    no_consent: str = ""
    failed_comprehension: str = ""
    screened_out: str = ""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        """Add the service's name and parameter, and a placeholder for each exit that it needs."""
        if not isinstance(given, dict) or str(given.get("type")) not in SERVICES:
            return given
        service = SERVICES[given["type"]]
        needed = EXITS if given["type"] == PROLIFIC else [COMPLETED]
        defaults = {name: f"{PLACEHOLDER}_{n}" for n, name in enumerate(needed, start=1)}
        defaults |= {"name": service.name, "id_parameter": service.id_parameter}
        return defaults | {key: value for key, value in given.items() if value != ""}

    @field_validator("id_parameter")
    @classmethod
    def _check_parameter_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
            raise ValueError("Write the parameter's name alone: for a link with ?rid=123, `rid`.")
        return name

    @field_validator(*EXITS)
    @classmethod
    def _read_way_back(cls, written: str, info: ValidationInfo) -> str:
        """Return an exit's code or address, given whatever the researcher pasted from the panel."""
        # No message repeats an address: it may hold a token, and the Report tab shows messages.
        written = written.strip()
        panel_type = info.data.get("type")
        if panel_type == PROLIFIC:
            written = re.sub(r"^https://app\.prolific\.com?/submissions/complete\?cc=", "", written)
        if re.fullmatch(_CODE_PATTERN, written) and len(written) <= _MAX_CODE_LENGTH:
            return written
        if panel_type == SONA:  # SONA shows its address with a dummy at the end.
            written = re.sub(r"(?i)\bsurvey_code=[^&#]*", f"survey_code={ID_GAP}", written)
        _check_address(written)
        if panel_type == SONA and "credit_token" in written and ID_GAP not in written:
            raise ValueError(f"SONA cannot tell whom to credit. Add &survey_code={ID_GAP}.")
        return written

    @model_validator(mode="after")
    def _check_rewards(self) -> Self:
        """Check that the panel will not reward an exit that has not earned it."""
        ways_back = [way for way in self.exits.values() if way]
        if self.type == PROLIFIC and len(set(ways_back)) < len(ways_back):
            raise ValueError("Give each exit its own code, or Prolific cannot tell them apart.")
        if self.type == SONA and self.rewards(NO_CONSENT):
            raise ValueError("SONA's link would grant credit for declining. Remove `no_consent`.")
        if self.type == CONNECT:
            for status in EXITS:
                if status != COMPLETED and self.rewards(status):
                    cure = "Give it an address of Connect's Partial Completes, or remove it."
                    raise ValueError(f"`{status}` would be paid as if completed. {cure}")
        return self

    @property
    def service(self) -> PanelService:
        return SERVICES[self.type]

    @property
    def exits(self) -> dict[str, str]:
        """Return the code or address of each exit, by the status that leads to it."""
        return {status: getattr(self, status) for status in EXITS}

    @property
    def is_named(self) -> bool:
        """Return whether the researcher has chosen this panel, rather than left the default.

        A study that has neither a section [panel] nor any completion code may be meant for a lab.
        """
        has_code = any(PLACEHOLDER not in way for way in self.exits.values())
        return has_code or self.section != PROLIFIC

    @property
    def currencies(self) -> tuple[str, ...]:
        """Return the currencies in which the panel pays, or none if they are not known."""
        return CURRENCIES.get(self.type, ())

    def can_pay(self, currency: str) -> bool:
        """Return False only if the panel is known not to pay in this currency."""
        return not self.currencies or currency in self.currencies

    def rewards(self, status: str) -> bool:
        """Return whether the exit for this status earns what finishing does."""
        way_back = self.exits[status]
        return way_back == self.completed or (self.type == SONA and "credit_token" in way_back)

    def link_query(self) -> str:
        """Return what follows the study's address in the link that the researcher gives the panel.

        It holds the placeholders that the panel fills in for each participant.
        """
        if self.type == PROLIFIC:
            fields = {
                self.id_parameter: "PROLIFIC_PID",
                self.service.study_parameter: "STUDY_ID",
                self.service.submission_parameter: "SESSION_ID",
            }
            return "?" + "&".join(name + "={{%" + field + "%}}" for name, field in fields.items())
        if self.type == CONNECT:
            return ""  # Connect adds its parameters by itself.
        if self.type == SONA:
            return f"?{self.id_parameter}=%SURVEY_CODE%"
        return f"?{self.id_parameter}={ID_GAP}"


class Prolific(Settings):
    """The section [prolific] is short for a panel of that type. It holds one code per exit."""

    completed: Code = f"{PLACEHOLDER}_1"
    no_consent: Code = f"{PLACEHOLDER}_2"
    failed_comprehension: Code = f"{PLACEHOLDER}_3"
    screened_out: Code = f"{PLACEHOLDER}_4"

    @model_validator(mode="after")
    def _check_that_codes_differ(self) -> Self:
        codes = [getattr(self, status) for status in EXITS]
        if len(set(codes)) < len(codes):
            raise ValueError("Give each exit its own code, or Prolific cannot tell them apart.")
        return self


class _PanelFromProlificSection(Panel):
    """This Panel was made from the section [prolific], to which messages must point."""

    section = PROLIFIC


class PanelSections(Settings):
    """A study.toml names its panel in one of two sections: [prolific] or [panel]."""

    prolific: Prolific = Prolific()
    panel: Panel | None = None

    @field_validator("panel")
    @classmethod
    def _refuse_both_sections(cls, panel: Panel | None, info: ValidationInfo) -> Panel | None:
        if panel and info.data.get(PROLIFIC, Prolific()) != Prolific():
            raise ValueError("[panel] stands in place of [prolific]. Remove one of the two.")
        return panel

    @property
    def chosen_panel(self) -> Panel:
        """Return the study's panel, whichever section describes it."""
        if self.panel:
            return self.panel
        return _PanelFromProlificSection(type="prolific", **self.prolific.model_dump())


def ids_in(parameters: LinkParameters, id_parameter: str, service: PanelService) -> PanelIds:
    """Return the IDs of the person, the study and the submission that a link brings.

    An ID is None if the link lacks it, or has only a placeholder for it.
    """
    person_id = given_id(parameters, id_parameter)
    if person_id and person_id.upper() == id_parameter.upper():
        person_id = None  # The parameter's own name is a placeholder too, as in ?ticket=TICKET.
    study_id = parameters.get(service.study_parameter.upper())
    submission_id = parameters.get(service.submission_parameter.upper())
    cleaned = [clean_id(person_id), clean_id(study_id), clean_id(submission_id)]
    return dict(zip(ID_COLUMNS, cleaned, strict=True))


def is_address(way_back: str) -> bool:
    """Return whether an exit's way back is an address, rather than a completion code."""
    return "://" in way_back


def with_id(address: str, person_id: str) -> str:
    """Return the address with the person's ID in its gap.

    The ID is quoted, so that it can add no parameter and change no path.
    """
    return address.replace(ID_GAP, quote(person_id, safe=""))


def lacks_id(address: str, id_parameter: str) -> bool:
    """Return whether an address has a place for the person's ID, but no gap that fills it."""
    if ID_GAP in address:
        return False
    parts = urlsplit(address, allow_fragments=False)
    query = parse_qsl(parts.query, keep_blank_values=True)
    # A plain `id` may as well be the panel's number for the project.
    names = {name.casefold() for name, _ in query} - {"id"}
    return (
        id_parameter.casefold() in names
        or any(is_placeholder(value) for _, value in query)
        or any(is_marked_as_gap(unquote(part)) for part in parts.path.split("/"))
    )


def _check_address(address: str) -> None:
    """Raise ValueError unless participants can safely be sent to this address."""
    if not address.lower().startswith("https://"):
        raise ValueError(
            "Write a code of letters, digits, - and _, or an address that begins with https://."
        )
    if len(address) > _MAX_ADDRESS_LENGTH or " " in address or not address.isprintable():
        raise ValueError(
            f"Write the address without spaces, in {_MAX_ADDRESS_LENGTH} characters at most."
        )
    if not re.fullmatch(r"[\w.-]+(:\d+)?", urlsplit(address).netloc):
        raise ValueError(f"Write the panel's host after https://. {ID_GAP} may only come later.")
    if re.search(r"[{}]", address.replace(ID_GAP, "")):
        raise ValueError(f"The only gap that is filled in an address is {ID_GAP}.")


def currency_code(written: str) -> str:
    """Return a currency's three-letter code, such as USD for "$" or "usd".

    A sign that several currencies share, such as ¥, stays as it is.
    """
    written = written.strip()
    capitals = written.upper()
    if capitals in _CURRENCY_SIGNS:
        return _CURRENCY_SIGNS[capitals]
    return capitals if len(capitals) == len("USD") else written
