"""Format 2's looks and fits had p-values, where format 3 has tails. Format 1's also lack fields."""

import json

from callprint_cypher.connection import Connection
from callprint_cypher.rows import Properties
from callprint_cypher.store.bodies import rewrite


def migrate(connection: Connection) -> None:
    """Convert the stored method, looks and fits. Any that has the new shape is left as it is."""
    with connection.write() as transaction:
        if "method" in transaction.state:
            method = json.loads(transaction.state["method"])
            # Format 1 took a grace past the window, where no line can alert any more.
            if method["grace"] != 30:
                method["grace"] = min(method["grace"], method["window"])
            transaction.run("store/set_state", state={"method": json.dumps(method)})
    [[lines]] = connection.run_text("MATCH (l:CallprintEvent) RETURN count(DISTINCT l.number)")
    rewrite(connection, "Look", _look)
    rewrite(connection, "Fit", lambda fit: _fit(fit, lines))


def _look(look: Properties) -> Properties:
    tail = (1 + look["controls_as_high"]) / (1 + look["controls"])
    for suspect in look["suspects"]:
        if (p_value := suspect.pop("p_value", None)) is not None:
            suspect["tail"] = tail if look["controls"] else p_value
    if look.get("last_holder"):
        look["last_holder"].pop("p_value", None)
    return look


def _fit(fit: Properties, lines: int) -> Properties:
    """Convert a fit. One of format 1 lists no strong controls, so the estimate of π errs high."""
    if (p_values := fit.pop("returners", None)) is not None:
        watched_chance = fit.pop("watched_chance")
        fit["returner_tails"] = [p / watched_chance if p < 1 else 1.0 for p in p_values]
        # No line then counts for less than it did.
        fit["better_half"] = 0.0
    later = {"strong": [], "found": 1.0, "exhausted": False, "sizes": [], "histograms": []}
    return later | fit | {"eligible": fit.get("eligible") or lines}
