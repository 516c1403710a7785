"""Check the section [card], and each step's `card` and `badge`, against the catalogue."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.content.images import IMAGE_TYPES, IMAGES, image_fault
from recommender_core.experiment.content.media_formats import VIDEO
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.card import ALL_LINES, Card
from recommender_core.experiment.screens.parts.cards import ItemSettings, badge_text_column
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import column_name
from recommender_core.study.checks.steps import screen_findings

_MOST_FAULTS_LISTED = 5


def card_problems(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    """Report unknown or empty columns, and badges that name no image."""

    def of_screen(screen: Screen[Any]) -> Iterator[Finding]:
        if isinstance(screen.settings, ItemSettings):
            yield from _unknown_facts(screen.settings.card, study.catalogue)
            yield from _badge_problems(screen.settings, study)

    if study.catalogue.ids:  # An unreadable catalogue has an error of its own.
        yield from _unknown_facts(study.plan.card, study.catalogue)
        yield from screen_findings(sequences, of_screen)


def card_doubts(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    """Warn of keys that have no effect, of badges without words, and of missing translations."""

    def of_screen(screen: Screen[Any]) -> Iterator[Finding]:
        if isinstance(screen.settings, ItemSettings):
            yield from _idle_keys(screen.settings.card, study.catalogue)
            yield from _badges_without_words(screen.settings, study)
            yield from _untranslated("card.facts", screen.settings.card.facts or (), study)
            yield from _untranslated("badge", [badge_text_column(screen.settings.badge)], study)

    if study.catalogue.ids:
        yield from _idle_keys(study.plan.card, study.catalogue)
        yield from _untranslated("card.facts", study.plan.card.facts or (), study)
        yield from screen_findings(sequences, of_screen)


def _badges(column: str, study: Study) -> dict[str, str]:
    """Return each image that the column names in any language, with an item that has it."""
    badges: dict[str, str] = {}
    for language in study.plan.languages if column else ():
        for item in study.catalogue.ids:
            badges.setdefault(study.catalogue.cell(item, column, language), item)
    badges.pop("", None)
    return badges


def badge_files(study: Study, screens: list[Screen[Any]]) -> list[Path]:
    """Return the path, within the study's folder, of each usable badge of these screens."""
    columns = {each.settings.badge for each in screens if isinstance(each.settings, ItemSettings)}
    names = {name for column in columns for name in _badges(column, study)}
    return [Path(IMAGES, name) for name in names if not image_fault(study.folder, name)]


def _unknown_facts(card: Card, catalogue: Catalogue) -> Iterator[Finding]:
    """Check that each of a card's `facts` is a column with something in it."""
    for column in card.facts or ():
        try:
            catalogue.require_filled(column)
        except InputError as error:
            yield "card.facts", error.message


def _idle_keys(card: Card, catalogue: Catalogue) -> Iterator[Finding]:
    """Warn of the keys of a card that have nothing to work on."""
    if card.cover and not catalogue.has_images and VIDEO not in catalogue.own_columns:
        yield "card.cover", "It has no effect, since no item has an `image` in items.csv."
    if card.lines not in (None, ALL_LINES) and not catalogue.has_descriptions:
        cause = "It has no effect, since no item has a `description` in items.csv"
        yield "card.lines", f"{cause}, and titles are never cut."


def _badge_problems(settings: ItemSettings, study: Study) -> Iterator[Finding]:
    """Check that the step's `badge` is a column that names images of the study."""
    if not settings.badge:
        return
    if settings.badge.endswith(IMAGE_TYPES):
        yield "badge", "Name a column of items.csv, and write each item's image into that column."
        return
    try:
        study.catalogue.require_filled(settings.badge)
    except InputError as error:
        yield "badge", error.message
    faults = [
        f"In items.csv, `{settings.badge}` of the item `{item}`: {fault}"
        for name, item in _badges(settings.badge, study).items()
        if (fault := image_fault(study.folder, name))
    ]
    for fault in faults[:_MOST_FAULTS_LISTED]:
        yield "badge", fault


def _badges_without_words(settings: ItemSettings, study: Study) -> Iterator[Finding]:
    """Warn of badges that say nothing to someone who cannot see them."""
    if not settings.badge:
        return
    catalogue, column = study.catalogue, badge_text_column(settings.badge)
    with_badge = [item for item in catalogue.ids if catalogue.cell(item, settings.badge)]
    lacking = [item for item in with_badge if not catalogue.cell(item, column)]
    if lacking:
        cause = f"A screen reader cannot tell the badge of {len(lacking)} item(s)"
        cure = f"Say what each shows in the column `{column}` of items.csv."
        yield "badge", f"{cause}, such as `{lacking[0]}`. {cure}"


def _untranslated(setting: str, columns: Iterable[str], study: Study) -> Iterator[Finding]:
    """Warn of a column that is translated into some of the study's languages, but not all."""
    for column in columns:
        names = [column_name(f"{column}_{language}") for language in study.plan.languages]
        lacking = [name for name in names if name not in study.catalogue.own_columns]
        # The column itself is in the first language that has no column of its own.
        if 1 < len(lacking) < len(names):
            yield setting, f"`{column}` lacks a translation. Add `{lacking[1]}` to items.csv."
