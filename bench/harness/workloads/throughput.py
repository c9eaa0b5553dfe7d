"""How many fires a second, when there is always one due."""

from collections.abc import Iterable, Mapping
from functools import partial

from harness import peers, tasks
from harness.daemon import SUCCEEDED, Database, Row, success_rate
from harness.floors import floor
from harness.http_server import http_server
from harness.logs import FileLog
from harness.model import Contender, Figures, MeasurementError, Metric, Ratio, Role, Window, Workload, tickd

# Three times the history that 1,000 tasks keep, so that rows are being pruned as fast as they are added.
WARM_UP_RUNS = 300_000
WARM_UP_JOBS = 2000


def steady_rate(window: Window, rows: Iterable[Row], warm_up: int, env: Mapping[str, str]) -> Figures:
    log = FileLog(window.folder / "log")
    with Database.create(window, rows).serve(log, env) as server:
        log.wait_for({SUCCEEDED: warm_up}, server.check_alive)
        return {"rate": success_rate(log, window.seconds)}


def heartbeats(window: Window) -> Figures:
    return steady_rate(window, tasks.overdue_heartbeats(), WARM_UP_RUNS, {})


def heartbeats_with_slow_sync(window: Window) -> Figures:
    env = {"LD_PRELOAD": str(window.tools.slow_sync)}
    return steady_rate(window, tasks.overdue_heartbeats(), WARM_UP_RUNS, env)


def shell_jobs(schedule: str, window: Window) -> Figures:
    return steady_rate(window, tasks.alike(1000, command="true", **{schedule: "1ms"}), WARM_UP_JOBS, {})


def http_calls(window: Window) -> Figures:
    log = FileLog(window.folder / "log")
    with http_server(window) as http:
        with Database.create(window, tasks.calling(http.url)).serve(log, {"no_proxy": "*"}) as server:
            log.wait_for({SUCCEEDED: WARM_UP_RUNS}, server.check_alive)
            start = log.size()
            traffic = http.traffic_over(window.seconds)
            successes = log.count(SUCCEEDED, start, log.size())
    # The log trails the server by the calls that are under way at each end of the window.
    if abs(traffic.calls - successes) > 1000 + traffic.calls / 20:
        raise MeasurementError(f"the server received {traffic.calls} calls, but {successes} succeeded")
    return {"rate": traffic.rate}


def peers_running(mode: str) -> list[Contender]:
    return [peer.timing_itself(mode) for peer in peers.FOR_THROUGHPUT]


WORKLOADS = [
    Workload(
        "fires",
        [Metric("rate", "Durable heartbeat fires", "/s", Ratio(20))],
        [tickd(heartbeats), *peers_running("heartbeats"), floor("history")],
    ),
    Workload(
        "slow-sync",
        [Metric("rate", "Heartbeat fires, 5 ms a sync", "/s")],
        [tickd(heartbeats_with_slow_sync)],
    ),
    Workload(
        "spawn",
        [Metric("rate", "Shell jobs", "/s", Ratio(0.9, Role.FLOOR))],
        [tickd(partial(shell_jobs, "fixed_delay")), *peers_running("shells"), floor("spawn")],
    ),
    Workload(
        "spawn-overlap",
        [Metric("rate", "Shell jobs, while overlapping slots are skipped", "/s")],
        [tickd(partial(shell_jobs, "interval"))],
    ),
    Workload(
        "http",
        [Metric("rate", "HTTP calls", "/s", Ratio(5))],
        [tickd(http_calls), *(peer.calling_http() for peer in peers.FOR_THROUGHPUT)],
    ),
]
