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

}  // namespace

Overview survey(Catalog& catalog) {
  Overview overview;
  catalog.for_each([&](const TaskView& view) {
    ++overview.states[static_cast<std::size_t>(view.state)];
    if (view.is_stuck && overview.stuck.size() < kMostNamed) overview.stuck.push_back(view.task.label());
    if (view.state == State::invalid && overview.invalid.size() < kMostNamed)
      overview.invalid.push_back(view.task.label() + ": " + view.task.error);
  });
  std::set<TaskKey> seen;
  for (RunRecord& failure : catalog.records().runs({.failures_only = true, .limit = kRecentFailures})) {
    if (overview.failing.size() == kMostNamed) break;
    const auto progress =
        seen.insert(failure.key).second ? catalog.store().progress_by_key(failure.key) : std::nullopt;
    if (progress && is_unanswered(failure, *progress)) overview.failing.push_back(std::move(failure));
  }
  return overview;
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
  std::string sentence =
      view.task.label() + (success ? " last succeeded " + time.both(*success) : " has never succeeded") + '.';
  if (!healthy) sentence += ' ' + explain(catalog, view, time).sentence;
  return {.healthy = healthy, .sentence = std::move(sentence)};
}

}  // namespace tickd
