"""Test the hypotheses that a study declares, as pure functions of a table (docs/hypotheses.md).

Start at `testing.run_test`, which makes a `result` from a hypothesis and its `observations`:

1. `selection` chooses the rows that count, and `coded_rows` holds them as arrays.
2. `answers`, `picks` or `mediation` makes the comparison that suits the outcome. They fit the
   models of `cell_models` and `conditional_logit`, which give `estimates`.
3. `conclusion` turns an estimate into a p-value and an interval, and `wording` describes how.
"""
