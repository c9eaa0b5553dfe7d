"""The core library beside other timers and cron evaluators. Each driver times itself."""

import json
from collections.abc import Callable
from functools import partial

from harness.floors import floor
from harness.model import Contender, Figures, Metric, Ratio, Role, Window, Workload, tickd
from harness.process import figures_from, output_of
from harness.tools import DRIVERS

EXPRESSIONS = DRIVERS / "cron-expressions.txt"

# A young generation that holds a whole round, so that no collection falls inside one.
JVM_FLAGS = ["-XX:+UseParallelGC", "-Xms1g", "-Xmn768m"]


def peer(name: str, measure: Callable[[Window], Figures]) -> Contender:
    return Contender(name, Role.PEER, measure)


def cpp_timers(library: str, mode: str, window: Window, threads: int = 1) -> Figures:
    amount = threads if mode == "cancel" else window.seconds
    return figures_from([window.tools.cpp(f"bench_{library}_timers"), mode, str(amount)])


def jdk_timers(kind: str, mode: str, window: Window) -> Figures:
    return figures_from([*window.tools.java, *JVM_FLAGS, "JdkTimers", kind, mode, str(window.seconds)])


def go_timers(window: Window) -> Figures:
    return figures_from([window.tools.go, "cancel"])


def cpp_cron(benchmark: str, window: Window) -> Figures:
    flags = [f"--benchmark_filter={benchmark}", f"--benchmark_min_time={window.seconds / 2}"]
    results = json.loads(output_of([window.tools.cpp("bench_cron"), "--benchmark_format=json", *flags]))
    return {"ns": results["benchmarks"][0]["real_time"]}


def java_cron(library: str, window: Window) -> Figures:
    command = [*window.tools.java, *JVM_FLAGS, "CronPeers", library]
    return figures_from([*command, EXPRESSIONS, str(window.seconds / 2)])


def go_cron(window: Window) -> Figures:
    return figures_from([window.tools.go, "cron", EXPRESSIONS, str(window.seconds / 2)])


def timer_contenders(mode: str) -> list[Contender]:
    return [
        tickd(partial(cpp_timers, "tickd", mode)),
        peer("Asio", partial(cpp_timers, "asio", mode)),
        peer("JDK executor", partial(jdk_timers, "executor", mode)),
    ]


def java_util_timer(mode: str) -> Contender:
    return peer("java.util.Timer", partial(jdk_timers, "timer", mode))


WORKLOADS = [
    Workload(
        "cron",
        [Metric("ns", "Cron next fire, in a zone with DST", "ns", Ratio(10))],
        [
            tickd(partial(cpp_cron, "next_fire")),
            peer("robfig/cron", go_cron),
            peer("Spring", partial(java_cron, "spring")),
            peer("Quartz", partial(java_cron, "quartz")),
            Contender("floor", Role.FLOOR, partial(cpp_cron, "zone_look_ups")),
        ],
    ),
    Workload(
        "timers-cancel",
        [Metric("ns", "Library: schedule and cancel, a million timers", "ns", Ratio(2))],
        [*timer_contenders("cancel"), java_util_timer("cancel"), peer("Go", go_timers)],
    ),
    Workload(
        "timers-threads",
        [Metric("ns", "Library: schedule and cancel, four threads at once", "ns")],
        [tickd(partial(cpp_timers, "tickd", "cancel", threads=4))],
    ),
    Workload(
        "timers-fire",
        [Metric("rate", "Library: due timers fired", "/s", Ratio(2))],
        [*timer_contenders("fire"), java_util_timer("fire")],
    ),
    Workload(
        "timers-lateness",
        [Metric("p99_us", "Library: lateness p99", "µs", Ratio(1 / 1.2, Role.FLOOR))],
        [*timer_contenders("lateness"), floor("wake-up")],
    ),
]
