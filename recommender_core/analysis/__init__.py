"""Turn the admin's export into statistics, figures and a report.

An analysis reads the export's tables and the plan that the export carries, and nothing else. Start
with `sample.py`, and then read `report/writing.py`, which lists the report's sections in order.

- `export/` writes and reads the export file.
- `sample.py` holds the people of one analysis. `inclusion.py` and `quality.py` decide who counts.
- `versions/` pools the data of a study that was edited while people took part.
- `variables.py` scores answers per person. `observations.py` and `lists.py` give the long tables.
- `scales.py` works out the scales' reliability.
- `hypotheses.py` tests the declared hypotheses, and `skipping.py` counts their skipped outcomes.
  `predictors.py` pairs an outcome with its predictors and groups.
- `randomisation.py` says which comparisons chance does not protect, and `free_text.py` where notes
  may quote what people typed.
- `statistics/` holds the estimators and tests, as functions of a table.
- `report/` writes the report, and `cautions.py` gives the warnings at its top.
- `paper.py` says how a paper adds its own analyses, which live in `recommender_core.papers`.
- `main_tests.py` is the public way to a study's p-values.
"""
