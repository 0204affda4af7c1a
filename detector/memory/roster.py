"""Lines in columns."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from detector.records.calls import Bools, Ints
from detector.records.lines import NEVER, Line, LineKey, rank
from detector.scoring.matches import Span

NO_ACCOUNT = -1
_COLUMNS = ("number", "since", "cut", "until", "account", "rank", "present")


class Roster:
    """Every line keeps its row for good, so that a tick's few changes cost little."""

    def __init__(self) -> None:
        self.rows: dict[LineKey, int] = {}
        self._accounts: dict[str, int] = {}
        self._rows_by_id: dict[int, int] = {}
        self.keys: NDArray[np.object_] = np.zeros(0, object)
        self.lines: NDArray[np.object_] = np.zeros(0, object)
        self._table = np.zeros((len(_COLUMNS), 0), np.int64)
        self.replace((), (), {})

    def replace(
        self, gone: Iterable[Line], lines: Sequence[Line], index: Mapping[str, int]
    ) -> None:
        self._table[-1, [self.rows[line.key] for line in gone]] = 0
        rows = [self.rows.setdefault(line.key, len(self.rows)) for line in lines]
        if more := len(self.rows) - len(self.keys):
            self._table = np.pad(self._table, ((0, 0), (0, more)))
            self.keys, self.lines = (
                np.pad(column, (0, more)) for column in (self.keys, self.lines)
            )
            for name in ("order", "_by_rank"):
                vars(self).pop(name, None)
        for row, line in zip(rows, lines, strict=True):
            self._rows_by_id.pop(id(self.lines[row]), None)
            self._rows_by_id[id(line)] = row
            self.keys[row], self.lines[row] = line.key, line
            account = NO_ACCOUNT
            if line.account is not None:
                account = self._accounts.setdefault(line.account, len(self._accounts))
            tenure = line.since, line.cut, line.until
            self._table[:, row] = index[line.number], *tenure, account, rank(line.number), 1
        self.number: Ints = self._table[0]
        self.since: Ints = self._table[1]
        self.cut: Ints = self._table[2]
        self.until: Ints = self._table[3]
        self.account: Ints = self._table[4]
        self._rank: Ints = self._table[5]
        self.present: Bools = self._table[6] > 0

    def rows_of(self, lines: Sequence[Line]) -> Ints:
        # Most are the very objects that were handed out, which are found much faster than keys.
        rows = np.fromiter(map(self._rows_by_id.get, map(id, lines), repeat(-1)), np.int64)
        copies = np.flatnonzero(rows < 0)
        rows[copies] = [self.rows[lines[at].key] for at in copies.tolist()]
        return rows

    @cached_property
    def order(self) -> Ints:
        """Rows by (number, since), the order that breaks ties."""
        keys = self.keys.tolist()
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    @cached_property
    def _by_rank(self) -> Ints:
        return self.order[np.argsort(self._rank[self.order], kind="stable")]

    def eligible(self, span: Span) -> Bools:
        recent = self.cut >= span.since - span.method.lookback
        return self.present & (self.since < span.since) & recent

    def settled(self, before: int, after: Line | None, count: int) -> list[Line]:
        rows = self._by_rank
        if after:
            rows = rows[int(np.argmax(rows == self.rows[after.key])) + 1 :]
        settled = self.present & (self.cut == NEVER) & (self.since < before)
        page: list[Line] = self.lines[rows[settled[rows]][:count]].tolist()
        return page
