"""Characters that word processors and web pages slip into TOML, and that look like the right ones.

The parser only says where it stopped, and there the researcher sees nothing wrong.
"""

import re
import unicodedata

_QUOTATION_MARKS = "“”„‟«»″＂‘’‚"
_DASHES = "‐‑‒–—−"
_TEXT_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")


def character_at_fault(text: str, parser_message: str) -> str | None:
    """The cause and the cure, if such a character is why the parser stopped."""
    lines = text.split("\n")
    if place := re.search(r"line (\d+), column (\d+)", parser_message):
        line = lines[int(place[1]) - 1]
        stopped_at = line[int(place[2]) - 1 :][:1]
    else:  # It stopped at the end of the file.
        line, stopped_at = text.rstrip("\n").rpartition("\n")[2], ""
    if "Unescaped" in parser_message:
        return None  # The line may be the inside of a long text, where any character is allowed.
    # A text that is never closed may hold any character, and lacks only a straight mark.
    syntax, _, open_text = _TEXT_OR_COMMENT.sub("", line).partition('"')
    suspects = [
        *stopped_at,
        *syntax,
        *(mark for mark in open_text[::-1] if mark in _QUOTATION_MARKS),
    ]
    odd = next(filter(_is_odd, suspects), None)
    return odd and f"That line has {_described(odd)}. {_cure(odd)}"


def invisible_character_in(name: str) -> str | None:
    """The cause and the cure, if a name that was refused holds a character that nobody sees."""
    odd = next((each for each in name if not each.isprintable() and not each.isascii()), None)
    return odd and f"{name!r:.80} holds {_described(odd)}. Delete it, or type the name again."


def _is_odd(character: str) -> bool:
    if character.isascii():
        return not character.isprintable() and character != "\t"
    return not character.isalpha()


def _described(character: str) -> str:
    name = unicodedata.name(character, "control character").lower()
    return f"the character U+{ord(character):04X} ({name})"


def _cure(character: str) -> str:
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
