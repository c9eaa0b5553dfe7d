"""How quickly the API answers on a large database, and whether its clients can delay fires."""

import json
import re
import secrets
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any

from harness import tasks, varied
from harness.daemon import READY, Database, fires_in, p99
from harness.logs import PATIENCE_SECONDS, FileLog, PipeLog
from harness.model import Figures, Limit, MeasurementError, Metric, Window, Workload, tickd
from harness.process import figures_from
from harness.stored_runs import FULL_HISTORY
from harness.workloads.commands import MILLION, require, sampled, site
from harness.workloads.lateness import WARM_UP_SECONDS

LISTEN = ["--listen", "127.0.0.1:0"]
TOKEN = secrets.token_hex(16)
ENV = {"TICKD_TOKEN": TOKEN}
PAGE = 50
REPEATS = 5
STRAGGLER_SECONDS = 0.5


@dataclass(frozen=True)
class Page:
    ms: float
    rows: list[dict[str, Any]]
    after: int | None


def port_in(log: bytes) -> int:
    if not (found := re.search(rb"listening on http://127\.0\.0\.1:(\d+)", log)):
        raise MeasurementError("the log does not say where tickd listens")
    return int(found[1])


@contextmanager
def idle_api(window: Window, database: Database) -> Iterator[HTTPConnection]:
    path = window.folder / "log"
    log = FileLog(path)
    with database.serve(log, ENV, LISTEN) as server:
        log.wait_for({READY: 1}, server.check_alive)
        server.wait_until_quiet()
        with closing(HTTPConnection("127.0.0.1", port_in(path.read_bytes()), PATIENCE_SECONDS)) as api:
            yield api


def get(api: HTTPConnection, path: str) -> tuple[float, bytes]:
    started_at = time.monotonic()
    try:
        api.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
        response = api.getresponse()
        body = response.read()
    except (OSError, HTTPException) as error:
        raise MeasurementError(f"{path} got no answer: {error}") from error
    ms = (time.monotonic() - started_at) * 1000
    if response.status != 200:
        raise MeasurementError(f"{path} got {response.status}: {body[:1000]!r}")
    return ms, body


def page_of(api: HTTPConnection, kind: str, query: str) -> Page:
    times, bodies = zip(*(get(api, f"/api/{kind}?limit={PAGE}&{query}") for _ in range(REPEATS)))
    answer = json.loads(bodies[-1])
    return Page(statistics.median(times), answer[kind], answer["after"])


def list_ms(api: HTTPConnection, after: int) -> float:
    page = page_of(api, "tasks", f"after={after}")
    wanted = [varied.name_of(index) for index in range(after, after + PAGE)]
    require([task["name"] for task in page.rows] == wanted, "the list gives the next tasks")
    return page.ms


def search_ms(api: HTTPConnection, after: int) -> float:
    page = page_of(api, "tasks", f"q=no-such-text&after={after}")
    require(not page.rows, "the search finds nothing")
    require(page.after is None or page.after > after, "the search moves on")
    return page.ms


def history_ms(api: HTTPConnection, name: str) -> float:
    pages = [page_of(api, "runs", f"task={name}")]
    while len(pages) < FULL_HISTORY // PAGE:
        require(pages[-1].after, "the history has a later page")
        pages.append(page_of(api, "runs", f"task={name}&after={pages[-1].after}"))
    runs = [run for page in pages for run in page.rows]
    ids = [run["id"] for run in runs]
    require([run["task"] for run in runs] == [name] * FULL_HISTORY, "the history gives all the task's runs")
    require(ids == sorted(set(ids), reverse=True), "the history gives each run once, the newest first")
    return max(page.ms for page in pages)


def paging(window: Window) -> Figures:
    places, names = [0, MILLION // 2, MILLION - PAGE], sampled(MILLION)
    with idle_api(window, site(window, MILLION)) as api:
        return {
            "list_ms": max(list_ms(api, after) for after in places),
            "search_ms": max(search_ms(api, after) for after in places),
            "history_ms": max(history_ms(api, names[index]) for index in (0, len(names) // 2, -1)),
        }


def lateness_ms(log: PipeLog, start: float, end: float) -> float:
    fires = [fire for fire in fires_in(log, "phase", start) if fire.slot < end]
    if len(fires) < 0.99 * 1000 * (end - start):
        raise MeasurementError(f"only {len(fires)} slots fired, so their lateness would flatter")
    return p99(fire.lateness_ms for fire in fires)


def lateness(window: Window) -> Figures:
    log = PipeLog()
    with Database.create(window, tasks.spread_over_a_second(1000)).serve(log, ENV, LISTEN) as server:
        quiet_from = log.wait_for(READY, server.check_alive) + WARM_UP_SECONDS
        port = port_in(b"".join(lines for _, lines in log.arrivals()))
        time.sleep(WARM_UP_SECONDS + window.seconds + STRAGGLER_SECONDS)
        # In a process of their own, or they would hold up the thread that times the log.
        flood = figures_from([*window.tools.web_clients, str(port), str(window.seconds)], ENV)
        time.sleep(STRAGGLER_SECONDS)
    return {
        "quiet_p99_ms": lateness_ms(log, quiet_from, quiet_from + window.seconds),
        "flood_p99_ms": lateness_ms(log, flood["start"], flood["end"]),
        "flood_rate": flood["rate"],
    }


WORKLOADS = [
    Workload(
        "web",
        [
            Metric("list_ms", "A page of the list, a million tasks", "ms", Limit(50)),
            Metric("search_ms", "A page of a search that finds nothing", "ms", Limit(50)),
            Metric("history_ms", "A page of one task's history, five million runs", "ms", Limit(50)),
            Metric("quiet_p99_ms", "Lateness p99, 1,000 tasks at 1 s, no clients", "ms"),
            Metric("flood_p99_ms", "Lateness p99, with a flood and 200 slow clients", "ms", Limit(20)),
            Metric("flood_rate", "Requests answered in that flood", "/s"),
        ],
        [tickd(lambda window: lateness(window) | paging(window))],
    ),
]
