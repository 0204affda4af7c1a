"""The former name of `limit`."""

from ingest.parsing.limit import BadRecordLimit as Guard

__all__ = ["Guard"]
