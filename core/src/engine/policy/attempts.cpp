// The life of a run: overlap, waiting, starting, ending and retries.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/policy/rules.hpp"

namespace tickd::policy {
namespace {

using namespace std::chrono_literals;

bool is_waiting(const Run& run) { return !run.started_at; }
bool is_alive(const Run& run) { return run.started_at && !run.finished_at; }
bool yields_to_next_slot(const Run& run) {
  return is_waiting(run) && run.attempt > 1 && run.origin != Origin::alert;
}

void erase_finished(Decision& decision) {
  std::erase_if(decision.progress.open, [](const Run& run) { return run.finished_at.has_value(); });
}

/// A person or an alert is waiting for it, so it does not queue behind a retry that is not due.
bool is_on_demand(const Run& run) { return run.origin == Origin::request || run.origin == Origin::alert; }

template <class Predicate>
void skip_where(Predicate matches, std::string_view why, Decision& decision, Instant now) {
  for (Run& run : decision.progress.open) {
    if (matches(run)) finish(run, Status::skipped, why, decision, now);
  }
  erase_finished(decision);
}

/// The wait before attempt `attempt`.
Duration retry_wait(const Policy& policy, int attempt, Duration asked) {
  const Duration longest = std::max<Duration>(1h, policy.retry_delay);
  Duration wait = policy.retry_delay;
  for (int doubled = 2; doubled < attempt && wait < longest; ++doubled) wait *= 2;
  return std::min(std::max(wait, asked), longest);
}

std::optional<Run> retry_of(const Run& run, Duration asked_wait, const Task& task, const Progress& progress,
                            Instant now) {
  const auto is_next_slot = [&](const Run& other) {
    return run.origin != Origin::alert && other.id > run.id && !other.waits_its_turn && !other.finished_at;
  };
  if (run.attempt > task.policy.retries || std::ranges::any_of(progress.open, is_next_slot))
    return std::nullopt;
  const Duration wait = retry_wait(task.policy, run.attempt + 1, asked_wait);
  Run retry{.scheduled_at = run.scheduled_at,
            .attempt = run.attempt + 1,
            .origin = run.origin,
            .not_before = now + wait,
            .asked_wait = asked_wait,
            .retry_of = run.id,
            .waits_its_turn = run.waits_its_turn};
  retry.detail = "retry in " + format_duration(wait);
  retry.alert = run.alert;
  return retry;
}

void take_back_start(Run& run, bool can_run, Decision& decision, Instant now) {
  run.status = Status::waiting;
  run.started_at.reset();
  run.holding.reset();
  decision.progress_changed = run.unsaved = true;
  if (!can_run) finish(run, Status::skipped, "the task was stopped before it could start", decision, now);
  erase_finished(decision);
}

void note_living_job(Run& run, const JobReport& report, Decision& decision) {
  Holding& holding = run.holding.value();
  if (!holding.kill.empty()) decision.kills.push_back({run.id, holding.kill});
  if (!report.process.empty() && holding.process != report.process) {
    holding.process = report.process;
    decision.progress_changed = run.unsaved = true;
  }
  if (report.output != nullptr) {
    run.output = *report.output;
    decision.progress_changed = run.unsaved = true;
  }
  if (report.survived_crash && run.status == Status::running) {
    run.status = Status::interrupted;
    run.detail = "the daemon died; the job is still running";
    decision.progress_changed = run.unsaved = true;
  }
}

/// Says why a run waits, once: a new reason is not worth a commit.
void hold(Run& run, std::string_view why) {
  if (run.unsaved && run.detail.empty()) run.detail = why;
}

void start(Run& run, const Task& task, Decision& decision, const Situation& situation) {
  run.started_at = situation.now;
  if (task.is_heartbeat()) {
    run.ends_slot = true;
    finish(run, Status::succeeded, "", decision, situation.now);
    return;
  }
  run.status = Status::running;
  run.detail.clear();
  run.not_before.reset();
  run.holding = Holding{
      .owner = std::string(situation.node), .mutex = task.policy.mutex, .timeout = task.policy.timeout};
  decision.progress_changed = run.unsaved = true;
}

/// Another node's job is ended through its record.
void ask_to_kill(Run& run, const std::string& why, Decision& decision, const Situation& situation) {
  Holding& holding = run.holding.value();
  if (holding.owner == situation.node) {
    decision.kills.push_back({run.id, why});
  } else if (holding.kill.empty()) {
    holding.kill = why;
    decision.progress_changed = run.unsaved = true;
  }
}

void ask_to_replace(Decision& decision, const Situation& situation) {
  for (Run& run : decision.progress.open) {
    if (is_alive(run) && run.id != 0 && !run.waits_its_turn)
      ask_to_kill(run, "replaced by a later slot", decision, situation);
  }
}

/// Empty if nothing is lacking.
std::string shortage(const Task& task, const Capacity& capacity) {
  if (!capacity.has_node) return "no node is called or labelled " + task.node;
  if (!capacity.mutex_free) return fmt::format("mutex {} is held", task.policy.mutex);
  return capacity.places == 0 && !task.is_heartbeat() ? "max_running is reached" : "";
}

/// Whether a retry must wait longer. No wait exceeds its full length, whatever the clock has done.
bool retry_is_pending(Run& run, const Task& task, Decision& decision, Instant now) {
  if (!run.not_before || *run.not_before <= now) return false;
  if (const Instant latest = now + retry_wait(task.policy, run.attempt, run.asked_wait);
      *run.not_before > latest) {
    run.not_before = latest;
    decision.progress_changed = run.unsaved = true;
  }
  wake_by(run.not_before, decision.progress);
  return true;
}

}  // namespace

void record_job_news(const Task* task, Decision& decision, const Situation& situation) {
  std::vector<Run>& open = decision.progress.open;
  for (const JobReport& report : situation.jobs) {
    const auto run = std::ranges::find(open, report.run, &Run::id);
    if (run == open.end()) continue;
    if (report.outcome == nullptr) {
      report.never_started ? take_back_start(*run, task != nullptr, decision, situation.now)
                           : note_living_job(*run, report, decision);
      continue;
    }
    const Outcome& outcome = *report.outcome;
    std::optional<Run> retry;
    if (task != nullptr && is_failure(outcome.status))
      retry = retry_of(*run, outcome.retry_after, *task, decision.progress, situation.now);
    run->exit_code = outcome.exit_code;
    run->output = outcome.output;
    run->ends_slot = !retry;
    finish(*run, outcome.status, outcome.detail, decision, situation.now - report.since_end);
    open.erase(run);
    if (retry) open.insert(open.begin(), std::move(*retry));
  }
}

void add_slot(const Task& task, Run slot, Decision& decision, const Situation& situation) {
  std::vector<Run>& open = decision.progress.open;
  if (!slot.waits_its_turn && !open.empty()) {
    const Overlap overlap = task.policy.overlap;
    const bool running = std::ranges::any_of(open, is_alive);
    const bool about_to_start = !running && situation.capacity.places > 0 && situation.capacity.mutex_free;
    const bool queue_is_full = std::ranges::count_if(open, is_waiting) > (about_to_start ? 1 : 0);
    if (overlap == Overlap::skip || (overlap == Overlap::queue && queue_is_full)) {
      finish(slot, Status::skipped,
             running ? "the previous run is still going" : "the previous run is still waiting", decision,
             situation.now);
      alert_if_stuck(task, decision.finished.back().scheduled_at, decision, situation);
      return;
    }
    const auto is_replaceable = [](const Run& run) { return is_waiting(run) && !run.waits_its_turn; };
    if (overlap == Overlap::replace)
      skip_where(is_replaceable, "replaced by a later slot", decision, situation.now);
  }
  open.push_back(std::move(slot));
  if (open.size() > kMostWaiting && std::cmp_greater(std::ranges::count_if(open, is_waiting), kMostWaiting)) {
    const auto oldest = std::ranges::find_if(open, is_waiting);
    finish(*oldest, Status::missed, fmt::format("{} later slots were waiting", kMostWaiting), decision,
           situation.now);
    open.erase(oldest);
  }
}

void start_waiting_runs(const Task& task, Decision& decision, const Situation& situation) {
  const Policy& policy = task.policy;
  Capacity capacity = situation.capacity;
  bool busy = std::ranges::any_of(decision.progress.open, is_alive);
  bool held = false;
  bool behind_retry = false;
  for (Run& run : decision.progress.open) {
    if (!is_waiting(run)) continue;
    if (decision.is_paused && run.origin != Origin::request) {
      hold(run, "paused");
    } else if (held || (behind_retry && !is_on_demand(run))) {
      hold(run, "behind an earlier slot");
    } else if (retry_is_pending(run, task, decision, situation.now)) {
      behind_retry = true;
    } else if (busy && (policy.overlap != Overlap::allow || run.waits_its_turn)) {
      hold(run, "the previous run is still going");
      if (policy.overlap == Overlap::replace && !run.waits_its_turn) ask_to_replace(decision, situation);
      held = true;
    } else if (const std::string lacking = shortage(task, capacity); !lacking.empty()) {
      hold(run, lacking);
      if (capacity.has_node) decision.held_slot = run.scheduled_at;
      held = true;
    } else {
      start(run, task, decision, situation);
      if (task.is_heartbeat()) continue;
      busy = true;
      --capacity.places;
      capacity.mutex_free = policy.mutex.empty();
    }
  }
  erase_finished(decision);
}

void cancel_waiting_runs(std::string_view why, Decision& decision, const Situation& situation) {
  Progress& progress = decision.progress;
  // A one-shot that never started is still owed its run, should the task come back. A series starts afresh
  // anyway.
  for (const Run& run : progress.open) {
    if (is_waiting(run) && run.attempt == 1 && run.origin == Origin::schedule &&
        run.scheduled_at == progress.cursor)
      progress.cursor -= 1ms;
  }
  skip_where(is_waiting, why, decision, situation.now);
}

/// No later slot makes up for a one-shot, a chain step or an alert, so those go on waiting.
void cancel_lapsing_runs(std::string_view why, Decision& decision, const Situation& situation) {
  skip_where([](const Run& run) { return is_waiting(run) && !run.waits_its_turn; }, why, decision,
             situation.now);
}

void cancel_retries(Decision& decision, const Situation& situation) {
  for (Run& run : decision.progress.open) run.ends_slot = yields_to_next_slot(run);
  skip_where(yields_to_next_slot, "the next slot came before this retry", decision, situation.now);
}

void kill_runs(Decision& decision, const Situation& situation) {
  constexpr std::string_view kWhy = "ended on request";
  std::vector<Run>& open = decision.progress.open;
  const bool is_running = std::ranges::any_of(open, is_alive);
  for (Run& run : open) {
    if (is_alive(run)) ask_to_kill(run, std::string(kWhy), decision, situation);
    if (is_running) continue;
    run.ends_slot = true;
    finish(run, Status::killed, kWhy, decision, situation.now);
  }
  erase_finished(decision);
}

}  // namespace tickd::policy
