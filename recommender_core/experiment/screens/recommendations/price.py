"""Willingness to pay for each item, perhaps beside a predicted rating, perhaps for real money.

After Adomavicius, Bockstedt, Curley and Zhang (2018).
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from markupsafe import Markup

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import currency_code
from recommender_core.experiment.plan.plan import Measure, flat
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.experiment.records import EXPERIMENT, Condition, Measurement, Row
from recommender_core.experiment.screens.asked import Section
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Ask
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.rating_displays import showing
from recommender_core.experiment.screens.recommendations import (
    bdm,
    listing,
    money,
    picking,
    price_anchors,
)
from recommender_core.experiment.screens.recommendations.price_anchors import ANCHOR
from recommender_core.experiment.screens.recommendations.price_settings import TEXTS, PriceSettings
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.turn import Page, Turn
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.models.choice.choice_sets import sample
from recommender_core.models.rating.settings import RatingTask

RULE = "rule"
PRICES = "prices"
OUTCOME = "outcome"
SECONDS_PER_PRICE = 5
SECONDS_FOR_RULE = 60
_STEPS_WITH_LISTS = ("list", "compare", "ranking")


class PriceScreen(AskingScreen[PriceSettings]):
    type = "price"
    settings_model = PriceSettings
    host = "recommendations/Suggestions"
    template = "recommendations/Price.html"
    follows_factor = ("display",)
    cosmetic = ("half_width", "threshold", "decimals")
    rewords = {name: f"price.{name}" for name in ("title", "intro", "question", "delivery")}
    defaults = TEXTS

    @cached_property
    def task(self) -> RatingTask:
        return rating_task(self.plan)

    @property
    def _parts(self) -> tuple[str, ...]:
        return (RULE, PRICES, OUTCOME) if self.settings.paid else (PRICES,)

    @property
    def pages(self) -> int:
        return len(self._parts)

    @property
    def currency(self) -> str:
        """That of the amounts and the bonus, as a code such as USD where the sign tells it."""
        return currency_code(self.settings.currency)

    def shows_items_on(self, page: Page) -> bool:
        """Whether someone on this page has seen the items, and not yet only the rule."""
        return self._parts[page.index] != RULE

    @property
    def needs(self) -> frozenset[str]:
        needs = ["ratings", RATING_MODEL] if self.settings.needs_predictions else []
        return frozenset([*needs, f"step {self.settings.of}"] if self._has_list else needs)

    @property
    def _has_list(self) -> bool:
        steps = flat(self.plan.steps)
        return any(s.name == self.settings.of and s.type in _STEPS_WITH_LISTS for s in steps)

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name, per_item=True) for name in self.settings.ask_each]

    @property
    def items_shown(self) -> int:
        return 0 if self.settings.of else self.settings.items

    @cached_property
    def _sequence(self) -> Sequence:
        return Sequence(self.plan, EXPERIMENT)

    @property
    def _first_repeat(self) -> PlacedStep:
        return next(placed for placed in self._sequence.placed if placed.step.name == self.name)

    def _sources(self, placed: PlacedStep) -> list[PlacedStep]:
        """The list of this repeat, if both steps repeat alike. Otherwise that of every repeat."""
        return [
            other
            for other in self._sequence.placed
            if other.step.name == self.settings.of
            and (other.for_each != placed.for_each or other.repeat == placed.repeat)
        ]

    @property
    def items_shown_again(self) -> int:
        if not self._has_list:
            return 0
        sequence = self._sequence
        variants = [sequence.variants(source.step) for source in self._sources(self._first_repeat)]
        return sum(max(screen.items_shown for screen in screens) for screens in variants)

    def _lacks_list_in_a_repeat(self) -> bool:
        own = self._first_repeat
        source = self._sources(own)[0]
        for factor in own.for_each if source.for_each == own.for_each else ():
            levels = self.plan.within[factor]
            if set(own.step.when.get(factor, levels)) - set(source.step.when.get(factor, levels)):
                return True
        return False

    @property
    def further_seconds(self) -> float:
        prices = self.items_shown + self.items_shown_again
        return SECONDS_PER_PRICE * prices + SECONDS_FOR_RULE * self.settings.paid

    @property
    def items_avoid(self) -> str | None:
        return None if self.settings.of else "shown"

    @property
    def displays(self) -> list[str]:
        return [self.settings.display] if self.settings.shows_ratings else []

    @property
    def disclosures(self) -> list[str]:
        return [showing.PREDICTIONS] if self.settings.alters_ratings else []

    @property
    def _varied(self) -> dict[str, tuple[str, ...]]:
        return {ANCHOR: self.settings.conditions} if self.settings.conditions else {}

    def measures(self, study: Study) -> Iterator[Measure]:
        meanings = {"price": f"The most that the person would pay, in {self.settings.currency}"}
        if self.settings.shows_ratings:
            meanings["shown"] = "The predicted rating given to the display"
        if self.settings.needs_predictions:
            meanings["predicted"] = "The model's true prediction"
        for name, meaning in meanings.items():
            yield Measure(
                name=f"{self.name}.{name}",
                step=self.name,
                per_item=True,
                varied=self._varied,
                meaning=meaning,
            )
        if self.settings.paid:
            meaning = "Whether both examples of the rule were answered rightly at once"
            yield picking.yes_or_no(self.name, "understood", meaning)

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        return measure.model_copy(update={"varied": self._varied})

    def playback_measures(self, study: Study) -> Iterator[Measure]:
        return (self.answer_measure(m, None) for m in super().playback_measures(study))

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        if settings.of and not self._has_list:
            lists = [s.name for s in flat(self.plan.steps) if s.type in _STEPS_WITH_LISTS]
            cure = f"Name one of: {', '.join(lists)}." if lists else "Write `items` instead."
            yield "of", f"`{settings.of}` is no step that shows a list. {cure}"
        if self._has_list and self._lacks_list_in_a_repeat():
            yield "of", f"Some repeats skip `{settings.of}`. Give this step the same `when`."
        factor = self.plan.factors.get(ANCHOR)
        if factor and settings.conditions and settings.conditions[0] not in factor.levels:
            yield "anchors", f"The tables call these `{ANCHOR}`, and so is a factor. Rename it."
        if settings.shows_ratings:
            yield from price_anchors.anchor_problems(settings, self.task)
            yield from showing.display_problems(study, self.task, settings)

    def doubts(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        count = self.items_shown + self.items_shown_again
        if 0 < count < len(settings.conditions):
            yield "anchors", f"With {count} item(s), nobody meets all of these. Add items."
        if settings.shows_ratings:
            yield from showing.display_doubts(self.task, settings)
        if not self.place.levels_of.get("anchors"):
            for key in (key for key in settings.idle_settings if key not in self.plan.factors):
                yield key, "It has no effect with these `anchors`. Remove it."
        if not settings.paid and not self.place.levels_of.get("paid"):
            for key in sorted(settings.model_fields_set & {"endowment", "delivery"}):
                yield key, "It has no effect without paid = true. Remove it."

    def describe(self) -> str:
        settings = self.settings
        items = f"each item of {settings.of}" if settings.of else f"{settings.items} random items"
        text = f"stating a price of up to {settings.maximum:g} {settings.currency} for {items}"
        if settings.shows_ratings:
            text += f", beside a predicted rating ({', '.join(settings.conditions)})"
        if settings.paid:
            text += ", with one purchase for real money (Becker-DeGroot-Marschak)"
        return text

    def prepare(self, turn: Turn) -> None:
        if "anchors" in turn.state:
            return
        settings = self.settings
        items = self._listed_items(turn) if settings.of else self._random_items(turn)
        predictions = {}
        if settings.needs_predictions:
            model = turn.study.models.rating
            assert model is not None
            predicted = model.predict(turn.run.memory.ratings, items).round(6).tolist()
            predictions = dict(zip(items, predicted, strict=True))
        rng = turn.rng("anchors")
        anchors = price_anchors.deal_anchors(items, predictions, settings, self.task, rng)
        turn.state["anchors"] = [list(anchor) for anchor in anchors]
        # Drawn now and kept, so that what is stored is what was shown, whatever is edited.
        turn.state["drawings"] = [self._drawing(anchor, turn) for anchor in anchors]
        turn.run.memory.anchors_dealt[turn.name] = sorted({anchor.condition for anchor in anchors})
        turn.run.person.anchors_unmet += sum(anchor.unmet for anchor in anchors)
        turn.note_drawn(items)

    def _listed_items(self, turn: Turn) -> list[str]:
        drawn = [
            turn.run.memory.items_by_step.get(source.name, [])
            for source in self._sources(turn.page.placed)
        ]
        return list(dict.fromkeys(item for items in drawn for item in items))

    def _random_items(self, turn: Turn) -> list[str]:
        shown = listing.shown_earlier(turn)
        unseen = [item for item in turn.study.catalogue.pool(RECOMMENDATION) if item not in shown]
        return sample(unseen, self.settings.items, turn.rng())

    def _drawing(self, anchor: Anchor, turn: Turn) -> str:
        if anchor.shown is None:
            return ""
        return str(showing.draw(anchor.shown, turn, self.task, self.settings).html)

    def _part(self, turn: Turn) -> str:
        return self._parts[turn.page.index]

    def _anchors(self, turn: Turn) -> list[Anchor]:
        return [Anchor(*stored) for stored in turn.state["anchors"]]

    def _money(self, turn: Turn, **cents: int) -> dict[str, str]:
        currency = self.settings.currency
        return {name: money.written(value, currency, turn.texts) for name, value in cents.items()}

    def sections(self, turn: Turn) -> list[Section]:
        if self._part(turn) != PRICES:
            return []
        return [
            Section(name, turn.study.questionnaires[name], anchor.item)
            for anchor in self._anchors(turn)
            for name in self.settings.ask_each
        ]

    def view(self, turn: Turn) -> dict[str, Any]:
        settings, state, part = self.settings, turn.state, self._part(turn)
        amounts = self._money(
            turn,
            minimum=0,
            lowest=1,
            maximum=settings.maximum_cents,
            endowment=settings.endowment_cents,
        )
        view = super().view(turn) | {"part": part, "amounts": amounts, "paid": settings.paid}
        if part == RULE:
            examples = bdm.examples(settings.maximum_cents)
            return view | {
                "examples": {f: self._money(turn, **e._asdict()) for f, e in examples.items()},
                "options": bdm.CHECK_OPTIONS,
                "retry": "understood" in state,
            }
        if part == OUTCOME:
            deal = bdm.Deal(*state["deal"])
            bonus = settings.endowment_cents - deal.cost
            return view | {
                "drawn_item": turn.study.catalogue.title(state["item"], turn.texts.language),
                "deal": self._money(turn, bonus=bonus, **deal._asdict()),
                "bought": deal.is_bought,
            }
        items = [turn.item_view(anchor.item) for anchor in self._anchors(turn)]
        return view | {
            "entries": list(zip(items, map(Markup, state["drawings"]), strict=True)),
            "currency": settings.currency,
            "currency_first": turn.texts.text("price.money").startswith("{currency}"),
        }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        if self._part(turn) == RULE:
            return self._accept_examples(turn, form)
        if self._part(turn) == PRICES:
            return self._accept_prices(turn, form)
        form.check()
        return []

    def _accept_examples(self, turn: Turn, form: Form) -> list[Row]:
        """The first answers are recorded. After them, a wrong one is told the right one."""
        is_first = "understood" not in turn.state
        is_right = True
        for field, example in bdm.examples(self.settings.maximum_cents).items():
            if form.one_of(field, bdm.CHECK_OPTIONS) != example.right_answer:
                is_right = False
                if not is_first:
                    amounts = self._money(turn, **example._asdict())
                    answer = turn.texts.text(f"price.check.{example.right_answer}", **amounts)
                    form.complain(field, "price.check.answer", answer=answer)
        form.check()
        turn.state["understood"] = is_right
        return [Measurement(measure="understood", value=float(is_right))] if is_first else []

    def is_settled(self, turn: Turn) -> bool:
        return self._part(turn) != RULE or turn.state["understood"]

    def _accept_prices(self, turn: Turn, form: Form) -> list[Row]:
        anchors = self._anchors(turn)
        stated = {
            anchor.item: self._read_cents(f"price_{position}", turn, form)
            for position, anchor in enumerate(anchors, start=1)
        }
        rows = super().accept(turn, form)
        for position, anchor in enumerate(anchors, start=1):
            values = {"price": stated[anchor.item] / 100, "position": float(position)}
            if anchor.shown is not None:
                values["shown"] = anchor.shown
            if self.settings.needs_predictions:
                values["predicted"] = anchor.predicted
            rows += [Measurement(measure=m, item=anchor.item, value=v) for m, v in values.items()]
            if self.settings.conditions:
                rows.append(Condition(factor=ANCHOR, level=anchor.condition, item=anchor.item))
        return rows + self._purchase(stated, turn) if self.settings.paid else rows

    def _read_cents(self, field: str, turn: Turn, form: Form) -> int:
        maximum = self.settings.maximum_cents
        cents = money.typed_cents(form.raw(field, required=True), self.settings.currency)
        if cents is None or cents > maximum:
            bounds = self._money(turn, minimum=0, maximum=maximum)
            form.complain(field, "price.not_an_amount", **bounds)
        return cents or 0

    def _purchase(self, stated: dict[str, int], turn: Turn) -> list[Row]:
        """Stored with the prices, so that the bonus is known even if the outcome is never read."""
        item, deal = bdm.draw(stated, self.settings.maximum_cents, turn.rng("purchase"))
        turn.state.update(item=item, deal=list(deal))
        return [
            Measurement(measure="drawn_price", item=item, value=deal.drawn / 100),
            Measurement(measure="bought", item=item, value=float(deal.is_bought)),
            Measurement(measure="bonus", value=(self.settings.endowment_cents - deal.cost) / 100),
        ]

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        if self._part(turn) == RULE:
            understands = "understood" in turn.state or who.understands(1, 2)
            return {
                field: example.right_answer if understands else bdm.PAYS_STATED
                for field, example in bdm.examples(self.settings.maximum_cents).items()
            }
        fields = super().simulate(turn, who)
        if self._part(turn) == PRICES:
            for position, anchor in enumerate(self._anchors(turn), start=1):
                fields[f"price_{position}"] = f"{who.pay(anchor, self.settings.maximum, turn):.2f}"
        return fields
