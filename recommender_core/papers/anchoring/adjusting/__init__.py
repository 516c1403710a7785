"""Take the anchors' pull out of ratings afterwards, and test whether recommenders gain from it.

This is `recstudy adjust`, after section 3 of Adomavicius, Bockstedt, Curley and Zhang (2014).
docs/paper-anchoring.md explains the method. Start with `results.adjust`. The steps are:

1. `selection.py` picks the ratings of the included participants from an export.
2. `adjustments.py` estimates the anchoring slopes and adjusts the ratings, by the formulas of
   `recommender_core/rating/adjustment.py`.
3. `experiments.py` trains recommenders on each kind of rating and compares their errors.
4. `results.py` runs steps 2 and 3 and makes the tables.
5. `report.py` writes them out, in the words of `wording.py`.
"""
