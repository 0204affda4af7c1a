"""Giant components of two SNAP graphs against a reference: python -m benchmarks.cascades GRAPHS"""

import sys
from dataclasses import replace
from pathlib import Path

from callprint.lab import cascade_study

# From an independent implementation. The paper's own mean for ca-GrQc is 0.5% higher, which is
# beyond chance, so a correct run can miss it.
REFERENCE = {
    "ca-GrQc": {"giant": 1569.7, "second": 29.7, "counts": (220, 375, 529, 911, 1764)},
    "ca-HepTh": {"giant": 3491.6, "second": 19.7, "counts": (501, 972, 1371, 2408, 4037)},
}


def main(folder: Path) -> int:
    """Print the table, and return 1 if a graph misses the reference."""
    print("| graph | nodes | edges | C1 | C2 | in C1 at 99/95/90/75/50% | matches |")
    print("|---|---|---|---|---|---|---|")
    missed = False
    for row in cascade_study.real_rows(folder, seed=0):
        name = row.published.name
        judged = replace(row, published=replace(row.published, **REFERENCE[name]))
        matches = judged.sizes_reproduce and judged.counts_reproduce
        missed |= not matches
        sizes = f"{row.size[0]:,} | {row.size[1]:,} | {row.giant:.1f} | {row.second:.2f}"
        counts = "/".join(map(str, row.counts))
        print(f"| {name} | {sizes} | {counts} | {'yes' if matches else 'NO'} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
