"""This package takes a participant from page to page, with no web framework and no database.

Start with `procedure.py`: the server, the simulator and the preview all drive the same Procedure.
`rendering.py` turns the current screen into HTML. `continuity.py` decides whether someone can go on
after the study was edited. `walker.py` takes a made-up person through a study, and `monitoring.py`
sums up a running session for the admin.
"""
