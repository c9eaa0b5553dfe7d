"""How many fires a second two nodes make on one PostgreSQL server, and in how many statements."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from harness import peers, tasks
from harness.daemon import READY, SUCCEEDED, Row
from harness.logs import PATIENCE_SECONDS, FileLog
from harness.model import Contender, Figures, Metric, Ratio, Role, Window, Workload, tickd
from harness.postgres import Postgres, postgres
from harness.process import Command, Server, output_of
from harness.workloads.commands import require
from harness.workloads.throughput import WARM_UP_RUNS

NODES = ["first", "second"]
BUSY, IDLE = "busy", "idle"
KEPT_RUNS = 100_000
SETTLE_SECONDS = 0.5


@dataclass(frozen=True)
class Cluster:
    servers: list[Server]
    logs: list[FileLog]
    fired: bytes  # What a node logs for each `fires_a_line` fires.
    fires_a_line: int

    def check_alive(self) -> None:
        for server in self.servers:
            server.check_alive()

    def wait_for(self, text: bytes) -> None:
        for log in self.logs:
            log.wait_for({text: 1}, self.check_alive)

    def sizes(self) -> list[int]:
        return [log.size() for log in self.logs]

    def fires_between(self, starts: list[int], ends: list[int]) -> list[int]:
        """For each node."""
        spans = zip(self.logs, starts, ends)
        return [log.count(self.fired, start, end) * self.fires_a_line for log, start, end in spans]

    def wait_for_fires(self, count: int) -> None:
        """In all, since the nodes need not share the work evenly."""
        starts, give_up_at = self.sizes(), time.monotonic() + PATIENCE_SECONDS
        while count > 0:
            time.sleep(0.1)
            self.check_alive()
            require(time.monotonic() < give_up_at, f"the nodes warm up within {PATIENCE_SECONDS} s")
            ends = self.sizes()
            count -= sum(self.fires_between(starts, ends))
            starts = ends


@contextmanager
def cluster(
    window: Window, server: Postgres, node: Callable[[str], Command], fired: bytes, fires_a_line: int
) -> Iterator[Cluster]:
    logs = [FileLog(window.folder / f"{name}.log") for name in NODES]
    with ExitStack() as stack:
        nodes = [stack.enter_context(Server(node(name), log, server.env)) for name, log in zip(NODES, logs)]
        yield Cluster(nodes, logs, fired, fires_a_line)


def fires_against(meter: Callable[[], float], nodes: Cluster, seconds: float) -> tuple[int, float]:
    """The fires in a window, and how far the meter moved in it."""
    before, starts = meter(), nodes.sizes()
    time.sleep(seconds)
    after, ends = meter(), nodes.sizes()
    fires = nodes.fires_between(starts, ends)
    require(all(fires), f"both nodes fire: they made {fires}")
    return sum(fires), after - before


def under_load(window: Window, server: Postgres, nodes: Cluster) -> Figures:
    fires, seconds = fires_against(time.monotonic, nodes, window.seconds)
    server.track_statements("top")
    time.sleep(SETTLE_SECONDS)
    tracked_fires, statements = fires_against(lambda: server.statements(BUSY), nodes, window.seconds)
    return {"rate": fires / seconds, "statements": statements / tracked_fires * 1000}


def create(window: Window, server: Postgres, database: str, rows: Iterable[Row]) -> Callable[[str], Command]:
    """Gives the command that serves the database, for a node's name."""
    url = server.url(database)
    server.create(database)
    output_of([window.tools.tickd, "init", "--db", url], server.env)
    server.insert_tasks(database, rows)
    return lambda name: [window.tools.tickd, "serve", "--db", url, "--node", name]


def check_history(server: Postgres) -> None:
    query = "SELECT count(*), count(DISTINCT (task_id, scheduled_at)) FROM runs WHERE status = 'succeeded'"
    runs, slots = map(int, server.ask(BUSY, query).split("|"))
    require(KEPT_RUNS / 2 < runs < WARM_UP_RUNS, f"history is kept and pruned: it has {runs} runs")
    require(runs == slots, "no slot fires twice")


def busy_nodes(window: Window, server: Postgres) -> Figures:
    node = create(window, server, BUSY, tasks.overdue_heartbeats())
    with cluster(window, server, node, SUCCEEDED, 1) as nodes:
        nodes.wait_for(READY)
        nodes.wait_for_fires(WARM_UP_RUNS)
        figures = under_load(window, server, nodes)
    check_history(server)
    return figures


def idle_node(window: Window, server: Postgres) -> Figures:
    node, log = create(window, server, IDLE, tasks.yearly(1000)), FileLog(window.folder / "idle.log")
    server.track_statements("top")
    with Server(node(NODES[0]), log, server.env) as daemon:
        log.wait_for({READY: 1}, daemon.check_alive)
        daemon.wait_until_quiet()
        before, started_at = server.statements(IDLE), time.monotonic()
        time.sleep(2 * window.seconds)
        return {"idle_statements": (server.statements(IDLE) - before) / (time.monotonic() - started_at)}


def tickd_nodes(window: Window) -> Figures:
    with postgres(window) as server:
        return busy_nodes(window, server) | idle_node(window, server)


def quartz_nodes(window: Window) -> Figures:
    command = peers.FOR_A_CLUSTER.command(window.tools)
    with postgres(window) as server:
        url = server.jdbc_url(BUSY)
        server.create(BUSY)
        output_of([*command, "fill-overdue", url], server.env)
        with cluster(window, server, lambda name: [*command, "node", url, name], b"ten fires", 10) as nodes:
            nodes.wait_for(peers.WARM)
            return under_load(window, server, nodes)


WORKLOADS = [
    Workload(
        "cluster",
        [
            Metric("rate", "Heartbeat fires, two nodes on PostgreSQL", "/s", Ratio(20)),
            Metric("statements", "SQL statements for 1,000 fires", ""),
            Metric("idle_statements", "SQL statements a second, one idle node", ""),
        ],
        [tickd(tickd_nodes), Contender(peers.FOR_A_CLUSTER.name, Role.PEER, quartz_nodes)],
    ),
]
