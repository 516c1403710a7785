"""Describe a study in prose, for a paper's Method section, a preregistration and the preview.

`claims.py` words a hypothesis.
"""
