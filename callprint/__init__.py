"""A streaming detector of repeat subscription fraud. These names are the public API."""

from callprint.files.scanning import scan
from detector.cases.alerts import Alert
from detector.errors import CallprintError, InputError
from detector.method import Method
from ingest.parsing.reading import Reading

__all__ = ["Alert", "CallprintError", "InputError", "Method", "Reading", "scan"]
