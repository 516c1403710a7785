"""Where participants come from and return to. It is no part of the plan, which exports carry."""

import re
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from recommender_core.experiment.plan.placeholders import is_marked_as_gap, is_placeholder
from recommender_core.experiment.records import COMPLETED, EXITS, NO_CONSENT
from recommender_core.files.settings import Settings

PROLIFIC, SONA, CONNECT, OTHER = "prolific", "sona", "connect", "other"
PLACEHOLDER = "PLACEHOLDER"
ID_GAP = "{id}"
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
_CODE = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
_MAX_CODE, _MAX_ADDRESS = 64, 2000
Code = Annotated[str, StringConstraints(pattern=_CODE, max_length=_MAX_CODE)]


class Service(NamedTuple):
    """What a panel is called, and the parameters that it adds to a study's link."""

    name: str
    id_parameter: str
    study_parameter: str = ""
    submission_parameter: str = ""


SERVICES = {
    PROLIFIC: Service("Prolific", "PROLIFIC_PID", "STUDY_ID", "SESSION_ID"),
    SONA: Service("SONA", "sona_id"),
    CONNECT: Service("Connect", "participantId", "projectId", "assignmentId"),
    OTHER: Service("", "id"),
}
CURRENCIES = {PROLIFIC: ("GBP", "USD"), CONNECT: ("USD",)}
"""Those in which a panel pays, where that is known. The usual one comes first."""
_CURRENCY_SIGNS = {"£": "GBP", "$": "USD", "US$": "USD", "€": "EUR"}


def currency_code(written: str) -> str:
    """USD for "$" or "usd". A sign that several currencies share, such as ¥, stays as it is."""
    text = written.strip().upper()
    return _CURRENCY_SIGNS.get(text, text if len(text) == len("USD") else written.strip())


def is_address(way_back: str) -> bool:
    return "://" in way_back


def lacks_id(address: str, id_parameter: str) -> bool:
    """Whether a return address has a place for the person's ID, but no gap that fills it."""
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


class Panel(Settings):
    """Each exit is a code, an https address, or empty: then its page offers neither."""

    section: ClassVar[str] = "panel"
    type: Literal["prolific", "sona", "connect", "other"]
    name: str = Field("", max_length=60)
    """What the pages call it."""
    id_parameter: str = ""
    completed: str = ""
    no_consent: str = ""
    failed_comprehension: str = ""
    screened_out: str = ""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict) or str(given.get("type")) not in SERVICES:
            return given
        service = SERVICES[given["type"]]
        needed = EXITS if given["type"] == PROLIFIC else [COMPLETED]
        defaults = {name: f"{PLACEHOLDER}_{n}" for n, name in enumerate(needed, start=1)}
        defaults |= {"name": service.name, "id_parameter": service.id_parameter}
        return defaults | {key: value for key, value in given.items() if value != ""}

    @field_validator("id_parameter")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
            raise ValueError("Write the parameter's name alone: for a link with ?rid=123, `rid`.")
        return name

    @field_validator(*EXITS)
    @classmethod
    def _is_a_code_or_an_address(cls, written: str, info: ValidationInfo) -> str:
        # No message repeats an address: it may hold a token, and the Report tab shows them.
        written, panel_type = written.strip(), info.data.get("type")
        if panel_type == PROLIFIC:
            written = re.sub(r"^https://app\.prolific\.com?/submissions/complete\?cc=", "", written)
        if re.fullmatch(_CODE, written) and len(written) <= _MAX_CODE:
            return written
        if panel_type == SONA:  # SONA shows its address with a dummy at the end.
            written = re.sub(r"(?i)\bsurvey_code=[^&#]*", f"survey_code={ID_GAP}", written)
        _check_address(written)
        if panel_type == SONA and "credit_token" in written and ID_GAP not in written:
            raise ValueError(f"SONA cannot tell whom to credit. Add &survey_code={ID_GAP}.")
        return written

    @model_validator(mode="after")
    def _rewards_only_where_earned(self) -> Self:
        ways = [way for way in self.exits.values() if way]
        if self.type == PROLIFIC and len(set(ways)) < len(ways):
            raise ValueError("Give each exit its own code, or Prolific cannot tell them apart.")
        if self.type == SONA and self.rewards(NO_CONSENT):
            raise ValueError("SONA's link would grant credit for declining. Remove `no_consent`.")
        for status in EXITS if self.type == CONNECT else ():
            if status != COMPLETED and self.rewards(status):
                cure = "Give it an address of Connect's Partial Completes, or remove it."
                raise ValueError(f"`{status}` would be paid as if completed. {cure}")
        return self

    @property
    def service(self) -> Service:
        return SERVICES[self.type]

    @property
    def exits(self) -> dict[str, str]:
        return {status: getattr(self, status) for status in EXITS}

    @property
    def is_named(self) -> bool:
        """Whether the researcher has chosen it. Without any code, the study may be for a lab."""
        has_code = any(PLACEHOLDER not in way for way in self.exits.values())
        return has_code or self.section != PROLIFIC

    @property
    def currencies(self) -> tuple[str, ...]:
        return CURRENCIES.get(self.type, ())

    def can_pay(self, currency: str) -> bool:
        return not self.currencies or currency in self.currencies

    def rewards(self, status: str) -> bool:
        """Whether this exit earns what finishing does."""
        way = self.exits[status]
        return way == self.completed or (self.type == SONA and "credit_token" in way)

    def link_query(self) -> str:
        """What follows the study's address in the link that the researcher gives the panel."""
        if self.type == PROLIFIC:
            fields = {self.id_parameter: "PROLIFIC_PID"} | {name: name for name in self.service[2:]}
            return "?" + "&".join(f"{name}={{{{%{field}%}}}}" for name, field in fields.items())
        if self.type == CONNECT:
            return ""  # Connect adds its parameters by itself.
        return f"?{self.id_parameter}={'%SURVEY_CODE%' if self.type == SONA else ID_GAP}"


