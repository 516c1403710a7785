"""Turn what a participant has told a study into ranked lists, using numpy alone.

To add a type of recommender, read `scorer.py`, copy a class from `baselines.py`, and list it in
`registry.py`. The other types are in `logit.py`, `item_knn.py`, `placebo.py` and `plugin.py`.

A list is made in these steps:

1. `study_recommenders.py` builds one scorer for each recommender that study.toml declares
   (`declarations.py`, `checks.py`), and gives them the catalogue and models (`shared_inputs.py`).
2. `participant.py` estimates one participant's taste from their choices, ratings and reactions.
3. `ranker.py` asks a scorer for that participant's scores, keeps the items that pass any filter
   (`filters.py`), sorts them (`ranking.py`), and applies any re-ranker (`rerankers.py`).

A setting may take the participant's own answer (`answer_settings.py`, `answer_checks.py`).
`manipulation_check.py` measures how much the recommenders' lists differ, and `debrief.py` tells
participants what a recommender did.
"""
