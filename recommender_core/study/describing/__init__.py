"""Describe a study in prose, for a paper's Method section, a preregistration and the preview.

All three use the same sentences, in the past or the present tense. They are made from a study's
`Description` alone, so an export is enough.

- `describer.py` compares what each step says of itself between the conditions. Start there.
- `design.py`, `materials.py`, `walkthrough.py` (the procedure) and `measures.py` each write one
  part of the text.
- `recommenders.py` says how each recommender ranks, and `claims.py` words a hypothesis.
- `references.py` lists the works that a text cites.
"""