def _check_address(address: str) -> None:
    if not address.lower().startswith("https://"):
        raise ValueError(
            "Write a code of letters, digits, - and _, or an address that begins with https://."
        )
    if len(address) > _MAX_ADDRESS or " " in address or not address.isprintable():
        raise ValueError(f"Write the address without spaces, in {_MAX_ADDRESS} characters at most.")
    if not re.fullmatch(r"[\w.-]+(:\d+)?", urlsplit(address).netloc):
        raise ValueError(f"Write the panel's host after https://. {ID_GAP} may only come later.")
    if re.search(r"[{}]", address.replace(ID_GAP, "")):
        raise ValueError(f"The only gap that is filled in an address is {ID_GAP}.")


def with_id(address: str, person_id: str) -> str:
    """The ID is quoted, so that it can add no parameter and change no path."""
    return address.replace(ID_GAP, quote(person_id, safe=""))


class Prolific(Settings):
    """The section [prolific]: one completion code per exit."""

    completed: Code = f"{PLACEHOLDER}_1"
    no_consent: Code = f"{PLACEHOLDER}_2"
    failed_comprehension: Code = f"{PLACEHOLDER}_3"
    screened_out: Code = f"{PLACEHOLDER}_4"

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        if len({code for _, code in self}) < len(type(self).model_fields):
            raise ValueError("Give each exit its own code, or Prolific cannot tell them apart.")
        return self


class _FromProlificSection(Panel):
    section = PROLIFIC


class PanelSections(Settings):
    """What every format of study.toml says about the panel."""

    prolific: Prolific = Prolific()
    panel: Panel | None = None

    @field_validator("panel")
    @classmethod
    def _stands_alone(cls, panel: Panel | None, info: ValidationInfo) -> Panel | None:
        if panel and info.data.get(PROLIFIC, Prolific()) != Prolific():
            raise ValueError("[panel] stands in place of [prolific]. Remove one of the two.")
        return panel

    @property
    def chosen_panel(self) -> Panel:
        return self.panel or _FromProlificSection(type="prolific", **self.prolific.model_dump())
