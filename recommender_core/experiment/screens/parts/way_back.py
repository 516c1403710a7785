"""Send a participant who has left the study back to their panel.

The way back is fixed when they leave, so that no later edit can take it from them. An address stays
in the run's memory, which no export holds, because SONA's has a token that grants credit.
"""

from typing import Any

from recommender_core.experiment.content.texts import Defaults, Texts, bilingual
from recommender_core.experiment.plan.panel import (
    ID_GAP,
    PROLIFIC,
    PROLIFIC_COMPLETION,
    Panel,
    is_address,
    with_id,
)
from recommender_core.experiment.run import Run, WayBack

EXAMPLE_CODE = "EXAMPLE"
EXAMPLE_ADDRESS = "https://panel.example/"

PROLIFIC_TEXTS: Defaults = {
    "exit.code": bilingual(
        "The button takes you back to Prolific. If it does not work, enter this code there:",
        "Die Schaltfläche führt Sie zurück zu Prolific. Falls das nicht klappt, geben Sie dort "
        "diesen Code ein:",
    ),
    "exit.returning": bilingual(
        "Please return your submission on Prolific: the button takes you there, and you then "
        "confirm the return. A returned submission is no rejection.",
        "Bitte geben Sie die Studie auf Prolific zurück („Return“): Die Schaltfläche führt Sie "
        "dorthin, und dort bestätigen Sie die Rückgabe. Eine Rückgabe ist keine Ablehnung.",
    ),
    "exit.spare_code": bilingual(
        "Only in case Prolific asks for a code:", "Nur falls Prolific nach einem Code fragt:"
    ),
    "exit.link": bilingual("Return to Prolific", "Zurück zu Prolific"),
    "interface.no_ai": bilingual(
        "Please answer by yourself. You may not use AI tools, such as ChatGPT, in this study.",
        "Bitte antworten Sie selbst. KI-Werkzeuge wie ChatGPT sind in dieser Studie nicht erlaubt.",
    ),
    "closed.return_submission": bilingual(
        "If you came from Prolific, please return your submission there.",
        "Falls Sie von Prolific kommen, geben Sie die Studie bitte dort zurück („Return“).",
    ),
}
PANEL_TEXTS: Defaults = {
    "exit.panel_name": bilingual("the site that sent you here", "der Seite, von der Sie kommen"),
    "exit.panel_address": bilingual(
        "One step is left: please use the button, so that your visit is recorded there.",
        "Ein Schritt fehlt noch: Bitte nutzen Sie die Schaltfläche, damit Ihr Besuch dort erfasst "
        "wird.",
    ),
    "exit.panel_link": bilingual("Return to {panel}", "Zurück zu {panel}"),
    "exit.panel_code": bilingual(
        "Please go back to {panel} and enter this code:",
        "Bitte gehen Sie zurück zu {panel} und geben Sie diesen Code ein:",
    ),
    "exit.panel_without_id": bilingual(
        "Your link held no participant ID, so we cannot send you back to {panel}. Please give the "
        "researchers this code:",
        "Ihr Link enthielt keine Teilnahme-ID, deshalb können wir Sie nicht zurück zu {panel} "
        "führen. Bitte nennen Sie dem Studienteam diesen Code:",
    ),
}
_REFUSALS = ("took_part", "full")
"""Someone who is turned away for one of these reasons should give their place back to Prolific."""


def asks_to_return(panel: Panel, texts: Texts, reason: str) -> bool:
    """Say whether a notice needs the sentence about returning the submission on Prolific.

    It does not if the study's own wording of the notice speaks of Prolific already.
    """
    is_refusal = panel.type == PROLIFIC and reason in _REFUSALS
    return is_refusal and "Prolific" not in texts.text(f"closed.{reason}")


def texts_of_other_panels(panel: Panel, texts: Texts) -> set[str]:
    """Return the keys of the texts about panels that no page of this study shows."""
    if panel.type != PROLIFIC:
        return set(PROLIFIC_TEXTS)
    unused = set() if any(map(is_address, panel.exits.values())) else set(PANEL_TEXTS)
    if not any(asks_to_return(panel, texts, reason) for reason in _REFUSALS):
        unused.add("closed.return_submission")
    return unused


def set_way_back(run: Run, panel: Panel) -> None:
    """Give a participant who has just left the code or the address that their status earns."""
    person = run.person
    code_or_address = panel.exits[person.status]
    address = ""
    if is_address(code_or_address):
        address = EXAMPLE_ADDRESS if person.session_kind == "simulated" else code_or_address
        person.completion_code = None
    else:
        person.completion_code = code_or_address or None
    person.rewarded = panel.rewards(person.status)
    run.memory.way_back = WayBack(type=panel.type, name=panel.name, address=address)


def set_example_way_back(run: Run, panel: Panel) -> None:
    """Give a simulated run its way back for a preview, which must show no real code."""
    set_way_back(run, panel)
    if run.person.completion_code:
        run.person.completion_code = EXAMPLE_CODE


def has_way_back(run: Run) -> bool:
    """Say whether the participant's last page holds a code or an address."""
    way = run.memory.way_back
    return bool(run.person.completion_code or (way and way["address"]))


def way_back_view(run: Run, texts: Texts) -> dict[str, Any]:
    """Return the variables with which debrief/End.html shows the way back."""
    person = run.person
    # Someone without a panel has no way back on record. A bare code is taken to be Prolific's.
    way = run.memory.way_back or WayBack(type=PROLIFIC, name="", address="")
    code = person.completion_code
    on_prolific = bool(code) and way["type"] == PROLIFIC
    lacks_id = ID_GAP in way["address"] and not person.prolific_pid
    if on_prolific:
        link = f"{PROLIFIC_COMPLETION}{code}"
    elif lacks_id:
        link = ""
    else:
        link = with_id(way["address"], person.prolific_pid or "")
    return {
        "code": code,
        "link": link,
        "on_prolific": on_prolific,
        "lacks_id": lacks_id,
        "panel": way["name"] or texts.text("exit.panel_name"),
    }
