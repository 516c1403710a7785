"""Read and check a study's style.css, and find the files that any of its styles load."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import tinycss2
from tinycss2.bytes import decode_stylesheet_bytes
from tinycss2.color4 import parse_color

from recommender_core.errors import InputError, nearest_name
from recommender_core.experiment.content.images import IMAGE_TYPES, IMAGES, image_fault
from recommender_core.files.file_names import as_saved

STYLE_FILE = "style.css"
FONTS = "fonts"
"""This folder of a study holds the fonts that its style.css names."""
FONT_TYPES = (".woff2", ".woff", ".ttf", ".otf")
_STARTS_OF_FONTS = (b"wOF2", b"wOFF", b"OTTO", b"true", b"\0\1\0\0")
MAX_STYLE_BYTES = 200_000
_COLOURS = (
    *("--accent", "--on-accent", "--tint", "--ink", "--quiet", "--warning"),
    *("--page", "--surface", "--line"),
)
VARIABLES = (*_COLOURS, "--font", "--radius", "--page-width", "--cover-width", "--badge-height")
"""The manual promises these variables, and page.css gives them their defaults."""
_FUNCTIONS_WITH_ADDRESSES = ("url", "src", "image", "image-set", "-webkit-image-set")
_OTHER_HOST = re.compile(r"\s*([a-z][a-z0-9+.-]*:|[/\\]{2})", re.IGNORECASE)


class Stylesheet(NamedTuple):
    """A Stylesheet is a study's style.css. A study without one has an empty Stylesheet."""

    rules: str = ""
    """The comments are gone, since they may name conditions."""
    files: frozenset[Path] = frozenset()
    """The images and fonts that it loads, as paths within the study's folder."""

    def for_page(self, address_of: Callable[[Path], str]) -> str:
        """Return the rules for a <style> element, with the address of each file filled in."""
        rules = with_addresses(self.rules, lambda written: address_of(_file_named(written)))
        return rules.replace("</", "<\\/")  # Otherwise a text could end the element.


def other_host_fault(address: str, folder: str) -> str | None:
    """Return a message if the address leads out of the study. The file belongs into `folder`."""
    if not _OTHER_HOST.match(address):
        return None
    cause = f"`{address[:80]}` is not in the study, and pages make no request to another host"
    return f"{cause}. Put the file into {folder}/."


def file_name_in(address: str, folder: str) -> str:
    """Return the name of the file in `folder` that an address such as images/a%20b.png means."""
    return (
        unquote(address.strip()).removeprefix("./").removeprefix("../").removeprefix(f"{folder}/")
    )


def with_addresses(rules: str, replace: Callable[[str], str]) -> str:
    """Return CSS without its comments, and with each address that it loads `replace`d."""
    tokens = tinycss2.parse_component_value_list(rules, skip_comments=True)
    for token in _addresses(tokens):
        address = replace(token.value.strip())
        token.representation = f"url({address})" if token.type == "url" else f'"{address}"'
    return tinycss2.serialize(tokens)


def _addresses(tokens: list[Any], in_address: bool = False) -> Iterator[Any]:
    """Yield each token that would make a browser send a request."""
    follows_import = False
    for token in tokens:
        is_address = token.type == "string" and (in_address or follows_import)
        if token.type == "url" or is_address:
            if not token.value.strip().lower().startswith(("#", "data:")):
                yield token
        elif token.type == "function":
            yield from _addresses(token.arguments, token.lower_name in _FUNCTIONS_WITH_ADDRESSES)
        elif token.type.endswith("block"):
            yield from _addresses(token.content)
        if token.type != "whitespace":
            follows_import = token.type == "at-keyword" and token.lower_value == "import"


def read_stylesheet(
    folder: Path, problems: list[InputError], doubts: list[InputError]
) -> Stylesheet:
    """Read the study's style.css if it has one, and add its faults to `problems` and `doubts`."""
    path = folder / STYLE_FILE
    if not path.is_file():
        for other in sorted(folder.glob("*.[cC][sS][sS]")):
            doubts.append(InputError(f"No page uses this. Name it {STYLE_FILE}.", file=other))
        return Stylesheet()
    if path.stat().st_size > MAX_STYLE_BYTES:
        message = f"This is over {MAX_STYLE_BYTES:,} bytes. Put its images and fonts into files."
        problems.append(InputError(message, file=path))
        return Stylesheet()
    text, _ = decode_stylesheet_bytes(path.read_bytes())
    try:
        # An open bracket or comment would swallow this last rule, and so it shows.
        *parsed, last = tinycss2.parse_stylesheet(f"{text}\n@end;", skip_comments=True) or [None]
        faults = list(_syntax_faults(parsed))
        if getattr(last, "at_keyword", "") != "end":
            line = last.source_line if last else 1
            faults.append((line, "A bracket or a comment from here on is never closed. Close it."))
        rules = "" if faults else tinycss2.serialize(parsed).strip()
    except RecursionError:
        problems.append(InputError("Its brackets are nested too deeply.", file=path))
        return Stylesheet()
    if "\N{REPLACEMENT CHARACTER}" in rules:
        problems.append(InputError("This is not in UTF-8. Save it with that encoding.", file=path))
    files = set()
    for token in _addresses(_tokens_of(parsed)):
        if fault := _address_fault(folder, token.value.strip()):
            faults.append((token.source_line, fault))
        else:
            files.add(_file_named(token.value))
    problems += [InputError(fault, file=path, place=f"line {line}") for line, fault in faults]
    doubts += [InputError(doubt, file=path) for doubt in _misspelt_variables(rules)]
    return Stylesheet(rules, frozenset(files))


