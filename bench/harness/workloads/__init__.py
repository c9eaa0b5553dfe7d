"""Every workload, in the order of the report."""

from harness.workloads import backlog, cluster, commands, edits, lateness, library, loading, throughput, web

WORKLOADS = [
    *throughput.WORKLOADS,
    *lateness.WORKLOADS,
    *edits.WORKLOADS,
    *loading.WORKLOADS,
    *backlog.WORKLOADS,
    *commands.WORKLOADS,
    *web.WORKLOADS,
    *cluster.WORKLOADS,
    *library.WORKLOADS,
]
