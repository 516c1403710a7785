"""This package holds what a study's pages are made of, and checks it before anyone sees it.

Start with `texts.py`, which holds all that a participant reads. `common_texts.py` has the default
texts that belong to no one screen. `markdown.py` turns long texts into HTML, and
`undrawn_markup.py` finds what it would not draw. `images.py`, `media.py` and `styles.py` check the
study's files, `small_images.py` shrinks its covers, and `displays.py` draws a predicted rating.
"""
