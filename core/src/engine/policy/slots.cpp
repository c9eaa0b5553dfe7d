// Which slots are due, and which of those are missed.

#include <algorithm>
#include <utility>

#include "engine/policy/rules.hpp"
#include "tickd/stable_hash.hpp"

namespace tickd::policy {
namespace {

using namespace std::chrono_literals;

/// A slot right at `end_at` is reached a moment after it, and is no catch-up for that.
constexpr Duration kEndTolerance = 1s;

/// The slots in (`after`, `last`].
struct Due {
  Instant after;
  Instant first;
  Instant last;
  std::int64_t count = 1;
};

class Claimer {
 public:
  Claimer(const Task& task, Decision& decision, const Situation& situation)
      : task_(task),
        decision_(decision),
        progress_(decision.progress),
        situation_(situation),
        slots_(task.schedule, progress_.footing.anchor),
        jitter_(jitter_offset(task, situation.database_id)),
        now_(situation.now - jitter_) {}

  void claim() {
    const Schedule& schedule = task_.schedule;
    if (schedule.as<Schedule::Reboot>() != nullptr) note_boot();
    if (!situation_.pauses.empty() && schedule.is_recurring()) skip_paused_slots();
    const bool by_calendar = schedule.is_periodic() || schedule.as<Schedule::Once>() != nullptr;
    const std::optional<Due> due = by_calendar ? due_by_calendar() : due_after_delay();
    if (!due) return;

    const std::int64_t missed = due->count - slots_to_run(*due);
    if (missed > 0) record_missed(*due, missed);
    if (missed < due->count) run_from(missed + 1 == due->count ? due->last : nth(*due, missed + 1), *due);

    progress_.cursor = due->last;
    progress_.last_slot = std::max(due->last, progress_.last_slot.value_or(due->last));
    decision_.progress_changed = true;
    const auto is_passed = [&](Instant slot) {
      return by_calendar && slot <= due->last && slot > due->after;
    };
    decision_.footing_changed |= std::erase_if(progress_.footing.started_ahead, is_passed) > 0;
  }

 private:
  void note_boot() {
    if (progress_.footing.boot == situation_.boot) return;
    progress_.footing.boot = situation_.boot;
    decision_.footing_changed = true;
    progress_.delayed_until = situation_.now;
  }

  /// Of the ended pauses, the last that held back a slot. `slot_from` gives the first slot from a time on.
  template <class SlotFrom>
  [[nodiscard]] const Pause* last_pause_over(SlotFrom slot_from) const {
    const Pause* last = nullptr;
    for (const Pause* pause : situation_.pauses) {
      const std::optional<Instant> slot = slot_from(pause->from - jitter_);
      if (slot && *slot < end_of(*pause) && (last == nullptr || pause->until > last->until)) last = pause;
    }
    return last;
  }

  [[nodiscard]] const Pause* pause_over(Instant slot) const {
    return last_pause_over([&](Instant from) { return slot >= from ? std::optional(slot) : std::nullopt; });
  }

  /// The first slot time that an ended pause does not cover.
  [[nodiscard]] Instant end_of(const Pause& pause) const {
    return std::min(pause.until.value() - jitter_, now_);
  }

  void skip_paused_slots() {
    const bool periodic = task_.schedule.is_periodic();
    const Pause* pause = periodic ? last_pause_over([&](Instant from) {
      return slots_.next_after(std::max(progress_.cursor, from - 1ms));
    })
                                  : pause_over(progress_.delayed_until.value_or(Instant::max()));
    if (pause == nullptr) return;
    Run record{.scheduled_at =
                   (periodic ? slots_.next_after(progress_.cursor) : progress_.delayed_until).value()};
    if (periodic) {
      const Instant last = end_of(*pause) - 1ms;
      record.slots = slots_.count_between(progress_.cursor, last);
      progress_.cursor = slots_.nth_between(progress_.cursor, last, record.slots);
      progress_.last_slot = std::max(progress_.last_slot.value_or(progress_.cursor), progress_.cursor);
    }
    progress_.delayed_until.reset();
    finish(record, Status::skipped, paused_because(*pause), decision_, situation_.now);
  }

  [[nodiscard]] std::optional<Due> due_by_calendar() const {
    const std::optional<Instant> first = slots_.next_after(progress_.cursor);
    if (!first || *first > now_) return std::nullopt;
    Due due{.after = progress_.cursor, .first = *first, .last = *first};
    due.count += slots_.count_between(*first, now_);
    if (due.count > 1) due.last = slots_.nth_between(due.after, now_, due.count);
    return due;
  }

  std::optional<Due> due_after_delay() {
    const Instant slot = progress_.delayed_until.value_or(Instant::max());
    if (slot > now_ || !task_.schedule.allows(slot) || has_unfinished_delay_run()) return std::nullopt;
    progress_.delayed_until.reset();
    return Due{.after = slot, .first = slot, .last = slot};
  }

