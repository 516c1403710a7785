"""Adomavicius, Bockstedt, Curley and Zhang (2014), section 4.2: anchoring by display."""
