"""Which items a participant is shown."""

import zlib
from collections.abc import Sequence

import numpy as np


def generator_for(seed: int, purpose: str) -> np.random.Generator:
    """One stream per purpose, so that changing one part of a study leaves other draws alone."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def sample(items: Sequence[str], count: int, rng: np.random.Generator) -> list[str]:
    return [items[index] for index in rng.permutation(len(items))[:count]]


def deal_sets(
    pool: Sequence[str], sets: int, options: int, rng: np.random.Generator
) -> list[list[str]]:
    """Deal from reshuffled decks: no item comes again before every other has been shown."""
    deck: list[str] = []
    dealt = []
    for _ in range(sets):
        hand, deck = deck[:options], deck[options:]
        if len(hand) < options:
            fresh = sample(pool, len(pool), rng)
            added = [item for item in fresh if item not in hand][: options - len(hand)]
            deck = [item for item in fresh if item not in added]
            hand = sample(hand + added, options, rng)
        dealt.append(hand)
    return dealt
