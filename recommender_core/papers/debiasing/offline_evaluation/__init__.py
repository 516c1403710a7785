"""Compare de-biasing methods on recorded choices, as Table 1 of Krause et al. (2025) does.

Start with `comparison.py`. It takes an `EvaluationSetup` (`setup.py`), and scores the methods on
many splits of the users (`repetition.py`). `report.py`, `doubts.py` and `figures.py` write it up.
"""
