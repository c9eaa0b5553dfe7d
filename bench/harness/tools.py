"""Installs and builds each program when a workload first asks for it."""

import os
import subprocess
import sys
from functools import cache, cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DRIVERS = ROOT / "bench/drivers"
BUILT_DRIVERS = ROOT / "build-dev/bench"

JARS = {
    "libquartz2-java": ["quartz2", "HikariCP", "slf4j-api", "slf4j-nop"],
    "libh2-java": ["h2"],
    "libxerial-sqlite-jdbc-java": ["sqlite-jdbc"],
    "libpostgresql-jdbc-java": ["postgresql"],
    "libspring-context-java": ["spring3-context", "spring3-core"],
}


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

    @cached_property
    def java(self) -> list[str]:
        """The start of a command line, to which go JVM flags and then a driver's class."""
        install("default-jdk-headless", *JARS)
        classes = BUILT_DRIVERS / "java"
        jars = [f"/usr/share/java/{jar}.jar" for package_jars in JARS.values() for jar in package_jars]
        class_path = ":".join([str(classes), *jars])
        prepare("/usr/bin/javac", "-cp", class_path, "-d", classes, *DRIVERS.glob("java/*.java"))
        return ["/usr/bin/java", "-cp", class_path]

    @cached_property
    def go(self) -> Path:
        install("golang-go", "golang-github-robfig-cron-dev")
        program = BUILT_DRIVERS / "go_peers"
        debian_sources = ["GO111MODULE=off", "GOPATH=/usr/share/gocode"]
        prepare("env", *debian_sources, "/usr/bin/go", "build", "-o", program, DRIVERS / "go/main.go")
        return program

    @cached_property
    def apscheduler(self) -> list[str | Path]:
        install("python3-apscheduler", "python3-sqlalchemy", "python3-sqlalchemy-ext")
        return ["/usr/bin/python3", DRIVERS / "python/apscheduler_peer.py"]

    @cached_property
    def web_clients(self) -> list[str | Path]:
        return ["/usr/bin/python3", DRIVERS / "python/web_clients.py"]

    @cached_property
    def postgres(self) -> Path:
        """The folder of the newest version's programs."""
        install("postgresql")
        servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
        return max(servers, key=lambda server: float(server.parents[1].name)).parent
