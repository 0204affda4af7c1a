"""Taking the verdicts of their topic into the store."""

import logging
from collections.abc import Iterable
from math import inf
from time import time

from pydantic import ValidationError

from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.judging import UnknownCase, take_in_verdict
from callprint_cypher.connection import Connection
from callprint_detector.cases.verdicts import Verdict
from callprint_ingest.kafka import Record

log = logging.getLogger(__name__)


class VerdictReader:
    """This takes in the topic from its beginning: it is short, and a repeat changes nothing.

    A verdict waits for its case, which a store that is catching up may raise on any later day.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection, self._known = connection, Casebook(connection).verdict_ids()
        self._waiting: list[tuple[Verdict, float]] = []
        self._tried_at = self._closed()

    def take_in(self, records: Iterable[Record]) -> bool:
        """Store the verdicts in these records, and any that need wait no longer.

        Returns whether it stored one.
        """
        stored = False
        if self._waiting and (closed := self._closed()) != self._tried_at:
            left = [(one, at) for one, at in self._waiting if not self._stored(one, at)]
            stored, self._waiting, self._tried_at = left != self._waiting, left, closed
        for record in records:
            where = f"{record.topic}, partition {record.partition}, offset {record.offset}"
            try:
                verdict = Verdict.model_validate_json(record.value or b"")
            except ValidationError as error:
                first = error.errors()[0]
                field = "".join(f"{name}: " for name in first["loc"][:1])
                log.warning("%s is not a verdict: %s%s", where, field, first["msg"])
                continue
            if verdict.id in self._known:
                continue
            arrived = min(record.timestamp / 1000 if record.timestamp > 0 else inf, time())
            if self._stored(verdict, arrived):
                stored = True
            else:
                log.warning("%s is a verdict on an unknown case, and waits for it", where)
                self._waiting.append((verdict, arrived))
        return stored

    def _stored(self, verdict: Verdict, arrived: float) -> bool:
        try:
            take_in_verdict(self._connection, verdict, arrived)
        except UnknownCase:
            return False
        return True

    def _closed(self) -> int:
        return int(self._connection.value("store/state")["closed"])
