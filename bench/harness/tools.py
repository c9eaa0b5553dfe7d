"""Installs and builds each program when a workload first asks for it."""

import os
import subprocess
import sys
from functools import cache, cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DRIVERS = ROOT / "bench/drivers"
BUILT_DRIVERS = ROOT / "build-dev/bench"


def prepare(*command: str | Path) -> None:
    """Runs a step whose output must stay out of the report."""
    subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def install(*packages: str) -> None:
    prepare(ROOT / "scripts/packages", *packages)


@cache
def configure(preset: str) -> None:
    prepare("cmake", "--preset", preset, "--log-level=WARNING")


@cache
def build(preset: str, target: str) -> None:
    configure(preset)
    prepare("cmake", "--build", "--preset", preset, "--target", target, "--parallel", str(os.cpu_count()))


class Tools:
    def __init__(self, chosen_tickd: Path | None) -> None:
        self._chosen_tickd = chosen_tickd

    @cached_property
    def tickd(self) -> Path:
        if self._chosen_tickd:
            return self._chosen_tickd.resolve()
        install("build")
        build("release", "tickd")
        return ROOT / "build/tickd"

    def cpp(self, target: str) -> Path:
        install("build", "test")
        build("dev", target)
        return BUILT_DRIVERS / target

    @cached_property
    def slow_sync(self) -> Path:
        return self.cpp("bench_slow_sync").with_suffix(".so")

    @cached_property
    def faketime(self) -> Path:
        install("libfaketime")
        return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
