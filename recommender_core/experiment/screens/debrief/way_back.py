"""How someone who has left gets back to their panel.

It is fixed when they leave, so that no later edit can take it from them. An address stays in the
run's memory, which no export holds: SONA's has a token that grants credit.
"""

from typing import Any

from recommender_core.experiment.content.texts import Defaults, Texts, worded
from recommender_core.experiment.plan.panel import (
    ID_GAP,
    PROLIFIC,
    PROLIFIC_COMPLETION,
    Panel,
    is_address,
    with_id,
)
from recommender_core.experiment.run import Run

EXAMPLE_CODE, EXAMPLE_ADDRESS = "EXAMPLE", "https://panel.example/"

PROLIFIC_TEXTS: Defaults = {
    "exit.code": worded(
        "The button takes you back to Prolific. If it does not work, enter this code there:",
        "Die Schaltfläche führt Sie zurück zu Prolific. Falls das nicht klappt, geben Sie dort "
        "diesen Code ein:",
    ),
    "exit.returning": worded(
        "Please return your submission on Prolific: the button takes you there, and you then "
        "confirm the return. A returned submission is no rejection.",
        "Bitte geben Sie die Studie auf Prolific zurück („Return“): Die Schaltfläche führt Sie "
        "dorthin, und dort bestätigen Sie die Rückgabe. Eine Rückgabe ist keine Ablehnung.",
    ),
    "exit.spare_code": worded(
        "Only in case Prolific asks for a code:", "Nur falls Prolific nach einem Code fragt:"
    ),
    "exit.link": worded("Return to Prolific", "Zurück zu Prolific"),
    "interface.no_ai": worded(
        "Please answer by yourself. You may not use AI tools, such as ChatGPT, in this study.",
        "Bitte antworten Sie selbst. KI-Werkzeuge wie ChatGPT sind in dieser Studie nicht erlaubt.",
    ),
    "closed.return_submission": worded(
        "If you came from Prolific, please return your submission there.",
        "Falls Sie von Prolific kommen, geben Sie die Studie bitte dort zurück („Return“).",
    ),
}
PANEL_TEXTS: Defaults = {
    "exit.panel_name": worded("the site that sent you here", "der Seite, von der Sie kommen"),
    "exit.panel_address": worded(
        "One step is left: please use the button, so that your visit is recorded there.",
        "Ein Schritt fehlt noch: Bitte nutzen Sie die Schaltfläche, damit Ihr Besuch dort erfasst "
        "wird.",
    ),
    "exit.panel_link": worded("Return to {panel}", "Zurück zu {panel}"),
    "exit.panel_code": worded(
        "Please go back to {panel} and enter this code:",
        "Bitte gehen Sie zurück zu {panel} und geben Sie diesen Code ein:",
    ),
    "exit.panel_without_id": worded(
        "Your link held no participant ID, so we cannot send you back to {panel}. Please give the "
        "researchers this code:",
        "Ihr Link enthielt keine Teilnahme-ID, deshalb können wir Sie nicht zurück zu {panel} "
        "führen. Bitte nennen Sie dem Studienteam diesen Code:",
    ),
}
_REFUSALS = ("took_part", "full")


def asks_to_return(panel: Panel, texts: Texts, reason: str) -> bool:
    """Whether a notice needs the sentence about Prolific. A study's own may have it already."""
    is_refusal = panel.type == PROLIFIC and reason in _REFUSALS
    return is_refusal and "Prolific" not in texts.text(f"closed.{reason}")


def texts_of_other_panels(panel: Panel, texts: Texts) -> set[str]:
    """The keys that no page of this study shows."""
    if panel.type != PROLIFIC:
        return set(PROLIFIC_TEXTS)
    unused = set() if any(map(is_address, panel.exits.values())) else set(PANEL_TEXTS)
    if not any(asks_to_return(panel, texts, reason) for reason in _REFUSALS):
        unused.add("closed.return_submission")
    return unused


def settle(run: Run, panel: Panel) -> None:
    """When the person reaches an exit."""
    person = run.person
    way = panel.exits[person.status]
    person.completion_code = way if way and not is_address(way) else None
    person.rewarded = panel.rewards(person.status)
    address = way if is_address(way) else ""
    if address and person.session_kind == "simulated":
        address = EXAMPLE_ADDRESS
    run.memory.way_back = {"type": panel.type, "name": panel.name, "address": address}


def settle_as_example(run: Run, panel: Panel) -> None:
    """For a simulated run in a preview, which shows no real code."""
    settle(run, panel)
    run.person.completion_code = run.person.completion_code and EXAMPLE_CODE


def has_way_back(run: Run) -> bool:
    return bool(run.person.completion_code or (run.memory.way_back or {}).get("address"))


def way_back_view(run: Run, texts: Texts) -> dict[str, Any]:
    """For debrief/End.html. Whoever left under the first release has only Prolific's code."""
    person = run.person
    way = run.memory.way_back or {"type": PROLIFIC, "name": "", "address": ""}
    code, address = person.completion_code, way["address"]
    on_prolific = bool(code) and way["type"] == PROLIFIC
    lacks_id = ID_GAP in address and not person.prolific_pid
    link = "" if lacks_id else with_id(address, person.prolific_pid or "")
    return {
        "code": code,
        "link": f"{PROLIFIC_COMPLETION}{code}" if on_prolific else link,
        "on_prolific": on_prolific,
        "lacks_id": lacks_id,
        "panel": way["name"] or texts.text("exit.panel_name"),
    }
