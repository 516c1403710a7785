"""Let people like, dislike or rate the items of a list, and let the recommenders learn from that.

A step's state keeps the page's `reactions` by item: `like`, `dislike` or a rating. With a display
it also keeps each item's `predictions`, as the value and its drawing.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import ACCURATE
from recommender_core.experiment.content.texts import Defaults, bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.records import Measurement
from recommender_core.experiment.run import DISLIKE, LIKE, PASSED, Memory
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.picks import yes_or_no_measure
from recommender_core.experiment.screens.parts.predictions import (
    PredictionSettings,
    display_problems,
    draw_prediction,
)
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.files.settings import Distinct, Name, OneOrMore
from recommender_core.models.rating.settings import DisplaySettings, RatingTask

RATE = "rate"
REACT = "react"
"""This is the kind of the action that sets or clears an item's reaction."""
LIKES = "likes"
"""A step that teaches by reactions `provides` this."""
Reaction = str | float
"""A Reaction is LIKE, DISLIKE or a rating."""
REACTION_TEXTS: Defaults = {
    "reactions.like": bilingual("Like", "Gefällt mir"),
    "reactions.dislike": bilingual("Dislike", "Eher nicht"),
    "reactions.how.like": bilingual(
        "Please mark those that you like.", "Bitte markieren Sie, was Ihnen gefällt."
    ),
    "reactions.how.dislike": bilingual(
        "Please mark those that you do not like.", "Bitte markieren Sie, was Ihnen nicht gefällt."
    ),
    "reactions.how.dislike_like": bilingual(
        "Please mark those that you like, and those that you do not.",
        "Bitte markieren Sie, was Ihnen gefällt und was nicht.",
    ),
    "reactions.how.rate": bilingual(
        "Please rate those that you can judge.", "Bitte bewerten Sie, was Sie einschätzen können."
    ),
    "reactions.at_least": bilingual(
        "Please answer for at least {count} of them.",
        "Bitte antworten Sie bei mindestens {count} davon.",
    ),
}


class ReactionSettings(PredictionSettings, ItemSettings):
    """These are the settings of any step whose items can be liked, disliked or rated."""

    react: Annotated[tuple[Literal["like", "dislike", "rate"], ...], Distinct, OneOrMore] = ()
    """Each item has these buttons: `like`, `dislike` or both, or else the scale of `rate`."""
    at_least: int = Field(0, ge=0, le=300)
    """So many items need a reaction before the person can go on."""
    display: Name | Literal[""] = ""
    """With `rate`, each item's predicted rating stands beside its scale, in this display."""
    learn: bool | None = None
    """Whether the profile learns from the step. By default from reactions, and picks in rounds."""

    @model_validator(mode="after")
    def _check_that_reactions_fit(self) -> Self:
        if RATE in self.react and len(self.react) > 1:
            raise ValueError("An item is either rated, or liked and disliked. Change `react`.")
        if self.display and RATE not in self.react:
            raise ValueError('A `display` stands beside a rating. Add react = "rate".')
        if self.at_least and not self.react:
            raise ValueError("`at_least` counts reactions. Add `react`, or remove it.")
        return self

    @property
    def conditions(self) -> tuple[str, ...]:
        return (ACCURATE,) if self.display else ()

    @property
    def learns_reactions(self) -> bool:
        return bool(self.react) and self.learn is not False

    @property
    def provides(self) -> tuple[str, ...]:
        return (LIKES,) if self.learns_reactions else ()

    @property
    def reaction_needs(self) -> frozenset[str]:
        return frozenset([RATING_MODEL] if self.display else [])

    def reaction_facts(self, n: Narrator) -> Facts:
        """Say how people can react to the items, and whether that teaches the recommenders."""
        t = n.tense
        if not self.react:
            return {"react": Unremarkable(f"The {n.items} {t.have} no buttons for feedback.")}
        task = rating_task(n.plan)
        how = f"{' or '.join(sorted(self.react, reverse=True))} each {n.item}"
        if RATE in self.react:
            how += f" from {task.minimum:g} to {task.maximum:g}"
        how += f", and {t.have} to do so for at least {self.at_least}" if self.at_least else ""
        facts: Facts = {
            "react": f"Participants {t.can} {how}.",
            "learn": f"These reactions {t.enter} the profile behind their later lists.",
        }
        if not self.learns_reactions:
            facts["learn"] = f"These reactions {t.have} no effect on later lists."
        if self.display:
            facts |= self.display_facts(n)
        elif RATE in self.react:
            facts["display"] = Unremarkable(f"No predicted rating {t.is_} shown.")
        return facts

    def reaction_problems(self, study: Study, most_items: int) -> Iterator[Finding]:
        if self.at_least > most_items:
            yield "at_least", f"The page has only {most_items} items. Lower it."
        if self.display:
            yield from display_problems(study, rating_task(study.plan), self)

    @property
    def idle_display_settings(self) -> list[str]:
        """The settings of a display that are written, though there is no display."""
        written = self.model_fields_set & DisplaySettings.model_fields.keys()
        return [] if self.display else sorted(written)

    def reaction_values(self, plan: Plan) -> dict[str, Reaction]:
        """Return the reaction that each value of an item's field stands for."""
        if RATE in self.react:
            return {f"{point:g}": point for point in rating_task(plan).points}
        return {name: name for name in (LIKE, DISLIKE) if name in self.react}


