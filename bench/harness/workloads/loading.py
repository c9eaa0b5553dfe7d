"""What it takes to start with many idle tasks, and to hold them."""

from collections.abc import Mapping, Sequence
from functools import partial

from harness import peers, tasks
from harness.daemon import READY, Database, run_of
from harness.floors import floor
from harness.idle_databases import DUE_TASK, IdleTasks
from harness.logs import FileLog
from harness.model import Contender, Figures, Limit, Metric, Ratio, Window, Workload, tickd

MEASURES = [
    ("fire_ms", "Restart to first fire", "ms"),
    ("ready_ms", "Restart to ready", "ms"),
    ("resident_mb", "Resident memory", "MB"),
    ("peak_mb", "Peak memory", "MB"),
    ("first_fire_ms", "First start to first fire", "ms"),
    ("first_ready_ms", "First start to ready", "ms"),
    ("first_resident_mb", "Resident memory after a first start", "MB"),
    ("first_peak_mb", "Peak memory in a first start", "MB"),
]


def start(window: Window, database: Database, watch_cpu: bool) -> Figures:
    log = FileLog(window.folder / "log")
    with database.serve(log) as server:
        seen_at = log.wait_for({READY: 1, run_of(DUE_TASK): 1}, server.check_alive)
        server.wait_until_quiet()
        return {
            **({"cpu": server.cpu_percent_over(2 * window.seconds)} if watch_cpu else {}),
            "fire_ms": server.ms_until(seen_at[run_of(DUE_TASK)]),
            "ready_ms": server.ms_until(seen_at[READY]),
            "resident_mb": server.resident_mb(),
            "peak_mb": server.peak_mb(),
        }


def both_starts(idle: IdleTasks, watch_cpu: bool, window: Window) -> Figures:
    first = start(window, idle.never_served(window), watch_cpu=False)
    restart = start(window, idle.served_before(window), watch_cpu)
    return restart | {f"first_{key}": value for key, value in first.items()}


def loading(
    name: str,
    idle: IdleTasks,
    kind: str = "tasks",
    goals: Mapping[str, Ratio | Limit] | None = None,
    others: Sequence[Contender] = (),
) -> Workload:
    goals = goals or {}
    watch_cpu = "cpu" in goals
    measures = MEASURES + [("cpu", "Idle CPU", "%")] if watch_cpu else MEASURES
    size = f"{idle.count:,} {kind}"
    return Workload(
        name,
        [Metric(key, f"{title}, {size}", unit, goals.get(key)) for key, title, unit in measures],
        [tickd(partial(both_starts, idle, watch_cpu)), *others],
    )


HALF_THE_PEERS: Mapping[str, Ratio | Limit] = {
    "fire_ms": Ratio(2),
    "first_fire_ms": Ratio(2),
    "resident_mb": Ratio(2),
    "cpu": Limit(0.05),
}
MILLION_LIMITS = {"fire_ms": Limit(1000), "first_fire_ms": Limit(1000), "resident_mb": Limit(150)}

WORKLOADS = [
    loading("load-10", IdleTasks(10)),
    loading("load-1k", IdleTasks(1000)),
    loading(
        "load-100k",
        IdleTasks(100_000),
        goals=HALF_THE_PEERS,
        others=[*(peer.starting_with(100_000) for peer in peers.FOR_IDLING), floor("read-rows")],
    ),
    loading("load-1m", IdleTasks(1_000_000), goals=MILLION_LIMITS),
    loading("distinct-100k", IdleTasks(100_000, tasks.yearly_distinct), "distinct schedules"),
    loading("distinct-1m", IdleTasks(1_000_000, tasks.yearly_distinct), "distinct schedules"),
    loading("zones-100k", IdleTasks(100_000, tasks.yearly_in_every_zone), "tasks over every zone"),
]
