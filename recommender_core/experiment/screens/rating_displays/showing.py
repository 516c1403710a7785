"""What every screen shares that shows a predicted rating in one of the displays."""

from collections.abc import Collection, Iterator

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.anchors import ACCURATE, CONTROL, HIGH_ARTIFICIAL, LOW_ARTIFICIAL
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import Defaults, Texts, worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Name
from recommender_core.models.rating.settings import DisplaySettings, RatingTask

MAX_STARS = 10
PREDICTIONS = "debrief.predictions"
"""The key of the passage that tells people that the predictions were not all real."""
_APOLOGY_EN = (
    "They say nothing about you or your taste. We did not tell you earlier, because knowing it "
    "could have changed your answers. We apologise for misleading you."
)
_APOLOGY_DE = (
    "Sie sagen nichts über Sie oder Ihren Geschmack aus. Wir haben das nicht früher gesagt, weil "
    "dieses Wissen Ihre Antworten hätte verändern können. Wir bitten Sie, diese Täuschung zu "
    "entschuldigen."
)
DISPLAY_TEXTS: Defaults = {
    "ratings.prediction": worded(
        "The system’s prediction for you", "Die Vorhersage des Systems für Sie"
    ),
    "displays.out_of": worded("(out of {maximum})", "(von {maximum})"),
    "displays.between": worded("between {low} and {high}", "zwischen {low} und {high}"),
    "displays.mark": worded(
        "A mark on a bar from “{lowest}” to “{highest}”, nearest to “{nearest}”",
        "Eine Markierung auf einem Balken von „{lowest}“ bis „{highest}“, am nächsten bei "
        "„{nearest}“",
    ),
    "displays.band": worded(
        "A band on a bar from “{lowest}” to “{highest}”, around “{nearest}”",
        "Ein Bereich auf einem Balken von „{lowest}“ bis „{highest}“, um „{nearest}“ herum",
    ),
    "displays.stars": worded(
        "About {count} of {maximum} stars", "Etwa {count} von {maximum} Sternen"
    ),
    "displays.thumb_up": worded("Thumb up", "Daumen hoch"),
    "displays.thumb_down": worded("Thumb down", "Daumen runter"),
    PREDICTIONS: worded(
        "**Not all the predictions that you saw were the system’s real ones.** Some had been drawn "
        f"at random, or moved up or down. {_APOLOGY_EN}",
        "**Nicht alle Vorhersagen, die Sie gesehen haben, waren die echten des Systems.** Manche "
        f"waren zufällig gezogen oder nach oben oder unten verschoben. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_perhaps": worded(
        "**Predictions that you saw may not have been the system’s real ones.** This study shows "
        f"predictions that are drawn at random, or moved up or down. {_APOLOGY_EN}",
        "**Vorhersagen, die Sie gesehen haben, waren womöglich nicht die echten des Systems.** "
        "Diese Studie zeigt Vorhersagen, die zufällig gezogen oder nach oben oder unten verschoben "
        f"sind. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_all_altered": worded(
        "**None of the predictions that you saw was the system’s real one.** Each had been drawn "
        f"at random, or moved up or down. {_APOLOGY_EN}",
        "**Keine der Vorhersagen, die Sie gesehen haben, war die echte des Systems.** Jede war "
        f"zufällig gezogen oder nach oben oder unten verschoben. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_all_random": worded(
        "**None of the predictions that you saw was real.** All had been drawn at random. "
        f"{_APOLOGY_EN}",
        "**Keine der Vorhersagen, die Sie gesehen haben, war echt.** Alle waren zufällig gezogen. "
        f"{_APOLOGY_DE}",
    ),
}


class ShowingSettings(DisplaySettings):
    display: Name = "numeric_precise"
    """A template in the study's displays/, or one of the seven."""

    @property
    def conditions(self) -> tuple[str, ...]:
        """The kinds of prediction that the step shows, such as `accurate`."""
        raise NotImplementedError


def passage_on_predictions(kinds: Collection[str], is_certain: bool, texts: Texts) -> str | None:
    """The wording of `debrief.predictions`, by its key, for someone who saw these kinds of them.

    Unless it `is_certain`, they may have seen only some of the kinds. None if nothing was altered.
    """
    seen = set(kinds) - {CONTROL}
    if seen <= {ACCURATE}:
        return None
    if not is_certain:
        variant = "_perhaps"
    elif ACCURATE in seen:
        variant = ""
    elif seen <= {HIGH_ARTIFICIAL, LOW_ARTIFICIAL}:
        variant = "_all_random"
    else:
        variant = "_all_altered"
    return texts.most_exact(PREDICTIONS, PREDICTIONS + variant)


def draw(value: float, turn: Turn, task: RatingTask, settings: ShowingSettings) -> Drawing:
    return turn.study.displays[settings.display].draw(value, turn.texts, task, settings)


def scale_in_words(task: RatingTask) -> str:
    return f"the scale, {task.minimum:g} to {task.maximum:g}"


def display_problems(
    study: Study, task: RatingTask, settings: ShowingSettings
) -> Iterator[Finding]:
    lowest, highest = task.scale
    if 2 * settings.half_width >= highest - lowest:
        yield "half_width", f"Choose less than half of {scale_in_words(task)}."
    if settings.display in ("star_only", "star_numeric") and (lowest < 0 or highest > MAX_STARS):
        yield "display", f"Stars show 0 to {MAX_STARS}. Remove `{settings.display}`."
    if settings.display == "binary" and not lowest < settings.threshold <= highest:
        yield "threshold", f"Choose a value within {scale_in_words(task)}."
    for texts in study.texts.values() if settings.display in study.displays else ():
        try:
            study.displays[settings.display].try_out(texts, task, settings)
        except InputError as error:
            yield "display", str(error)


def display_doubts(task: RatingTask, settings: ShowingSettings) -> Iterator[Finding]:
    middle, eighth = sum(task.scale) / 2, (task.maximum - task.minimum) / 8
    if settings.display == "binary" and abs(settings.threshold - middle) > eighth:
        cause = "The thumb will nearly always point one way"
        yield "threshold", f"{cause}. The scale's middle is {middle:g}."
