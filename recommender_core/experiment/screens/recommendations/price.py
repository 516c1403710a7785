"""Ask what the participant would pay for each item, perhaps beside a rating, perhaps for real.

The design is that of Adomavicius, Bockstedt, Curley and Zhang (2018). With real money the step has
three pages: the rule of the purchase with two examples, the prices, and the outcome of the draw.
Otherwise it has only the prices. The settings are in `price_settings.py`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from markupsafe import Markup

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import (
    ACCURATE,
    ANCHOR,
    CONTROL,
    HIGH_PERTURBED,
    LOW_PERTURBED,
    Anchor,
)
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import currency_code
from recommender_core.experiment.plan.plan import ROUND, Measure
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.plan.timeline import PlacedStep, repeats_meant
from recommender_core.experiment.records import EXPERIMENT, Condition, Measurement, Row
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.list_pages import ListPageScreen
from recommender_core.experiment.screens.parts.picks import yes_or_no_measure
from recommender_core.experiment.screens.parts.predictions import (
    DISPLAY_TEXTS,
    display_doubts,
    display_problems,
    draw_prediction,
    predict_ratings,
    predicted_measure,
    remember_anchors,
    shown_measure,
)
from recommender_core.experiment.screens.parts.purchase import (
    EXAMPLE_OPTIONS,
    PAYS_STATED,
    PURCHASE_TEXTS,
    Deal,
    draw_deal,
    example_deals,
    format_cents,
    parse_cents,
)
from recommender_core.experiment.screens.parts.question import Section
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.rating_pages import RatingPagesScreen
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.recommendations.price_settings import (
    PriceSettings,
    steps_with_lists,
)
from recommender_core.experiment.screens.screen import ItemUse
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.visit import Page, PageVisit
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.models.random_draws import sample
from recommender_core.models.rating.settings import RatingTask

RULE_PAGE = "rule"
PRICES_PAGE = "prices"
OUTCOME_PAGE = "outcome"
SECONDS_PER_PRICE = 5
SECONDS_FOR_RULE = 60


class PriceScreen(ScreenWithQuestions[PriceSettings]):
    """A PriceScreen asks for an amount under each item.

    Its state holds the items' `anchors` and `drawings`. With real money it also holds whether the
    examples were `understood`, and the drawn `item` with its `deal`.
    """

    type = "price"
    settings_model = PriceSettings
    host = "recommendations/Suggestions"
    template = "recommendations/Price.html"
    text_settings = {name: f"price.{name}" for name in ("title", "intro", "question", "delivery")}
    editable_midway = ("half_width", "threshold", "decimals")
    defaults = {
        **DISPLAY_TEXTS,
        **PURCHASE_TEXTS,
        "ratings.labels": RatingPagesScreen.defaults["ratings.labels"],
        "price.title": bilingual("What would you pay?", "Was würden Sie zahlen?"),
        "price.intro": bilingual(
            "For each entry, please state the most that you would pay, from {minimum} to "
            "{maximum}.",
            "Bitte geben Sie für jeden Eintrag an, wie viel Sie höchstens dafür zahlen würden, von "
            "{minimum} bis {maximum}.",
        ),
        "price.imagined": bilingual(
            "You will not really buy anything.", "Sie kaufen dabei nichts wirklich."
        ),
        "price.question": bilingual(
            "The most that you would pay", "So viel würden Sie höchstens zahlen"
        ),
        "price.money": bilingual("{currency}{amount}", "{amount}\N{NO-BREAK SPACE}{currency}"),
        "price.not_an_amount": bilingual(
            "Please enter an amount from {minimum} to {maximum}, with at most two decimals.",
            "Bitte geben Sie einen Betrag von {minimum} bis {maximum} ein, mit höchstens zwei "
            "Nachkommastellen.",
        ),
    }

    @cached_property
    def task(self) -> RatingTask:
        """The study's rating scale."""
        return rating_task(self.plan)

    @property
    def currency(self) -> str:
        """The currency, as a code such as USD if the sign tells it."""
        return currency_code(self.settings.currency)

    @property
    def _page_kinds(self) -> tuple[str, ...]:
        return (RULE_PAGE, PRICES_PAGE, OUTCOME_PAGE) if self.settings.paid else (PRICES_PAGE,)

    @property
    def pages(self) -> int:
        return len(self._page_kinds)

    def _kind_of(self, page: Page) -> str:
        return self._page_kinds[page.index]

    def shows_items_on(self, page: Page) -> bool:
        """Say whether someone on this page has seen the items, and not yet only the rule."""
        return self._kind_of(page) != RULE_PAGE

    # Drawing the items and their anchors.

    def prepare(self, visit: PageVisit) -> None:
        if "anchors" in visit.state:
            return
        settings = self.settings
        items = self._listed_items(visit) if settings.of else self._random_items(visit)
        predictions = {}
        if settings.needs_predictions:
            model = visit.study.models.rating
            assert model is not None
            predictions = predict_ratings(model, visit.run.memory.ratings, items)
        conditions = settings.conditions or (CONTROL,)
        dealer = settings.dealer(self.task)
        anchors = dealer.deal_evenly(items, predictions, conditions, visit.rng("anchors"))
        remember_anchors(visit, anchors)
        visit.state["drawings"] = [self._draw(anchor, visit) for anchor in anchors]

    def _listed_items(self, visit: PageVisit) -> list[str]:
        items = []
        for source in self._source_steps(visit.page.placed):
            items += visit.run.memory.items_by_step.get(source.name, [])
        return list(dict.fromkeys(items))

    def _random_items(self, visit: PageVisit) -> list[str]:
        seen = visit.items_of_other_steps()
        unseen = [item for item in visit.study.catalogue.pool(RECOMMENDATION) if item not in seen]
        return sample(unseen, self.settings.items, visit.rng())

    def _draw(self, anchor: Anchor, visit: PageVisit) -> str:
        if anchor.shown is None:
            return ""
        return str(draw_prediction(anchor.shown, visit, self.task, self.settings).html)

    @cached_property
    def _sequence(self) -> Sequence:
        return Sequence(self.plan, EXPERIMENT)

    def _source_steps(self, placed: PlacedStep) -> list[PlacedStep]:
        """Return the repeats of the step `of` whose lists are priced in this repeat."""
        assert self.settings.of is not None
        return repeats_meant(self._sequence.placed, self.settings.of, placed)

    # On the pages.

    def _anchors_on_page(self, visit: PageVisit) -> list[Anchor]:
        if self._kind_of(visit.page) != PRICES_PAGE:
            return []
        return [Anchor(*stored) for stored in visit.state["anchors"]]

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return [anchor.item for anchor in self._anchors_on_page(visit)]

    def sections(self, visit: PageVisit) -> list[Section]:
        return [
            Section(name, visit.study.questionnaires[name], item)
            for item in self.items_on_page(visit)
            for name in self.settings.ask_each
        ]

    def _as_money(self, visit: PageVisit, **cents: int) -> dict[str, str]:
        """Write each amount as the participant reads it, to fill the gap of the same name."""
        currency = self.settings.currency
        return {name: format_cents(value, currency, visit.texts) for name, value in cents.items()}

    def view(self, visit: PageVisit) -> dict[str, Any]:
        settings, state = self.settings, visit.state
        kind = self._kind_of(visit.page)
        amounts = self._as_money(
            visit,
            minimum=0,
            lowest=1,
            maximum=settings.maximum_cents,
            endowment=settings.endowment_cents,
        )
        view = super().view(visit) | {"part": kind, "amounts": amounts, "paid": settings.paid}
        if kind == RULE_PAGE:
            view["examples"] = {
                name: self._as_money(visit, **example._asdict())
                for name, example in example_deals(settings.maximum_cents).items()
            }
            view["options"] = EXAMPLE_OPTIONS
            view["retry"] = "understood" in state
        elif kind == PRICES_PAGE:
            items = self.item_views(visit).values()
            view["entries"] = list(zip(items, map(Markup, state["drawings"]), strict=True))
            view["currency"] = settings.currency
            view["currency_first"] = visit.texts.text("price.money").startswith("{currency}")
        else:
            deal = Deal(*state["deal"])
            bonus = settings.endowment_cents - deal.cost
            view["drawn_item"] = visit.study.catalogue.title(state["item"], visit.texts.language)
            view["deal"] = self._as_money(visit, bonus=bonus, **deal._asdict())
            view["bought"] = deal.is_bought
        return view

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        if self._kind_of(visit.page) == RULE_PAGE:
            return self._accept_examples(visit, form)
        if self._kind_of(visit.page) == PRICES_PAGE:
            return self._accept_prices(visit, form)
        form.check()
        return []

    def _accept_examples(self, visit: PageVisit, form: Form) -> list[Row]:
        """Record whether the first answers were right. After them, give away the right ones."""
        is_first = "understood" not in visit.state
        is_right = True
        for name, example in example_deals(self.settings.maximum_cents).items():
            if form.one_of(name, EXAMPLE_OPTIONS) != example.right_answer:
                is_right = False
                if not is_first:
                    amounts = self._as_money(visit, **example._asdict())
                    answer = visit.texts.text(f"price.check.{example.right_answer}", **amounts)
                    form.complain(name, "price.check.answer", answer=answer)
        form.check()
        visit.state["understood"] = is_right
        return [Measurement(measure="understood", value=float(is_right))] if is_first else []

    def _accept_prices(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store each amount with its item's anchor, and carry out the purchase if there is one."""
        anchors = self._anchors_on_page(visit)
        stated = {
            anchor.item: self._read_cents(f"price_{position}", visit, form)
            for position, anchor in enumerate(anchors, start=1)
        }
        rows = super().accept(visit, form)
        for position, anchor in enumerate(anchors, start=1):
            values = {"price": stated[anchor.item] / 100, "position": float(position)}
            if anchor.shown is not None:
                values["shown"] = anchor.shown
            if self.settings.needs_predictions:
                values["predicted"] = anchor.predicted
            for measure, value in values.items():
                rows.append(Measurement(measure=measure, item=anchor.item, value=value))
            if self.settings.conditions:
                rows.append(Condition(factor=ANCHOR, level=anchor.condition, item=anchor.item))
        if self.settings.paid:
            # It is stored with the prices, so the bonus is known even if the outcome is never read.
            rows += self._draw_purchase(stated, visit)
        return rows

    def _read_cents(self, name: str, visit: PageVisit, form: Form) -> int:
        maximum = self.settings.maximum_cents
        cents = parse_cents(form.raw(name, required=True), self.settings.currency)
        if cents is None or cents > maximum:
            bounds = self._as_money(visit, minimum=0, maximum=maximum)
            form.complain(name, "price.not_an_amount", **bounds)
        return cents or 0

    def _draw_purchase(self, stated: dict[str, int], visit: PageVisit) -> list[Row]:
        item, deal = draw_deal(stated, self.settings.maximum_cents, visit.rng("purchase"))
        visit.state.update(item=item, deal=list(deal))
        return [
            Measurement(measure="drawn_price", item=item, value=deal.drawn / 100),
            Measurement(measure="bought", item=item, value=float(deal.is_bought)),
            Measurement(measure="bonus", value=(self.settings.endowment_cents - deal.cost) / 100),
        ]

    def may_move_on(self, visit: PageVisit) -> bool:
        return self._kind_of(visit.page) != RULE_PAGE or visit.state["understood"]

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        if self._kind_of(visit.page) == RULE_PAGE:
            understands = "understood" in visit.state or respondent.understands(1, 2)
            return {
                name: example.right_answer if understands else PAYS_STATED
                for name, example in example_deals(self.settings.maximum_cents).items()
            }
        fields = super().simulate(visit, respondent)
        for position, anchor in enumerate(self._anchors_on_page(visit), start=1):
            amount = respondent.pay(anchor, self.settings.maximum, visit)
            fields[f"price_{position}"] = f"{amount:.2f}"
        return fields

    # When the study is loaded and checked.

    @property
    def _first_repeat(self) -> PlacedStep:
        return next(placed for placed in self._sequence.placed if placed.step.name == self.name)

    @property
    def item_use(self) -> ItemUse:
        if not self.settings.of:
            return ItemUse(shown=self.settings.items, avoids="shown")
        count = 0
        if self.settings.of in steps_with_lists(self.plan):
            for source in self._source_steps(self._first_repeat):
                count += max(each.item_use.shown for each in self._sequence.variants(source.step))
        return ItemUse(shown_again=count)

    @property
    def further_seconds(self) -> float:
        seconds = SECONDS_PER_PRICE * self.item_use.listed
        return seconds + SECONDS_FOR_RULE if self.settings.paid else seconds

    @property
    def displays(self) -> list[str]:
        return [self.settings.display] if self.settings.shows_ratings else []

    def _by_anchor(self, measure: Measure) -> Measure:
        """Return a copy of a measure of items, which says that their anchors vary."""
        varied = {ANCHOR: self.settings.conditions} if self.settings.conditions else {}
        return measure.model_copy(update={"varied": varied})

    def measures(self, study: Study) -> Iterator[Measure]:
        name = self.name
        meaning = f"The most that the person would pay, in {self.settings.currency}"
        yield self._by_anchor(
            Measure(name=f"{name}.price", step=name, per_item=True, meaning=meaning)
        )
        if self.settings.shows_ratings:
            yield self._by_anchor(shown_measure(name, self.settings.conditions))
        if self.settings.needs_predictions:
            yield self._by_anchor(predicted_measure(name))
        if self.settings.paid:
            meaning = "Whether both examples of the rule were answered rightly at once"
            yield yes_or_no_measure(self.name, "understood", meaning)

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        return self._by_anchor(measure)

    def playback_measures(self, study: Study) -> list[Measure]:
        return [self._by_anchor(measure) for measure in super().playback_measures(study)]

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        lists = steps_with_lists(self.plan)
        if settings.of and settings.of not in lists:
            cure = f"Name one of: {', '.join(lists)}." if lists else "Write `items` instead."
            yield "of", f"`{settings.of}` is no step that shows a list. {cure}"
        if settings.of in lists and self._lacks_list_in_a_repeat():
            yield "of", f"Some repeats skip `{settings.of}`. Give this step the same `when`."
        sources = (each for each in self._sequence.screens if each.name == settings.of)
        if any(isinstance(each, ListPageScreen) and each.can_be_short for each in sources):
            cause = f"A person's answers can filter `{settings.of}`, and may leave nothing to price"
            yield "of", f"{cause}. Name another list, or write `items` instead."
        factor = self.plan.factors.get(ANCHOR)
        if factor and settings.conditions and settings.conditions[0] not in factor.levels:
            yield "anchors", f"The tables call these `{ANCHOR}`, and so is a factor. Rename it."
        if settings.shows_ratings:
            dealer = settings.dealer(self.task)
            yield from dealer.range_problems()
            if {HIGH_PERTURBED, LOW_PERTURBED} & set(settings.conditions):
                yield from dealer.perturbation_problems()
            yield from display_problems(study, self.task, settings)

    def _lacks_list_in_a_repeat(self) -> bool:
        """Say whether some repeat, round or branch shows this step, but skips the step `of`."""
        own = self._first_repeat
        source = self._source_steps(own)[0]
        shared = list(self.plan.branches)
        if source.for_each == own.for_each:
            shared += own.for_each
        if own.round and source.block is own.block:
            shared.append(ROUND)
        for factor in shared:
            levels = self.plan.factors_for(own.step)[factor].levels
            if set(own.step.when.get(factor, levels)) - set(source.step.when.get(factor, levels)):
                return True
        return False

    def doubts(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        count = self.item_use.listed
        if 0 < count < len(settings.conditions):
            yield "anchors", f"With {count} item(s), nobody meets all of these. Add items."
        if settings.shows_ratings:
            yield from display_doubts(self.task, settings)
        predicted = predicted_measure(self.name).name
        if not settings.needs_predictions and study.plan.measures_named(predicted):
            for hypothesis in study.plan.hypotheses:
                if predicted in hypothesis.predictors:
                    cause = f"These need no prediction, but `{hypothesis.name}` adjusts for it"
                    cure = f"Add `{ACCURATE}` at every level."
                    yield "anchors", f"{cause}, and so leaves out their items. {cure}"
        # Where `anchors` or `paid` differ by level, another level may use the setting.
        if not self.place.levels_of.get("anchors"):
            for name in settings.unused_settings:
                if name not in self.plan.factors:
                    yield name, "It has no effect with these `anchors`. Remove it."
        if not settings.paid and not self.place.levels_of.get("paid"):
            for name in sorted(settings.model_fields_set & {"endowment", "delivery"}):
                yield name, "It has no effect without paid = true. Remove it."