def _tokens_of(parsed_rules: list[Any]) -> list[Any]:
    """Return the tokens of the rules as they were read, so that each still knows its line."""
    tokens = []
    for rule in parsed_rules:
        if rule.type == "at-rule":
            keyword = rule.source_line, rule.source_column, rule.at_keyword
            tokens.append(tinycss2.ast.AtKeywordToken(*keyword))
        if rule.type.endswith("rule"):
            tokens += [*rule.prelude, *(rule.content or ())]
    return tokens


def _syntax_faults(nodes: list[Any]) -> Iterator[tuple[int, str]]:
    """Yield the line and a message for each part that a browser would skip without a word."""
    for node in nodes:
        if node.type == "error":
            cure = "Look for a missing colon, bracket or quotation mark."
            yield node.source_line, f"This is no valid CSS. {cure}"
        elif node.type == "declaration":
            if any(token == ":" for token in node.value):
                yield node.source_line, f"`{node.name}` runs into the next setting. End it with ;"
            elif node.name in _COLOURS and not _may_be_a_colour(node.value):
                yield node.source_line, f"`{node.name}` needs a colour, such as #8a1c4a."
            yield from _syntax_faults(node.value)
        elif node.type == "qualified-rule" and any(token in ("/", ";") for token in node.prelude):
            cure = "Write comments as /* … */, and no ; after a }."
            yield node.source_line, f"A browser would skip this rule. {cure}"
        elif node.type.endswith("rule"):
            yield from _syntax_faults(node.prelude)
            content = tinycss2.parse_blocks_contents(node.content or [], skip_comments=True)
            yield from _syntax_faults(content)


def _may_be_a_colour(tokens: list[Any]) -> bool:
    """Say whether a value is a colour, or a function that only a browser can work out."""
    first = next((token for token in tokens if token.type != "whitespace"), None)
    if first is None:
        return False
    return first.type in ("function", "url") or bool(parse_color(first))


def _file_named(address: str) -> Path:
    """Return the path within the study's folder that an address of the stylesheet means."""
    address = re.sub(r"[?#].*", "", address.strip())  # Fonts often come with a ?v=4.
    folder = FONTS if Path(address).suffix.lower() in FONT_TYPES else IMAGES
    return Path(folder, file_name_in(address, folder))


def _address_fault(folder: Path, address: str) -> str | None:
    """Return why the stylesheet cannot load this address, or None if it can."""
    file = _file_named(address)
    if fault := other_host_fault(address, f"{IMAGES}/ or {FONTS}"):
        return fault
    if file.suffix.lower() in IMAGE_TYPES and file.parent == Path(IMAGES):
        return image_fault(folder, file.name)
    if file.parent != Path(FONTS):
        kinds = ", ".join((*IMAGE_TYPES, *FONT_TYPES))
        return f"`{address[:80]}` cannot be loaded. Name a file in images/ or fonts/ ({kinds})."
    if not as_saved(folder / file).is_file():
        return f"The font `{file.name}` is missing. Put it into {folder / FONTS}."
    with as_saved(folder / file).open("rb") as font:
        if font.read(4) not in _STARTS_OF_FONTS:
            return f"`{file.name}` is no font, whatever its name says. Download it again."
    return None


def _misspelt_variables(rules: str) -> Iterator[str]:
    """Yield a message for each variable that is set, but that neither we nor the sheet use."""
    used = {*VARIABLES, *re.findall(r"var\(\s*(--[\w-]+)", rules)}
    for name in dict.fromkeys(re.findall(r"[{;\s](--[\w-]+)\s*:", rules)):
        if name not in used:
            meant = nearest_name(name, VARIABLES, however_far=True)
            yield f"Nothing uses the variable `{name}`. Did you mean `{meant}`?"
