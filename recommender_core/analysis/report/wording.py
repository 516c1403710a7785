"""Word what a study's labels do not cover. For all that they do, use `plan.labels`."""


def spoken(text: object) -> str:
    """Return a text with each identifier in words, as in "future use" for `future_use`."""
    return str(text).replace("_", " ")


def shortened(text: str, characters: int) -> str:
    """Cut a label that is too long for a figure."""
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"
