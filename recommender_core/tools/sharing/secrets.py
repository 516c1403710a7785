"""Find the IDs and codes that no shared file may hold, and remove them from texts."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import known_names
from recommender_core.experiment.description import Description

REMOVED = "REMOVED"
_SECRET_COLUMNS = ("prolific_study_id", "prolific_session_id", "completion_code")
_SHORTEST_SECRET = 4
"""A shorter ID, such as a lab's seat number, cannot be told from other text."""
_UNMISTAKABLE_LENGTH = 8
"""From this length on, an ID with a digit is removed even from the middle of a word."""
_NAME = re.compile(r"[a-z0-9_.]+")
_REST_OF_EMAIL_ADDRESS = re.compile(r"@[a-z0-9.-]*[a-z0-9]", re.IGNORECASE)


class Secrets:
    """Secrets are the IDs and the codes in an export, and any `more` that are given."""

    def __init__(self, export: Export, more: Iterable[str] = ()) -> None:
        found = {*known_names(export), *export.participants["prolific_pid"], *more}
        for column in _SECRET_COLUMNS:
            found.update(export.participants[column])
        kept = [value for value in found if len(value) >= _SHORTEST_SECRET]
        self._secrets = {_normalise(value) for value in kept}
        self._lengths = sorted({len(value) for value in kept}, reverse=True)

    def remove_from(self, text: str) -> str:
        """Return the text with REMOVED in the place of each secret.

        People paste their ID into a comment, and researchers a code into a text. Many scripts have
        no spaces, so the text is searched letter by letter and not by words.
        """
        parts = []
        position = 0
        while position < len(text):
            end = self._end_of_secret(text, position)
            if end is None:
                parts.append(text[position])
                position += 1
            else:
                parts.append(REMOVED)
                position = end
        return "".join(parts)

    def remove_from_description(self, description: Description) -> Description:
        """Remove the secrets from the questionnaires' wording and the texts of study.toml."""
        cleared = self._remove_from_json(json.loads(description.to_json()))
        return Description.from_json(json.dumps(cleared))

    def _remove_from_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._remove_from_json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._remove_from_json(inner) for inner in value]
        # Names and fingerprints must go on matching the rows, even if someone's ID is "test".
        is_text = isinstance(value, str) and not _NAME.fullmatch(value)
        return self.remove_from(value) if is_text else value

    def _end_of_secret(self, text: str, start: int) -> int | None:
        """Return where the longest secret that begins at `start` ends, if one begins there."""
        for length in self._lengths:
            end = start + length
            found = text[start:end]
            if end > len(text) or _normalise(found) not in self._secrets:
                continue
            is_unmistakable = len(found) >= _UNMISTAKABLE_LENGTH and any(map(str.isdigit, found))
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if is_unmistakable or not any(map(_continues_a_word, neighbours)):
                # At Prolific, a person's address is ID@email.prolific.com.
                address = _REST_OF_EMAIL_ADDRESS.match(text, end)
                return address.end() if address else end
        return None


def _normalise(text: str) -> str:
    """Make the case, and the wide letters and digits of East Asian keyboards, not matter."""
    return unicodedata.normalize("NFKC", text).casefold()


def _continues_a_word(character: str) -> bool:
    return character.isdigit() or unicodedata.name(character, "").startswith("LATIN")
