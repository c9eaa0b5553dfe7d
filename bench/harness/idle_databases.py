"""Task files of yearly tasks whose last row is due, before and after tickd has first served them."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import tasks
from harness.daemon import READY, Database, Row, run_of
from harness.logs import FileLog
from harness.model import Window
from harness.templates import copy_template

DUE_TASK = "due"


@dataclass(frozen=True)
class IdleTasks:
    count: int
    rows: Callable[[int], Iterable[Row]] = tasks.yearly

    def never_served(self, window: Window) -> Database:
        return Database(window, self._copy_never_served(window))

    def served_before(self, window: Window) -> Database:
        name = f"{self.rows.__name__}-{self.count}-served"
        return Database(window, copy_template(window, name, lambda folder: self._serve_once(window, folder)))

    def _copy_never_served(self, window: Window) -> Path:
        name = f"{self.rows.__name__}-{self.count}"
        return copy_template(window, name, lambda folder: self._fill(window, folder))

    def _fill(self, window: Window, folder: Path) -> None:
        Database.create(window, [*self.rows(self.count - 1), tasks.due_now(DUE_TASK)], folder)

    def _serve_once(self, window: Window, folder: Path) -> None:
        shutil.copytree(self._copy_never_served(window), folder, dirs_exist_ok=True)
        database = Database(window, folder)
        log = FileLog(window.folder / "template.log")
        with database.serve(log) as server:
            log.wait_for({READY: 1, run_of(DUE_TASK): 1}, server.check_alive)
            server.wait_until_quiet()
        with database.editor() as editor:
            # A new value makes the one-shot due again.
            editor.execute("UPDATE tasks SET run_at = datetime('now') WHERE name = ?", [DUE_TASK])
