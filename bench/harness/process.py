"""Starts the programs under test, and observes them from outside."""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.logs import PATIENCE_SECONDS, FileLog, PipeLog
from harness.model import Figures, MeasurementError

Command = Sequence[str | Path]

QUIET_SECONDS = 0.5
QUIET_CPU_PERCENT = 2


def own_environment() -> dict[str, str]:
    """Without tickd's settings, so that it runs on its defaults."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TICKD_")}


def output_of(command: Command, extra_env: Mapping[str, str] | None = None) -> str:
    env = {**own_environment(), **(extra_env or {})}
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        raise MeasurementError(f"{command[0]} exited with {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout


def figures_from(command: Command, extra_env: Mapping[str, str] | None = None) -> Figures:
    """Runs a driver that times itself, and prints a JSON object of figures."""
    return {key: float(value) for key, value in json.loads(output_of(command, extra_env)).items()}


class Server:
    """A program that runs for the length of a `with` block."""

    def __init__(self, command: Command, log: FileLog | PipeLog, extra_env: Mapping[str, str]) -> None:
        env = {**own_environment(), **extra_env}
        self._log = log
        output = log.open_for_writer()
        self.started_at = time.time()
        self._process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env
        )
        os.close(output)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.check_alive()
        self._process.terminate()
        try:
            self._process.wait(PATIENCE_SECONDS)
        finally:
            self._process.kill()

    def check_alive(self) -> None:
        if (status := self._process.poll()) is not None:
            raise MeasurementError(f"the server exited with {status}: {self._log.last_words()}")

    def ms_until(self, moment: float) -> float:
        return (moment - self.started_at) * 1000

    def resident_mb(self) -> float:
        return self._status_mb("VmRSS")

    def peak_mb(self) -> float:
        return self._status_mb("VmHWM")

    def cpu_percent_over(self, seconds: float) -> float:
        # What clock_getcpuclockid(3) gives. It counts nanoseconds, where /proc/PID/stat counts 10 ms ticks.
        cpu_clock = (~self._process.pid << 3) | 2
        before = time.clock_gettime(cpu_clock)
        time.sleep(seconds)
        return (time.clock_gettime(cpu_clock) - before) / seconds * 100

    def wait_until_quiet(self) -> None:
        """A server may go on storing or compiling after it says that it is ready."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while self.cpu_percent_over(QUIET_SECONDS) > QUIET_CPU_PERCENT:
            if time.monotonic() > give_up_at:
                raise MeasurementError(f"the server is still busy after {PATIENCE_SECONDS} s")

    def _status_mb(self, field: str) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6
