"""Hold the analyses of the two papers that recstudy implements, one package each.

- `debiasing/` follows Krause, Göritz and Gratz (2025), on gender de-biased recommendations.
- `anchoring/` follows Adomavicius, Bockstedt, Curley and Zhang (2014), on anchored ratings.
- `registry.py` lists both for the commands, which pass them to the general analysis.
- `classical_tests.py` and `covariates.py` report the kinds of test that both papers use.
- `wording.py` opens their sections, and calls their models' terms by the study's labels.

To add a paper, make a `Paper` (see `analysis/paper.py`) in its package, and list it in
`registry.py`.
"""
