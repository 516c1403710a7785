"""Writes tests/project/too_new.json from MDN's browser-compat-data (CC0).

Run `npm pack @mdn/browser-compat-data`, unpack it, and give this script its data.json. A name is
listed if Chrome has it, so that it could pass the browser tests, and an oldest browser does not.
"""

import json
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

OLDEST = {"chrome": "88", "edge": "88", "firefox": "85", "safari": "14.1", "safari_ios": "14.5"}
TARGET = Path(__file__).parent.parent / "tests/project/too_new.json"
Feature = tuple[str, dict[str, Any]]


def supports(feature: dict[str, Any], browser: str, version: str) -> bool:
    found = feature["__compat"]["support"].get(browser, [])
    for entry in found if isinstance(found, list) else [found]:
        added = str(entry["version_added"]).lstrip("≤")
        plain = not {"flags", "prefix", "alternative_name"} & entry.keys()
        if plain and added[0].isdigit() and float(added) <= float(version):
            return True
    return False


def children(node: dict[str, Any]) -> Iterator[Feature]:
    return ((name, child) for name, child in node.items() if "__compat" in child)


def too_new(features: Iterable[Feature]) -> list[str]:
    """A name that is old on any one interface passes, since a script's text has no types."""
    old, new = set(), set()
    for name, feature in features:
        if "_" in name.removesuffix("_static"):
            continue  # A note on behaviour, not a name.
        if all(supports(feature, *browser) for browser in OLDEST.items()):
            old.add(name.removesuffix("_static"))
        elif supports(feature, "chrome", "inf"):
            new.add(name.removesuffix("_static"))
    return textwrap.wrap(" ".join(sorted(new - old)), 400, break_on_hyphens=False)


def main(source: Path) -> None:
    data = json.loads(source.read_text("utf-8"))
    interfaces = [*children(data["api"]), *children(data["javascript"]["builtins"])]
    members = [member for _, interface in interfaces for member in children(interface)]
    css = {part: list(children(found)) for part, found in data["css"].items()}
    values = [(f"{name}:{v}", value) for name, p in css["properties"] for v, value in children(p)]
    types = css["types"] + [found for _, kind in css["types"] for found in children(kind)]
    listing = {
        "source": f"@mdn/browser-compat-data {data['__meta']['version']}",
        "oldest": OLDEST,
        "script": too_new(interfaces + members),
        "property": too_new(css["properties"] + values),
        "selector": too_new(css["selectors"]),
        "function": too_new(types),
        "at-rule": too_new(css["at-rules"]),
    }
    TARGET.write_text(json.dumps(listing, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
