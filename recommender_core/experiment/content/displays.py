"""Draw a predicted rating as a number, stars, a bar or whatever else a template makes of it."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from recommender_core.errors import InputError
from recommender_core.experiment.content.templates import template_environment
from recommender_core.experiment.content.texts import Texts
from recommender_core.files.project import current_project
from recommender_core.models.rating.settings import DisplaySettings, RatingTask


class Drawing(NamedTuple):
    """A Drawing is a display's markup for one value, and what the template says that it showed."""

    html: Markup
    shown_low: float | None
    """The lower end of a range, if the display showed one."""
    shown_high: float | None
    shown_as: str | None
    """A word for what was shown, if the display showed no amount, such as a thumb's direction."""


class Display:
    """A Display is one template, from the study's displays/ or else from the project's."""

    def __init__(self, name: str, folder: Path) -> None:
        """Read the display of this name for the study in `folder`, or raise InputError."""
        own = folder / "displays" / f"{name}.html"
        bundled = current_project() / "rating_displays" / "displays"
        self.is_own = own.is_file()
        self.path = own if self.is_own else bundled / own.name
        if not self.path.is_file():
            names = ", ".join(sorted(path.stem for path in bundled.glob("*.html")))
            message = f"There is no display `{name}`. Use one of {names}, or write {own}."
            raise InputError(message, file=folder / "study.toml")
        try:
            self.source = self.path.read_text("utf-8-sig")
            self._template = template_environment([own.parent, bundled]).get_template(own.name)
        except (jinja2.TemplateSyntaxError, UnicodeDecodeError) as error:
            message = f"This is no valid UTF-8 Jinja template: {error}. Correct it."
            raise InputError(message, file=self.path) from None
        self.is_repeatable = not own.parent.is_dir()
        """Whether a value always looks the same. A study's own templates might draw at random."""
        self._passed_trials: list[tuple[Texts, RatingTask, DisplaySettings]] = []

    def draw(
        self, value: float, texts: Texts, task: RatingTask, settings: DisplaySettings
    ) -> Drawing:
        """Draw one value. The manual lists the variables below, so their names must stay."""
        lowest, highest = task.scale
        labels = texts.labels("ratings.labels")

        def share_of_scale(rating: float) -> float:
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
                "nearest_label": labels[int(share_of_scale(value) * (len(labels) - 1) + 0.5)],
                "percent": lambda rating: f"{100 * share_of_scale(rating):.1f}%",
                "number": lambda rating: texts.number(rating, settings.decimals),
                "plain": texts.number,
                "t": texts.text,
            }
        )
        low = getattr(drawn, "shown_low", None)
        high = getattr(drawn, "shown_high", None)
        word = getattr(drawn, "shown_as", None)
        return Drawing(
            Markup(drawn),
            None if low is None else float(low),
            None if high is None else float(high),
            None if word is None else str(word),
        )

    def try_out(self, texts: Texts, task: RatingTask, settings: DisplaySettings) -> None:
        """Draw every point of the scale, so that a fault stops the launch and not a participant."""
        if (texts, task, settings) in self._passed_trials:
            return
        try:
            for value in task.points:
                self.draw(value, texts, task, settings)
        except KeyError as key:
            message = f"It needs the text {key}. Add that to texts/{texts.language}.toml."
            raise InputError(message, file=self.path) from None
        except Exception as error:  # A researcher's template may raise anything.
            raise InputError(f"It cannot be drawn: {error}. Correct it.", file=self.path) from None
        self._passed_trials.append((texts, task, settings))
