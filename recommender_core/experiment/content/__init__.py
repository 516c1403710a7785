"""This package holds what a study's pages are made of, and checks it before anyone sees it.

Start with `texts.py`, which holds all that a participant reads. `common_texts.py` has the default
texts that belong to no one screen, and `markdown.py` turns long texts into HTML. `images.py` and
`media.py` handle the study's files, and `displays.py` draws a predicted rating.
"""
