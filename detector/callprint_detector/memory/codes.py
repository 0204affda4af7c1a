"""Numbers as 64-bit codes, and a compact index of such codes. Text would cost ten times as much."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from callprint_detector.errors import InputError
from callprint_detector.memory.compiled import compiled, inner, prefetch
from callprint_detector.records.calls import Ints, Ints32
from callprint_detector.records.contacts import HANDSET
from callprint_detector.records.names import Names

MISSING = -1
_MOST_KEYS = 2**31 - 1
_MOST_DIGITS = 17
_PREFIXES = ("", "+", HANDSET)
_PLUS, _HANDSET = ord("+"), ord(HANDSET)
_ONES, _NONE = 2**32 - 1, np.zeros(0, np.int64)
_CRC_TABLE = np.array([crc32(bytes([byte]), _ONES) ^ _ONES for byte in range(256)], np.int64)


def encode(numbers: Sequence[str]) -> Ints:
    """Turn numbers into codes.

    Up to 17 digits pack exactly, with a plus or `HANDSET`. Other text gets a negative hash.
    """
    names = Names.of(numbers)
    if names.codes is None:
        known, skip = (encode(names.head), len(names.head.text)) if names.head else (_NONE, 0)
        names.codes = np.append(known, _encode(_bytes(names.text[skip:]), len(names) - len(known)))
    return names.codes


def checksums(numbers: Sequence[str]) -> NDArray[np.uint64]:
    """Each number's `zlib.crc32`, at a fifth of the cost of calling that."""
    return _checksums(_bytes(Names.of(numbers).text), len(numbers), _CRC_TABLE)


def decode(code: int) -> str:
    """The number behind a code that is not negative."""
    return _PREFIXES[code & 3] + str(code >> 2)[1:]


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(), np.uint8)


@compiled
def _checksums(text: NDArray[np.uint8], count: int, table: Ints) -> NDArray[np.uint64]:
    sums, row, crc = np.empty(count, np.uint64), 0, _ONES
    for byte in text:
        if byte:
            crc = table[(crc ^ byte) & 255] ^ (crc >> 8)
        else:
            sums[row], row, crc = crc ^ _ONES, row + 1, _ONES
    return sums


@compiled
def _encode(text: NDArray[np.uint8], count: int) -> Ints:
    codes, at = np.empty(count, np.int64), 0
    for row in range(count):
        prefix = 1 if text[at] == _PLUS else 2 if text[at] == _HANDSET else 0
        # A leading 1 keeps leading zeros.
        packed, first = 1, at
        at += min(prefix, 1)
        while 48 <= text[at] <= 57:
            packed, at = packed * 10 + text[at] - 48, at + 1
        codes[row] = packed * 4 + prefix
        if text[at] or at - first - min(prefix, 1) > _MOST_DIGITS:
            # FNV-1a.
            hashed, at = -3750763034362895579, first
            while text[at]:
                hashed, at = (hashed ^ text[at]) * 1099511628211, at + 1
            codes[row] = hashed | -(2**63)
        at += 1
    return codes


class Index:
    """A growing set of 64-bit keys, numbered from 0 in order of arrival, at about 20 bytes each."""

    def __init__(self) -> None:
        self._keys, self._size = np.empty(0, np.int64), 0
        self._slots = np.full(16, MISSING, np.int32)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> Ints:
        """The keys, in the order of the numbers that they were given."""
        return self._keys[: self._size]

    def add(self, keys: Ints) -> Ints32:
        """Give each new key the next free number, and return every key's number."""
        most = self._size + len(keys)
        if most > _MOST_KEYS:
            raise InputError("over two billion numbers or pairs in one process: add --workers N")
        if most > len(self._keys):
            # Pages that are never written take no memory.
            grown = np.empty(2 * most, np.int64)
            grown[: self._size] = self.keys
            self._keys = grown
        if most > 0.7 * len(self._slots):
            self._slots = np.full(1 << int(most / 0.7).bit_length(), MISSING, np.int32)
            _look_up(self._slots, self._keys, 0, self.keys, True)
        places, self._size = _look_up(self._slots, self._keys, self._size, keys, True)
        return places

    def find(self, keys: Ints) -> Ints32:
        """Each key's number, or `MISSING`."""
        return _look_up(self._slots, self._keys, self._size, keys, False)[0]


@inner
def _slot(key: int, mask: int) -> int:
    mixed = (key ^ (key >> 29)) * -7046029254386353131
    return (mixed ^ (mixed >> 32)) & mask


@compiled
def _look_up(slots: Ints32, held: Ints, size: int, keys: Ints, add: bool) -> tuple[Ints32, int]:
    """Find keys in a hash table with open addressing, and `add` the missing ones if asked.

    A slot holds a key's place in `held`. Returns each key's place, and the table's new size.
    """
    places, mask, last = np.empty(len(keys), np.int32), len(slots) - 1, len(keys) - 1
    for row, key in enumerate(keys):
        # The slots of a key far ahead, and then the keys that a nearer one's slots lead to.
        prefetch(slots, _slot(keys[min(row + 16, last)], mask))
        soon = _slot(keys[min(row + 8, last)], mask)
        for step in range(3):
            prefetch(held, slots[(soon + step) & mask])
        slot = _slot(key, mask)
        while slots[slot] != MISSING and held[slots[slot]] != key:
            slot = (slot + 1) & mask
        if add and slots[slot] == MISSING:
            slots[slot], held[size] = size, key
            size += 1
        places[row] = slots[slot]
    return places, size