  [[nodiscard]] bool has_unfinished_delay_run() const {
    return task_.schedule.as<Schedule::FixedDelay>() != nullptr && !progress_.open.empty();
  }

  [[nodiscard]] Instant nth(const Due& due, std::int64_t n) const {
    return n == 1 ? due.first : slots_.nth_between(due.after, due.last, n);
  }

  [[nodiscard]] bool is_past_end() const {
    return task_.schedule.end_at && now_ > *task_.schedule.end_at + kEndTolerance;
  }

  [[nodiscard]] std::int64_t slots_to_run(const Due& due) const {
    if (is_past_end()) return 0;
    switch (task_.policy.missed) {
      case Missed::skip: return now_ - due.last < kGrace || pause_over(due.last) != nullptr ? 1 : 0;
      case Missed::all: return std::min<std::int64_t>(due.count, kMostWaiting);
      default: return 1;
    }
  }

  [[nodiscard]] bool has_started(Instant slot) const {
    return task_.schedule.is_periodic() && std::ranges::binary_search(progress_.footing.started_ahead, slot);
  }

  void record_missed(const Due& due, std::int64_t count) {
    const Instant last = nth(due, count);
    count -= std::ranges::count_if(progress_.footing.started_ahead, [&](Instant slot) {
      return slot >= due.first && slot <= last && has_started(slot) && slots_.next_after(slot - 1ms) == slot;
    });
    if (count == 0) return;
    Run record{.scheduled_at = due.first, .slots = count};
    finish(record, Status::missed, is_past_end() ? "end_at had passed" : "", decision_, situation_.now);
  }

  /// Whether `missed = all` is working off a backlog, which new slots must not overtake.
  [[nodiscard]] bool is_catching_up(const Due& due) const {
    if (task_.policy.missed != Missed::all) return false;
    if (due.count > 1 || now_ - due.last >= kGrace) return true;
    // A slot that is on time joins the backlog only if it would otherwise be skipped for it.
    const bool may_be_skipped =
        task_.policy.overlap == Overlap::skip || task_.policy.overlap == Overlap::queue;
    return may_be_skipped && std::ranges::any_of(progress_.open, &Run::waits_its_turn);
  }

  void run_from(Instant first, const Due& due) {
    const bool waits_its_turn = !task_.schedule.is_recurring() || is_catching_up(due);
    bool retries_cancelled = false;
    for (Instant slot = first;; slot = slots_.next_after(slot).value()) {
      if (!has_started(slot)) {
        if (!std::exchange(retries_cancelled, true)) cancel_retries(decision_, situation_);
        add_slot(task_, {.scheduled_at = slot, .waits_its_turn = waits_its_turn}, decision_, situation_);
      }
      if (slot == due.last) return;
    }
  }

  const Task& task_;
  Decision& decision_;
  Progress& progress_;
  const Situation& situation_;
  Slots slots_;
  Duration jitter_;
  Instant now_;  // Held back by the jitter.
};

}  // namespace

Duration jitter_offset(const Task& task, std::uint64_t database_id) {
  if (task.policy.jitter == 0ms) return 0ms;
  StableHash hash;
  hash.add(database_id).add(task.name).add(task.name.empty() ? static_cast<std::uint64_t>(task.id) : 0);
  return Duration{hash.value() % static_cast<std::uint64_t>(task.policy.jitter.count() + 1)};
}

void claim_due_slots(const Task& task, Decision& decision, const Situation& situation) {
  Claimer(task, decision, situation).claim();
}

void start_fixed_delay(const Task& task, Decision& decision, const Situation& situation) {
  const auto* fixed = task.schedule.as<Schedule::FixedDelay>();
  Progress& progress = decision.progress;
  if (fixed == nullptr || !progress.open.empty()) return;
  if (progress.delayed_until && decision.finished.empty()) return;
  const Instant next = std::max(situation.now + fixed->delay, task.schedule.start_at.value_or(situation.now));
  progress.delayed_until = next;
  decision.progress_changed = true;
}

std::optional<Instant> next_slot_start(const Task& task, const Progress& progress,
                                       const Situation& situation) {
  const Schedule& schedule = task.schedule;
  std::optional<Instant> next;
  if (schedule.as<Schedule::FixedDelay>() != nullptr) {
    if (progress.open.empty()) next = progress.delayed_until;
  } else if (schedule.as<Schedule::Reboot>() != nullptr) {
    next = progress.footing.boot == situation.boot ? progress.delayed_until : situation.now;
  } else {
    next = Slots(schedule, progress.footing.anchor).next_after(progress.cursor);
  }
  if (!next || !schedule.allows(*next)) return std::nullopt;
  return *next + jitter_offset(task, situation.database_id);
}

}  // namespace tickd::policy
