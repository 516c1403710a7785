"""The public names of the export's reader."""

from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.export.tables import Export

__all__ = ["Export", "read_export"]
