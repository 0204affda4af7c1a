"""The flags that put a command's work on Dask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from callprint_detector.errors import InputError

if TYPE_CHECKING:
    from callprint.files.workers import Workers


def dask_flags(function: Callable[..., None]) -> Callable[..., None]:
    """Add the flags --workers and --scheduler to a command."""
    workers = click.option(
        "--workers",
        type=click.IntRange(1, 256),
        metavar="N",
        help="Spread very large files over so many Dask processes here. Small ones get slower.",
    )
    scheduler = click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Spread it over a Dask cluster, whose workers have this callprint and the files.",
    )
    return workers(scheduler(function))


@contextmanager
def dask_workers(workers: int | None, scheduler: str | None) -> Iterator["Workers | None"]:
    """Open the Dask workers that the flags ask for, or give None if neither flag was given."""
    if workers and scheduler:
        raise click.UsageError("give --workers or --scheduler, and not both")
    if not workers and not scheduler:
        yield None
        return
    try:
        from callprint.files.workers import on_dask
    except ModuleNotFoundError:
        raise InputError("--workers and --scheduler need Dask: pip install '.[dask]'") from None
    with on_dask(workers, scheduler) as running:
        yield running
