"""Train the models that a study needs, from a researcher's files or from a pilot's export.

`recstudy train` calls `study_models.py` and then `installing.py`. `sources.py` checks which files
were named, and `reading.py` reads them. The fitting itself is in `models/fitting/`.
"""
