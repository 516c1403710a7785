"""This package holds what participants go through, with no web framework and no database.

Read it in this order:

- `plan/` is a study's design as plain data, and `loaded_study.Study` adds its files and models.
- `content/` holds what pages are made of: texts, images, sound, video and rating displays.
- `screens/` has one module for each type of step. Start there to change what a page does.
- `narrator.py` and `prose.py` help a step to say what people do in it, from `materials.py`.
- `procedure/` takes a participant from one screen to the next.
- `run.py` is what is remembered of one participant, and `records.py` has the rows that are stored.
"""
