"""Work out what the card of each item shows.

A screen gets all this by naming its items in `items_on_page`, and by basing its settings on
ItemSettings. study_pages/templates/items.html draws the result.
"""

import re
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.card import ALL_LINES, COVER_SHAPES, DEFAULT_CARD, Card
from recommender_core.experiment.plan.plan import all_steps
from recommender_core.experiment.prose import joined, plain, quoted, so_many
from recommender_core.experiment.screens.parts.playback import PlaybackSettings
from recommender_core.experiment.screens.visit import MediaPlayer, PageVisit
from recommender_core.files.settings import ColumnName

_NARROWEST_COVER, _WIDEST_COVER = 0.5, 2.0
_MOST_WIDENED = 1.3


class ItemSettings(PlaybackSettings):
    """These are the settings of any step that shows items."""

    card: Card = Card()
    """These keys replace those of the section [card] in this step."""
    badge: ColumnName = ""
    """This column of items.csv names an image for each item, such as a nutrition label."""

    judges_each_item: ClassVar[bool] = False
    """Whether people rate or price each item. Without covers, they then get its whole text."""

    def full_card(self, of_study: Card, has_covers: bool) -> Card:
        """Return the card of this step, with `facts` and `lines` filled in."""
        card = self.card.with_defaults(of_study)
        if self.judges_each_item and not has_covers:
            card = card.with_defaults(Card(lines="all"))
        return card.with_defaults(DEFAULT_CARD)

    def item_facts(self, n: Narrator) -> Facts:
        """Say how the items look and sound. The study's own card is told with the catalogue."""
        t = n.tense
        shown_with = n.materials.shown_with if n.materials else ("description", "image")
        card = self.full_card(n.plan.card, "image" in shown_with)
        usual = n.materials.card if n.materials else None
        facts: Facts = {}
        for key, fact in card_facts(n, card, shown_with).items():
            if usual:
                is_usual = getattr(card, key) == getattr(usual, key)
            else:
                is_usual = getattr(self.card, key) is None
            facts[f"card.{key}"] = Unremarkable(fact) if is_usual else str(fact)
        facts["badge"] = Unremarkable(f"The {n.items} {t.have} no badge.")
        if self.badge:
            facts["badge"] = (
                f"Each {n.item} {t.is_} shown with the image that the catalogue {t.names} as its "
                f"{quoted(plain(self.badge))}, if any."
            )
        return facts | self.playback_facts(n)


def card_facts(n: Narrator, card: Card, shown_with: Sequence[str]) -> dict[str, str]:
    """Describe a card for the method section, with one sentence for each of its keys.

    `shown_with` names what the items have. `lines` matters only with "description" in it, and
    `cover` only with "image".
    """
    t = n.tense
    facts: dict[str, str] = {}
    facts["facts"] = Unremarkable(f"There {t.is_} no line of facts under the titles.")
    if card.facts:
        named = joined(map(plain, card.facts))
        facts["facts"] = f"A line under each {n.item}'s title {t.gives} its {named}."
    if "description" in shown_with:
        if card.lines == ALL_LINES:
            facts["lines"] = f"Descriptions {t.are} shown in full."
        else:
            cut = f"cut to {so_many(int(card.lines), 'line')}" if card.lines else "hidden"
            facts["lines"] = f"Descriptions {t.are} {cut} until the participant {t.opens} them."
    if "image" in shown_with:
        facts["cover"] = Unremarkable(f"The images {t.are} shown whole.")
        if card.cover:
            facts["cover"] = f"The images {t.are} cropped to a {card.cover} format."
    return facts


