from study_pages.versions.archive import Archive as Archive  # noqa  # MOVED
from study_pages.versions.archive import listing_of as listing_of  # noqa  # MOVED
from study_pages.versions.archive import unpack as unpack  # noqa  # MOVED
