"""Estimate power by sample size, from many simulated studies and the analysis's own tests.

Taking every person of a thousand studies through the screens would take hours. So it goes like
this:

1. `templates.py` takes a few *template people* through the real screens, once. Their rows say
   which lists, items and anchors a person of each cell meets.
2. `simulated_study.py` makes one study from that. It draws fresh people, gives each the rows of a
   template person, and fills in fresh values from the model of people in `tools/simulation`.
3. Some values, such as a list's diversity or its likes, cannot be drawn and are copied too, with
   the answers from which they followed. `copied_values.py` sets their effect, and `reach.py` says
   what effect they had by themselves.
4. `trials.py` makes many such studies and tests each at several sizes, which `sizes.py` chooses
   unless they are given. `paper_tests.py` has the papers' own tests.
5. `curves.py` turns the p-values into power, `tables.py` presents it, and `report.py` writes it.
6. `stored_result.py` keeps the result, from which `sample_size.py` words the preregistration's
   paragraph on the sample size.

Start with `trials.run_trials`. The words *quantity*, *trait* and *shift* are explained in
`tools/simulation/__init__.py`. What is particular to one paper, such as drawing its ratings afresh
or its usual sample sizes, is in `papers/*/simulated.py`.
"""
