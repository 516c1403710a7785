"""Report anchoring by display, as in section 4.2 of Adomavicius et al. (2014).

The package above has a map from the paper's tables and figures to these modules.
"""
