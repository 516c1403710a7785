"""Test the hypotheses that a study declares, as pure functions of a table (docs/hypotheses.md).

Start at `testing.run_test`, which makes a `result` from a hypothesis and its `observations`:

1. `selection` chooses the rows that count, and `coded_rows` holds them as arrays.
2. `answers`, `picks`, `slopes` or `mediation` fits the model that suits the hypothesis, with the
   help of `cell_models` and `conditional_logit`. A fit gives `estimates`.
3. `differences` compares the levels, by a t-test or an omnibus test. `conclusion` turns an
   estimate into a p-value and an interval, and `wording` describes how.
"""
