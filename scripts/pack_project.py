"""Pack the oTree project into the wheel for `recstudy init`, so the repository needs one copy."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackProject(BuildHookInterface):
    """This build hook adds the project's files and the hook for `otree zip` to the wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        zip_hook = {str(root / "scripts" / "recstudy_zip.pth"): "recstudy_zip.pth"}
        if version == "editable":
            build_data["force_include_editable"].update(zip_hook)
            return
        build_data["force_include"].update(zip_hook)
        layout = runpy.run_path(str(root / "recommender_core" / "files" / "layout.py"))
        for part in layout["PROJECT_PARTS"]:
            build_data["force_include"][str(root / part)] = f"recommender_core/_project/{part}"
