"""The daemon workloads on APScheduler.

Usage: apscheduler_peer.py heartbeats|shells|lateness|fill|serve FOLDER SECONDS_OR_TASKS
       apscheduler_peer.py calls FOLDER URL
"""

import itertools
import json
import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from http.client import HTTPConnection
from urllib.parse import urlsplit

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.cron import CronTrigger
from sqlalchemy import create_engine
from sqlalchemy.pool import QueuePool

TASKS = 1000
WARM_UP_SECONDS = 2

successes = itertools.count()
lateness_seconds: list[float] = []
worker = threading.local()


class AlwaysDue(BaseTrigger):  # type: ignore[misc]
    """Spares APScheduler the walk through every missed slot that a 1 ms interval would cost it."""

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
        return now + timedelta(microseconds=1)


def heartbeat() -> None:
    next(successes)


def shell() -> None:
    _, status = os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", "true"], os.environb), 0)
    if status == 0:
        next(successes)


def call(address: str, path: str) -> None:
    """Each worker keeps one connection. http.client does less for a call than urllib3 or requests."""
    if not hasattr(worker, "connection"):
        worker.connection = HTTPConnection(address)
    worker.connection.request("GET", path)
    worker.connection.getresponse().read()


def note_lateness(first_slot: float) -> None:
    """A job is not told its slot, so this takes the latest one."""
    lateness_seconds.append((time.time() - first_slot) % 1)


def announce() -> None:
    print("due task fired", flush=True)


def paused_scheduler(folder: str) -> BackgroundScheduler:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{folder}/jobs.db", check_same_thread=False)
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        return connection

    # Without a pool, SQLAlchemy 1.4 opens the file anew for every statement.
    engine = create_engine("sqlite://", creator=connect, poolclass=QueuePool)
    scheduler = BackgroundScheduler(
        jobstores={"default": SQLAlchemyJobStore(engine=engine)},
        executors={"default": ThreadPoolExecutor(10)},
        job_defaults={"misfire_grace_time": None, "coalesce": True},
        timezone="UTC",
    )
    scheduler.start(paused=True)
    return scheduler


def rate(scheduler: BackgroundScheduler, job: Callable[[], None], seconds: float) -> None:
    for _ in range(TASKS):
        scheduler.add_job(job, AlwaysDue())
    scheduler.resume()
    time.sleep(WARM_UP_SECONDS)
    before, start = next(successes), time.monotonic()
    time.sleep(seconds)
    print(json.dumps({"rate": (next(successes) - before - 1) / (time.monotonic() - start)}))


def calls(scheduler: BackgroundScheduler, url: str) -> None:
    """Runs until it is killed, since the server does the counting."""
    parts = urlsplit(url)
    for index in range(TASKS):
        scheduler.add_job(call, AlwaysDue(), [parts.netloc, f"{parts.path}task-{index}"])
    scheduler.resume()
    time.sleep(WARM_UP_SECONDS)
    print("warmed up", flush=True)
    signal.pause()


def lateness(scheduler: BackgroundScheduler, seconds: float) -> None:
    now = datetime.now(timezone.utc)
    for index in range(TASKS):
        first = now + timedelta(milliseconds=index)
        scheduler.add_job(note_lateness, "interval", [first.timestamp()], seconds=1, start_date=first)
    scheduler.resume()
    time.sleep(WARM_UP_SECONDS)
    lateness_seconds.clear()
    time.sleep(seconds)
    delays = sorted(lateness_seconds)
    print(json.dumps({"p99_us": delays[len(delays) * 99 // 100] * 1e6}))


def fill(scheduler: BackgroundScheduler, count: int) -> None:
    yearly = CronTrigger(month=(time.gmtime().tm_mon + 5) % 12 + 1, timezone="UTC")
    for _ in range(count - 1):
        scheduler.add_job(heartbeat, yearly)
    scheduler.add_job(announce, "date")


def main(mode: str, folder: str, argument: str = "0") -> None:
    scheduler = paused_scheduler(folder)
    match mode:
        case "heartbeats":
            rate(scheduler, heartbeat, float(argument))
        case "shells":
            rate(scheduler, shell, float(argument))
        case "calls":
            calls(scheduler, argument)
        case "lateness":
            lateness(scheduler, float(argument))
        case "fill":
            fill(scheduler, int(argument))
        case "serve":
            scheduler.resume()
            signal.pause()
        case _:
            sys.exit(f"unknown mode {mode}")
    # An orderly shutdown would run the job that `fill` left due.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
