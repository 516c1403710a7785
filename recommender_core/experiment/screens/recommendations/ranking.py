"""Ask the participant to order items: a recommender's next-best and worst, or random ones."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.prose import (
    joined,
    so_many,
)
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.form import Form, in_ascii_digits
from recommender_core.experiment.screens.parts.picks import pool_problems
from recommender_core.experiment.screens.parts.recommended_lists import (
    ListMaker,
    StoredList,
    list_problems,
    named_or_only_recommender,
    needs_of_recommenders,
    recommendation_rows,
    score_rows,
    source_facts,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import ItemUse, Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.files.settings import Option, Wording
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.random_draws import sample


class RankingSettings(ItemSettings):
    """These are the settings of a `ranking` step."""

    recommender: Option | None = None
    """By default it is the level of the factor `recommender`, or the study's only recommender."""
    top: int = Field(5, ge=0, le=30)
    """So many of the best places are passed over, because a list shows them."""
    rerank_top: int = Field(5, ge=0, le=15)
    """So many items are taken from the places after those."""
    rerank_bottom: int = Field(5, ge=0, le=15)
    """So many items are taken from the last places."""
    random: int | None = Field(None, ge=2, le=30)
    """Show so many random items of the recommendation pool, instead of a recommender's."""
    title: Wording = {}
    intro: Wording = {}

    follows_factor = ("recommender",)
    activity = Activity("complete", "ranking task")

    @model_validator(mode="after")
    def _gives_items_to_order(self) -> Self:
        if self.random and self.model_fields_set & {"top", "rerank_top", "rerank_bottom"}:
            raise ValueError("Give either `random`, or `top`, `rerank_top` and `rerank_bottom`.")
        if self.rerank_top + self.rerank_bottom < 2:
            raise ValueError("`rerank_top` and `rerank_bottom` must give two items or more.")
        return self

    def recommenders(self, plan: Plan) -> list[str]:
        return [] if self.random else named_or_only_recommender(self.recommender, plan)

    def needs(self, plan: Plan) -> frozenset[str]:
        return needs_of_recommenders(self.recommenders(plan), plan)

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        count = self.random or self.rerank_top + self.rerank_bottom
        facts: Facts = {TASK: f"{t.put} {n.some_items(count)} in order of preference"}
        if self.random:
            facts["items"] = f"The {n.items} to be ordered {t.are} drawn at random."
            return facts | self.item_facts(n)
        parts = []
        if self.rerank_top:
            first, last = self.top + 1, self.top + self.rerank_top
            parts.append(f"places {first} to {last}" if last > first else f"place {first}")
        if self.rerank_bottom:
            bottom = self.rerank_bottom
            parts.append(f"the last {so_many(bottom, 'place')}" if bottom > 1 else "the last place")
        facts["items"] = (
            f"The {n.items} to be ordered {t.are} those in {joined(parts)} of the recommender's "
            "ranking, shuffled."
        )
        return facts | source_facts(n, self.recommenders(n.plan)) | self.item_facts(n)


