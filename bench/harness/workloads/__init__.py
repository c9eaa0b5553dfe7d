"""Every workload, in the order of the report."""

from harness.workloads import backlog, edits, lateness, library, loading, throughput

WORKLOADS = [
    *throughput.WORKLOADS,
    *lateness.WORKLOADS,
    *edits.WORKLOADS,
    *loading.WORKLOADS,
    *backlog.WORKLOADS,
    *library.WORKLOADS,
]
