"""Name the look-alike characters that word processors and web pages slip into TOML.

The parser only says where it stopped, and there the researcher sees nothing wrong.
"""

import re
import unicodedata

_QUOTATION_MARKS = "“”„‟«»″＂‘’‚"
_DASHES = "‐‑‒–—−"
_TEXT_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")


def character_at_fault(text: str, parser_message: str) -> str | None:
    """Return the cause and the cure if such a character is why the parser stopped, or else None."""
    lines = text.split("\n")
    if place := re.search(r"line (\d+), column (\d+)", parser_message):
        line = lines[int(place[1]) - 1]
        stopped_at = line[int(place[2]) - 1 :][:1]
    else:  # It stopped at the end of the file.
        line = text.rstrip("\n").rpartition("\n")[2]
        stopped_at = ""
    if "Unescaped" in parser_message:
        return None  # The line may be the inside of a long text, where any character is allowed.
    # A text that is never closed may hold any character, and lacks only a straight mark.
    syntax, _, open_text = _TEXT_OR_COMMENT.sub("", line).partition('"')
    suspects = [
        *stopped_at,
        *syntax,
        *(mark for mark in open_text[::-1] if mark in _QUOTATION_MARKS),
    ]
    for character in suspects:
        if _is_odd(character):
            return f"That line has {_described(character)}. {_cure(character)}"
    return None


def invisible_character_in(name: str) -> str | None:
    """Return the cause and the cure if a name holds a character that nobody sees, or else None."""
    for character in name:
        if not character.isprintable() and not character.isascii():
            return f"{name!r:.80} holds {_described(character)}. Delete it, or type the name again."
    return None


def _is_odd(character: str) -> bool:
    """Tell whether a character is neither a letter nor plain ASCII."""
    if character.isascii():
        return not character.isprintable() and character != "\t"
    return not character.isalpha()


def _described(character: str) -> str:
    name = unicodedata.name(character, "control character").lower()
    return f"the character U+{ord(character):04X} ({name})"


def _cure(character: str) -> str:
    """Return what to type in place of this character."""
    plain = unicodedata.normalize("NFKC", character)
    if character in _QUOTATION_MARKS:
        return 'Type " in its place: texts need straight quotation marks.'
    if character in _DASHES:
        return "Type - in its place."
    if unicodedata.category(character) == "Zs":
        return "Replace each with an ordinary space, except inside quotation marks."
    if not character.isprintable():
        return "Delete it. As it is invisible, type the line again."
    if plain.isascii():
        return f"Type {plain} in its place."
    return "Remove it, or put the text in quotation marks."
