"""Map the names that MovieLens, Kaggle, LensKit and RecBole give to columns onto our own."""

from itertools import product


def _aliases(column: str, *others: str) -> dict[str, str]:
    """Map each name to `column`, both as it is and with the type that RecBole adds to it."""
    spellings = product((column, *others), ("", ":token", ":float"))
    return {name + kind: column for name, kind in spellings}


def _with_id(*nouns: str) -> list[str]:
    return [noun + ending for noun, ending in product(nouns, ("id", "_id"))]


USER = _aliases("user", "uid", *_with_id("user", "customer", "visitor", "reviewer"))
ITEM = _aliases(
    "item", "iid", *_with_id("item", "movie", "product", "book", "artist", "song", "joke")
)
RATING = _aliases("rating", "stars")
COUNT = _aliases("count", "weight", "plays", "play_count", "playcount", "clicks", "quantity")
LABEL = _aliases(
    "label",
    *("target", "y", "response", "reward", "feedback", "interaction", "interacted", "rating"),
    *("click", "clicked", "is_click", "is_clicked", "like", "liked", "is_like", "chosen"),
    *("purchase", "purchased", "bought", "played", "watched", "converted", "conversion"),
)
TIME = _aliases("timestamp", "time", "date")
GROUP = _aliases("group", "gender", "sex")