class RankingScreen(Screen[RankingSettings]):
    """A RankingScreen shows shuffled items to be put in order. Its state is a StoredList."""

    type = "ranking"
    settings_model = RankingSettings
    host = "recommendations/Ranking"
    counter = "ranking.counter"
    text_settings = {"title": "ranking.title", "intro": "ranking.intro"}
    defaults = {
        "ranking.title": bilingual("Put these in order", "Bringen Sie diese in eine Reihenfolge"),
        "ranking.intro": bilingual(
            "Please sort these {count} entries, with the one that appeals to you most at the top.",
            "Bitte sortieren Sie diese {count} Einträge. Ganz oben steht, was Sie am meisten "
            "anspricht.",
        ),
        "ranking.counter": bilingual(
            "Ranking {number} of {count}", "Reihenfolge {number} von {count}"
        ),
        "ranking.help": bilingual(
            "Drag an entry by its dots, or move it with the arrows.",
            "Ziehen Sie einen Eintrag an den Punkten oder verschieben Sie ihn mit den Pfeilen.",
        ),
        "ranking.confirm": bilingual(
            "The order shown is already my order.",
            "Die angezeigte Reihenfolge entspricht bereits meiner.",
        ),
        "ranking.unconfirmed": bilingual(
            "You have not moved anything. Please sort the list, or confirm its order.",
            "Sie haben nichts verschoben. Bitte sortieren Sie die Liste oder bestätigen Sie die "
            "Reihenfolge.",
        ),
        "ranking.not_a_ranking": bilingual(
            "Please give each place to exactly one entry.",
            "Bitte vergeben Sie jeden Platz genau einmal.",
        ),
        "ranking.up": bilingual("Move up: {item}", "Nach oben: {item}"),
        "ranking.down": bilingual("Move down: {item}", "Nach unten: {item}"),
        "ranking.rank_of": bilingual("Place of {item}", "Platz von {item}"),
        "ranking.moved": bilingual(
            "{item} is now in place {number} of {count}.",
            "{item} steht jetzt auf Platz {number} von {count}.",
        ),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        if "items" in visit.state:
            return
        if self.settings.random:
            visit.state.update(self._random_items(visit))
        else:
            visit.state.update(self._next_best_and_worst(visit))

    def _random_items(self, visit: PageVisit) -> StoredList:
        items = sample(visit.study.catalogue.pool(RECOMMENDATION), self.item_use.shown, visit.rng())
        visit.note_drawn(items)
        roles = dict.fromkeys(items, "random")
        return {"recommender": None, "items": items, "views": {}, "roles": roles}

    def _next_best_and_worst(self, visit: PageVisit) -> StoredList:
        """Shuffle the recommender's places after `top` with its last places."""
        settings, recommender = self.settings, self.recommenders[0]
        end_of_next_best = settings.top + settings.rerank_top
        # With the length of the list that follows, a placebo gives both the same ranking.
        maker = ListMaker(visit, settings.top or end_of_next_best, places=self.places_needed)
        best_first = maker.ranking(recommender).items
        next_best = best_first[settings.top : end_of_next_best]
        worst = best_first[len(best_first) - settings.rerank_bottom :]
        roles = dict.fromkeys(next_best, "rerank_top") | dict.fromkeys(worst, "rerank_bottom")
        shuffled = sample(list(roles), len(roles), visit.rng())
        if not shuffled:
            raise RecommenderError(f"No item is left to rank in the step `{visit.name}`.")
        return maker.list_of(shuffled, [recommender]) | {"roles": roles}

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return visit.state["items"]

    def view(self, visit: PageVisit) -> dict[str, Any]:
        return {"entries": list(self.item_views(visit).values())}

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the ranks. The field `rank_N` holds the rank given to the item shown in place N."""
        rows = recommendation_rows(visit.state)
        as_shown = [str(row.position) for row in rows]
        given = [in_ascii_digits(form.raw(f"rank_{position}")) for position in as_shown]
        if sorted(given) != sorted(as_shown):
            form.complain("ranking", "ranking.not_a_ranking")
        elif given == as_shown and form.raw("confirm") != "yes":
            form.complain("confirm", "ranking.unconfirmed")
        form.check()
        for row, rank in zip(rows, given, strict=True):
            row.rank_given = int(rank)
        return [*rows, *score_rows(visit.state)]

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        items = visit.state["items"]
        best_first = respondent.rank(items)
        fields = {"confirm": "yes"}
        for position, item in enumerate(items, start=1):
            fields[f"rank_{position}"] = str(best_first.index(item) + 1)
        return fields

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        settings = self.settings
        return ItemUse(shown=settings.random or settings.rerank_top + settings.rerank_bottom)

    @property
    def places_needed(self) -> int:
        """The number of places that the recommender's ranking must have."""
        return self.settings.top + self.item_use.shown

    def measures(self, study: Study) -> Iterator[Measure]:
        """Yield the accuracy score, if the step sets the same numbers of good and bad items."""
        settings = self.settings
        # A count out of five cannot be compared with a count out of three.
        sizes_vary = any(map(self.place.levels_of.get, ("rerank_top", "rerank_bottom")))
        if settings.random or sizes_vary or not (settings.rerank_top and settings.rerank_bottom):
            return
        top = settings.rerank_top
        yield Measure(
            name=f"{self.name}.accuracy",
            step=self.name,
            source="recommendations",
            meaning=f"How many of the recommender's {top} better items the person ranked among "
            f"their own top {top}; a random order gives {top**2 / self.item_use.shown:.3g}",
        )

    def problems(self, study: Study) -> Iterator[Finding]:
        if self.settings.random:
            return pool_problems(study, RECOMMENDATION, self.settings.random, "random")
        return list_problems(study, self.recommenders, self.places_needed)
