"""The rows that the workloads put in the task file."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from harness.daemon import Row

PAST = "2020-01-01T00:00:00Z"


def distant_month() -> int:
    """Half a year away, so that no yearly task fires during a run."""
    return (time.gmtime().tm_mon + 5) % 12 + 1


def alike(count: int, **columns: str) -> Iterator[Row]:
    return ({"name": f"task-{index}", **columns} for index in range(count))


def yearly(count: int) -> Iterator[Row]:
    return alike(count, cron=f"0 0 1 {distant_month()} *")


def yearly_distinct(count: int) -> Iterator[Row]:
    month = distant_month()
    moments = itertools.product(range(1, 29), range(24), range(60), range(60))
    for index, (day, hour, minute, second) in zip(range(count), moments):
        yield {"name": f"task-{index}", "cron": f"{second} {minute} {hour} {day} {month} *"}


def yearly_in_every_zone(count: int) -> Iterator[Row]:
    table = Path("/usr/share/zoneinfo/zone1970.tab").read_text(encoding="utf-8").splitlines()
    zones = [line.split("\t")[2] for line in table if not line.startswith("#")]
    return ({**row, "timezone": zone} for row, zone in zip(yearly(count), itertools.cycle(zones)))


def overdue_heartbeats() -> Iterator[Row]:
    return alike(1000, interval="1ms")


def calling(url: str) -> Iterator[Row]:
    """Always overdue, each with a path of its own below `url`."""
    for index in range(1000):
        yield {"name": f"task-{index}", "fixed_delay": "1ms", "url": f"{url}task-{index}"}


def spread_over_a_second(count: int) -> Iterator[Row]:
    """Tasks that each fire once a second, with evenly spaced phases."""
    now_ms = int(time.time()) * 1000
    for index in range(count):
        yield {"name": f"phase-{index}", "interval": "1s", "start_at": now_ms + index * 1000 // count}


def due_now(name: str) -> Row:
    return {"name": name, "run_at": PAST}
