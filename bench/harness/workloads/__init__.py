"""Every workload, in the order of the report."""

from harness.workloads import backlog, commands, edits, lateness, library, loading, throughput

WORKLOADS = [
    *throughput.WORKLOADS,
    *lateness.WORKLOADS,
    *edits.WORKLOADS,
    *loading.WORKLOADS,
    *backlog.WORKLOADS,
    *commands.WORKLOADS,
    *library.WORKLOADS,
]
