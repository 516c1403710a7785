"""RatingPagesScreen is the base of the screens on which items are rated."""

import math
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from recommender_core.experiment.anchors import INITIAL, Anchor
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import Texts, bilingual
from recommender_core.experiment.records import Rating, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import Screen, SettingsType
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.models.rating.settings import RatingTask


def split_into_pages(start: int, stop: int, per_page: int) -> list[slice]:
    """Return the positions from `start` up to `stop` as one slice for each page."""
    return [slice(first, min(first + per_page, stop)) for first in range(start, stop, per_page)]


def scale_view(task: RatingTask, texts: Texts) -> dict[str, Any]:
    """Return what the macro `rating_scale` in items.html needs."""
    labels = texts.labels("ratings.labels")
    points_per_label = (len(task.points) - 1) / (len(labels) - 1)
    label_at = {number * points_per_label: label for number, label in enumerate(labels)}
    points = [
        (f"{point:g}", texts.number(point), label_at.get(place))
        for place, point in enumerate(task.points)
    ]
    return {"points": points, "labels": labels, "gap": points_per_label}


class RatingPagesScreen(Screen[SettingsType]):
    """A RatingPagesScreen shows items to rate, with or without a prediction beside each.

    A subclass draws the items in `prepare`, and implements `task`, `text_section` and `entries`.
    """

    series = "ratings"
    defaults = {
        "ratings.question": bilingual("Your rating", "Ihre Bewertung"),
        "ratings.labels": {
            "en": ["Do not like it at all", "Like it very much"],
            "de": ["Gefällt mir gar nicht", "Gefällt mir sehr"],
        },
    }

    @property
    def task(self) -> RatingTask:
        """The rating scale."""
        raise NotImplementedError

    @property
    def asks_heard_before(self) -> bool:
        """Whether the page also asks of each item if the person knew it already."""
        return False

    def text_section(self, visit: PageVisit) -> str:
        """Return the SECTION in the page's texts `ratings.SECTION.title` and `.intro`."""
        raise NotImplementedError

    def entries(self, visit: PageVisit) -> list[Anchor]:
        """Return the current page's items, each with its condition."""
        raise NotImplementedError

    def drawings(self, visit: PageVisit) -> Sequence[Drawing | None]:
        """Return the displayed prediction for each entry, or None where it has none."""
        return [None] * len(self.entries(visit))

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return [entry.item for entry in self.entries(visit)]

    def _point_values(self) -> list[str]:
        return [f"{point:g}" for point in self.task.points]

    def view(self, visit: PageVisit) -> dict[str, Any]:
        items = self.items_on_page(visit)
        views = self.item_views(visit)
        return {
            "part": self.text_section(visit),
            "entries": [
                (views[item], Markup(drawing.html) if drawing else None)
                for item, drawing in zip(items, self.drawings(visit), strict=True)
            ],
            **scale_view(self.task, visit.texts),
            "asks_heard_before": self.asks_heard_before,
        }

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        model = visit.study.models.rating if visit.run.person.model_fingerprint else None
        shown = zip(self.entries(visit), self.drawings(visit), strict=True)
        points = self._point_values()
        rows = []
        for position, (entry, drawing) in enumerate(shown, start=1):
            point = form.one_of(f"rating_{position}", points)
            row = Rating(
                condition=entry.condition,
                item=entry.item,
                page=visit.page.number,
                position=position,
                rating=float(point) if point else math.nan,  # Without one, the check below fails.
                response_ms=form.milliseconds(f"ms_{position}"),
                item_mean=model.item_mean(entry.item) if model else None,
            )
            if self.asks_heard_before:
                row.heard_before = form.one_of(f"heard_{position}", ("yes", "no")) == "yes"
            if entry.condition != INITIAL:
                row.predicted = entry.predicted
                row.shown = entry.shown
                row.unmet = entry.unmet
            if drawing:
                row.shown_low = drawing.shown_low
                row.shown_high = drawing.shown_high
                row.shown_as = drawing.shown_as
            rows.append(row)
        form.check()
        # A rating that an anchor may have swayed must not teach the recommenders.
        visit.run.memory.ratings.update({row.item: row.rating for row in rows if row.shown is None})
        return list(rows)

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        points = self.task.points
        fields = {}
        for position, entry in enumerate(self.entries(visit), start=1):
            fields[f"ms_{position}"] = respondent.milliseconds()
            fields[f"rating_{position}"] = f"{respondent.rate(entry, points, visit):g}"
            if self.asks_heard_before:
                fields[f"heard_{position}"] = "yes" if respondent.rng.random() < 0.1 else "no"
        return fields
