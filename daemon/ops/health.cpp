#include "ops/health.hpp"

#include <set>

#include <fmt/core.h>

#include "ops/why.hpp"

namespace tickd {
namespace {

constexpr std::size_t kMostNamed = 20;
constexpr std::size_t kRecentFailures = 1000;

bool is_unanswered(const RunRecord& failure, const Progress& progress) {
  return progress.footing.standing == Standing::active && progress.last_success < failure.run.finished_at;
}

std::vector<RunRecord> unanswered_failures(Catalog& catalog) {
  std::vector<RunRecord> failing;
  std::set<TaskKey> seen;
  for (RunRecord& failure : catalog.records().runs({.failures_only = true, .limit = kRecentFailures})) {
    if (failing.size() == kMostNamed) break;
    const auto progress =
        seen.insert(failure.key).second ? catalog.store().progress_by_key(failure.key) : std::nullopt;
    if (progress && is_unanswered(failure, *progress)) failing.push_back(std::move(failure));
  }
  return failing;
}

}  // namespace

Overview survey(Catalog& catalog) {
  Overview overview;
  catalog.for_each([&](const TaskView& view) {
    ++overview.states[static_cast<std::size_t>(view.state)];
    if (view.is_stuck && overview.stuck.size() < kMostNamed) overview.stuck.push_back(view.task.label());
    if (view.state == State::invalid && overview.invalid.size() < kMostNamed)
      overview.invalid.push_back(view.task.label() + ": " + view.task.error);
  });
  overview.failing = unanswered_failures(catalog);
  return overview;
}

Attention find_trouble(Catalog& catalog) {
  const auto views_of = [&](const std::vector<TaskId>& ids,
                            const std::function<bool(const TaskView&)>& is_so) {
    std::vector<TaskView> views;
    for (const TaskId id : ids) {
      if (views.size() == kMostNamed || catalog.store().row(id) == nullptr) continue;
      if (TaskView view = catalog.view(id); is_so(view)) views.push_back(std::move(view));
    }
    return views;
  };
  std::vector<TaskId> failing;
  std::ranges::transform(unanswered_failures(catalog), std::back_inserter(failing), &RunRecord::task_id);
  return {.failing = views_of(failing, [](const TaskView& view) { return !view.is_stuck; }),
          .invalid = views_of(catalog.records().invalid_tasks(kMostNamed),
                              [](const TaskView& view) { return view.state == State::invalid; }),
          .stuck = views_of(catalog.records().running_tasks(),
                            [](const TaskView& view) { return view.is_stuck; })};
}

Verdict probe(Catalog& catalog, const TaskView& view, std::optional<Duration> max_age,
              const LocalTime& time) {
  const std::optional<Instant> success = view.progress.last_success;
  bool healthy =
      catalog.is_served() && view.state != State::invalid && view.state != State::disabled && !view.is_stuck;
  if (max_age) {
    healthy &= success && time.now - *success <= *max_age;
  } else {
    const auto failures =
        catalog.records().runs({.task = view.progress.key, .failures_only = true, .limit = 1});
    const std::optional<RunRecord> last = catalog.last_run(view);
    healthy &= !last || last->run.origin != Origin::upstream || last->run.status != Status::skipped;
    healthy &= failures.empty() || !is_unanswered(failures.front(), view.progress);
  }
  std::string sentence = view.task.label() +
                         (success ? " last succeeded " + time.both(*success) : " has not succeeded yet") +
                         '.';
  if (!healthy) sentence += ' ' + explain(catalog, view, time).sentence;
  return {.healthy = healthy, .sentence = std::move(sentence)};
}

}  // namespace tickd
