#include "engine/survey.hpp"

#include <limits>

namespace tickd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSlice = 2048;

/// Past this many changes in one survey, they are not logged one by one, and those with nothing due for kSoon
/// are stored once the survey is over.
constexpr std::size_t kFewChanges = 100;
constexpr Duration kSoon = 10s;

/// A row has no timer until it is stored, so "soon" grows with the rows ahead of it, at a slow disk's pace.
constexpr std::chrono::microseconds kTimeToStore{50};

/// Requested surveys take about 2% of a core at most.
constexpr Nanos kRestPerRow = 50us;

}  // namespace

void Survey::restart() {
  requested_ = false;
  at_top_ = true;
  rows_seen_ = changes_seen_ = 0;
  workspace_.finder.forget_all();
  workspace_.agenda.clear_backlog();
}

std::optional<SteadyTime> Survey::requested_for() const {
  return requested_ ? std::optional(rested_at_) : std::nullopt;
}

void Survey::begin() {
  for (const TaskKey key : workspace_.store.tasks_adrift())
    workspace_.agenda.add_urgent({.ref = {.key = key}});
  if (is_first_) {
    const HeadStart head = workspace_.store.head_start(workspace_.time.now() + kSoon, kSlice);
    for (const auto& [id, at] : head.due) workspace_.timers.set(id, at, true);
    for (const TaskId id : head.edited) workspace_.agenda.add_edit(id, count_change());
  }
  next_id_ = std::numeric_limits<TaskId>::min();
  is_first_ = at_top_ = false;
}

void Survey::step() {
  const SteadyTime now = workspace_.time.steady();
  if (!in_progress() && requested_ && now >= rested_at_) restart();
  if (at_top_) begin();
  if (!next_id_) return;
  next_id_ = workspace_.store.scan(*next_id_, kSlice, [this](const Scanned& scanned) { inspect(scanned); });
  rested_at_ = now + (kRestPerRow * rows_seen_);
}

Errand::Cause Survey::count_change() {
  return changes_seen_++ < kFewChanges ? Errand::Cause::other : Errand::Cause::quiet;
}

void Survey::inspect(const Scanned& scanned) {
  Agenda& agenda = workspace_.agenda;

  if (scanned.row == nullptr) {
    if (scanned.progress->footing.standing == Standing::deleted && !scanned.has_open_runs) return;
    agenda.add_edit(scanned.id, count_change());
    return;
  }

  ++rows_seen_;
  const Task task = read_task(*scanned.row, workspace_.options.host, workspace_.store);
  if (!workspace_.share.decides(task.id, &task)) {
    workspace_.timers.clear(task.id);
    return;
  }
  workspace_.take_note_of(task);
  const Situation situation = workspace_.situation(task.id);
  const bool is_new = scanned.progress == nullptr;
  const Decision outlook = preview(&task, is_new ? Progress{} : std::move(*scanned.progress), situation);
  if (!outlook.needs_commit() && !scanned.has_open_runs && task.error.empty()) {
    if (outlook.next_slot && !workspace_.timers.fires_within(task.id, *outlook.next_slot - situation.now)) {
      workspace_.timers.set(task.id, *outlook.next_slot, task.schedule.is_recurring());
    }
    return;
  }
  const Duration soon =
      kSoon + std::chrono::ceil<Duration>(kTimeToStore * static_cast<std::int64_t>(changes_seen_));
  const bool can_wait =
      is_new && task.error.empty() && outlook.next_slot.value_or(Instant::max()) > situation.now + soon;
  const Errand::Cause cause = count_change();
  if (can_wait && cause == Errand::Cause::quiet) {
    agenda.add_backlog(task.id, situation.now);
  } else {
    agenda.add_edit(task.id, cause);
  }
}

}  // namespace tickd
