"""The README of a shared folder."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2


def write_readme(folder: Path, **facts: Any) -> None:
    source = Path(__file__).with_name("README.md.jinja").read_text("utf-8")
    template = jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined)
    text = template.render(version=version("recstudy"), **facts)
    (folder / "README.md").write_text(text + "\n", "utf-8")
