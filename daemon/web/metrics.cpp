#include "web/metrics.hpp"

#include <prometheus/gauge.h>
#include <prometheus/text_serializer.h>

#include "tickd/escape.hpp"

namespace tickd::web {
namespace {

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

prometheus::Histogram& histogram(prometheus::Registry& registry, const char* name, const char* help,
                                 const prometheus::Histogram::BucketBoundaries& bounds) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, bounds);
}

prometheus::Family<prometheus::Gauge>& gauges(prometheus::Registry& registry, const char* name,
                                              const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

void set_gauge(prometheus::Registry& registry, const char* name, const char* help, std::int64_t value) {
  gauges(registry, name, help).Add({}).Set(static_cast<double>(value));
}

void add_tasks(prometheus::Registry& registry, Catalog& catalog, std::size_t most) {
  auto& successes = gauges(registry, "tickd_task_last_success_timestamp_seconds",
                           "When the task last succeeded; 0 if never");
  auto& stuck = gauges(registry, "tickd_task_stuck", "1 if the task's slots keep being skipped for one run");
  const std::vector<TaskId> ids = catalog.store().editor().lasting_rows(most + 1);
  set_gauge(registry, "tickd_task_metrics_truncated",
            "1 if metric_tasks leaves some tasks without metrics of their own", ids.size() > most ? 1 : 0);
  for (const TaskId id : std::span(ids).first(std::min(most, ids.size()))) {
    const TaskView view = catalog.view(id);
    if (view.state == State::disabled || !is_utf8(view.task.name)) continue;
    successes.Add({{"task", view.task.name}})
        .Set(seconds(view.progress.last_success.value_or(Instant{}).time_since_epoch()));
    stuck.Add({{"task", view.task.name}}).Set(view.is_stuck ? 1 : 0);
  }
}

}  // namespace

Metrics::Metrics(std::size_t most_tasks)
    : most_tasks_(most_tasks),
      lateness_(histogram(registry_, "tickd_run_lateness_seconds",
                          "From a scheduled slot to the start of its first attempt",
                          {0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 600})),
      durations_(histogram(registry_, "tickd_run_duration_seconds", "How long attempts took",
                           {0.01, 0.1, 1, 10, 60, 300, 1800, 7200, 28800})) {
  auto& family = prometheus::BuildCounter()
                     .Name("tickd_runs_total")
                     .Help("Attempts that ended, and slots that were skipped or missed")
                     .Register(registry_);
  for (auto number = static_cast<int>(Status::succeeded); number <= static_cast<int>(Status::missed);
       ++number) {
    const auto status = static_cast<Status>(number);
    runs_[status] = &family.Add({{"status", std::string(to_string(status))}});
  }
}

void Metrics::observe(const Run& run) {
  if (!run.finished_at) return;
  runs_.at(run.status)->Increment(static_cast<double>(run.slots));
  if (!run.started_at) return;
  durations_.Observe(seconds(std::max(Duration{}, *run.finished_at - *run.started_at)));
  if (run.origin == Origin::schedule && run.attempt == 1)
    lateness_.Observe(seconds(std::max(Duration{}, *run.started_at - run.scheduled_at)));
}

std::string Metrics::scrape(Catalog& catalog, bool is_healthy) const {
  prometheus::Registry now;
  const Tally tally = catalog.records().tally();
  set_gauge(now, "tickd_healthy", "0 if the loop is stalled or the state cannot be written",
            is_healthy ? 1 : 0);
  set_gauge(now, "tickd_runs_running", "Jobs that are running", tally.running);
  set_gauge(now, "tickd_runs_waiting", "Slots and retries that wait to start", tally.waiting);
  set_gauge(now, "tickd_tasks_invalid", "Rows that cannot run", tally.invalid);
  set_gauge(now, "tickd_pauses", "Pauses in force", std::ssize(catalog.active_pauses()));
  add_tasks(now, catalog, most_tasks_);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_.Collect()) + serializer.Serialize(now.Collect());
}

}  // namespace tickd::web
