"""An Action is one small thing that a participant does on a page, such as a like or a search.

The browser sends it at once, without leaving the page, and the screen's `react` stores it.
`procedure/actions.py` takes care of retries, order and limits, so `react` meets each action once.
"""

from typing import Any, NamedTuple

from recommender_core.experiment.content.texts import Defaults, bilingual
from recommender_core.experiment.records import Interaction

ACTION_TEXTS: Defaults = {
    "actions.waiting": bilingual("One moment, please …", "Einen Moment, bitte …"),
    "actions.offline": bilingual(
        "No connection. What you do is kept, and sent as soon as it is back.",
        "Keine Verbindung. Ihre Eingaben bleiben erhalten und werden gesendet, sobald sie wieder "
        "steht.",
    ),
    "actions.refused": bilingual(
        "That could not be saved. The page shows what is stored.",
        "Das ließ sich nicht speichern. Die Seite zeigt den gespeicherten Stand.",
    ),
}


class Action(NamedTuple):
    """An Action comes from the browser, so none of its values can be trusted."""

    kind: str
    """What was done, such as `react` or `search`. Each screen knows its own kinds."""
    item: str = ""
    """What the page calls the item. An ID could tell a condition, so this is usually a number."""
    value: str = ""
    field: str = ""
    """The name of the form's field that was changed, if any."""
    ms: int | None = 0
    """Milliseconds from showing the page to the action, without waits, or None if unknown."""

    def row(self, action: str, **columns: Any) -> Interaction:
        """Return the row of the table `interactions` that logs this, under the name `action`."""
        return Interaction(action=action, response_ms=self.ms, **columns)


class Refused(Exception):
    """Refused is raised for an action that the page does not offer. Nothing has been changed."""
