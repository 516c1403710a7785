"""Show a predicted rating in one of the displays, and say in the debrief if it was altered.

The steps `anchors` and `price` both use this module.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.anchors import (
    ACCURATE,
    ANCHOR,
    CONTROL,
    FROM_PREDICTION,
    HIGH_ARTIFICIAL,
    HIGH_PERTURBED,
    LOW_ARTIFICIAL,
    LOW_PERTURBED,
    Anchor,
    scale_in_words,
)
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import Defaults, Texts, bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.prose import (
    plain,
    so_many,
)
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.settings import Name
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.rating.settings import DisplaySettings, RatingTask

MAX_STARS = 10
PREDICTIONS = "debrief.predictions"
"""This is the key of the passage that tells people that the predictions were not all real."""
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
    "ratings.prediction": bilingual(
        "The system’s prediction for you", "Die Vorhersage des Systems für Sie"
    ),
    "displays.out_of": bilingual("(out of {maximum})", "(von {maximum})"),
    "displays.between": bilingual("between {low} and {high}", "zwischen {low} und {high}"),
    "displays.mark": bilingual(
        "A mark on a bar from “{lowest}” to “{highest}”, nearest to “{nearest}”",
        "Eine Markierung auf einem Balken von „{lowest}“ bis „{highest}“, am nächsten bei "
        "„{nearest}“",
    ),
    "displays.band": bilingual(
        "A band on a bar from “{lowest}” to “{highest}”, around “{nearest}”",
        "Ein Bereich auf einem Balken von „{lowest}“ bis „{highest}“, um „{nearest}“ herum",
    ),
    "displays.stars": bilingual(
        "About {count} of {maximum} stars", "Etwa {count} von {maximum} Sternen"
    ),
    "displays.thumb_up": bilingual("Thumb up", "Daumen hoch"),
    "displays.thumb_down": bilingual("Thumb down", "Daumen runter"),
    PREDICTIONS: bilingual(
        "**Not all the predictions that you saw were the system’s real ones.** Some had been drawn "
        f"at random, or moved up or down. {_APOLOGY_EN}",
        "**Nicht alle Vorhersagen, die Sie gesehen haben, waren die echten des Systems.** Manche "
        f"waren zufällig gezogen oder nach oben oder unten verschoben. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_perhaps": bilingual(
        "**Predictions that you saw may not have been the system’s real ones.** This study shows "
        f"predictions that are drawn at random, or moved up or down. {_APOLOGY_EN}",
        "**Vorhersagen, die Sie gesehen haben, waren womöglich nicht die echten des Systems.** "
        "Diese Studie zeigt Vorhersagen, die zufällig gezogen oder nach oben oder unten verschoben "
        f"sind. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_all_altered": bilingual(
        "**None of the predictions that you saw was the system’s real one.** Each had been drawn "
        f"at random, or moved up or down. {_APOLOGY_EN}",
        "**Keine der Vorhersagen, die Sie gesehen haben, war die echte des Systems.** Jede war "
        f"zufällig gezogen oder nach oben oder unten verschoben. {_APOLOGY_DE}",
    ),
    f"{PREDICTIONS}_all_random": bilingual(
        "**None of the predictions that you saw was real.** All had been drawn at random. "
        f"{_APOLOGY_EN}",
        "**Keine der Vorhersagen, die Sie gesehen haben, war echt.** Alle waren zufällig gezogen. "
        f"{_APOLOGY_DE}",
    ),
}


_DISPLAYS_IN_WORDS = {
    "binary": "a thumb, pointing up for a value of {threshold:g} or more and down otherwise",
    "graphic_precise": "a mark on a bar between the two ends of the scale, with no number",
    "graphic_vague": (
        "a band from {half_width:g} below the value to {half_width:g} above it, on a bar between "
        "the two ends of the scale, with no number"
    ),
    "numeric_precise": "a number",
    "numeric_vague": (
        "a range of numbers, from {half_width:g} below the value to {half_width:g} above it"
    ),
    "star_numeric": "partly filled stars, together with the number",
    "star_only": "partly filled stars, with no number",
}


class PredictionSettings(DisplaySettings):
    """These are the settings of any step that shows predicted ratings."""

    display: Name = "numeric_precise"
    """This names a template in the study's displays/, or one of the seven that are built in."""

    @property
    def conditions(self) -> tuple[str, ...]:
        """The kinds of prediction that the step shows, such as `accurate`."""
        raise NotImplementedError

    def display_facts(self, n: Narrator) -> Facts:
        """Say how a predicted rating is drawn."""
        t = n.tense
        is_built_in = n.materials is None or self.display not in n.materials.own_displays
        looks = _DISPLAYS_IN_WORDS.get(self.display) if is_built_in else None
        if looks:
            looks = looks.format(threshold=self.threshold, half_width=self.half_width)
            facts: Facts = {"display": f"The predicted rating {t.is_} shown as {looks}."}
        else:
            facts = {
                "display": f"The predicted rating {t.is_} drawn by the display "
                f"“{plain(self.display)}”.",
                "half_width": Unremarkable(
                    f"A range {t.extends} {self.half_width:g} to each side."
                ),
                "threshold": Unremarkable(f"The display's threshold {t.is_} {self.threshold:g}."),
            }
        rounding = so_many(self.decimals, "decimal") if self.decimals else "whole numbers"
        facts["decimals"] = f"Predicted ratings {t.are} rounded to {rounding} before being shown."
        return facts


