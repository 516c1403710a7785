"""Analyse the effects of gender de-biased recommendations, offline and in a user study.

This follows Krause, T., Göritz, L., & Gratz, R. (2025). The effect of gender de-biased
recommendations: A user study on gender-specific preferences. CHI '25. doi:10.1145/3706598.3713155

Start with `paper.py`, which offers the tests and report sections to the commands.

| In the paper                         | Module                                             |
|--------------------------------------|----------------------------------------------------|
| Table 1, the offline comparison      | `offline_evaluation/`                              |
| Figures 2 and 3, the Likert answers  | `analysis/report/distributions.py`, for any study  |
| Table 3, the accuracy of the ranking | `results/accuracy.py`                              |
| The ANCOVA of section 5.2            | `results/ancova.py`                                |
| Figure 4, and Tables 4 and 5         | `results/effects.py`                               |

`results/published.py` holds the paper's own results, which the report sets beside a study's.
`results/contrasts.py` compares single levels after an ANCOVA. `simulated.py` holds the effects that
a simulation of this design plants. The de-biasing itself is in `recommender_core.models`.
"""
