"""Draw the items that a participant is shown, in a way that their seed reproduces."""

import zlib
from collections.abc import Sequence

import numpy as np


def generator_for(seed: int, purpose: str) -> np.random.Generator:
    """Return a random generator that depends on the seed and on what it is used for.

    Each purpose has its own stream, so changing one part of a study leaves other draws alone.
    """
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def sample(items: Sequence[str], count: int, rng: np.random.Generator) -> list[str]:
    """Return `count` of the items in random order, or all of them if there are fewer."""
    return [items[index] for index in rng.permutation(len(items))[:count]]


def deal_sets(
    pool: Sequence[str], sets: int, options: int, rng: np.random.Generator
) -> list[list[str]]:
    """Return `sets` choice sets with `options` items each, dealt like cards from the pool.

    No item comes again before every other has been shown, and no set holds an item twice.
    """
    deck: list[str] = []
    dealt = []
    for _ in range(sets):
        hand = deck[:options]
        deck = deck[options:]
        if len(hand) < options:
            new_deck = sample(pool, len(pool), rng)
            added = [item for item in new_deck if item not in hand][: options - len(hand)]
            deck = [item for item in new_deck if item not in added]
            hand = sample(hand + added, options, rng)
        dealt.append(hand)
    return dealt
