"""Writes one cover for each film of posters.txt into designs/common/images."""

from pathlib import Path

from .steps import draw_poster, read_drawings

IMAGES = Path(__file__).parents[2] / "designs" / "common" / "images"


def main() -> None:
    """Draws and saves all covers."""
    IMAGES.mkdir(exist_ok=True)
    for item, steps in read_drawings("posters.txt").items():
        cover = draw_poster(item, steps)
        # A participant's page loads many covers at once, so each should be small.
        cover.save(IMAGES / f"{item}.jpg", quality=68, optimize=True, progressive=True)


if __name__ == "__main__":
    main()
