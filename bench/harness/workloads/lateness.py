"""How long after its slot a fire is committed and logged."""

import time

from harness import peers, tasks
from harness.daemon import READY, Database, fires_in, p99
from harness.floors import floor
from harness.logs import PipeLog
from harness.model import Figures, Limit, MeasurementError, Metric, Ratio, Window, Workload, tickd

WARM_UP_SECONDS = 1.5


def lateness(window: Window) -> Figures:
    log = PipeLog()
    with Database.create(window, tasks.spread_over_a_second(1000)).serve(log) as server:
        ready_at = log.wait_for(READY, server.check_alive)
        time.sleep(WARM_UP_SECONDS + window.seconds)
    fires = list(fires_in(log, "phase", ready_at + WARM_UP_SECONDS))
    if len(fires) < 0.99 * 1000 * window.seconds:
        raise MeasurementError(f"only {len(fires)} slots fired, so their lateness would flatter")
    return {
        "p99_us": p99(fire.lateness_ms for fire in fires) * 1000,
        "early": sum(fire.lateness_ms < 0 for fire in fires_in(log, "phase")),
    }


WORKLOADS = [
    Workload(
        "lateness",
        [
            Metric("p99_us", "Lateness p99, 1,000 tasks at 1 s", "µs", Ratio(2)),
            Metric("early", "Early fires", "", Limit(0)),
        ],
        [tickd(lateness), *(peer.timing_itself("lateness") for peer in peers.FOR_LATENESS), floor("wake-up")],
    ),
]
