"""This package turns a template that a researcher has written into a checked page.

Start with `layout.py`, which renders the template. `markup.py` then checks what the HTML holds and
loads, and `controls.py` ties its hand-written inputs to the step's questions.
"""
