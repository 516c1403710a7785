"""Write and read the export, the one CSV file that holds all that a study has stored.

`read_export` in `reader.py` returns an `Export`, which `tables.py` defines. `writer.py` makes the
rows of the files that the oTree admin offers for download. `relabelling.py` gives an export the
labels that its study has now.
"""

from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.export.tables import Export

__all__ = ["Export", "read_export"]
