"""Compare a study's arms offline, before anyone takes part.

Start with `evaluate.py`, which does the work of `recstudy evaluate`. `arms.py` compares the arms'
lists, and `drift.py` follows them over a study's rounds. `people.py` provides the people who get
the lists, and `respondents.py` says how they act. The two reports write up the results.
"""
