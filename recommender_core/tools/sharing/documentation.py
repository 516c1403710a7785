"""Describe a shared folder: for people in README.md, and for programs in datapackage.json."""

import codecs
import hashlib
import json
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

_WHOLE_NUMBER = r"-?(0|[1-9]\d*)"
_NUMBER_PATTERNS = {"integer": _WHOLE_NUMBER, "number": rf"{_WHOLE_NUMBER}(\.\d+)?(e[-+]\d+)?"}
"""These match numbers as the tables write them. Levels such as 01 or 1e3 are text."""


def write_readme(folder: Path, **facts: Any) -> None:
    """Write README.md. `facts` are the variables of README.md.jinja."""
    source = Path(__file__).with_name("README.md.jinja").read_text("utf-8")
    template = jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined)
    text = template.render(version=version("recstudy"), **facts)
    (folder / "README.md").write_text(text + "\n", "utf-8")


def write_data_package(folder: Path, name: str, title: str, tables: Mapping[str, str]) -> None:
    """Write datapackage.json, by the Frictionless specification of a tabular data package.

    `tables` says what each CSV file holds, by its path in the folder.
    """
    package = {
        "profile": "tabular-data-package",
        "name": _as_identifier(name),
        "title": title,
        "resources": [_describe_table(folder, path, about) for path, about in tables.items()],
    }
    text = json.dumps(package, indent=1, ensure_ascii=False)
    (folder / "datapackage.json").write_text(text + "\n", "utf-8")


def _as_identifier(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]", "-", text.lower())


def _describe_table(folder: Path, path: str, description: str) -> dict[str, Any]:
    """Return the entry of datapackage.json for one CSV file."""
    content = (folder / path).read_bytes()
    table = pd.read_csv(folder / path, dtype=str, keep_default_na=False)
    return {
        "profile": "tabular-data-resource",
        "name": _as_identifier(path.removesuffix(".csv")),
        "path": path,
        "description": description,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8",
        "dialect": {"delimiter": ",", "doubleQuote": True},
        "bytes": len(content),
        "hash": f"sha256:{hashlib.sha256(content).hexdigest()}",
        "schema": {"fields": [{"name": name, "type": _column_type(table[name])} for name in table]},
    }


def _column_type(column: pd.Series) -> str:
    """Return the narrowest Frictionless type that fits all cells. An item's ID is always text."""
    values = set(column.unique()) - {""}
    if values and column.name != "item":
        for name, pattern in _NUMBER_PATTERNS.items():
            if all(map(re.compile(pattern).fullmatch, values)):
                return name
    return "string"
