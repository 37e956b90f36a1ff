"""Which items are test items, and when one is asked. The server and `simulate` share these rules.

Every choice is a hash of a row's number, so adding rows changes nothing for the earlier ones.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

TEST_SHARE = 0.1
MAX_TEST_ANSWERS = 500


def shuffle_keys(rows: Any, seed: int, purpose: str) -> NDArray[np.uint64]:
    """A distinct key per row number: sorting by them is a shuffle, a different one per purpose."""
    salt = hashlib.blake2b(f"{seed}/{purpose}".encode(), digest_size=8).digest()
    # SplitMix64, written out because a project must draw the same items under any numpy.
    keys: NDArray[np.uint64] = np.array(rows, dtype=np.uint64, ndmin=1)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(int.from_bytes(salt, "little"))
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def is_reserved(groups: Any, share: float, seed: int) -> NDArray[np.bool_]:
    """Whether each row is kept for testing. Rows with the same group number fall on one side."""
    return (shuffle_keys(groups, seed, "reserve") >> np.uint64(11)) < share * 2.0**53


def test_card_due(cards_answered: int, test_answers: int, share: float = TEST_SHARE) -> bool:
    """Whether the next card is a test card: by default the 5th, the 15th, the 25th and so on."""
    if cards_answered == 0 or test_answers >= MAX_TEST_ANSWERS:
        return False
    return test_answers < int((cards_answered + 1) * share + 0.5)