class CardLook(NamedTuple):
    """A CardLook holds what all the cards of a step share, so that they look alike."""

    lines: int | None
    """So many lines of a description are shown at first. None means that none is cut."""
    has_descriptions: bool
    has_covers: bool
    shape: float
    """A cover's width divided by its height."""
    crops_covers: bool
    has_details: bool
    """Whether cards have more than a title. If not, the title is the item, as with a joke."""
    titles_are_texts: bool
    """Whether the titles are whole sentences, which are not set in bold."""

    @property
    def classes(self) -> str:
        """The CSS classes by which the page's form tells this look to the styles."""
        applies = {
            "details": self.has_details,
            "names": not self.titles_are_texts,
            "texts": self.titles_are_texts,
            "described": self.has_descriptions,
            "cut": self.lines is not None,
            "covers": self.has_covers,
            "cropped": self.crops_covers,
        }
        return " ".join(name for name, is_true in applies.items() if is_true)

    @property
    def variables(self) -> str:
        """The CSS variables with this look's numbers."""
        # At the width of a portrait, a landscape would be too low to recognise.
        scale = min(max(self.shape / COVER_SHAPES["portrait"], 1) ** 0.5, _MOST_WIDENED)
        return f"--shape: {self.shape:.4f}; --cover-scale: {scale:.2f}; --lines: {self.lines or 0}"


def card_look(settings: ItemSettings, study: Study) -> CardLook:
    """Return the look of the cards in a step with these settings."""
    catalogue = study.catalogue
    card = settings.full_card(study.plan.card, catalogue.has_images)
    shape = min(max(study.cover_shape, _NARROWEST_COVER), _WIDEST_COVER)
    # This holds for the whole study, so that two conditions differ only in what was declared.
    steps = all_steps(study.plan.steps)
    is_designed = any(step.settings.keys() & {"card", "badge", "layout"} for step in steps)
    has_more_than_titles = catalogue.has_images or catalogue.has_descriptions
    return CardLook(
        lines=card.lines if catalogue.has_descriptions and isinstance(card.lines, int) else None,
        has_descriptions=catalogue.has_descriptions,
        has_covers=catalogue.has_images,
        shape=COVER_SHAPES[card.cover] if card.cover else shape,
        crops_covers=card.cover is not None,
        has_details=has_more_than_titles or bool(study.plan.card.facts) or is_designed,
        titles_are_texts=catalogue.titles_are_texts,
    )


class ItemView(NamedTuple):
    """An ItemView is an item as its card shows it, in the participant's language."""

    id: str
    title: str
    facts: list[str]
    paragraphs: list[str]
    """The description, divided at its empty lines."""
    image: str
    badge: str
    """The name of an image, or an empty string."""
    badge_text: str
    """A screen reader says this in place of the badge."""
    player: MediaPlayer | None

    @property
    def initial(self) -> str:
        """The title's first letter or digit, which stands in for a missing cover."""
        return next(filter(str.isalnum, self.title), "").upper()


def item_views(
    settings: ItemSettings, visit: PageVisit, items: Sequence[str]
) -> dict[str, ItemView]:
    """Return the view of each of a page's items, by its ID."""
    catalogue, language = visit.study.catalogue, visit.texts.language
    card = settings.full_card(visit.study.plan.card, catalogue.has_images)
    players = {player.item: player for player in visit.item_players(items)}
    views = {}
    for item in items:
        title = catalogue.title(item, language)
        facts = []
        for column in card.facts or ():
            if fact := ", ".join(catalogue.parts_of_cell(item, column, language)):
                facts.append(fact)
                title = title.removesuffix(f" ({fact})")  # As in MovieLens's "Alien (1979)".
        description = catalogue.description(item, language)
        badge = catalogue.cell(item, settings.badge, language) if settings.badge else ""
        badge_text = (
            catalogue.cell(item, badge_text_column(settings.badge), language) if badge else ""
        )
        views[item] = ItemView(
            id=item,
            title=title,
            facts=facts,
            paragraphs=re.split(r"\s*\n\s*\n\s*", description) if description else [],
            image=catalogue.image(item),
            badge=badge,
            badge_text=badge_text or visit.texts.text("card.badge"),
            player=players.get(item),
        )
    return views


def badge_text_column(badge: str) -> str:
    """Return the column that says in words what each badge of the column `badge` shows."""
    return f"{badge}_alt"
