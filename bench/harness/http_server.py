"""The loopback server that HTTP calls go to, and whose count is the figure."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from harness.logs import PATIENCE_SECONDS, FileLog
from harness.model import MeasurementError, Window
from harness.process import Server

LISTENING = b"listening on "


@dataclass(frozen=True)
class Traffic:
    calls: int
    new_connections: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.calls / self.seconds


@dataclass(frozen=True)
class HttpServer:
    address: str

    @property
    def url(self) -> str:
        """Any path below this one counts as a call."""
        return f"http://{self.address}/call/"

    def traffic_over(self, seconds: float) -> Traffic:
        with closing(HTTPConnection(self.address, timeout=PATIENCE_SECONDS)) as connection:
            before, started_at = counts(connection), time.monotonic()
            time.sleep(seconds)
            after, ended_at = counts(connection), time.monotonic()
        if after["calls"] == before["calls"]:
            raise MeasurementError("the HTTP server received no calls")
        return Traffic(
            after["calls"] - before["calls"],
            after["connections"] - before["connections"],
            ended_at - started_at,
        )


def counts(connection: HTTPConnection) -> dict[str, int]:
    try:
        connection.request("GET", "/counts")
        return dict(json.load(connection.getresponse()))
    except OSError as error:
        raise MeasurementError(f"the HTTP server gave no counts: {error}") from error


@contextmanager
def http_server(window: Window) -> Iterator[HttpServer]:
    log = FileLog(window.folder / "http-server.log")
    with Server([window.tools.cpp("bench_http_server")], log, {}) as server:
        log.wait_for({LISTENING: 1}, server.check_alive)
        yield HttpServer(log.last_words().split()[-1])
