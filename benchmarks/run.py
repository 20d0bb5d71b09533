"""Prints how leaklint's time and memory compare with their targets.

Every figure is of a whole process with compiled bytecode. Run it with the Python that leaklint is
installed in, on a quiet machine.
"""

import argparse
import os
import platform
import shutil
import statistics
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs
from measuring import Command, Cost, measure
from parse_only import files_in

HERE = Path(__file__).resolve().parent
LEAKY_NOTEBOOK = HERE.parent / "fixtures" / "churn" / "leaky.ipynb"
LEAKLINT = shutil.which("leaklint", path=sysconfig.get_path("scripts")) or ""
MOST_MEGABYTES = 150
SCALES = (
    ("cells", inputs.many_cells, 200),
    ("columns", inputs.many_columns, 200),
    ("files", inputs.many_files, 100),
)


@dataclass(frozen=True)
class Comparison:
    title: str
    command: Command
    baseline: Command
    target: float  # the highest ratio of their times


def concise(path: Path) -> Command:
    return (LEAKLINT, "--format", "concise", str(path))


def comparisons(folder: Path, scratch: Path) -> list[Comparison]:
    parse = (sys.executable, str(HERE / "parse_only.py"), str(folder))
    click = (sys.executable, "-c", "import click")
    return [
        Comparison("folder / parse and walk", concise(folder), parse, 4),
        Comparison("clean file / import click", (LEAKLINT, str(inputs.small_clean_file(scratch))), click, 3),
        Comparison("leaky notebook / import click", (LEAKLINT, str(LEAKY_NOTEBOOK)), click, 8),
        *(
            Comparison(
                f"{10 * count:,} {unit} / {count:,} {unit}",
                concise(write(scratch, 10 * count)),
                concise(write(scratch, count)),
                12,
            )
            for unit, write, count in SCALES
        ),
    ]


def row(comparison: Comparison, costs: dict[Command, Cost]) -> str:
    cost, baseline = costs[comparison.command], costs[comparison.baseline]
    ratio = cost.seconds / baseline.seconds
    return (
        f"{comparison.title:<30} {cost.seconds:7.3f} / {baseline.seconds:6.3f}"
        f" {cost.megabytes:6.0f} / {baseline.megabytes:3.0f} {ratio:7.2f} {comparison.target:7g}"
        f"  {verdict(ratio, comparison.target)}"
    )


def verdict(figure: float, target: float) -> str:
    return "met" if figure <= target else "MISSED"


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="scripts and notebooks to check")
    parser.add_argument("--runs", type=int, default=5, help="of each command (default: 5)")
    parser.add_argument("--median", action="store_true", help="take the median time instead of the best")
    options = parser.parse_args()
    if not any(files_in(str(options.folder))):
        parser.error(f"{options.folder} is no folder with scripts or notebooks")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    if not LEAKLINT:
        parser.error(f"leaklint is not installed for {sys.executable}")
    return options


def main() -> None:
    options = read_options()
    folder = options.folder.resolve()
    print(
        f"{len(list(files_in(str(folder)))):,} files, Python {platform.python_version()},"
        f" {os.cpu_count()} cores, {'median' if options.median else 'best'} of {options.runs}\n",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        compared = comparisons(folder, Path(scratch))
        commands = [command for pair in compared for command in (pair.baseline, pair.command)]
        costs = measure(commands, options.runs, statistics.median if options.median else min, Path(scratch))
    print(f"{'':<30} {'seconds':>16} {'peak MB':>12} {'ratio':>7} {'target':>7}")
    for comparison in compared:
        print(row(comparison, costs))
    peak = costs[concise(folder)].megabytes
    print(f"\nLargest process on the folder: {peak:.0f} MB, target {MOST_MEGABYTES}", end="  ")
    print(verdict(peak, MOST_MEGABYTES))


if __name__ == "__main__":
    main()
