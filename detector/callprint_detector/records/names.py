"""A column of numbers or handsets as one text, so that millions need no string each."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

END = "\0"


class Names(Sequence[str]):
    """A sequence of strings, held as one text that is split only when one is asked for.

    In `text`, each is followed by `END`, which none holds.
    """

    def __init__(self, text: str, count: int, head: "Names | None" = None) -> None:
        self.text, self._count = text, count
        # The names that these begin with, and a place to keep what `encode` made of them all.
        self.head = head
        self.codes: NDArray[np.int64] | None = None

    @staticmethod
    def of(names: Sequence[str]) -> "Names":
        """These strings as `Names`, with no copy if they already are."""
        return names if isinstance(names, Names) else Names(END.join([*names, ""]), len(names))

    def followed_by(self, others: Sequence[str], prefix: str) -> "Names":
        """These names followed by the others, with `prefix` before each of the others."""
        more = (prefix + Names.of(others).text.replace(END, END + prefix)).removesuffix(prefix)
        return Names(self.text + more, len(self) + len(others), self)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, at: Any) -> Any:
        return self._split[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._split)

    @cached_property
    def _split(self) -> list[str]:
        return self.text.split(END)[:-1]
