#include "ops/orders.hpp"

#include <thread>
#include <utility>

#include <fmt/core.h>

#include "tickd/text.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// A pause with only its target for each thing that is selected.
std::vector<Pause> targets_of(Catalog& catalog, const Selection& selection) {
  if (selection.tasks.empty()) return {Pause{.tag = selection.tag}};
  std::vector<Pause> targets;
  for (const TaskId id : select_tasks(catalog, selection)) {
    targets.push_back({.task = std::string((*catalog.store().row(id))[Column::name]), .task_id = id});
  }
  return targets;
}

bool has_same_target(const Pause& a, const Pause& b) {
  return a.task == b.task &&
         (!a.task.empty() || (a.task_id == b.task_id && equal_ignoring_case(a.tag, b.tag)));
}

std::vector<Pause> end_pauses(Catalog& catalog, const std::function<bool(const Pause&)>& matches) {
  std::vector<Pause> ended = catalog.active_pauses();
  std::erase_if(ended, std::not_fn(matches));
  for (const Pause& pause : ended) catalog.store().editor().end_pause(pause.id, catalog.now());
  return ended;
}

Summons send_request(Catalog& catalog, const TaskView& view, Summons::Kind kind,
                     std::optional<Instant> slot) {
  Summons request{.kind = kind, .task = view.task.name, .task_id = view.task.id};
  catalog.edit([&] {
    request.requested_at = catalog.now();
    request.scheduled_at = slot.value_or(catalog.now());
    request.id = catalog.store().editor().add_request(request);
    return true;
  });
  return request;
}

std::optional<Instant> unfinished_slot(Catalog& catalog, const TaskView& view) {
  if (view.task.schedule.as<Schedule::After>() == nullptr || !view.progress.open.empty()) return std::nullopt;
  const std::vector<RunRecord> last = catalog.history(view, 1);
  return last.empty() || last.front().run.status == Status::succeeded
             ? std::nullopt
             : std::optional(last.front().run.scheduled_at);
}

/// Looks again and again, often at first, until `is_done` says so. A daemon that goes is an error.
void poll(Catalog& catalog, std::string_view if_abandoned, const std::function<bool()>& is_done) {
  for (Duration wait = 2ms;; wait = std::min<Duration>(wait * 2, 50ms)) {
    const bool served = catalog.is_served();  // First, so that its last commit is seen.
    catalog.refresh();
    if (is_done()) return;
    if (!served) throw Error(fmt::format("no daemon is serving any more; {}", if_abandoned));
    catalog.store().release();
    std::this_thread::sleep_for(wait);
  }
}

/// Returns the run that the daemon made for the request, or 0.
RunId await_answer(Catalog& catalog, const Summons& request) {
  std::optional<RunId> answer;
  poll(catalog, "one that starts within a minute will act on the request", [&] {
    answer = catalog.records().answer_to(request);
    if (!answer && catalog.now() - request.requested_at.value() > kRequestLifetime + 1s) {
      throw Error("the daemon did not act on the request within a minute, and now will not; see its log");
    }
    return answer.has_value();
  });
  return answer.value();
}

}  // namespace

std::vector<Pause> pause_tasks(Catalog& catalog, const Selection& selection, std::optional<Instant> until,
                               const std::string& reason) {
  std::vector<Pause> pauses;
  catalog.edit([&] {
    if (until && *until <= catalog.now())
      throw InvalidValue(fmt::format("until: the pause would end at {}, which is past", format_time(*until)));
    if (!selection.tag.empty()) require_tag(catalog, selection.tag);
    pauses = targets_of(catalog, selection);
    for (Pause& pause : pauses) {
      end_pauses(catalog, [&](const Pause& other) { return has_same_target(pause, other); });
      pause.reason = reason;
      pause.from = catalog.now();
      pause.until = until;
      pause.id = catalog.store().editor().add_pause(pause);
    }
    return true;
  });
  return pauses;
}

std::vector<Pause> resume_tasks(Catalog& catalog, const Selection& selection) {
  std::vector<Pause> ended;
  catalog.edit([&] {
    // A pause outlives its task, in case that comes back.
    std::vector<Pause> targets;
    Selection living = selection;
    for (const Pause& pause : catalog.active_pauses()) {
      if (!pause.task.empty() && std::erase(living.tasks, pause.task) > 0) targets.push_back(pause);
    }
    if (selection.tasks.empty() || !living.tasks.empty())
      std::ranges::copy(targets_of(catalog, living), std::back_inserter(targets));
    ended = end_pauses(catalog, [&](const Pause& pause) {
      return selection.all || std::ranges::any_of(targets, [&](const Pause& target) {
               return has_same_target(pause, target);
             });
    });
    if (ended.empty() && !selection.tag.empty()) require_tag(catalog, selection.tag);
    return true;
  });
  return ended;
}

std::vector<Pause> end_pause(Catalog& catalog, std::int64_t id) {
  std::vector<Pause> ended;
  catalog.edit([&] {
    return !(ended = end_pauses(catalog, [&](const Pause& pause) { return pause.id == id; })).empty();
  });
  return ended;
}

RunRecord run_now(Catalog& catalog, const TaskView& view, std::optional<Instant> slot) {
  catalog.require_server();
  if (view.state == State::disabled)
    throw Error(view.task.label() +
                " is disabled; enable it first, and pause it if only runs by hand should go ahead");
  if (view.state == State::invalid)
    throw Error(fmt::format("{} is invalid: {}", view.task.label(), view.task.error));
  const RunId id = await_answer(
      catalog, send_request(catalog, view, Summons::Kind::run, slot ? slot : unfinished_slot(catalog, view)));
  std::optional<RunRecord> record = catalog.records().find_run(id);
  if (!record) throw Error(view.task.label() + " was deleted before it could run");
  return std::move(*record);
}

std::vector<RunId> kill_now(Catalog& catalog, const TaskView& view) {
  catalog.require_server();
  if (view.progress.open.empty()) throw Error(view.task.label() + " is not running");
  await_answer(catalog, send_request(catalog, view, Summons::Kind::kill, std::nullopt));
  const bool is_running =
      std::ranges::any_of(view.progress.open, [](const Run& run) { return run.started_at.has_value(); });
  std::vector<RunId> doomed;
  for (const Run& run : view.progress.open) {
    if (run.started_at || !is_running) doomed.push_back(run.id);
  }
  return doomed;
}

RunRecord follow_run(Catalog& catalog, RunId id, const std::function<void(std::string_view)>& on_output) {
  std::optional<RunRecord> record;
  std::uint64_t seen = 0;
  poll(catalog, fmt::format("run {} has no end on record", id), [&] {
    record = catalog.records().find_run(id);
    if (!record) throw Error(fmt::format("run {} is no longer in the history", id));
    const Output output = catalog.records().output_of(id);
    if (output.printed() > seen) on_output(output.text(std::exchange(seen, output.printed())));
    return record->run.finished_at.has_value();
  });
  return std::move(record).value();
}

std::optional<RunRecord> retry_of(Catalog& catalog, const RunRecord& failed) {
  constexpr std::size_t kMostLaterRuns = 2000;
  std::optional<RunRecord> retry;
  if (!is_failure(failed.run.status)) return retry;
  for (RunRecord& later : catalog.records().runs({.task = failed.key, .limit = kMostLaterRuns})) {
    const Run& run = later.run;
    if (run.id > failed.run.id && run.scheduled_at == failed.run.scheduled_at &&
        run.attempt == failed.run.attempt + 1)
      retry = std::move(later);
  }
  return retry;
}

}  // namespace tickd
