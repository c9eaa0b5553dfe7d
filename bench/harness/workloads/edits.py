"""How soon another program's commit takes effect, and what it costs the tasks that are running."""

import itertools
import random
import time
from functools import partial

from harness import tasks
from harness.daemon import READY, Database, Row, commit, fires_in, insert, p99, run_of
from harness.idle_databases import IdleTasks
from harness.logs import PipeLog
from harness.model import Figures, Limit, MeasurementError, Metric, Window, Workload, tickd

PACE_MS = 10
PACER: Row = {"name": "pacer", "interval": f"{PACE_MS}ms"}
SETTLE_SECONDS = 1
EDITS_A_SECOND = 50

# One statement, so that Python is idle and free to read the log.
INSERT_YEARLY_ROWS = """
    INSERT INTO tasks (name, cron)
    WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ?)
    SELECT 'task-' || n, '0 0 1 ' || ? || ' *' FROM counter"""


def pause_between_edits() -> None:
    """Uneven, so that edits cannot fall into step with a poll."""
    time.sleep(random.uniform(0.5, 1.5) / EDITS_A_SECOND)


def commit_to_fire(count: int, window: Window) -> Figures:
    database, log = IdleTasks(count).served_before(window), PipeLog()
    committed_at: dict[str, float] = {}
    with database.serve(log) as server, database.editor() as editor:
        log.wait_for(READY, server.check_alive)
        time.sleep(SETTLE_SECONDS)
        names = [f"edit-{index}" for index in range(int(window.seconds * EDITS_A_SECOND))]
        for name in names:
            insert(editor, [tasks.due_now(name)])
            committed_at[name] = commit(editor)
            pause_between_edits()
        log.wait_for(run_of(names[-1]), server.check_alive)
    delays = [(fire.seen_at - committed_at[fire.task]) * 1000 for fire in fires_in(log, "edit")]
    if len(delays) != len(names):
        raise MeasurementError(f"{len(names)} one-shots gave {len(delays)} fires")
    return {"p99_ms": p99(delays)}


def pace_since(log: PipeLog, since: float) -> Figures:
    fires = fires_in(log, "pacer", since - 10 * PACE_MS / 1000)
    slots = round((fires[-1].slot - fires[0].slot) * 1000 / PACE_MS) + 1
    return {
        "gap_ms": max(after.seen_at - before.seen_at for before, after in itertools.pairwise(fires)) * 1000,
        "missed": slots - len(fires),
    }


def large_transaction(window: Window) -> Figures:
    database, log = Database.create(window, [PACER]), PipeLog()
    with database.serve(log) as server, database.editor() as editor:
        log.wait_for(READY, server.check_alive)
        time.sleep(SETTLE_SECONDS)
        began_at = time.time()
        editor.execute(INSERT_YEARLY_ROWS, [99_999, tasks.distant_month()])
        insert(editor, [tasks.due_now("last")])
        committed_at = commit(editor)
        fired_at = log.wait_for(run_of("last"), server.check_alive)
        time.sleep(window.seconds)
    return {"last_row_ms": (fired_at - committed_at) * 1000, **pace_since(log, began_at)}


def single_edits(window: Window) -> Figures:
    count = 1_000_000
    database, log = IdleTasks(count).served_before(window), PipeLog()
    with database.serve(log) as server, database.editor() as editor:
        log.wait_for(READY, server.check_alive)
        insert(editor, [PACER])
        editor.commit()
        log.wait_for(run_of("pacer"), server.check_alive)
        time.sleep(SETTLE_SECONDS)
        began_at = time.time()
        new_cron = f"0 0 2 {tasks.distant_month()} *"
        for task_id in random.sample(range(1, count), int(window.seconds * EDITS_A_SECOND)):
            editor.execute("UPDATE tasks SET cron = ? WHERE id = ?", [new_cron, task_id])
            editor.commit()
            pause_between_edits()
        log.wait_for(f"TIMER_{task_id} ".encode(), server.check_alive)
        time.sleep(SETTLE_SECONDS)
    return pace_since(log, began_at)


def pace_metrics(during: str) -> list[Metric]:
    return [
        Metric("gap_ms", f"Worst gap of a 10 ms task, {during}", "ms"),
        Metric("missed", f"Slots it missed, {during}", ""),
    ]


WORKLOADS = [
    *(
        Workload(
            name,
            [Metric("p99_ms", f"Outside commit to fire p99, {count:,} tasks", "ms", Limit(20))],
            [tickd(partial(commit_to_fire, count))],
        )
        for name, count in [("commit-10", 10), ("commit-1m", 1_000_000)]
    ),
    Workload(
        "transaction",
        [
            Metric("last_row_ms", "Commit of 100,000 rows to the last one's fire", "ms"),
            *pace_metrics("100,000-row transaction"),
        ],
        [tickd(large_transaction)],
    ),
    Workload("edit-1m", pace_metrics("single edits among a million rows"), [tickd(single_edits)]),
]
