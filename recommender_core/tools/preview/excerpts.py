"""Cutting a page down to what an ethics board needs: each wording once."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from bs4 import BeautifulSoup, Tag


class Excerpt(NamedTuple):
    page: Any
    wording: frozenset[str]
    particulars: tuple[str, ...]
    """What else tells it from a page in the same words: its own images and numbers."""
    cut: int
    """How many repeats were taken out."""


def excerpt_of(html: str, item_titles: Iterable[str]) -> Excerpt:
    page = parsed(html)
    titles = re.compile("|".join(map(re.escape, sorted(item_titles, key=len, reverse=True))))
    images = [image["src"] for image in page("img") if not image.find_parent(class_="item")]
    numbers = "" if page.find(class_="item") else page.main.get_text()
    wording = _wording_of(page.main, titles)
    return Excerpt(page, wording, (*images, numbers), _without_repeats(page, titles))


def parsed(html: str) -> Any:
    """The page with nothing that runs or leads away."""
    page: Any = BeautifulSoup(html, "html.parser")
    for element in [*page("script"), *page(hidden=True), *page(class_="progress")]:
        element.decompose()
    for button in page("button"):
        button["type"] = "button"
    for link in page("a", class_="primary", href=True):
        del link["href"]
    for player in page(["audio", "video"]):
        player.clear()
        player.attrs = {"controls": ""}
    return page


def _wording_of(element: Tag, titles: re.Pattern[str]) -> frozenset[str]:
    """Its texts, without the items and numbers that differ from person to person."""
    of_items = {id(text) for item in element(class_="item") for text in item.strings}
    texts = (titles.sub("", text).strip() for text in element.strings if id(text) not in of_items)
    return frozenset(re.sub(r"[\d.,]+", "", text) for text in texts)


def _without_repeats(page: Any, titles: re.Pattern[str]) -> int:
    """Of neighbours that ask the same about other items, keep the first. Returns how many went."""
    asking = {id(e) for question in page(class_="question") for e in (question, *question.parents)}
    tasks = [element for element in page.main(True) if id(element) in asking]
    seen: set[tuple[int, frozenset[str]]] = set()
    repeats = []
    for task in (task for task in tasks if task.find(class_="item")):
        key = id(task.parent), _wording_of(task, titles)
        if key in seen:
            repeats.append(task)
        seen.add(key)
    for task in repeats:
        task.extract()
    return len(repeats)
