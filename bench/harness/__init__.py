"""Runs the workloads and reports on them."""
