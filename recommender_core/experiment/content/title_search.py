"""Find titles from what a person types, however they spell them.

The index has one *key* for each word of each title: the title's letters from that word on, without
the spaces. So "spiderman" finds "Spider-Man", and "et" finds "E.T.". In a script without spaces,
every character counts as a word. The keys are sorted, so those that start alike lie together.

Each typed word is looked up on its own, which makes their order irrelevant. A title pays a cost
for each liberty that its match takes, and the cheapest titles come first.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.arrays import Mask, Rows

Costs = NDArray[np.int16]

SMALL_WORDS = frozenset(
    {"the", "a", "an", "and"}
    | {"der", "die", "das", "den", "dem", "des", "ein", "eine", "und"}
    | {"le", "la", "les", "l", "un", "une", "et"}
    | {"el", "los", "las", "il", "lo", "gli", "una"}
)
"""A title need not have these words: the articles of five languages, and "and", which may be &."""

# Each of these costs outweighs any likely sum of those before it.
_SMALL_WORD_MISSING = 1
_PART_OF_TITLE = 8
_UNFINISHED = 16
_TYPO = 128
_NO_MATCH = 1024

_FEWEST_LETTERS_FOR_TYPOS = (4, 10)
"""A query of so many letters may have one typo, and two. No word may have more than one."""
_SHORTEST_UNFINISHED_WITH_TYPO = 3
_MOST_NEAR_MISSES = 12
"""If some titles match without a typo, only so many follow that would need one."""
_KEY_LENGTH = 16
"""A longer word is compared by its start."""

# These limits bound the time of a search, and the size of the index.
_MOST_WORDS = 8
_MOST_WORDS_REQUIRED = 4
"""A query's longest words must match, if only with a typo. A further one that fails is a typo."""
_MOST_KEYS = 300_000
"""Each title gets an equal share of these, if the titles are whole texts and would need more."""

_ARTICLE_AT_THE_END = re.compile(rf"([^(]*), ({'|'.join(SMALL_WORDS)})(?=$| \(|:)", re.IGNORECASE)
_WITHOUT_SPACES = re.compile(
    "([\u0e00-\u0fff"  # Thai, Lao and Tibetan
    "\u1000-\u109f\u1780-\u17ff"  # Burmese and Khmer
    "\u3005-\u30ff\u3400-\u9fff\U00020000-\U0003ffff])"  # Japanese and Chinese
)
_PLAIN_LETTERS = {
    **{"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"},
    **{"ي": "ی", "ك": "ک", "ʼ": " "},  # Arabic and Persian keyboards differ in the first two.
    **{chr(katakana): chr(katakana - 0x60) for katakana in range(0x30A1, 0x30F7)},
}
"""Unicode does not reduce these letters to the ones that people type for them."""


def plain_words(text: str) -> list[str]:
    """Return the words of a text, without case, accents and punctuation."""
    return "".join(map(_plain_character, text)).split()


@lru_cache(maxsize=20_000)
def _plain_character(character: str) -> str:
    plain = ""
    for part in unicodedata.normalize("NFKD", character).casefold():
        category = unicodedata.category(part)
        if unicodedata.combining(part) or category == "Cf":  # An accent, or an invisible mark.
            continue
        if part.isdecimal():
            plain += str(int(part))
        else:
            plain += _PLAIN_LETTERS.get(part, part) if category[0] in "LMN" else " "
    return plain


def _with_article_first(title: str) -> str:
    """Turn "Matrix, The (1999)" into "The Matrix (1999)", which "thematrix" can find."""
    found = _ARTICLE_AT_THE_END.match(title)
    return f"{found[2]} {found[1]}{title[found.end() :]}" if found else title


def _letters_of(text: str) -> NDArray[np.uint16]:
    return np.frombuffer(text.encode("utf-16-le"), np.uint16)


def _lengths(words: Sequence[str]) -> tuple[int, int]:
    """Return the number of letters in these words, with the small ones and without them."""
    whole = sum(map(len, words))
    return whole, sum(len(word) for word in words if word not in SMALL_WORDS) or whole


