"""Writes a history straight into the state file, since running millions of real jobs would take hours.

This is the only part of the harness that knows that file's tables.
"""

import sqlite3
import time
from collections.abc import Collection
from contextlib import closing

from harness.daemon import Database
from harness.model import MeasurementError

RUNS_A_TASK = 5
FULL_HISTORY = 100
ROUND_MS = 600_000
SUCCEEDED, FAILED = 2, 3

INSERT_RUN = """
    INSERT INTO run (id, task_key, ordinal, previous, status, exit_code,
                     scheduled_at, started_at, finished_at, attempt, slots)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7 + 2, ?7 + 50 + ?1 % 9000, 1, 1)"""
INSERT_OUTPUT = "INSERT INTO output (run_id, cut_at, cut_bytes, bytes) VALUES (?, 0, 0, ?)"
UPDATE_PROGRESS = """
    UPDATE progress SET finished_runs = ?1, last_finished_run = ?2,
                        last_success = (SELECT finished_at FROM run WHERE id = ?2)
    WHERE key = ?3"""
# So that the runs read as those of the present schedule, and not as older than it.
BACKDATE = "UPDATE progress SET anchor = ?1, cursor = ?2, last_slot = ?2 WHERE key = ?3"


def output_of_run(task: str, ordinal: int) -> str:
    return f"{task} finished pass {ordinal}\n"


def store_runs(database: Database, task_count: int, busy_tasks: Collection[str]) -> None:
    """Five runs for each task, interleaved. Busy tasks get a full history with output, all over the file."""
    with closing(sqlite3.connect(database.state_file)) as state, state:
        names: dict[int, str] = dict(state.execute("SELECT key, name FROM progress ORDER BY key"))
        if len(names) != task_count or state.execute("SELECT 1 FROM run").fetchone():
            raise MeasurementError("tickd should have stored every task and run none")
        busy = [key for key, name in names.items() if name in busy_tasks]
        others = [key for key, name in names.items() if name not in busy_tasks]
        chains = dict.fromkeys(names, (0, 0))  # The ordinal and id of each task's last run.
        run_id, now_ms, stride = 0, int(time.time() * 1000), FULL_HISTORY // RUNS_A_TASK
        for turn in range(FULL_HISTORY):
            slot, runs = now_ms - (FULL_HISTORY - turn) * ROUND_MS, []
            for key in others[turn % stride::stride] + busy:
                run_id += 1
                ordinal, previous = chains[key]
                chains[key] = (ordinal + 1, run_id)
                fails = (key + turn) % 37 == 0 and turn < FULL_HISTORY - stride  # No task's last run fails.
                outcome = (FAILED, 1) if fails else (SUCCEEDED, 0)
                runs.append((run_id, key, ordinal + 1, previous, *outcome, slot))
            state.executemany(INSERT_RUN, runs)
            outputs = ((chains[key][1], output_of_run(names[key], turn + 1).encode()) for key in busy)
            state.executemany(INSERT_OUTPUT, outputs)
        state.executemany(UPDATE_PROGRESS, ((*chain, key) for key, chain in chains.items()))
        state.executemany(BACKDATE, ((now_ms - (FULL_HISTORY + 1) * ROUND_MS, slot, key) for key in busy))
