"""Returners who default again, and come back a third time."""

from datetime import timedelta

import polars as pl

Tables = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]


def with_third_lines(tables: Tables, days: int) -> Tables:
    """Cut each returner's new line after so many days, and move its later calls to a third.

    The tables are calls, lines and truth. A line that would be cut after the last call is left.
    """
    calls, lines, truth = tables
    again = (
        lines.filter(pl.col("event") == "connected")
        .join(truth, left_on="number", right_on="new_number", how="semi")
        .select("number", third=pl.col("number") + "3", time=pl.col("time") + timedelta(days))
        .filter(pl.col("time") <= calls["start"].max())
    )
    for side in ("caller", "callee"):
        moved = calls.join(
            again, left_on=side, right_on="number", how="left", maintain_order="left"
        )
        later = pl.when(pl.col("start") >= pl.col("time")).then("third").otherwise(side)
        calls = moved.with_columns(later.alias(side)).select(calls.columns)
    events = (
        again.select("number", "time", event=pl.lit("disconnected"), reason=pl.lit("nonpayment")),
        again.select("time", number="third", event=pl.lit("connected")),
    )
    returns = again.select(new_number="third", old_number="number")
    return calls, pl.concat([lines, *events], how="diagonal"), pl.concat([truth, returns])
