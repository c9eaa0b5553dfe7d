"""The tickd daemon as a user meets it: the binary, the `tasks` table, the `runs` view and the log."""

import itertools
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harness.logs import FileLog, PipeLog
from harness.model import MeasurementError, Window
from harness.process import Server, output_of

Row = Mapping[str, str | int]

READY = b"tickd ready"
SUCCEEDED = b" succeeded"
SUCCESS_LINE = re.compile(rb"\((\S+)\): run \d+ succeeded.*, slot (\S+Z)")


def run_of(task: str) -> bytes:
    return f"({task}): run ".encode()


class Database:
    """A task file and its state file."""

    def __init__(self, window: Window, folder: Path) -> None:
        self._tickd = window.tools.tickd
        self.task_file = folder / "tasks.db"
        self.state_file = folder / "tasks.state.db"

    @staticmethod
    def create(window: Window, rows: Iterable[Row], folder: Path | None = None) -> "Database":
        database = Database(window, folder or window.folder)
        output_of([window.tools.tickd, "init", "--db", database.task_file])
        with database.editor() as editor:
            insert(editor, rows)
        return database

    @contextmanager
    def editor(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.task_file)) as connection, connection:
            yield connection

    def ask_history(self, query: str) -> int:
        with closing(sqlite3.connect(self.state_file, timeout=60)) as connection:
            return int(connection.execute(query).fetchone()[0] or 0)

    def serve(
        self, log: FileLog | PipeLog, env: Mapping[str, str] | None = None, flags: Sequence[str] = ()
    ) -> Server:
        return Server([self._tickd, "serve", "--db", self.task_file, *flags], log, env or {})


def insert(editor: sqlite3.Connection, rows: Iterable[Row]) -> None:
    for columns, alike in itertools.groupby(rows, key=lambda row: list(row)):
        values = ", ".join(f":{column}" for column in columns)
        editor.executemany(f"INSERT INTO tasks ({', '.join(columns)}) VALUES ({values})", alike)


def commit(editor: sqlite3.Connection) -> float:
    """Returns when the commit began, since the daemon may act on it before the call returns."""
    began_at = time.time()
    editor.commit()
    return began_at


def success_rate(log: FileLog, seconds: float) -> float:
    start, started_at = log.size(), time.monotonic()
    time.sleep(seconds)
    end, ended_at = log.size(), time.monotonic()
    return log.count(SUCCEEDED, start, end) / (ended_at - started_at)


@dataclass(frozen=True)
class Fire:
    task: str
    slot: float
    seen_at: float

    @property
    def lateness_ms(self) -> float:
        return (self.seen_at - self.slot) * 1000


def fires_in(log: PipeLog, prefix: str, since: float = 0) -> list[Fire]:
    """The successes of the tasks whose names start with `prefix`, for slots from `since` on."""
    fires = (
        Fire(task.decode(), datetime.fromisoformat(slot.decode()).timestamp(), arrived_at)
        for arrived_at, lines in log.arrivals()
        for task, slot in SUCCESS_LINE.findall(lines)
    )
    chosen = [fire for fire in fires if fire.task.startswith(prefix) and fire.slot >= since]
    if not chosen:
        raise MeasurementError(f"no task named {prefix}* fired")
    return chosen


def p99(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[len(ordered) * 99 // 100]
