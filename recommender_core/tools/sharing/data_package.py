"""datapackage.json, by the Frictionless specifications of a tabular data package."""

import codecs
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

_WHOLE = r"-?(0|[1-9]\d*)"
_TYPES = {"integer": _WHOLE, "number": rf"{_WHOLE}(\.\d+)?(e[-+]\d+)?"}
"""Numbers as the tables write them. Levels such as 01 or 1e3 are text."""


def write_data_package(folder: Path, name: str, title: str, tables: Mapping[str, str]) -> None:
    """`tables` says what each CSV file holds, by its path in the folder."""
    package = {
        "profile": "tabular-data-package",
        "name": _as_name(name),
        "title": title,
        "resources": [_resource(folder, path, about) for path, about in tables.items()],
    }
    text = json.dumps(package, indent=1, ensure_ascii=False)
    (folder / "datapackage.json").write_text(text + "\n", "utf-8")


def _as_name(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]", "-", text.lower())


def _resource(folder: Path, path: str, description: str) -> dict[str, Any]:
    content = (folder / path).read_bytes()
    table = pd.read_csv(folder / path, dtype=str, keep_default_na=False)
    return {
        "profile": "tabular-data-resource",
        "name": _as_name(path.removesuffix(".csv")),
        "path": path,
        "description": description,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8",
        "dialect": {"delimiter": ",", "doubleQuote": True},
        "bytes": len(content),
        "hash": f"sha256:{hashlib.sha256(content).hexdigest()}",
        "schema": {"fields": [{"name": name, "type": _type_of(table[name])} for name in table]},
    }


def _type_of(column: pd.Series) -> str:
    values = pd.Series(column[column != ""].unique(), dtype=object)
    for name, pattern in _TYPES.items():
        if len(values) and column.name != "item" and values.str.fullmatch(pattern).all():
            return name
    return "string"
