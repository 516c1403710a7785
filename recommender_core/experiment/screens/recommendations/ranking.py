"""Items to put in order: a recommender's next-best and its worst, or random ones."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.elicitation.options import pool_too_small
from recommender_core.experiment.screens.form import Form, in_ascii_digits
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.recommendations import listing
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.files.names import Option, Wording
from recommender_core.models.choice.choice_sets import sample


class RankingSettings(Listening):
    recommender: Option | None = None
    """By default the level of the factor `recommender`, or the study's only recommender."""
    top: int = Field(5, ge=0, le=30)
    """The best places, which are passed over because a list shows them."""
    rerank_top: int = Field(5, ge=0, le=15)
    rerank_bottom: int = Field(5, ge=0, le=15)
    random: int | None = Field(None, ge=2, le=30)
    """So many random items of the recommendation pool, instead of a recommender's."""
    title: Wording = {}
    intro: Wording = {}

    @model_validator(mode="after")
    def _gives_items_to_order(self) -> Self:
        if self.random and self.model_fields_set & {"top", "rerank_top", "rerank_bottom"}:
            raise ValueError("Give either `random`, or `top`, `rerank_top` and `rerank_bottom`.")
        if self.rerank_top + self.rerank_bottom < 2:
            raise ValueError("`rerank_top` and `rerank_bottom` must give two items or more.")
        return self


class RankingScreen(Screen[RankingSettings]):
    type = "ranking"
    settings_model = RankingSettings
    host = "recommendations/Ranking"
    follows_factor = ("recommender",)
    rewords = {"title": "ranking.title", "intro": "ranking.intro"}
    defaults = {
        "ranking.title": worded("Put these in order", "Bringen Sie diese in eine Reihenfolge"),
        "ranking.intro": worded(
            "Please sort these {count} entries, with the one that appeals to you most at the top.",
            "Bitte sortieren Sie diese {count} Einträge. Ganz oben steht, was Sie am meisten "
            "anspricht.",
        ),
        "ranking.help": worded(
            "Drag an entry by its dots, or move it with the arrows.",
            "Ziehen Sie einen Eintrag an den Punkten oder verschieben Sie ihn mit den Pfeilen.",
        ),
        "ranking.confirm": worded(
            "The order shown is already my order.",
            "Die angezeigte Reihenfolge entspricht bereits meiner.",
        ),
        "ranking.unconfirmed": worded(
            "You have not moved anything. Please sort the list, or confirm its order.",
            "Sie haben nichts verschoben. Bitte sortieren Sie die Liste oder bestätigen Sie die "
            "Reihenfolge.",
        ),
        "ranking.not_a_ranking": worded(
            "Please give each place to exactly one entry.",
            "Bitte vergeben Sie jeden Platz genau einmal.",
        ),
        "ranking.up": worded("Move up: {item}", "Nach oben: {item}"),
        "ranking.down": worded("Move down: {item}", "Nach unten: {item}"),
        "ranking.rank_of": worded("Place of {item}", "Platz von {item}"),
        "ranking.moved": worded(
            "{item} is now in place {number} of {count}.",
            "{item} steht jetzt auf Platz {number} von {count}.",
        ),
    }

    @property
    def recommenders(self) -> list[str]:
        if self.settings.random:
            return []
        named = self.settings.recommender
        return [named] if named else listing.sole_recommender(self.plan)

    @property
    def needs(self) -> frozenset[str]:
        return listing.needs_of(self.recommenders, self.plan)

    @property
    def items_shown(self) -> int:
        return self.settings.random or self.settings.rerank_top + self.settings.rerank_bottom

    @property
    def places_needed(self) -> int:
        """How long the recommender's ranking must be."""
        return self.settings.top + self.items_shown

    def problems(self, study: Study) -> Iterator[Finding]:
        if self.settings.random:
            return pool_too_small(study, RECOMMENDATION, self.items_shown, "random")
        return listing.list_problems(study, self.recommenders, self.places_needed)

    def describe(self) -> str:
        settings = self.settings
        if settings.random:
            return f"putting {settings.random} random items in order"
        return (
            f"putting in order the {settings.rerank_top} recommendations after the top "
            f"{settings.top}, shuffled with the last {settings.rerank_bottom}"
        )

    def prepare(self, turn: Turn) -> None:
        if "items" not in turn.state:
            turn.state.update(self._random(turn) if self.settings.random else self._ranked(turn))

    def _random(self, turn: Turn) -> listing.Listed:
        items = sample(turn.study.catalogue.pool(RECOMMENDATION), self.items_shown, turn.rng())
        turn.note_drawn(items)
        roles = dict.fromkeys(items, "random")
        return {"recommender": None, "items": items, "views": {}, "roles": roles}

    def _ranked(self, turn: Turn) -> listing.Listed:
        settings, recommender = self.settings, self.recommenders[0]
        end_of_next_best = settings.top + settings.rerank_top
        # With the count of the list that follows, a placebo gives both the same ranking.
        lister = listing.Lister(turn, settings.top or end_of_next_best, places=self.places_needed)
        best_first = lister.ranking(recommender).items
        roles = dict.fromkeys(best_first[settings.top : end_of_next_best], "rerank_top")
        worst = best_first[len(best_first) - settings.rerank_bottom :]
        roles |= dict.fromkeys(worst, "rerank_bottom")
        shuffled = sample(list(roles), len(roles), turn.rng())
        return lister.listed(recommender, shuffled) | {"roles": roles}

    def view(self, turn: Turn) -> dict[str, Any]:
        return {"items": [turn.item_view(item) for item in turn.state["items"]]}

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        """`rank_N` is the rank given to the item shown in place N."""
        rows = listing.recommendation_rows(turn.state)
        as_shown = [str(row.position) for row in rows]
        given = [in_ascii_digits(form.raw(f"rank_{position}")) for position in as_shown]
        if sorted(given) != sorted(as_shown):
            form.complain("ranking", "ranking.not_a_ranking")
        elif given == as_shown and form.raw("confirm") != "yes":
            form.complain("confirm", "ranking.unconfirmed")
        form.check()
        for row, rank in zip(rows, given, strict=True):
            row.rank_given = int(rank)
        return [*rows, *listing.score_rows(turn.state)]

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        items = turn.state["items"]
        order = who.rank(items)
        ranks = {f"rank_{n}": str(order.index(item) + 1) for n, item in enumerate(items, start=1)}
        return {"confirm": "yes"} | ranks
