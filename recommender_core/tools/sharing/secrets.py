"""The IDs and codes that no shared file may hold."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import known_names
from recommender_core.experiment.description import Description

REMOVED = "REMOVED"
_COLUMNS = ("prolific_study_id", "prolific_session_id", "completion_code")
_SHORTEST = 4
"""A shorter ID, such as a lab's seat number, cannot be told from other text."""
_UNMISTAKABLE = 8
"""From this length on, an ID with a digit is removed even from the middle of a word."""
_NAME = re.compile(r"[a-z0-9_.]+")
_REST_OF_ADDRESS = re.compile(r"@[a-z0-9.-]*[a-z0-9]", re.IGNORECASE)


class Secrets:
    def __init__(self, export: Export, more: Iterable[str] = ()) -> None:
        found = {value for name in _COLUMNS for value in export.participants[name]}
        found |= {*known_names(export), *export.participants["prolific_pid"], *more}
        kept = [value for value in found if len(value) >= _SHORTEST]
        self._secrets = {_folded(value) for value in kept}
        self._lengths = sorted({len(value) for value in kept}, reverse=True)

    def removed_from(self, text: str) -> str:
        """People paste their ID into a comment, and researchers a code into a text.

        Many scripts have no spaces, so the text is searched letter by letter and not by words.
        """
        parts, start = [], 0
        while start < len(text):
            end = self._end_of_secret(text, start)
            parts.append(REMOVED if end else text[start])
            start = end or start + 1
        return "".join(parts)

    def removed_from_description(self, description: Description) -> Description:
        """It holds the questionnaires' wording, and any text that is written into study.toml."""
        return Description.from_json(json.dumps(self._cleared(json.loads(description.to_json()))))

    def _cleared(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._cleared(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._cleared(inner) for inner in value]
        # Names and fingerprints must go on matching the rows, even if someone's ID is "test".
        is_text = isinstance(value, str) and not _NAME.fullmatch(value)
        return self.removed_from(value) if is_text else value

    def _end_of_secret(self, text: str, start: int) -> int | None:
        for end in (start + length for length in self._lengths if start + length <= len(text)):
            found = text[start:end]
            if _folded(found) not in self._secrets:
                continue
            is_unmistakable = len(found) >= _UNMISTAKABLE and any(map(str.isdigit, found))
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if is_unmistakable or not any(map(_continues_a_word, neighbours)):
                address = _REST_OF_ADDRESS.match(text, end)  # Prolific's is ID@email.prolific.com.
                return address.end() if address else end
        return None


def _folded(text: str) -> str:
    """Blind to case, and to the wide letters and digits of East Asian keyboards."""
    return unicodedata.normalize("NFKC", text).casefold()


def _continues_a_word(character: str) -> bool:
    return character.isdigit() or unicodedata.name(character, "").startswith("LATIN")
