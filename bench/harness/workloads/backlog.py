"""How tickd works through a heap: of slots due at once, of slots missed, and of history to prune."""

import time
from functools import partial
from pathlib import Path

from harness import tasks
from harness.daemon import READY, SUCCEEDED, Database, fires_in, insert, success_rate
from harness.logs import FileLog, PipeLog
from harness.model import Figures, MeasurementError, Metric, Window, Workload, tickd
from harness.templates import copy_template

TASKS = 100_000
SECONDS_TO_LOAD = 10
OLD_RUNS = 5_000_000
COUNT_RUNS = "SELECT count(*) FROM runs"


def burst(window: Window) -> Figures:
    database, log = Database.create(window, []), FileLog(window.folder / "log")
    slot = int(time.time()) + SECONDS_TO_LOAD
    daily = time.strftime("%S %M %H * * *", time.gmtime(slot))
    with database.editor() as editor:
        insert(editor, tasks.alike(TASKS, cron=daily, timezone="UTC"))
    with database.serve(log) as server:
        if log.wait_for({READY: 1}, server.check_alive)[READY] > slot:
            raise MeasurementError(f"the tasks took over {SECONDS_TO_LOAD} s to write and load")
        return {"all_ms": (log.wait_for({SUCCEEDED: TASKS}, server.check_alive)[SUCCEEDED] - slot) * 1000}


def week_down(window: Window) -> Figures:
    # Half an hour away, so that every fire is a catch-up.
    hourly = f"{(time.gmtime().tm_min + 30) % 60} * * * *"
    database = Database.create(window, tasks.alike(TASKS, cron=hourly, timezone="UTC"))
    log = FileLog(window.folder / "before.log")
    with database.serve(log) as server:
        log.wait_for({READY: 1}, server.check_alive)
        server.wait_until_quiet()
    env = {"LD_PRELOAD": str(window.tools.faketime), "FAKETIME": "+7d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    log = FileLog(window.folder / "after.log")
    with database.serve(log, env) as server:
        seen_at = log.wait_for({READY: 1, SUCCEEDED: TASKS}, server.check_alive)
    return {"ready_ms": server.ms_until(seen_at[READY]), "all_ms": server.ms_until(seen_at[SUCCEEDED])}


def write_long_history(window: Window, folder: Path) -> None:
    """tickd writes the runs itself, so that the benchmark knows nothing of the state file's tables."""
    database = Database.create(window, tasks.overdue_heartbeats(), folder)
    flags = ["--history-runs", "100000", "--log-level", "error"]
    with database.serve(FileLog(window.folder / "template.log"), flags=flags) as server:
        while database.ask_history("SELECT max(id) FROM runs") < OLD_RUNS:
            server.check_alive()
            time.sleep(0.5)


def with_long_history(window: Window) -> Database:
    return Database(window, copy_template(window, "long-history", partial(write_long_history, window)))


def rate_while_pruning(window: Window) -> Figures:
    log = FileLog(window.folder / "log")
    with with_long_history(window).serve(log) as server:
        log.wait_for({READY: 1}, server.check_alive)
        return {"rate": success_rate(log, window.seconds)}


def lateness_while_pruning(window: Window) -> Figures:
    database, log = with_long_history(window), PipeLog()
    with database.editor() as editor:
        editor.execute("UPDATE tasks SET enabled = 0")
        insert(editor, tasks.spread_over_a_second(100))
    runs_before = database.ask_history(COUNT_RUNS)
    with database.serve(log) as server:
        ready_at = log.wait_for(READY, server.check_alive)
        time.sleep(window.seconds)
    return {
        "worst_ms": max(fire.lateness_ms for fire in fires_in(log, "phase", ready_at)),
        "pruned": (runs_before - database.ask_history(COUNT_RUNS)) / window.seconds,
    }


WORKLOADS = [
    Workload(
        "burst",
        [Metric("all_ms", "100,000 slots in one second, until all fired", "ms")],
        [tickd(burst)],
    ),
    Workload(
        "week-down",
        [
            Metric("ready_ms", "Restart after a week to ready, 100,000 hourly tasks", "ms"),
            Metric("all_ms", "Restart after a week until all caught up", "ms"),
        ],
        [tickd(week_down)],
    ),
    Workload(
        "long-history",
        [
            Metric("rate", "Heartbeat fires, five million runs to prune", "/s"),
            Metric("worst_ms", "Worst lateness of 1 s tasks, five million runs to prune", "ms"),
            Metric("pruned", "Runs pruned beside the 1 s tasks", "/s"),
        ],
        [tickd(lambda window: rate_while_pruning(window) | lateness_while_pruning(window))],
    ),
]
