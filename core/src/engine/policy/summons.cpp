// Runs that do not come from the task's own schedule: chain steps, alerts and people's requests.

#include <algorithm>

#include "engine/policy/rules.hpp"

namespace tickd::policy {
namespace {

Origin origin_of(Summons::Kind kind) {
  switch (kind) {
    case Summons::Kind::alert: return Origin::alert;
    case Summons::Kind::run: return Origin::request;
    default: return Origin::upstream;
  }
}

/// Empty if it can run.
std::string obstacle(const Task& task, const Summons& summons, const Situation& situation) {
  if (!task.enabled) return "the task is disabled";
  if (!can_run(&task)) return "the row is invalid: " + task.error;
  if (summons.kind == Summons::Kind::forgo) return summons.text;
  // Like any recurring slot, so that a long pause does not end in a burst.
  const Pause* pause = summons.kind == Summons::Kind::follow ? active_pause(situation) : nullptr;
  return pause != nullptr ? paused_because(*pause) : "";
}

void answer(const Task& task, const Summons& summons, Decision& decision, const Situation& situation) {
  Run run{.scheduled_at = summons.scheduled_at, .origin = origin_of(summons.kind), .waits_its_turn = true};
  if (run.origin == Origin::upstream && (!task.enabled || !task.schedule.allows(run.scheduled_at))) return;
  if (run.origin == Origin::alert) run.alert = summons.text;
  if (run.origin == Origin::request) run.request = summons.id;
  if (const std::string why = obstacle(task, summons, situation); !why.empty()) {
    run.ends_slot = run.origin == Origin::upstream;
    finish(run, Status::skipped, why, decision, situation.now);
    return;
  }
  if (run.origin == Origin::upstream) cancel_retries(decision, situation);
  add_slot(task, std::move(run), decision, situation);
}

}  // namespace

void answer_summonses(const Task* task, Decision& decision, const Situation& situation) {
  for (const Summons& summons : situation.summonses) {
    if (summons.kind == Summons::Kind::kill) {
      kill_runs(decision, situation);
    } else if (task != nullptr) {
      answer(*task, summons, decision, situation);
    }
    decision.answered.push_back(summons);
    decision.progress_changed = true;
  }
}

}  // namespace tickd::policy
