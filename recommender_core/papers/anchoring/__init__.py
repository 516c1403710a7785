"""Analyse how a shown prediction anchors ratings, and adjust the ratings for that.

This follows Adomavicius, G., Bockstedt, J., Curley, S., & Zhang, J. (2014). De-biasing user
preference ratings in recommender systems. IntRS workshop at RecSys '14.

Start with `paper.py`, which offers the tests and report sections to the commands.

| In the paper                             | Module                                       |
|------------------------------------------|----------------------------------------------|
| The models of section 4.2                | `results/anchoring.py`                       |
| Figures 3 and 4, and Tables 3 and 6      | `results/comparisons.py`                     |
| Tables 4, 5, 7 and 8                     | `results/regressions.py`, `coefficients.py`  |
| What the paper found                     | `results/published.py`                       |
| The adjustment of ratings afterwards     | `adjusting/`                                 |
| The Jester jokes and their ratings       | `jester.py`                                  |

`slopes.py` estimates how far a rating moves per point shown, and `results/slope_section.py`
reports that. `simulated.py` holds the effects that a simulation of this design plants.
"""
