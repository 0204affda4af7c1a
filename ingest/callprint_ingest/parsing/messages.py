"""Kafka messages as calls and line events."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from callprint_ingest.parsing.avro import Registry, RegistrySettings
from callprint_ingest.parsing.batches import CallBatch, LineBatch, add_emptied
from callprint_ingest.parsing.identifiers import NEEDS_KEY
from callprint_ingest.parsing.objects import ObjectReader
from callprint_ingest.parsing.reading import Reading, RecordKind
from callprint_ingest.parsing.rules import RecordRules

log = logging.getLogger(__name__)
_ORIGIN = "message"


class Decoder:
    """Turns messages into records and refusals. No bytes make it raise.

    With a registry it may block, and raises `Outage` while the registry is down, or `InputError`
    if that refuses the credentials. The same values can then be decoded again.
    """

    def __init__(self, reading: Reading, registry: RegistrySettings | None = None) -> None:
        self._rules = RecordRules(reading)
        self._registry = Registry(registry) if registry and registry.schema_registry else None
        self._expects_snapshots = bool(reading.snapshot_columns or reading.statuses)

        def reader(kind: RecordKind) -> ObjectReader:
            fields = reading.fields(kind)
            paths = {name: names[0] for name, names in fields.usual.items()} | fields.parts()
            return ObjectReader(fields, paths, fields.filters, self._registry)

        self._calls, self._lines = reader("calls"), reader("lines")
        self._tables = reader("snapshot"), reader("tenures")
        self._has_key, self._told = reading.identifier_key is not None, False

    def calls(self, values: Sequence[bytes], not_after: Sequence[int] | None = None) -> CallBatch:
        """Decode calls. `not_after` gives the latest start that each message may have."""
        self._begin()
        rows = self._calls.rows(_ORIGIN, values, range(len(values)))
        latest = None if not_after is None else np.asarray(not_after, dtype=np.int64)[rows.row]
        return self._rules.calls(rows, latest)

    def lines(self, values: Sequence[bytes]) -> LineBatch:
        """Decode line events. A message may also be a billing table's row, or a change to one."""
        self._begin()
        rows = self._lines.rows(_ORIGIN, values, range(len(values)))
        batch = self._rules.lines(rows)
        # A message that lacks an event's fields is tried as each shape of billing row in turn.
        others = {bad.row: bad for bad in rows.refused if bad.cause == "missing_field"}
        for reader in self._tables:
            if not others:
                break
            found = reader.rows(_ORIGIN, [values[at] for at in others], list(others))
            table = self._rules.snapshot(found)
            unfit = {bad.row: bad for bad in found.refused if bad.cause == "missing_field"}
            # A message that fits no shape is told what the expected one lacks.
            expected = self._expects_snapshots and reader is self._tables[0]
            refused = [bad for bad in batch.refused if bad.row not in others]
            others = {row: bad if expected else others[row] for row, bad in unfit.items()}
            refused += [others.get(bad.row, bad) for bad in table.refused]
            valid = np.sort(np.concatenate([batch.rows, table.rows]))
            emptied = add_emptied(batch.emptied, table.emptied)
            events, skipped = batch.events + table.events, batch.skipped + table.skipped
            batch = LineBatch(events, valid, sorted(refused), skipped, emptied)
        if self._has_key or not any(event.identifiers for event in batch.events):
            return batch
        if not self._told:
            log.warning("line events have identifiers, which are left out: %s", NEEDS_KEY)
        self._told = True
        return replace(batch, events=[one._replace(identifiers=None) for one in batch.events])

    def _begin(self) -> None:
        if self._registry:
            self._registry.ask_again()
