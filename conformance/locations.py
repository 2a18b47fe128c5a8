"""Where the tool keeps its data and its cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
SUITE = PACKAGE / "suite"
# A wheel holds the fixtures inside the package; a checkout holds them beside it.
FIXTURES = (PACKAGE if (PACKAGE / "fixtures").is_dir() else PACKAGE.parent) / "fixtures"
CACHE = Path(os.environ.get("XGBCONFORM_CACHE") or user_cache_path("xgbconform")).absolute()
