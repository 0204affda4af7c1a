"""Comparing people's names as they are really typed."""

import re
from collections.abc import Sequence
from functools import lru_cache

from callprint_detector.scoring.words import in_ascii, is_within, slips_allowed

_TITLES = frozenset(
    [
        "mr",
        "mrs",
        "ms",
        "miss",
        "mx",
        "dr",
        "prof",
        "sir",
        "rev",
        "herr",
        "frau",
        "mme",
        "mlle",
        "sr",
        "sra",
        "srta",
        "sig",
        "dott",
        "dhr",
        "mevr",
    ]
)
# Chinese, Japanese and Korean names have no spaces, and each character counts as a word.
_SYLLABLE = re.compile(r"[\u3400-\u9fff\uac00-\ud7af]")
_WORD = re.compile(r"[a-z0-9]+")
# As in Müller and Mueller, or Yuri and Iurii.
_SPELT = {"ae": "a", "oe": "o", "ue": "u", "kh": "h", "ph": "f", "ks": "x", "w": "v", "y": "i"}
_SPELT_OUT = re.compile("|".join(_SPELT))
# A letter that the same one follows.
_DOUBLED = re.compile(r"([a-z])(?=\1)")
# Longer names are cut short, so that a comparison stays quick.
_MOST_WORDS = 8


@lru_cache(maxsize=1 << 14)
def name_words(name: str) -> tuple[str, ...]:
    """A name's words and initials in their order, without titles."""
    spaced = name if name.isascii() else _SYLLABLE.sub(r" \g<0> ", name)
    words = _WORD.findall(in_ascii(spaced))[:_MOST_WORDS]
    if _TITLES.isdisjoint(words):
        return tuple(words)
    return tuple([word for word in words if word not in _TITLES] or words)


def names_alike(one: str, other: str) -> bool:
    """Whether each word of the shorter name is in the longer, in any order, or as an initial.

    One word in common is not enough, as relatives share a surname.
    """
    fewer, more = sorted(
        (name_words(one), name_words(other)), key=lambda words: (len(words), words)
    )
    if not fewer:
        return False
    if len(fewer) == 1 and len(more) == 1:
        return _same_word(fewer[0], more[0])
    if len(fewer) > 1 and _all_found(fewer, more):
        return True
    # A space may have been dropped or added, as in O Brien.
    return any(_all_found(fewer, joined) for joined in _with_two_joined(more, len(fewer)))


def is_another_name(one: str, other: str) -> bool:
    """Whether two names have as many words, and some word of one is near none of the other's.

    Most names that are compared are strangers' or relatives', and this tells them apart at little
    cost.
    """
    ours, theirs = name_words(one), name_words(other)
    if len(ours) == len(theirs):
        for word in ours:
            if word not in theirs and not _is_near_any(word, theirs):
                return True
    return False


def is_part_of_name(one: str, other: str) -> bool:
    """Whether one is a single word of the other, as when only a surname was recorded."""
    fewer, more = sorted((name_words(one), name_words(other)), key=len)
    return len(fewer) == 1 and len(fewer[0]) > 1 and any(_same_word(fewer[0], w) for w in more)


@lru_cache(maxsize=1 << 16)
def folded(word: str) -> str:
    """One spelling for a word that is spelt out, or transliterated, in several ways."""
    return _DOUBLED.sub("", _SPELT_OUT.sub(lambda found: _SPELT[found[0]], word))


def _all_found(fewer: Sequence[str], more: Sequence[str]) -> bool:
    """Whether each of `fewer` has a word of its own in `more`, and not all by initials."""
    left, unmatched = list(more), []
    for word in sorted(fewer, key=lambda word: word not in more):
        near = (one for one in left if len(word) > 1 and _same_word(word, one))
        if partner := word if word in left and len(word) > 1 else next(near, None):
            left.remove(partner)
        else:
            unmatched.append(word)
    if len(unmatched) == len(fewer):
        return False
    for word in unmatched:
        initials = (one for one in left if one[0] == word[0] and 1 in (len(one), len(word)))
        if (partner := next(initials, None)) is None:
            return False
        left.remove(partner)
    return True


def _with_two_joined(words: Sequence[str], count: int) -> list[list[str]]:
    """Each way to make `count` words of these by joining two neighbours."""
    if len(words) != count + 1:
        return []
    return [[*words[:at], words[at] + words[at + 1], *words[at + 2 :]] for at in range(count)]


def _is_near_any(word: str, others: Sequence[str]) -> bool:
    """Whether a word might pass for one of the others, by `_same_word` or as an initial."""
    spelt = folded(word)
    for other in others:
        slips = slips_allowed(max(len(word), len(other))) or 1
        if is_within(word, other, slips) or is_within(spelt, folded(other), slips):
            return True
        if word[0] == other[0] and 1 in (len(word), len(other)):
            return True
    return False


@lru_cache(maxsize=1 << 16)
def _same_word(one: str, other: str) -> bool:
    """Whether two words are one name, typed twice.

    It allows slips, but not the last vowel that tells Maria from Mario, or Paula from Paul.
    """
    if folded(one) == folded(other):
        return True
    short, long = sorted((one, other), key=len)
    if short.rstrip("aeo") == long.rstrip("aeo") and "a" in (short[-1], long[-1]):
        return False
    if not (one.isalpha() and other.isalpha()):
        return False
    # A letter that is dropped or swapped, unlike one that is changed, rarely makes another name.
    keeps_letters = len(long) > 3 and set(short) <= set(long)
    slips = max(slips_allowed(len(long)), int(keeps_letters))
    return is_within(one, other, slips) or is_within(
        folded(one), folded(other), slips_allowed(len(short))
    )
