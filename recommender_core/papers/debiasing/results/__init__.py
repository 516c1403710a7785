"""Report the accuracy and the effects on outcomes, as in section 5 of Krause et al. (2025).

The package above has a map from the paper's tables and figures to these modules.
"""
