"""Write tests/project/too_new.json from MDN's browser-compat-data (CC0).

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
    """Return whether this version of the browser has the feature without a flag or a prefix."""
    found = feature["__compat"]["support"].get(browser, [])
    entries = found if isinstance(found, list) else [found]
    for entry in entries:
        added = str(entry["version_added"]).lstrip("≤")
        plain = not {"flags", "prefix", "alternative_name"} & entry.keys()
        if plain and added[0].isdigit() and float(added) <= float(version):
            return True
    return False


def children(node: dict[str, Any]) -> Iterator[Feature]:
    """Yield the name and the data of each feature directly under this node."""
    return ((name, child) for name, child in node.items() if "__compat" in child)


def too_new(features: Iterable[Feature]) -> list[str]:
    """Return the names that Chrome has and an oldest browser lacks, as lines of text.

    A name that is old on any one interface passes, since a script's text has no types.
    """
    old, new = set(), set()
    for name, feature in features:
        if "_" in name.removesuffix("_static"):
            continue  # Such an entry is a note on behaviour, not a name.
        if all(supports(feature, *browser) for browser in OLDEST.items()):
            old.add(name.removesuffix("_static"))
        elif supports(feature, "chrome", "inf"):
            new.add(name.removesuffix("_static"))
    return textwrap.wrap(" ".join(sorted(new - old)), 400, break_on_hyphens=False)


def main(source: Path) -> None:
    """Read MDN's data, and write the names that are too new for scripts and for styles."""
    data = json.loads(source.read_text("utf-8"))
    interfaces = [*children(data["api"]), *children(data["javascript"]["builtins"])]
    members: list[Feature] = []
    for _, interface in interfaces:
        members += children(interface)
    css = {part: list(children(found)) for part, found in data["css"].items()}
    values: list[Feature] = []
    for name, css_property in css["properties"]:
        values += [(f"{name}:{value}", feature) for value, feature in children(css_property)]
    types = list(css["types"])
    for _, css_type in css["types"]:
        types += children(css_type)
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
