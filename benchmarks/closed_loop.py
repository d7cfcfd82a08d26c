"""Fly every planner and Stone Soup through the same plumes, and compare them with the targets.

    python -m benchmarks.closed_loop                                 # everything, on unseen seeds
    python -m benchmarks.closed_loop --suites plumes --seeds 0 20    # for tuning, stay below 10000

Runs are stored, and flown again only when what they depend on has changed.
"""

import argparse
import os
import sys
from multiprocessing import Pool
from pathlib import Path

for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_pool] = "1"  # before NumPy loads, so that CPU times are those of one thread

from benchmarks.closed_loop_suites import SEARCHERS, SUITES, fingerprint, stored_run  # noqa: E402
from benchmarks.closed_loop_tables import (  # noqa: E402
    Results,
    plot_errors,
    searchers_table,
    targets_table,
)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--searchers", nargs="+", choices=SEARCHERS, help="default: each suite's")
    parser.add_argument(
        "--seeds", nargs=2, type=int, default=(10_000, 10_100), metavar=("FIRST", "AFTER_LAST")
    )
    parser.add_argument("--workers", type=int, default=2, help="processes (default 2)")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path.home() / ".cache" / "gsl_ros" / "closed_loop",
        help="where runs are stored (default %(default)s)",
    )
    parser.add_argument("--plot", type=Path, help="default: error_against_time.png with the runs")
    options = parser.parse_args(arguments)
    seeds = range(*options.seeds)

    results: Results = {}
    with Pool(options.workers) as pool:
        for suite in options.suites:
            for searcher in options.searchers or SUITES[suite].searchers:
                folder = options.results / suite / f"{searcher}-{fingerprint(suite, searcher)}"
                print(f"{len(seeds)} runs in {folder}", file=sys.stderr)
                jobs = [(folder / f"{seed}.json", suite, searcher, seed) for seed in seeds]
                results[suite, searcher] = pool.starmap(stored_run, jobs, chunksize=1)

    print(f"Seeds {seeds.start} to {seeds.stop - 1}.", targets_table(results), sep="\n\n")
    print("", searchers_table(results), sep="\n")
    plot = options.plot or options.results / "error_against_time.png"
    if plot_errors(results, plot):
        print(f"Error against time: {plot}", file=sys.stderr)


if __name__ == "__main__":
    main()
