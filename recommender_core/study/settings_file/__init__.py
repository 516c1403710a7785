"""Read the content of study.toml into a plan.

`sections.py` defines the file, `reading.py` turns it into a plan, and `steps.py` reads [[steps]].
`labels.py` gathers the words by which reports call the study's parts.
"""
