"""Let participants browse and search a study's whole catalogue, and count their searches."""

import hashlib
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from recommender_core.experiment.content.title_search import TitleIndex, plain_words
from recommender_core.experiment.loaded_study import Study
from recommender_core.files.arrays import Rows

_HASH_LENGTH = 12
_LEAST_SIMILARITY = 0.8
"""A query that is so similar to the one before it only corrects that one."""


class ResultsPage(NamedTuple):
    """A ResultsPage is one page of a search's results, or of the whole catalogue."""

    items: list[str]
    number: int
    """It counts from 1."""
    pages: int
    hits: int
    """So many items are on all the pages together."""


class BrowsableCatalogue:
    """A BrowsableCatalogue has the most popular items first. All participants share it."""

    def __init__(self, study: Study) -> None:
        self._catalogue = study.catalogue
        popularity = study.resources.popularity
        self.items = sorted(study.catalogue.ids, key=lambda item: -popularity.get(item, 0))
        self._indexes: dict[str, TitleIndex] = {}
        # One search is needed twice: for its row, and for the page that shows it.
        self._found = lru_cache(maxsize=64)(self._search)

    def page(self, query: str, language: str, number: int, size: int) -> ResultsPage:
        """Return a page of results, or the last one if there are fewer. No query finds all."""
        found = self._found(query, language)
        pages = max(-(-len(found) // size), 1)
        number = min(number, pages)
        items = [self.items[row] for row in found[(number - 1) * size : number * size]]
        return ResultsPage(items, number, pages, len(found))

    def _search(self, query: str, language: str) -> Rows:
        if not query:
            return np.arange(len(self.items))
        if language not in self._indexes:
            titles = [self._titles_of(item, language) for item in self.items]
            self._indexes[language] = TitleIndex(titles)
        return self._indexes[language].search(query)

    def _titles_of(self, item: str, language: str) -> str:
        """Return an item's title, and its untranslated one, by which people may know it too."""
        shown, general = self._catalogue.title(item, language), self._catalogue.title(item)
        return shown if shown == general else f"{shown} ({general})"

    def item_with(self, code: str, seed: int) -> str | None:
        """Return the item that `code_of` gives this code for this participant, if there is one."""
        item = self._item_by_hash.get(code[:_HASH_LENGTH])
        return item if item is not None and code == code_of(item, seed) else None

    @cached_property
    def _item_by_hash(self) -> dict[str, str]:
        return {_hash(item): item for item in self.items}


_CATALOGUES: WeakKeyDictionary[Study, BrowsableCatalogue] = WeakKeyDictionary()


def browsable_catalogue(study: Study) -> BrowsableCatalogue:
    """Return the one BrowsableCatalogue of this version of a study."""
    if study not in _CATALOGUES:
        _CATALOGUES[study] = BrowsableCatalogue(study)
    return _CATALOGUES[study]


def code_of(item: str, seed: int) -> str:
    """Return what the page of the participant with this seed calls an item.

    An ID could tell a condition, and a position would change if the catalogue were edited. The
    code's second half depends on the seed, so a browser knows only the codes that it was shown.
    """
    return _hash(item) + _hash(f"{seed} {item}")


def _hash(text: str) -> str:
    return hashlib.blake2s(text.encode()).hexdigest()[:_HASH_LENGTH]


def is_same_search(earlier: str, query: str) -> bool:
    """Tell whether a query only types on in an earlier one, shortens it, or corrects it."""
    before, now = (" ".join(plain_words(text)) for text in (earlier, query))
    if not before or not now:
        return earlier == query
    if now.startswith(before) or before.startswith(now):
        return True
    return SequenceMatcher(None, before, now).ratio() >= _LEAST_SIMILARITY
