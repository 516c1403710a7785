"""Play the bots of several studies in one process, as `otree test` does for one study.

Run this script in a project. Its arguments are the number of bots, the folder for the export, and
the studies' names. A study whose bots fail gets a file NAME.failure in that folder, and the others
are still played.
"""

import os
import sys
import traceback
from pathlib import Path

import otree.main


def play(bots, export, names):
    sys.path.insert(0, str(Path.cwd()))
    os.environ["OTREE_IN_MEMORY"] = "1"
    otree.main.setup()

    from otree.bots.runner import run_all_bots_for_session_config
    from otree.database import session_scope

    Path(export).mkdir()
    for name in names:
        try:
            with session_scope():
                # The export holds every session so far, so the last one serves for all.
                run_all_bots_for_session_config(name, bots, export if name == names[-1] else None)
        except Exception:
            Path(export, f"{name}.failure").write_text(traceback.format_exc(), "utf-8")


if __name__ == "__main__":
    play(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
