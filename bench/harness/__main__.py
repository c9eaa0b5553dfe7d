"""Measures tickd beside its peers and the machine's floors, and prints a Markdown table."""

import argparse
import fnmatch
import os
import sqlite3
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from harness import chart, report
from harness.model import Contender, Figures, MeasurementError, Role, Window, Workload
from harness.results import Result, Series
from harness.tools import Tools
from harness.workloads import WORKLOADS


def parse_options() -> argparse.Namespace:
    names = ", ".join(workload.name for workload in WORKLOADS)
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, epilog=f"Workloads: {names}.")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="a name or pattern (default: all)")
    parser.add_argument("--tickd-only", action="store_true", help="leave out the peers and their packages")
    parser.add_argument("--quick", action="store_true", help="one 2 s window in place of three of 5 s")
    parser.add_argument("--tickd", type=Path, metavar="PATH", help="measure this daemon, and build none")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every window's figures")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the ratios and goals")
    options = parser.parse_intermixed_args()
    for pattern in options.workloads:
        if not matching([pattern]):
            parser.error(f"no workload matches {pattern}; choose from {names}")
    if options.tickd and not (options.tickd.is_file() and os.access(options.tickd, os.X_OK)):
        parser.error(f"--tickd: {options.tickd} is not a program")
    for output in (options.json, options.chart):
        if output and not output.parent.is_dir():
            parser.error(f"{output}: there is no folder {output.parent}")
    return options


def matching(patterns: list[str]) -> list[Workload]:
    return [each for each in WORKLOADS if any(fnmatch.fnmatch(each.name, pattern) for pattern in patterns)]


@dataclass
class Runner:
    tools: Tools
    scratch: Path
    quick: bool
    with_peers: bool
    failures: list[str] = field(default_factory=list)

    def run(self, workload: Workload) -> list[Result]:
        """Contenders take turns, so that a busy spell on the machine falls on all of them."""
        windows: dict[Contender, list[Figures]] = {
            each: [] for each in workload.contenders if self.with_peers or each.role is not Role.PEER
        }
        for _ in range(1 if self.quick else 3):
            for contender in list(windows):
                try:
                    windows[contender].append(self._take_turn(workload, contender))
                except (MeasurementError, subprocess.TimeoutExpired, sqlite3.Error) as error:
                    self.failures.append(f"{workload.name}, {contender.name}: {error}")
                    del windows[contender]
        return [Result(workload.name, metric, series_of(metric.key, windows)) for metric in workload.metrics]

    def _take_turn(self, workload: Workload, contender: Contender) -> Figures:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            seconds = 2 if self.quick else 5
            figures = contender.measure(Window(self.tools, seconds, Path(folder), self.scratch))
        summary = ", ".join(f"{key} {report.number(value)}" for key, value in figures.items())
        print(f"{workload.name}, {contender.name}: {summary}", file=sys.stderr)
        return figures


def series_of(key: str, windows: dict[Contender, list[Figures]]) -> list[Series]:
    return [
        Series(contender.name, contender.role, [figures[key] for figures in turns])
        for contender, turns in windows.items()
        if key in turns[0]
    ]


def main() -> int:
    options = parse_options()
    # /tmp is often in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="tickd-bench-", dir=os.getenv("TMPDIR", "/var/tmp")) as scratch:
        runner = Runner(Tools(options.tickd), Path(scratch), options.quick, with_peers=not options.tickd_only)
        results = [result for each in matching(options.workloads or ["*"]) for result in runner.run(each)]
    print(report.as_markdown(results))
    if options.json:
        options.json.write_text(report.as_json(results), encoding="utf-8")
    if options.chart:
        options.chart.write_text(chart.as_svg(results), encoding="utf-8")
    for failure in runner.failures:
        print(f"Not measured: {failure}", file=sys.stderr)
    return 1 if runner.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as failed_step:
        sys.exit(f"bench/run: {failed_step}")
