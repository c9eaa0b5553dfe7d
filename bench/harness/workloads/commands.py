"""How long the command line takes on large databases, from starting a command to its exit."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import varied
from harness.daemon import READY, Database, Row
from harness.logs import PATIENCE_SECONDS, FileLog
from harness.model import Figures, Limit, MeasurementError, Metric, Window, Workload, tickd
from harness.process import own_environment
from harness.stored_runs import FULL_HISTORY, output_of_run, store_runs
from harness.templates import copy_template

MILLION = 1_000_000
MANY = 100_000
SAMPLES = 15
ON_ONE_TASK = ["show", "why", "history", "logs", "status", "set", "add", "pause", "resume"]


@dataclass(frozen=True)
class Answer:
    ms: float
    text: str


def ask(window: Window, database: Database, command: str, *arguments: str | Path) -> Answer:
    """The output goes to a file, so that the command never waits for a reader."""
    line: list[str | Path] = [window.tools.tickd, command, "--db", database.task_file, *arguments]
    path, env = window.folder / "answer", own_environment()
    with path.open("wb") as output:
        started_at = time.monotonic()
        done = subprocess.run(line, stdout=output, stderr=subprocess.PIPE, env=env, timeout=PATIENCE_SECONDS)
        ms = (time.monotonic() - started_at) * 1000
    text = path.read_text(encoding="utf-8")
    if done.returncode != 0:
        words = done.stderr.decode(errors="replace") or text
        raise MeasurementError(f"tickd {command} exited with {done.returncode}: {words[-1000:]}")
    return Answer(ms, text)


def require(holds: object, claim: str) -> None:
    if not holds:
        raise MeasurementError(f"it is not so that {claim}")


def sampled(count: int) -> list[str]:
    """The tasks that commands are tried on, from all over the table."""
    return [varied.name_of(index) for index in range(count // SAMPLES // 2, count, count // SAMPLES + 1)]


def site_rows(count: int) -> Iterator[Row]:
    """The sampled tasks are plain nightly ones, half a day from their next slot."""
    nightly = {"cron": f"30 {(time.gmtime().tm_hour + 12) % 24} * * *", "timezone": "UTC"}
    names = set(sampled(count))
    for row in varied.rows(count):
        name = row["name"]
        yield {"name": name, **nightly, "command": f"echo {name} is done"} if name in names else row


@contextmanager
def idle_daemon(window: Window, database: Database) -> Iterator[None]:
    log = FileLog(window.folder / "log")
    with database.serve(log) as server:
        log.wait_for({READY: 1}, server.check_alive)
        server.wait_until_quiet()
        yield


def make_site(window: Window, count: int, folder: Path) -> None:
    database = Database.create(window, site_rows(count), folder)
    with idle_daemon(window, database):
        pass
    store_runs(database, count, set(sampled(count)))


def site(window: Window, count: int) -> Database:
    return Database(window, copy_template(window, f"site-{count}", partial(make_site, window, count)))


def look_at(window: Window, database: Database, name: str) -> dict[str, Answer]:
    answers = {each: ask(window, database, each, name) for each in ("show", "why", "history", "logs")}
    answers["status"] = ask(window, database, "status", "--task", name, "--max-age", "26h")
    last_run = database.ask_history(f"SELECT last_finished_run FROM progress WHERE name = '{name}'")
    require(f"echo {name} is done" in answers["show"].text, "show gives the task's command")
    require(name in answers["why"].text, "why names the task")
    require(str(last_run) in answers["history"].text, "history gives the last run")
    require(answers["history"].text.count("succeeded") > 1, "history gives earlier runs")
    require(output_of_run(name, FULL_HISTORY) in answers["logs"].text, "logs gives the last output")
    return answers


def edit(window: Window, database: Database, name: str) -> dict[str, Answer]:
    def exists(rows: str) -> bool:
        with database.editor() as editor:
            return editor.execute(f"SELECT 1 FROM {rows}", [name]).fetchone() is not None

    pauses = "tickd_pauses WHERE task = ? AND resumed_at IS NULL"
    answers = {"set": ask(window, database, "set", name, "--timeout", "5m")}
    require(exists("tasks WHERE name = ? AND timeout = '5m'"), "set stores the timeout")
    answers["add"] = ask(window, database, "add", f"new-{name}", "--interval", "1h", "--", "true")
    require(exists("tasks WHERE name = 'new-' || ? AND interval = '1h'"), "add stores the task")
    answers["pause"] = ask(window, database, "pause", name)
    require(exists(pauses), "pause stores a pause")
    answers["resume"] = ask(window, database, "resume", name)
    require(not exists(pauses), "resume ends the pause")
    return answers


def on_one_task(window: Window) -> Figures:
    database = site(window, MILLION)
    with idle_daemon(window, database):
        turns = [look_at(window, database, name) | edit(window, database, name) for name in sampled(MILLION)]
    return {f"{each}_ms": statistics.median(turn[each].ms for turn in turns) for each in ON_ONE_TASK}


def listing(window: Window) -> Figures:
    database = site(window, MANY)
    with idle_daemon(window, database):
        table, as_json = ask(window, database, "list"), ask(window, database, "list", "--json")
    names, listed = {varied.name_of(index) for index in range(MANY)}, json.loads(as_json.text)
    require(names <= set(table.text.split()), "list gives every task")
    require(sorted(task["name"] for task in listed) == sorted(names), "list --json gives every task once")
    require(not any(task["error"] for task in listed), "every listed task is valid")
    require(all(task["next_at"] or task["after_task"] for task in listed), "list --json gives next slots")
    return {"list_ms": table.ms, "list_json_ms": as_json.ms}


def load(window: Window, command: str, file_name: str, text: str) -> tuple[float, Database]:
    folder = window.folder / command
    folder.mkdir(mode=0o700)
    (folder / file_name).write_text(text, encoding="utf-8")
    database = Database.create(window, [], folder)
    return ask(window, database, command, folder / file_name).ms, database


def stored(database: Database, columns: Iterable[str]) -> list[Sequence[object]]:
    with database.editor() as editor:
        return editor.execute(f"SELECT {', '.join(columns)} FROM tasks ORDER BY id").fetchall()


def importing(window: Window) -> Figures:
    jobs = varied.crontab_jobs(MANY)
    ms, database = load(window, "import", "crontab", varied.crontab(jobs))
    require(stored(database, ["cron", "command"]) == jobs, "import stores every job")
    return {"import_ms": ms}


def applying(window: Window) -> Figures:
    rows = list(varied.rows(MANY))
    ms, database = load(window, "apply", "tasks.json", json.dumps(rows, indent=2))
    columns = sorted({column for row in rows for column in row})
    wanted = [tuple(row.get(column) for column in columns) for row in rows]
    require(stored(database, columns) == wanted, "apply stores every value")
    return {"apply_ms": ms}


WORKLOADS = [
    Workload(
        "commands",
        [
            *(
                Metric(f"{each}_ms", f"`{each}` on one task, a million tasks", "ms", Limit(30))
                for each in ON_ONE_TASK
            ),
            Metric("list_ms", "`list`, 100,000 tasks", "ms", Limit(500)),
            Metric("list_json_ms", "`list --json`, 100,000 tasks", "ms", Limit(500)),
            Metric("import_ms", "`import`, 100,000 jobs", "ms", Limit(2000)),
            Metric("apply_ms", "`apply`, 100,000 tasks", "ms", Limit(2000)),
        ],
        [tickd(lambda window: importing(window) | applying(window) | listing(window) | on_one_task(window))],
    ),
]
