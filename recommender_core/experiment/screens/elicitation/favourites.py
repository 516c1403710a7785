"""Learn the participant's taste from favourites, which they search or browse the catalogue for."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Self

from pydantic import Field, model_validator

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.prose import spelled
from recommender_core.experiment.records import Choice, Interaction, Measurement, Row
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.browsing import (
    ResultsPage,
    browsable_catalogue,
    code_of,
    is_same_search,
)
from recommender_core.experiment.screens.parts.cards import ItemSettings, ItemView, item_views
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import ItemUse, Screen
from recommender_core.experiment.screens.visit import MediaPlayer, PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.files.settings import Wording

FIELD = "favourites"
"""This field holds what is ticked, as JSON: the title of each item by its code. With the titles,
the page can list what was ticked offline or on another device. The server reads only the codes."""
MAX_QUERY_LENGTH = 100
LONGEST_LABEL = 60
"""The list of what is ticked has only so much of a title, which may be a whole text."""
SECONDS_PER_FAVOURITE = 10
"""This is a guess at the time to think of a favourite and find it."""


class FavouritesSettings(ItemSettings):
    """These are the settings of a `favourites` step."""

    at_least: int = Field(5, ge=1, le=50)
    at_most: int | None = Field(None, ge=1, le=100)
    """By default this is twice `at_least`."""
    per_page: int = Field(12, ge=2, le=60)
    """So many items are shown at once."""
    title: Wording = {}
    intro: Wording = {}

    activity = Activity("complete", "selection of favourites")

    @property
    def provides(self) -> tuple[str, ...]:
        return ("likes",)

    @property
    def most(self) -> int:
        return self.at_most or 2 * self.at_least

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.most < self.at_least:
            raise ValueError(
                f"`at_most` is {self.most}, but `at_least` is {self.at_least}. Change one of them."
            )
        return self

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        how_many = n.some_items(self.most)
        if self.most > self.at_least:
            how_many = f"{spelled(self.at_least)} to {how_many}"
        return {
            TASK: f"{t.tick} {how_many} that they {t.know} and {t.like}",
            "per_page": f"They {t.can} search the whole catalogue by title, or browse it "
            f"{n.some_items(self.per_page)} at a time, with the most popular first as far as "
            f"popularity {t.is_} known.",
            **self.item_facts(n),
        }


class FavouritesScreen(Screen[FavouritesSettings]):
    """A FavouritesScreen shows a search box, a page of results, and the list of what is ticked.

    Its state holds the `ticked` items in order, the `query` and the `page` of its results, the
    number of `searches`, the `longest_query` of the current one, and whether the person is `done`.
    """

    type = "favourites"
    settings_model = FavouritesSettings
    host = "elicitation/Choices"
    text_settings = {name: f"favourites.{name}" for name in ("title", "intro")}
    defaults = {
        "favourites.title": bilingual("Your favourites", "Ihre Favoriten"),
        "favourites.intro": bilingual(
            "What do you know and like? Search by title, or browse the pages below.",
            "Was kennen und mögen Sie? Suchen Sie nach einem Titel, oder blättern Sie unten.",
        ),
        "favourites.between": bilingual(
            "Please tick {at_least} to {at_most}.", "Bitte {at_least} bis {at_most} wählen."
        ),
        "favourites.exactly": bilingual("Please tick {at_least}.", "Bitte {at_least} wählen."),
        "favourites.query": bilingual("Search by title", "Nach Titel suchen"),
        "favourites.search": bilingual("Search", "Suchen"),
        "favourites.all": bilingual("All titles", "Alle Titel"),
        "favourites.found": bilingual(
            "{count} found for “{query}”", "{count} Treffer für „{query}“"
        ),
        "favourites.nothing": bilingual(
            "Nothing was found for “{query}”. Try fewer words, or another title.",
            "Für „{query}“ wurde nichts gefunden. Versuchen Sie weniger Wörter oder einen anderen "
            "Titel.",
        ),
        "favourites.show_all": bilingual("Show all", "Alle zeigen"),
        "favourites.page": bilingual("Page {number} of {count}", "Seite {number} von {count}"),
        "favourites.earlier": bilingual("Previous titles", "Vorige Titel"),
        "favourites.later": bilingual("More titles", "Weitere Titel"),
        "favourites.ticked": bilingual("Ticked: {count}.", "Ausgewählt: {count}."),
        "favourites.remove": bilingual("Remove {item}", "{item} entfernen"),
        "favourites.full": bilingual(
            "No more than {at_most}. Remove one first.",
            "Höchstens {at_most}. Entfernen Sie zuerst etwas.",
        ),
    }

    @property
    def template(self) -> str:
        return "elicitation/Favourites.html"

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        if not visit.state:
            visit.state.update(ticked=[], query="", page=1, searches=0, longest_query="")

    def _results(self, visit: PageVisit) -> ResultsPage:
        state, catalogue = visit.state, browsable_catalogue(visit.study)
        size = self.settings.per_page
        return catalogue.page(state["query"], visit.texts.language, state["page"], size)

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return self._results(visit).items

    def _views_by_code(self, visit: PageVisit, items: list[str]) -> dict[str, ItemView]:
        views = item_views(self.settings, visit, items)
        seed = visit.run.person.seed
        return {code_of(item, seed): view._replace(player=None) for item, view in views.items()}

    def _labels(self, visit: PageVisit, items: list[str]) -> dict[str, str]:
        """Return by code what the list of ticked items calls each of these."""
        catalogue, seed = visit.study.catalogue, visit.run.person.seed
        labels = {}
        for item in items:
            title = catalogue.title(item, visit.texts.language)
            is_long = len(title) > LONGEST_LABEL
            labels[code_of(item, seed)] = f"{title[:LONGEST_LABEL]}…" if is_long else title
        return labels

    def view(self, visit: PageVisit) -> dict[str, Any]:
        results, settings = self._results(visit), self.settings
        return {
            "results": results,
            "cards": self._views_by_code(visit, results.items),
            "labels": self._labels(visit, results.items),
            "ticked": self._labels(visit, visit.state["ticked"]),
            "query": visit.state["query"],
            "max_query_length": MAX_QUERY_LENGTH,
            "at_most": settings.most,
            "how_many": visit.texts.text(self._how_many_key, **self._limits),
        }

    @property
    def _how_many_key(self) -> str:
        is_exact = self.settings.at_least == self.settings.most
        return "favourites.exactly" if is_exact else "favourites.between"

    @property
    def _limits(self) -> dict[str, int]:
        return {"at_least": self.settings.at_least, "at_most": self.settings.most}

    def players(self, visit: PageVisit) -> list[MediaPlayer]:
        """Return none, because people tick what they already know."""
        return []

    # Actions.

    @property
    def takes_actions(self) -> bool:
        return True

    def react(self, visit: PageVisit, action: Action) -> list[Row]:
        match action.kind:
            case "tick" | "untick":
                return self._tick(visit, action)
            case "search":
                return self._search(visit, action)
            case "browse":
                return self._browse(visit, action)
        raise Refused

    def _item_with(self, visit: PageVisit, code: str) -> str | None:
        return browsable_catalogue(visit.study).item_with(code, visit.run.person.seed)

    def _tick(self, visit: PageVisit, action: Action) -> list[Row]:
        item, ticked = self._item_with(visit, action.item), visit.state["ticked"]
        if item is None:
            raise Refused
        if (item in ticked) == (action.kind == "tick"):
            return []  # Another device has done it already.
        if action.kind == "untick":
            ticked.remove(item)
        elif len(ticked) < self.settings.most:
            ticked.append(item)
            visit.note_drawn([item])
        else:
            raise Refused
        return [action.row(action.kind, item=item)]

    def _search(self, visit: PageVisit, action: Action) -> list[Row]:
        """Show the results of a query. An empty one leads back to the whole catalogue."""
        if len(action.value) > MAX_QUERY_LENGTH:
            raise Refused
        state, query = visit.state, " ".join(action.value.split())
        # The longest form is remembered, or "star" would join "star wars" to "star trek".
        if query and is_same_search(state["longest_query"], query):
            state["longest_query"] = max(query, state["longest_query"], key=len)
        else:
            state["longest_query"] = query
            state["searches"] += bool(query)
        state.update(query=query, page=1)
        visit.redraw()
        if not query:
            return [action.row("browse", value=1)]
        return [action.row("search", text=query, value=self._results(visit).hits)]

    def _browse(self, visit: PageVisit, action: Action) -> list[Row]:
        pages = range(1, self._results(visit).pages + 1)
        if action.value not in map(str, pages):
            raise Refused
        visit.state["page"] = int(action.value)
        visit.redraw()
        return [action.row("browse", value=int(action.value))]

    def saved_values(self, visit: PageVisit) -> dict[str, str]:
        return {FIELD: self._field_value(visit, visit.state["ticked"])}

    def _field_value(self, visit: PageVisit, items: list[str]) -> str:
        return json.dumps(self._labels(visit, items), ensure_ascii=False) if items else ""

    # When the page is sent.

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the favourites. Without scripts, the form may instead ask for other results."""
        has_scripts = not form.raw("without_scripts")
        ticked = self._in_field(visit, form) if has_scripts else self._in_boxes(visit, form)
        request = None if has_scripts else self._request_in(visit, form)
        is_done = request is None and not form.raw("remove")
        if len(ticked) > self.settings.most or (is_done and len(ticked) < self.settings.at_least):
            form.complain(FIELD, self._how_many_key, **self._limits)
        form.check()
        rows = self._catch_up(visit, ticked)
        if request:
            rows += self.react(visit, request)
        visit.state["done"] = is_done
        if is_done:
            visit.run.memory.learn_favourites(ticked)
            rows += self._result_rows(ticked, visit.state["searches"])
        return rows

    def may_move_on(self, visit: PageVisit) -> bool:
        return visit.state["done"]

    def _items_in(self, visit: PageVisit, codes: list[str], form: Form) -> list[str]:
        items = [self._item_with(visit, code) for code in dict.fromkeys(codes) if code]
        if None in items:
            form.refuse_page()
        return [item for item in items if item is not None]

    def _in_field(self, visit: PageVisit, form: Form) -> list[str]:
        """Return what the script has noted. An empty field erases nothing that was stored."""
        try:
            labels = json.loads(form.raw(FIELD) or "{}")
        except (ValueError, RecursionError):
            labels = None
        if not isinstance(labels, dict):
            form.refuse_page()
            return []
        return self._items_in(visit, list(labels), form) or list(visit.state["ticked"])

    def _in_boxes(self, visit: PageVisit, form: Form) -> list[str]:
        """Return what a page without scripts says: its boxes, and what was ticked on others."""
        checked = self._items_in(visit, form.raw("boxes").split("|"), form)
        dropped = set(self.items_on_page(visit)) - set(checked)
        dropped.update(self._items_in(visit, [form.raw("remove")], form))
        both = dict.fromkeys([*visit.state["ticked"], *checked])
        return [item for item in both if item not in dropped]

    def _request_in(self, visit: PageVisit, form: Form) -> Action | None:
        """Return the action that stands for the button which a page without scripts was sent by."""
        if form.raw("search"):
            return Action(
                "search", value=form.text("query", MAX_QUERY_LENGTH, required=False) or ""
            )
        if form.raw("show_all"):
            return Action("search")
        pages = [str(number) for number in range(1, self._results(visit).pages + 1)]
        page = form.one_of("browse", pages, required=False)
        return Action("browse", value=page) if page else None

    def _catch_up(self, visit: PageVisit, ticked: list[str]) -> list[Row]:
        """Take the ticks that came only with the form, so that the log ends where the form does."""
        before = list(visit.state["ticked"])
        changes = [("untick", item) for item in before if item not in ticked]
        changes += [("tick", item) for item in ticked if item not in before]
        visit.state["ticked"] = ticked
        visit.note_drawn(ticked)
        return [Interaction(action=kind, item=item) for kind, item in changes]

    def _result_rows(self, ticked: list[str], searches: int) -> list[Row]:
        rows: list[Row] = [
            Choice(task="favourite", choice_set=1, item=item, position=position, chosen=True)
            for position, item in enumerate(ticked, start=1)
        ]
        rows.append(Measurement(measure="ticked", value=len(ticked)))
        rows.append(Measurement(measure="searches", value=searches))
        return rows

    # Simulated people.

    def _simulated_favourites(self, visit: PageVisit, respondent: Respondent) -> list[str]:
        pool = browsable_catalogue(visit.study).items
        return respondent.favourites(pool, self.settings.at_least, self.settings.most, visit)

    def simulate_actions(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        """Search for some of the favourites by their titles, and browse to the others."""
        if visit.state["ticked"]:
            return
        favourites = self._simulated_favourites(visit, respondent)
        searches = respondent.searches(visit)
        catalogue, by_popularity = visit.study.catalogue, browsable_catalogue(visit.study).items
        # People search for the items that are hardest to browse to, and do that last.
        places = sorted(map(by_popularity.index, favourites))
        clock = accumulate(iter(lambda: int(respondent.milliseconds()), None))
        for number, place in enumerate(places):
            item, page = by_popularity[place], place // self.settings.per_page + 1
            if number >= len(places) - searches:
                query = catalogue.title(item, visit.texts.language)[:MAX_QUERY_LENGTH]
                yield Action("search", value=query, ms=next(clock))
            elif page != visit.state["page"]:
                yield Action("browse", value=str(page), ms=next(clock))
            yield Action("tick", code_of(item, visit.run.person.seed), field=FIELD, ms=next(clock))

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        ticked = visit.state["ticked"]
        if len(ticked) < self.settings.at_least:
            ticked = self._simulated_favourites(visit, respondent)
        return {FIELD: self._field_value(visit, ticked)}

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(shown=self.settings.most)

    @property
    def further_seconds(self) -> float:
        return SECONDS_PER_FAVOURITE * self.settings.at_least

    def playback_measures(self, study: Study) -> list[Measure]:
        return []

    def measures(self, study: Study) -> Iterator[Measure]:
        meanings = {
            "ticked": "How many favourites the person ticked",
            "searches": "How many searches the person made; typing on in a query is one search",
        }
        for name, meaning in meanings.items():
            yield Measure(name=f"{self.name}.{name}", step=self.name, meaning=meaning)

    def constant_measures(self, study: Study) -> dict[str, str]:
        if self.settings.at_least < self.settings.most:
            return {}
        return {f"{self.name}.ticked": "`at_least` and `at_most` are equal"}

    def problems(self, study: Study) -> Iterator[Finding]:
        size, needed = len(study.catalogue.ids), self.settings.at_least
        if size <= needed:
            cause = f"The catalogue has {size} items, so ticking {needed} leaves people no choice"
            yield "at_least", f"{cause}. Add items, or lower the number."
