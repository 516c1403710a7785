"""Predict what a participant will like.

- `recommenders/` turns predictions into a study's lists. Start there to add a recommender.
- `choice/` and `rating/` hold the two kinds of trained model, as the server uses them.
- `fitting/` trains those models. It needs scipy, so the server never imports it.
- `own_code.py` loads a researcher's Python files, and `random_draws.py` draws items to show.
"""
