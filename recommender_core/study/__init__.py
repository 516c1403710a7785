"""Turn a study's folder into a validated, frozen Study, or into the list of all its faults.

Start with `loading.py`, which calls the rest:

- `settings_file/` reads study.toml into a plan, and `languages.py` gathers the texts.
- `checks/` tests whether the parts fit each other, and `left_out.py` lets it go on after a fault.
- `readiness.py` and `panel_rules.py` find what would spoil a launch.
- `fingerprint.py` hashes all that participants see.
- `describing/` puts a study into prose, and `in_words.py` sums it up for the preview.

`folders.py` finds studies and designs. `creating.py`, `upgrading.py` and `schema.py` write files,
and `own_items.py` fits a new study to the researcher's items.
"""

from recommender_core.experiment.loaded_study import Study
from recommender_core.study.folders import find_study
from recommender_core.study.loading import load_study

__all__ = ["Study", "find_study", "load_study"]
