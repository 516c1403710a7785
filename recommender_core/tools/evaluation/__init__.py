"""Compare a study's arms offline, before anyone takes part.

Start with `evaluate.py`, which does the work of `recstudy evaluate`. `arms.py` compares the arms'
lists, `people.py` provides the people who get them, and `arms_report.py` writes up the result.
"""