def anchor_in_words(
    condition: str, high: tuple[float, float], low: tuple[float, float], perturbation: float
) -> str:
    """Complete "An item is rated …" for one condition, given the ranges of artificial values."""
    if condition == CONTROL:
        return "without any prediction"
    if condition in (HIGH_ARTIFICIAL, LOW_ARTIFICIAL):
        start, end = high if condition == HIGH_ARTIFICIAL else low
        return f"beside a value drawn at random between {start:g} and {end:g}"
    shifts = {HIGH_PERTURBED: f" plus {perturbation:g}", LOW_PERTURBED: f" minus {perturbation:g}"}
    return f"beside the true prediction{shifts.get(condition, '')}"


def predict_ratings(
    model: RatingModel, ratings: Mapping[str, float], items: Sequence[str]
) -> dict[str, float]:
    """Predict each item's rating for a person who has given these ratings."""
    return dict(zip(items, model.predict(ratings, items).round(6).tolist(), strict=True))


def remember_anchors(visit: PageVisit, anchors: Sequence[Anchor]) -> None:
    """Keep the step's anchors in its state, and note them for later steps and for the debrief."""
    visit.state["anchors"] = [list(anchor) for anchor in anchors]
    visit.note_drawn(anchor.item for anchor in anchors)
    visit.run.memory.anchors_dealt[visit.name] = sorted({anchor.condition for anchor in anchors})
    visit.run.person.anchors_unmet += sum(1 for anchor in anchors if anchor.unmet)


def draw_prediction(
    value: float, visit: PageVisit, task: RatingTask, settings: PredictionSettings
) -> Drawing:
    """Draw a value in the step's display.

    Call it in `prepare` and keep the result. What is stored is then what was shown, even if the
    display is edited while the page is open.
    """
    return visit.study.displays[settings.display].draw(value, visit.texts, task, settings)


def display_problems(
    study: Study, task: RatingTask, settings: PredictionSettings
) -> Iterator[Finding]:
    """Check that the step's display suits the rating scale, and can be drawn in each language."""
    lowest, highest = task.scale
    if 2 * settings.half_width >= highest - lowest:
        yield "half_width", f"Choose less than half of {scale_in_words(task.scale)}."
    if settings.display in ("star_only", "star_numeric") and (lowest < 0 or highest > MAX_STARS):
        yield "display", f"Stars show 0 to {MAX_STARS}. Remove `{settings.display}`."
    if settings.display == "binary" and not lowest < settings.threshold <= highest:
        yield "threshold", f"Choose a value within {scale_in_words(task.scale)}."
    if settings.display in study.displays:
        for texts in study.texts.values():
            try:
                study.displays[settings.display].try_out(texts, task, settings)
            except InputError as error:
                yield "display", str(error)


def display_doubts(task: RatingTask, settings: PredictionSettings) -> Iterator[Finding]:
    """Warn of a thumb that turns far from the middle of the scale."""
    middle = sum(task.scale) / 2
    eighth = (task.maximum - task.minimum) / 8
    if settings.display == "binary" and abs(settings.threshold - middle) > eighth:
        cause = "The thumb will nearly always point one way"
        yield "threshold", f"{cause}. The scale's middle is {middle:g}."


def passage_on_predictions(kinds: Collection[str], is_certain: bool, texts: Texts) -> str | None:
    """Return the key of the debrief's passage for someone who saw these kinds of prediction.

    Unless `is_certain`, they may have seen only some of the kinds. If nothing was altered, there is
    no passage.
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


def shown_measure(step: str, conditions: Collection[str]) -> Measure:
    """Return the measure of the value beside each item. An item without an anchor has none."""
    is_derived = not FROM_PREDICTION.isdisjoint(conditions)
    return Measure(
        name=f"{step}.shown",
        step=step,
        per_item=True,
        set_by=ANCHOR,
        derived_from=predicted_measure(step).name if is_derived else None,
        meaning="The predicted rating given to the display",
    )


def predicted_measure(step: str) -> Measure:
    """Return the measure of each item's true prediction, whether or not it was shown."""
    meaning = "The model's true prediction"
    return Measure(name=f"{step}.predicted", step=step, per_item=True, meaning=meaning)
