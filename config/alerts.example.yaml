# Prometheus alert rules. Scrape with the read-only token; see web.md.
groups:
  - name: tickd
    rules:
      - alert: TickdDown
        expr: up{job="tickd"} == 0 or tickd_healthy == 0
        for: 2m
        annotations: { summary: "tickd on {{ $labels.instance }} is not scheduling" }
      - alert: TickdRunsFailing
        expr: increase(tickd_runs_total{status=~"failed|timed_out|interrupted"}[15m]) > 0
        annotations: { summary: "Runs have {{ $labels.status }}; see tickd history --failed" }
      - alert: TickdTasksInvalid
        expr: tickd_tasks_invalid > 0
        for: 5m
        annotations: { summary: "{{ $value }} rows cannot run; see tickd check" }
      - alert: TickdTaskStuck
        expr: tickd_task_stuck == 1
        for: 10m
        annotations: { summary: "{{ $labels.task }} keeps skipping slots for one run" }
      - alert: TickdNightlyTaskStale
        expr: time() - tickd_task_last_success_timestamp_seconds{task=~"dump|offsite"} > 26 * 3600
        annotations: { summary: "{{ $labels.task }} has not succeeded for 26 hours" }
