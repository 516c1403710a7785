"""Say where the real data sets lie. They may not be redistributed, so the checkout lacks them."""

import os
from pathlib import Path

DATA = Path(os.environ.get("RECSTUDY_DATA", Path(__file__).parents[3] / "shared" / "data"))
MISSING = "needs the data sets in the folder that RECSTUDY_DATA names (see docs/development.md)"
