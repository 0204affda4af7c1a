"""Format 3's fits had known returners' tails, where format 4's have curves."""

import numpy as np

from callprint_cypher.connection import Connection
from callprint_cypher.rows import Properties
from callprint_cypher.store.bodies import rewrite
from callprint_detector.controls.ranks import bin_of, bin_widths
from callprint_detector.controls.returners import KEEPS, curves_of


def _migrate(connection: Connection) -> None:
    """Convert the fits, and delete the old model. The next closing learns a new one."""
    rewrite(connection, "Fit", _fit)
    connection.run_text("MATCH (c:CallprintCalibration) DELETE c")


def _fit(fit: Properties) -> Properties:
    """Convert a fit. Format 3 scored only returners who keep their whole circle.

    Every other kind of returner is therefore given their curve.
    """
    if (tails := fit.pop("returner_tails", None)) is None:
        return fit
    controls, found = fit["controls"], np.array([tail for tail in tails if tail < 1])
    as_high = np.clip(np.rint(found * (1 + controls)) - 1, 0, controls).astype(np.int64)
    counts = np.bincount(bin_of(as_high), minlength=len(bin_widths(controls)))
    shares = counts / max(1, len(found)) * fit.pop("found")
    return fit | {"curves": curves_of([shares] * (len(KEEPS) - 1), controls)}


STEPS = (_migrate,)
