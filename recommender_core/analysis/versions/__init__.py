"""Pool the data of a study that was edited while people took part.

`history.py` finds out who met which version. `matching.py` pairs each version's steps and
questions with those of the last one, `changes.py` words the differences, and `translation.py`
rewrites the rows in the last version's names. So the rest of the analysis sees one version only.
"""
