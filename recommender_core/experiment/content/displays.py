"""Rating displays: one template each, from the study's displays/ or the project's."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import Texts
from recommender_core.files.project import current_project
from recommender_core.models.rating.settings import DisplaySettings, RatingTask


class Drawing(NamedTuple):
    """The markup, and what the template set to say what it made of the value."""

    html: Markup
    shown_low: float | None
    shown_high: float | None
    shown_as: str | None


class Display:
    def __init__(self, name: str, folder: Path) -> None:
        own = folder / "displays" / f"{name}.html"
        bundled = current_project() / "rating_displays" / "displays"
        self.path = own if own.is_file() else bundled / own.name
        if not self.path.is_file():
            names = ", ".join(sorted(path.stem for path in bundled.glob("*.html")))
            message = f"There is no display `{name}`. Use one of {names}, or write {own}."
            raise InputError(message, file=folder / "study.toml")
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader([str(own.parent), str(bundled)]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        try:
            self.source = self.path.read_text("utf-8-sig")
            self._template = environment.from_string(self.source)
        except (jinja2.TemplateSyntaxError, UnicodeDecodeError) as error:
            message = f"This is no valid UTF-8 Jinja template: {error}. Correct it."
            raise InputError(message, file=self.path) from None

    def draw(
        self, value: float, texts: Texts, task: RatingTask, settings: DisplaySettings
    ) -> Drawing:
        lowest, highest = task.scale
        labels = texts.labels("ratings.labels")

        def share(rating: float) -> float:
            return (rating - lowest) / (highest - lowest)

        drawn: Any = self._template.make_module(
            {
                "value": value,
                "minimum": lowest,
                "maximum": highest,
                "low": round(max(value - settings.half_width, lowest), 6),
                "high": round(min(value + settings.half_width, highest), 6),
                "threshold": settings.threshold,
                "labels": labels,
                "nearest_label": labels[int(share(value) * (len(labels) - 1) + 0.5)],
                "percent": lambda rating: f"{100 * share(rating):.1f}%",
                "number": lambda rating: texts.number(rating, settings.decimals),
                "plain": texts.number,
                "t": texts.text,
            }
        )
        low, high, word = (getattr(drawn, name, None) for name in Drawing._fields[1:])
        return Drawing(
            Markup(drawn),
            None if low is None else float(low),
            None if high is None else float(high),
            None if word is None else str(word),
        )

    def try_out(self, texts: Texts, task: RatingTask, settings: DisplaySettings) -> None:
        """So that a faulty template stops the launch, and not a participant."""
        try:
            for value in task.points:
                self.draw(value, texts, task, settings)
        except KeyError as key:
            message = f"It needs the text {key}. Add that to texts/{texts.language}.toml."
            raise InputError(message, file=self.path) from None
        except Exception as error:  # A researcher's template may raise anything.
            raise InputError(f"It cannot be drawn: {error}. Correct it.", file=self.path) from None