def reaction_field(number: int) -> str:
    """Return the name of the field for the page's item with this number."""
    return f"react_{number}"


def as_field_value(reaction: Reaction | None) -> str:
    return f"{reaction:g}" if isinstance(reaction, int | float) else reaction or ""


def read_reaction(form: Form, field: str, values: Mapping[str, Reaction]) -> Reaction | None:
    """Return the reaction in a field. An item that stands on two lists has the field twice."""
    given = set(form.raw(field).split("|")) - {""}
    if len(given) > 1 or not given <= values.keys():
        form.complain(field, "errors.invalid")
        return None
    return values[given.pop()] if given else None


def note_predictions(
    visit: PageVisit, items: Sequence[str], task: RatingTask, settings: ReactionSettings
) -> None:
    """Predict and draw the rating of those items that have no prediction on this page yet."""
    model, predictions = visit.study.models.rating, visit.state.setdefault("predictions", {})
    assert model is not None
    new, profile = [item for item in items if item not in predictions], visit.run.profile
    values = model.predict(profile.ratings, new, profile.leanings).tolist()
    for item, predicted in zip(new, values, strict=True):
        shown = round(min(max(predicted, task.minimum), task.maximum), settings.decimals)
        predictions[item] = [shown, draw_prediction(shown, visit, task, settings).html]


def teach(
    memory: Memory, reactions: Mapping[str, Reaction], passed: Iterable[str], task: RatingTask
) -> None:
    """Add a page's reactions to what the recommenders know. `passed` could have been liked."""
    for item in passed:
        memory.reactions.setdefault(item, PASSED)
    for item, reaction in reactions.items():
        if isinstance(reaction, str):
            memory.reactions[item] = reaction
        else:
            share = (reaction - task.minimum) / (task.maximum - task.minimum)
            memory.ratings[item] = reaction
            memory.list_ratings[item] = round(2 * share - 1, 6)


def reaction_measures(step: str, settings: ReactionSettings) -> Iterator[Measure]:
    """Yield the measures of each item's reaction, and the number of likes."""
    if LIKE in settings.react:
        yield yes_or_no_measure(step, "liked", "Whether the item was liked", per_item=True)
        yield Measure(name=f"{step}.likes", step=step, meaning="How many of the items were liked")
    if DISLIKE in settings.react:
        yield yes_or_no_measure(step, "disliked", "Whether the item was disliked", per_item=True)
    if RATE in settings.react:
        yield yes_or_no_measure(step, "rated", "Whether the item was rated", per_item=True)
        yield Measure(
            name=f"{step}.rating", step=step, per_item=True, meaning="The person's rating"
        )
    if settings.display:
        meaning = "The predicted rating given to the display"
        yield Measure(name=f"{step}.shown", step=step, per_item=True, meaning=meaning)


def reaction_rows(
    visit: PageVisit, listed: Collection[str], replaced: Collection[str], offered: Collection[str]
) -> list[Measurement]:
    """Return the values of `reaction_measures` for one list, and for items that it has replaced."""
    reactions, predictions = visit.state.get("reactions", {}), visit.state.get("predictions", {})
    rows = []
    for item in (*listed, *replaced):
        reaction = reactions.get(item)
        values = {f"{name}d": reaction == name for name in (LIKE, DISLIKE) if name in offered}
        if RATE in offered:
            values["rated"] = reaction is not None
        if RATE in offered and reaction is not None:
            values["rating"] = reaction
        if item in predictions:
            values["shown"], _ = predictions[item]
        rows += [Measurement(measure=key, item=item, value=float(v)) for key, v in values.items()]
    if LIKE in offered:
        likes = sum(reactions.get(item) == LIKE for item in listed)
        rows.append(Measurement(measure="likes", value=float(likes)))
    return rows
