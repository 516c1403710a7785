"""Record what was played of a page's sound and video, and check that it was enough.

A screen gets all this by naming its items in `items_on_page`, and by basing its settings on
`cards.ItemSettings`, which include the PlaybackSettings.
"""

from collections.abc import Sequence

from pydantic import Field

from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Event, Measurement, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.visit import MediaPlayer, PageVisit
from recommender_core.experiment.steps import StepSettings

TOO_LITTLE_PLAYED = "listening"
"""The complaint about too little playing is filed under this name, in place of a field's."""
MAX_PLAYS = 200
"""So many plays are stored for one file on a page. The script adds any further ones to the last."""


class PlaybackSettings(StepSettings):
    """These are the settings of any step that can show sound or video."""

    listen: float = Field(0, ge=0, le=3600)
    """Each file on the page must be played for so many seconds, or to its end if it is shorter."""

    def playback_facts(self, n: Narrator) -> Facts:
        t = n.tense
        if not self.listen:
            return {"listen": Unremarkable(f"Participants {t.do} not have to play anything.")}
        seconds = "1 second" if self.listen == 1 else f"{self.listen:g} seconds"
        return {"listen": f"Participants {t.have} to play each recording for at least {seconds}."}


def seconds_to_play(settings: StepSettings) -> float:
    """Return for how long a step demands that each file is played. It is 0 for most steps."""
    return settings.listen if isinstance(settings, PlaybackSettings) else 0


def measures_of_playback(step: str, *, per_item: bool) -> list[Measure]:
    meanings = {
        "plays": "How often the sound or video was started",
        "seconds_played": "Seconds for which the sound or video was played",
    }
    return [
        Measure(name=f"{step}.{name}", step=step, per_item=per_item, meaning=meaning)
        for name, meaning in meanings.items()
    ]


def required_ms(player: MediaPlayer, listen: float) -> int:
    """Return for how many milliseconds this file must be played, if a step demands `listen`."""
    # Browsers and a file's header disagree a little on its length.
    whole_file = max(player.clip.seconds * 0.95 - 0.25, player.clip.seconds / 2)
    return round(1000 * min(listen, whole_file))


def playback_rows(
    visit: PageVisit, players: Sequence[MediaPlayer], listen: float, form: Form
) -> list[Row]:
    """Return an event for each play and the totals for each item. Complain of too little playing.

    A player's field holds a word for each play: when it began and how long it lasted, in ms.
    """
    rows: list[Row] = []
    lengths_by_item: dict[str | None, list[int]] = {}
    for player in players:
        plays = form.timed_amounts(player.field, MAX_PLAYS)
        for began, length in plays:
            event = Event(
                event="played",
                screen=visit.page.name,
                response_ms=began,
                item=player.item,
                term=None if player.item else player.clip.name,
                amount=length / 1000,
            )
            rows.append(event)
        lengths = [length for _, length in plays]
        lengths_by_item.setdefault(player.item, []).extend(lengths)
        if sum(lengths) < required_ms(player, listen):
            form.complain(TOO_LITTLE_PLAYED, "errors.listen", seconds=listen)
    for item, lengths in lengths_by_item.items():
        rows.append(Measurement(measure="plays", item=item, value=len(lengths)))
        rows.append(Measurement(measure="seconds_played", item=item, value=sum(lengths) / 1000))
    return rows


def simulate_playback(
    players: Sequence[MediaPlayer], listen: float, respondent: Respondent
) -> dict[str, str]:
    """Return the fields of a simulated person who plays each file once, for long enough."""
    fields = {}
    for player in players:
        wanted = round(1000 * respondent.seconds_played(player.clip.seconds))
        length = max(wanted, required_ms(player, listen))
        fields[player.field] = f"{respondent.milliseconds()}:{length}"
    return fields
