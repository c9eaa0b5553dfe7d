"""The durable schedulers that the daemon is compared with, and how each is tuned."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.http_server import http_server
from harness.logs import FileLog
from harness.model import Contender, Figures, MeasurementError, Role, Window
from harness.process import Command, Server, figures_from, output_of
from harness.templates import copy_template
from harness.tools import Tools

FIRED = b"due task fired"
WARM = b"warmed up"

JVM_FOR_SPEED = ["-XX:+UseParallelGC", "-Xms1g", "-Djdk.lang.Process.launchMechanism=VFORK"]
JVM_FOR_LOW_PAUSES = ["-XX:+UseSerialGC", "-Xms1g"]
JVM_FOR_A_SMALL_QUICK_START = ["-XX:+UseSerialGC", "-Xms8m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


@dataclass(frozen=True)
class Peer:
    name: str
    command: Callable[[Tools], Command]

    def timing_itself(self, mode: str) -> Contender:
        """The peer counts inside its own process, so that it pays for no log."""

        def measure(window: Window) -> Figures:
            return figures_from([*self.command(window.tools), mode, window.folder, str(window.seconds)])

        return Contender(self.name, Role.PEER, measure)

    def calling_http(self) -> Contender:
        return Contender(self.name, Role.PEER, self._call_http)

    def starting_with(self, count: int) -> Contender:
        return Contender(self.name, Role.PEER, lambda window: self._start(window, count))

    def _call_http(self, window: Window) -> Figures:
        command, log = self.command(window.tools), FileLog(window.folder / "log")
        with http_server(window) as http:
            with Server([*command, "calls", window.folder, http.url], log, {}) as server:
                log.wait_for({WARM: 1}, server.check_alive)
                traffic = http.traffic_over(window.seconds)
        if traffic.new_connections > traffic.calls / 100:
            raise MeasurementError(f"connections were not reused: {traffic}")
        return {"rate": traffic.rate}

    def _start(self, window: Window, count: int) -> Figures:
        command = self.command(window.tools)
        folder = copy_template(
            window, f"{self.name}-{count}", lambda empty: output_of([*command, "fill", empty, str(count)])
        )
        log = FileLog(window.folder / "log")
        with Server([*command, "serve", folder], log, {}) as server:
            fire_ms = server.ms_until(log.wait_for({FIRED: 1}, server.check_alive)[FIRED])
            server.wait_until_quiet()
            cpu = server.cpu_percent_over(2 * window.seconds)
            start = {"fire_ms": fire_ms, "resident_mb": server.resident_mb(), "peak_mb": server.peak_mb()}
        # A peer's tasks are stored by the peer itself, so it has only one kind of start.
        return {"cpu": cpu, **start, **{f"first_{key}": value for key, value in start.items()}}


def quartz(database: str, workers: int, jvm_flags: list[str]) -> Peer:
    return Peer(
        f"Quartz ({database})",
        lambda tools: [*tools.java, *jvm_flags, "QuartzPeer", database.lower(), str(workers)],
    )


APSCHEDULER = Peer("APScheduler", lambda tools: tools.apscheduler)

FOR_THROUGHPUT = [APSCHEDULER, quartz("H2", 50, JVM_FOR_SPEED), quartz("SQLite", 200, JVM_FOR_SPEED)]
FOR_LATENESS = [APSCHEDULER, quartz("H2", 50, JVM_FOR_LOW_PAUSES), quartz("SQLite", 200, JVM_FOR_LOW_PAUSES)]
FOR_A_CLUSTER = quartz("PostgreSQL", 50, JVM_FOR_SPEED)
FOR_IDLING = [APSCHEDULER, quartz("SQLite", 10, JVM_FOR_A_SMALL_QUICK_START)]
