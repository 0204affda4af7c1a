"""A few bad records are normal. Mostly bad ones mean a wrong setting, and stop the work."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from callprint_detector.errors import InputError
from callprint_detector.records.calls import Ints
from callprint_ingest.parsing.batches import Refusal
from callprint_ingest.parsing.masking import masked

WINDOW = 1000


class BadRecordLimit:
    """Stops a read with `InputError` when most of any 1,000 records in a row are bad."""

    def __init__(self, what: str, *, enabled: bool = True) -> None:
        self._what, self._enabled = what, enabled
        self._tail = np.zeros(0, np.int64)
        self._recent: list[Refusal] = []

    def check(self, size: int, bad_places: Ints, refused: Sequence[Refusal]) -> None:
        """Take `size` more records, of which those at `bad_places` were `refused`."""
        if not self._enabled:
            return
        bad = np.zeros(size, np.int64)
        bad[bad_places] = 1
        bad = np.concatenate([self._tail, bad])
        self._recent = [*self._recent[-WINDOW:], *refused]
        self._tail = bad[-(WINDOW - 1) :]
        total = np.concatenate([[0], np.cumsum(bad)])
        if (total[WINDOW:] - total[:-WINDOW] > WINDOW // 2).any():
            raise self.error(f"most of {WINDOW:,} records in a row", self._recent)

    def finish(self) -> None:
        """Judge an input that ended before it filled one window."""
        if len(self._tail) < WINDOW - 1 and 2 * self._tail.sum() > len(self._tail):
            raise self.error("most records", self._recent)

    def error(self, how_many: str, refused: Sequence[Refusal]) -> InputError:
        """Make the error that stops the work, with an example of the commonest cause."""
        [(cause, _)] = Counter(refusal.cause for refusal in refused).most_common(1)
        example = next(refusal for refusal in refused if refusal.cause == cause)
        where = "" if example.origin == "message" else f"{example.origin}, line {example.row}: "
        return InputError(
            f"{how_many} of {self._what} are bad, such as: {where}{masked(example.detail)}. "
            "Correct the input or the settings that read it, or go on with --skip-bad"
        )
