"""What pages of ratings share, with a prediction beside each item or without."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from recommender_core.experiment.anchors import INITIAL, Anchor
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.records import Rating, Row
from recommender_core.experiment.screens.contract import S, Screen
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.models.rating.settings import RatingTask


def slices(start: int, stop: int, per_page: int) -> list[slice]:
    return [slice(first, min(first + per_page, stop)) for first in range(start, stop, per_page)]


class RatingPagesScreen(Screen[S]):
    series = "ratings"
    defaults = {
        "ratings.question": worded("Your rating", "Ihre Bewertung"),
        "ratings.labels": {
            "en": ["Do not like it at all", "Like it very much"],
            "de": ["Gefällt mir gar nicht", "Gefällt mir sehr"],
        },
    }

    @property
    def task(self) -> RatingTask:
        raise NotImplementedError

    @property
    def asks_heard_before(self) -> bool:
        return False

    def part(self, turn: Turn) -> str:
        """Names the page's title and introduction."""
        raise NotImplementedError

    def entries(self, turn: Turn) -> list[Anchor]:
        raise NotImplementedError

    def drawings(self, turn: Turn) -> Sequence[Drawing | None]:
        return [None] * len(self.entries(turn))

    def _points(self) -> list[str]:
        return [f"{point:g}" for point in self.task.points]

    def view(self, turn: Turn) -> dict[str, Any]:
        texts, points = turn.texts, self._points()
        labels = texts.labels("ratings.labels")
        gap = (len(points) - 1) / (len(labels) - 1)
        label_at = {number * gap: label for number, label in enumerate(labels)}
        return {
            "part": self.part(turn),
            "entries": [
                (turn.item_view(entry.item), Markup(drawing.html) if drawing else None)
                for entry, drawing in zip(self.entries(turn), self.drawings(turn), strict=True)
            ],
            "points": [
                (point, texts.number(float(point)), label_at.get(place))
                for place, point in enumerate(points)
            ],
            "labels": labels,
            "gap": gap,
            "asks_heard_before": self.asks_heard_before,
        }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        model = turn.study.models.rating if turn.run.person.model_fingerprint else None
        shown = zip(self.entries(turn), self.drawings(turn), strict=True)
        points = self._points()
        rows = []
        for position, (entry, drawing) in enumerate(shown, start=1):
            row = Rating(
                condition=entry.condition,
                item=entry.item,
                page=turn.page.number,
                position=position,
                rating=float(form.one_of(f"rating_{position}", points) or "nan"),
                response_ms=form.milliseconds(f"ms_{position}"),
                item_mean=model.item_mean(entry.item) if model else None,
            )
            if self.asks_heard_before:
                row.heard_before = form.one_of(f"heard_{position}", ("yes", "no")) == "yes"
            if entry.condition != INITIAL:
                row.predicted, row.shown, row.unmet = entry.predicted, entry.shown, entry.unmet
            if drawing:
                _, row.shown_low, row.shown_high, row.shown_as = drawing
            rows.append(row)
        form.check()
        turn.run.memory.ratings.update((row.item, row.rating) for row in rows if row.shown is None)
        return list(rows)

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        fields, points = {}, self.task.points
        for position, entry in enumerate(self.entries(turn), start=1):
            fields[f"ms_{position}"] = who.milliseconds()
            fields[f"rating_{position}"] = f"{who.rate(entry, points, turn):g}"
            if self.asks_heard_before:
                fields[f"heard_{position}"] = "yes" if who.rng.random() < 0.1 else "no"
        return fields
