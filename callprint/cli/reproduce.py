"""Commands that run published experiments again."""

from pathlib import Path

import click

from callprint.cli.terminal import bars, print_table, say
from callprint.lab import cascade_study, overlap_study

_seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same table.",
)


@click.group()
def reproduce() -> None:
    """Run a paper's experiments again, and print its figures beside ours."""


@reproduce.command()
@click.option(
    "--graphs",
    type=click.IntRange(2, 10_000),
    default=300,
    show_default=True,
    metavar="N",
    help="Random graphs for each row.",
)
@_seed
def overlap(graphs: int, seed: int) -> None:
    """Repeat a study of re-identification by overlap on random graphs.

    The table is that of Vastola, Abayomi and Hill, "Statistical Issues for Re-Identification in
    Network Data", on Erdős–Rényi (ER) and Watts–Strogatz (WS) graphs.
    """
    with bars() as track:
        advance = track("Drawing graphs", graphs * len(overlap_study.PUBLISHED))
        rows = list(overlap_study.study(graphs, seed, advance))
    levels = (f">FDR at q={q:.2f}" for q in overlap_study.LEVELS)
    headers = ("model", ">printed FDR", *levels, ">printed TPR", ">TPR", "")
    print_table(map(_cells, rows), headers)
    say(
        f"Ours are the mean (SD) of {graphs:,} graphs of {overlap_study.NODES:,} nodes. A printed "
        "rate reproduces if, at either q, ours is within sampling error of it, or within both one "
        "SD and 50%."
    )


def _cells(row: overlap_study.OverlapRow) -> list[str]:
    def ours(rate: overlap_study.Rate) -> str:
        return f"{rate.mean:.5f} ({rate.sd:.5f})"

    printed = row.published
    return [
        f"{printed.model} {printed.p}",
        f"{printed.fdr:.5f}",
        *map(ours, row.fdr),
        f"{printed.tpr:.5f}",
        ours(row.tpr),
        ", ".join(f"{rate} does not reproduce" for rate in row.misses),
    ]


@reproduce.command()
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@_seed
def cascades(folder: Path | None, seed: int) -> None:
    """Repeat a study of giant components, and of who nearly always lies in them.

    The tables are 1 and 2 of Rezaei, Gao and Sarwate, "Influencers and the Giant Component". FOLDER
    has SNAP's ca-GrQc.txt.gz and ca-HepTh.txt.gz. Without it, only the generated graphs are run.
    """
    study = cascade_study
    with bars() as track:
        real = list(study.real_rows(folder, seed, track)) if folder else []
        rows = [*real, *study.generated_rows(seed, track)]
    headers = ("graph", ">nodes", ">edges", ">printed C1", ">C1", ">printed C2", ">C2", "")
    as_labelled = (row for row in rows if not row.refitted)
    print_table(map(_sizes, as_labelled), headers, "Table 1: the two largest components' means")
    levels = "/".join(map(str, study.LEVELS))
    title = f"Table 2: nodes that lie in C1 at least {levels}% of the time"
    print_table(map(_counts, rows), ("graph", ">printed", ">ours", ">within", ""), title)
    say(
        f"Each graph is percolated {study.PERCOLATIONS:,} times at {study.SPREAD}. A real one is "
        f"first cut to its {study.CORE}-core's largest component, and reproduces Table 1 within "
        f"{study.GIANT_TOLERANCE} for C1 and {study.SECOND_TOLERANCE} for C2. Table 1's printed "
        "values for the generated graphs are not compared."
    )
    if not folder:
        say("For the real graphs, name a folder with SNAP's ca-GrQc.txt.gz and ca-HepTh.txt.gz.")


def _sizes(row: cascade_study.CascadeRow) -> list[str]:
    printed = row.published
    return [
        printed.name,
        *(f"{count:,}" for count in row.size),
        f"{printed.giant:.1f}" if printed.size else "–",
        f"{row.giant:.1f}",
        f"{printed.second:.2f}" if printed.size else "–",
        f"{row.second:.2f}",
        "does not reproduce" if printed.size and not row.sizes_reproduce else "",
    ]


def _counts(row: cascade_study.CascadeRow) -> list[str]:
    printed = row.published
    return [
        f"  run with b = {row.refitted:g}" if row.refitted else printed.name,
        *("/".join(map(str, counts)) for counts in (printed.counts, row.counts)),
        f"±{printed.tolerance}",
        "" if row.counts_reproduce else "does not reproduce",
    ]
