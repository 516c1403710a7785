"""What MovieLens, Kaggle, LensKit and RecBole call the columns of training tables."""


def _aliases(column: str, *others: str) -> dict[str, str]:
    """RecBole adds a type to each name."""
    names = (column, *others)
    return {name + kind: column for name in names for kind in ("", ":token", ":float")}


def _with_id(*nouns: str) -> list[str]:
    return [noun + ending for noun in nouns for ending in ("id", "_id")]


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
