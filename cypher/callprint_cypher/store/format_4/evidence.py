"""Fits held known returners' tails, where they now hold curves. The old model is of no use."""

import numpy as np

from callprint_cypher.connection import Connection
from callprint_cypher.rows import Properties
from callprint_cypher.store.bodies import rewrite
from callprint_detector.controls.ranks import bin_of, bin_widths
from callprint_detector.controls.returners import KEEPS, curves_of


def _migrate(connection: Connection) -> None:
    """The next closing learns a model from the window's looks and fits."""
    rewrite(connection, "Fit", _fit)
    connection.run_text("MATCH (c:CallprintCalibration) DELETE c")


def _fit(fit: Properties) -> Properties:
    """Only returners who keep their whole circle were scored, so every kind gets their curve."""
    if (tails := fit.pop("returner_tails", None)) is None:
        return fit
    controls, found = fit["controls"], np.array([tail for tail in tails if tail < 1])
    as_high = np.clip(np.rint(found * (1 + controls)) - 1, 0, controls).astype(np.int64)
    counts = np.bincount(bin_of(as_high), minlength=len(bin_widths(controls)))
    shares = counts / max(1, len(found)) * fit.pop("found")
    return fit | {"curves": curves_of([shares] * (len(KEEPS) - 1), controls)}


STEPS = (_migrate,)
