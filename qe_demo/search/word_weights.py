"""How much a visual word counts: the fewer photos hold it, the more."""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.codes import bit_count

REPEAT_DISTANCE = 40  # of 128 bits; unrelated features of one word differ in about 64


def idf_weights(holders: Array, photos: int) -> Array:
    """The extra photo keeps a word that every photo holds, as in a collection of two, in use."""
    idf = np.log((photos + 1) / np.maximum(holders, 1))
    return np.where(holders > 0, idf**2, 0)


@compiled
def distinct_holders(offsets: Array, codes: Array, repeat_distance: int) -> Array:
    """For each word, how many of its codes repeat no earlier one.

    Copies of a photo repeat its codes, so they do not make its words look common.
    `offsets` (words + 1,) says where each word's rows of `codes` (entries, 2) start.
    """
    holders = np.diff(offsets)
    for word in range(len(holders)):
        for entry in range(offsets[word], offsets[word + 1]):
            for earlier in range(offsets[word], entry):
                low, high = codes[entry, 0] ^ codes[earlier, 0], codes[entry, 1] ^ codes[earlier, 1]
                if bit_count(low) + bit_count(high) <= repeat_distance:
                    holders[word] -= 1
                    break
    return holders