class TitleIndex:
    """A TitleIndex searches a fixed list of titles. Of two equal matches, the earlier one wins."""

    def __init__(self, titles: Sequence[str]) -> None:
        self._count = len(titles)
        # Nobody has to type the brackets of "Seven (a.k.a. Se7en) (1995)" to mean just that title.
        names = (plain_words(title[:200].partition(" (")[0]) for title in titles)
        self._name_lengths = np.array(list(map(_lengths, names)), np.int16).T.copy()

        letters, is_start, title_of = _joined_without_spaces(titles)
        starts = np.flatnonzero(is_start & (letters > 0))
        keys = np.zeros((_KEY_LENGTH + 1, len(starts)), np.uint16)
        word_ends = np.zeros(len(starts), np.int32)
        is_within_title = np.ones(len(starts), bool)
        for place in range(_KEY_LENGTH + 1):
            keys[place] = letters.take(starts + place, mode="clip") * is_within_title
            is_within_title &= keys[place] > 0
            ends_here = is_start.take(starts + place + 1, mode="clip") & is_within_title
            word_ends |= ends_here.astype(np.int32) << (place + 1)

        order = np.lexsort(keys[::-1])
        self._keys = np.ascontiguousarray(keys[:, order])
        """Row n holds the letter at place n of every key, or 0 after the title's end."""
        self._word_ends = word_ends[order]
        """Bit n of a key's number is set if a word ends after n of its letters."""
        self._title_of = title_of[starts[order]]

    def search(self, query: str) -> Rows:
        """Return the positions of the titles that match, with the best first."""
        words = plain_words(query)
        if not words:
            return np.empty(0, np.intp)
        typos = sum(len("".join(words)) >= fewest for fewest in _FEWEST_LETTERS_FOR_TYPOS)
        costs = self._costs_of_words(words, may_have_typos=typos > 0)
        if len(words) > 1 and typos:
            # The typo may be a space, as in "mat rix".
            as_one_word = self._costs_of_word("".join(words), may_have_typo=True)
            costs = np.minimum(costs, np.maximum(as_one_word, _TYPO) + _UNFINISHED)

        found = np.flatnonzero(costs < (typos + 1) * _TYPO)
        costs = costs[found]
        # A title that matches, and is as long as the query, is matched as a whole.
        pairs = zip(self._name_lengths, _lengths(words), strict=True)
        untyped = np.minimum(*(np.abs(of_names[found] - typed) for of_names, typed in pairs))
        costs += (untyped > costs // _TYPO) * np.int16(_PART_OF_TITLE)
        without_typo = np.count_nonzero(costs < _TYPO)
        most = without_typo + _MOST_NEAR_MISSES if without_typo else None
        return found[np.argsort(costs, kind="stable")[:most]]

    def _costs_of_words(self, words: Sequence[str], may_have_typos: bool) -> Costs:
        """Return each title's cost of matching all of these words."""
        distinct = dict.fromkeys(words)
        longest_first = sorted(distinct, key=len, reverse=True)
        needed = [word for word in longest_first if word not in SMALL_WORDS] or longest_first
        optional = [word for word in longest_first if word not in needed]
        costs = np.zeros(self._count, np.int16)
        for word in [*needed, *optional][:_MOST_WORDS]:
            if word in needed[:_MOST_WORDS_REQUIRED]:
                costs += self._costs_of_word(word, may_have_typos)
            elif word in needed:
                costs += np.minimum(self._costs_of_word(word, may_have_typo=False), _TYPO)
            else:
                # If it comes last, "la" may be the start of "last".
                limit = _UNFINISHED if word == words[-1] else 0
                is_missing = self._costs_of_word(word, may_have_typo=False) > limit
                costs += is_missing * np.int16(_SMALL_WORD_MISSING)
        return costs

    def _costs_of_word(self, word: str, may_have_typo: bool) -> Costs:
        """Return each title's cost of matching this word."""
        letters = _letters_of(word)[:_KEY_LENGTH].tolist()
        is_cut = len(word) > _KEY_LENGTH
        costs = np.full(self._count, _NO_MATCH, np.int16)
        for keys, length, has_typo in self._matching_keys(letters, may_have_typo):
            word_ends = self._word_ends[keys]
            cost = _TYPO if has_typo else 0
            # "ther" may be the start of "The Ring" with a space left out, which is a typo.
            across_words = _NO_MATCH if has_typo and not is_cut else _TYPO + _UNFINISHED
            of_keys = np.full(len(word_ends), across_words, np.int16)
            if not has_typo or len(letters) >= _SHORTEST_UNFINISHED_WITH_TYPO:
                of_keys[word_ends & ((1 << length) - 1) == 0] = cost + _UNFINISHED
            of_keys[word_ends & (1 << length) > 0] = cost
            np.minimum.at(costs, self._title_of[keys], of_keys)
        return costs

    def _matching_keys(
        self, letters: list[int], may_have_typo: bool
    ) -> Iterator[tuple[Rows | slice, int, bool]]:
        """Yield groups of keys that start with these letters, or would but for one typo.

        With each group come the number of its letters that match, and whether it took a typo.
        """
        length = len(letters)
        low, high = 0, self._keys.shape[1]
        for place, letter in enumerate(letters):
            # The keys from `low` to `high` agree with the letters so far. For those that do not
            # have this letter next, the typo must be here.
            column = self._keys[place, low:high]
            first = low + int(column.searchsorted(np.uint16(letter), "left"))
            last = low + int(column.searchsorted(np.uint16(letter), "right"))
            if may_have_typo and length > 1 and last - first < high - low:
                rest = letters[place + 1 :]
                typos = [
                    (place + 1, rest, length),  # A wrong letter.
                    (place + 1, [letter, *rest], length + 1),  # A letter left out.
                    (place, rest, length - 1),  # A letter too many.
                ]
                if rest:
                    typos.append((place, [rest[0], letter, *rest[1:]], length))  # A swap.
                for start, expected, matched in typos:
                    keys = self._keys_with(expected, start, (low, high), (first, last))
                    if len(keys):
                        yield keys, matched, True
            low, high = first, last
            if low == high:
                return
        yield slice(low, high), length, False

    def _keys_with(
        self, letters: list[int], start: int, among: tuple[int, int], without: tuple[int, int]
    ) -> Rows:
        """Return the keys that have these letters from place `start` on.

        They are taken from the range `among`, except for the range `without` inside it.
        """
        low, high = among
        fits = np.ones(high - low, bool)
        fits[without[0] - low : without[1] - low] = False
        # Comparing whole rows is quick, and two letters leave few keys for the slower way below.
        for place, letter in enumerate(letters[:2], start):
            fits &= self._keys[place, low:high] == letter
        keys = fits.nonzero()[0] + low
        for place, letter in enumerate(letters[2:], start + 2):
            if not len(keys):
                break
            keys = keys[self._keys[place].take(keys) == letter]
        return keys


def _joined_without_spaces(
    titles: Sequence[str],
) -> tuple[NDArray[np.uint16], Mask, Rows]:
    """Return the letters of all titles in a row, with a 0 after each title.

    With them come, for each letter, whether a word starts there and the position of its title.
    """
    share = _MOST_KEYS // len(titles)
    # No word is taken to be longer than a key, which spares the work on the rest of a long text.
    spoken = (_with_article_first(title[: share * _KEY_LENGTH]) for title in titles)
    plain = (" ".join(plain_words(title)) for title in spoken)
    words = [_WITHOUT_SPACES.sub(r" \1 ", title).split() for title in plain]
    if sum(map(len, words)) > _MOST_KEYS:
        words = [of_title[:share] for of_title in words]
    spaced = _letters_of("".join(f" {' '.join(of_title)} \0" for of_title in words))
    is_space = spaced == ord(" ")
    is_start = np.roll(is_space, 1)[~is_space]
    letters = spaced[~is_space]
    return letters, is_start, np.cumsum(letters == 0)
