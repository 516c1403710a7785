"""Sound and video on any page: what was played, and whether that was enough.

A screen gets all this by showing `turn.item_view(item)` or `turn.player(clip)`.
"""

from collections.abc import Iterator, Sequence

from pydantic import Field

from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Event, Measurement, Row
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Player, Turn
from recommender_core.files.settings import Settings

LISTENING = "listening"
"""The field under which too little listening is filed."""
MAX_PLAYS = 200
"""Per file and page. The page's script adds any further ones to the last."""
_MEANINGS = {
    "plays": "How often the sound or video was started",
    "seconds_played": "Seconds for which the sound or video was played",
}


class Listening(Settings):
    """The settings of a step that can show sound or video."""

    listen: float = Field(0, ge=0, le=3600)
    """Seconds for which each file on the page must be played; a shorter file to its end."""


def playback_measures(step: str, *, per_item: bool) -> Iterator[Measure]:
    for name, meaning in _MEANINGS.items():
        yield Measure(name=f"{step}.{name}", step=step, per_item=per_item, meaning=meaning)


def required_ms(player: Player, listen: float) -> int:
    # Browsers and a file's header disagree a little on its length.
    whole = max(player.clip.seconds * 0.95 - 0.25, player.clip.seconds / 2)
    return round(1000 * min(listen, whole))


def playback_rows(turn: Turn, players: Sequence[Player], listen: float, form: Form) -> list[Row]:
    """A player's field holds a word per play: when it began and how long it lasted, in ms."""
    rows: list[Row] = []
    totals: dict[str | None, list[int]] = {}
    for player in players:
        plays = form.timed_amounts(player.field, MAX_PLAYS)
        term = None if player.item else player.clip.name
        for began, ms in plays:
            event = Event(event="played", screen=turn.page.name, response_ms=began)
            event.item, event.term, event.amount = player.item, term, ms / 1000
            rows.append(event)
        totals.setdefault(player.item, []).extend(ms for _, ms in plays)
        if sum(ms for _, ms in plays) < required_ms(player, listen):
            form.complain(LISTENING, "errors.listen", seconds=listen)
    for item, lengths in totals.items():
        rows.append(Measurement(measure="plays", item=item, value=len(lengths)))
        rows.append(Measurement(measure="seconds_played", item=item, value=sum(lengths) / 1000))
    return rows


def simulated_playback(players: Sequence[Player], listen: float, who: Respondent) -> dict[str, str]:
    fields = {}
    for player in players:
        played = round(1000 * who.seconds_played(player.clip.seconds))
        fields[player.field] = f"{who.milliseconds()}:{max(played, required_ms(player, listen))}"
    return fields
