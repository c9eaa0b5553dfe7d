#include "tickd/engine/engine.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/batch.hpp"
#include "engine/pruner.hpp"
#include "engine/recovery.hpp"
#include "engine/survey.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kLongestSleep = 1s;
constexpr Nanos kRetryAfterError = 100ms;

/// A commit of up to this many rows is someone waiting for an answer, and goes ahead of bulk work.
constexpr std::size_t kFewEdits = 64;

/// While this many jobs run, and end in quick succession, steps are this far apart, so that several ends
/// share a commit.
constexpr std::size_t kManyJobs = 32;
constexpr Nanos kGatherEnds = 6ms;

/// Ends the Store's snapshot however a step ends.
class SnapshotGuard {
 public:
  explicit SnapshotGuard(Store& store) : store_(store) {}
  SnapshotGuard(const SnapshotGuard&) = delete;
  SnapshotGuard& operator=(const SnapshotGuard&) = delete;
  ~SnapshotGuard() { store_.release(); }

 private:
  Store& store_;
};

}  // namespace

class Engine::Impl {
 public:
  Impl(EngineParts parts, EngineOptions options)
      : clock_(parts.clock),
        workspace_(parts, std::move(options)),
        survey_(workspace_),
        batch_(workspace_),
        pruner_(parts.store, parts.observer, workspace_.options.retention) {}

  void step() {
    // Timers come before the reading of the time, so that none finds its slot still ahead.
    workspace_.scheduler.run_due();
    watch_clock();
    watch_lease();
    if (workspace_.time.steady() < retry_at_) return;
    const SnapshotGuard guard(workspace_.store);
    try {
      if (!schedule_unless_unavailable()) settle_jobs();
    } catch (const StoreError& error) {
      if (!ready_ && dynamic_cast<const StoreDamaged*>(&error) != nullptr) throw;
      put_back();
      recovery_.request();  // A commit that reports failure may still have gone through.
      report_failure(error.what());
    }
  }

  [[nodiscard]] Nanos time_until_step() const {
    const SteadyTime now = clock_.steady();
    Nanos wait = std::max(0ns, workspace_.time.steady() + kLongestSleep - now);
    wait = std::min(wait, workspace_.scheduler.time_until_due().value_or(wait));
    if (now < retry_at_) return std::min(wait, retry_at_ - now);
    if (workspace_.stopping) return workspace_.agenda.empty() ? wait : 0ns;
    if (workspace_.agenda.has_routine() || survey_.in_progress()) return 0ns;
    if (workspace_.agenda.has_urgent() || workspace_.admission.can_call() ||
        workspace_.relay.is_expecting()) {
      return workspace_.jobs.running() < kManyJobs
                 ? 0ns
                 : std::max(0ns, workspace_.time.steady() + kGatherEnds - now);
    }
    wait = std::min(wait, pruner_.next_step() - now);
    if (const auto at = survey_.requested_for()) wait = std::min(wait, *at - now);
    return std::max(wait, 0ns);
  }

  [[nodiscard]] bool is_failing() const { return failing_; }

  [[nodiscard]] bool is_ready() const { return ready_; }

  Workspace& workspace() { return workspace_; }

 private:
  void watch_clock() {
    const Duration step = workspace_.time.look();
    if (step == 0ms) return;
    workspace_.observer.notice(Level::warning,
                               fmt::format("the clock jumped {} by {}", step > 0ms ? "forward" : "back",
                                           format_duration(std::chrono::abs(step))));
    // After a step forward, timers fire by themselves. After one back, they may all be too late.
    if (step < 0ms) survey_.restart();
  }

  void watch_lease() {
    const std::uint64_t tenure = workspace_.store.tenure();
    const std::uint64_t before = std::exchange(workspace_.tenure, tenure);
    if (before == tenure || before == 0) return;
    workspace_.observer.notice(Level::error, fmt::format("this node's lease has run out; ending {} running",
                                                         workspace_.jobs.running()));
    workspace_.jobs.cut_off();
    recovery_.request();
  }

  bool schedule_unless_unavailable() {
    try {
      workspace_.stopping ? wind_down() : schedule();
      return true;
    } catch (const TasksUnavailable& error) {
      put_back();
      workspace_.store.release();
      retry_at_ = workspace_.time.steady() + kRetryAfterError;
      if (!error.routine) report_failure(error.what());
      return false;
    }
  }

  void schedule() {
    take_edits();
    recovery_.step();
    survey_.step();
    workspace_.admission.expect_recurring_jobs(workspace_.has_recurring_jobs || !ready_);
    if (workspace_.time.steady() >= mutex_retry_at_) {
      workspace_.admission.retry_foreign_mutexes();
      mutex_retry_at_ = workspace_.time.steady() + kLongestSleep;
    }
    fill_batch();
    const bool had_work = !errands_.empty();
    commit();
    workspace_.relay.dismiss_undeliverable();
    if (had_work || workspace_.agenda.empty()) report_recovery();
    if (!ready_ && !survey_.in_progress() && !workspace_.agenda.has_edits()) {
      ready_ = true;
      workspace_.observer.ready(survey_.rows_seen());
    }
    if (ready_) pruner_.step(workspace_.time.now(), workspace_.time.steady());
  }

  /// Stores ended jobs, and rows that were seen but are not stored yet: their slots count from when they were
  /// seen.
  void wind_down() {
    take_edits();
    if (ready_) recovery_.step();
    Agenda& agenda = workspace_.agenda;
    agenda.clear_due();
    agenda.take_urgent(errands_);
    agenda.take_routine(errands_, true);
    decide_from(0);
    commit();
    report_recovery();
  }

  void decide_from(std::size_t first) {
    workspace_.finder.prefetch(std::span(errands_).subspan(first));
    for (std::size_t i = first; i < errands_.size(); ++i) batch_.add(errands_[i]);
  }

  void take_edits() {
    const Edits edits = workspace_.store.refresh(workspace_.time.now());
    workspace_.provenance = workspace_.store.provenance();
    for (const std::string& text : edits.notices) workspace_.observer.notice(Level::warning, text);
    for (const std::string& text : edits.problems) workspace_.observer.notice(Level::error, text);

    if (edits.extent == Edits::Extent::unknown) survey_.restart();
    if (edits.extent == Edits::Extent::doubtful) survey_.request();

    const bool few = edits.ids.size() <= kFewEdits;
    rows_changed_ |= !edits.ids.empty() || edits.extent != Edits::Extent::listed;
    orders_changed_ |= edits.has_orders || edits.extent != Edits::Extent::listed;
    for (const TaskId id : edits.ids) {
      if (few) {
        workspace_.agenda.add_urgent({.ref = {.id = id}, .cause = Errand::Cause::edit});
      } else {
        workspace_.agenda.add_edit(id, Errand::Cause::edit);
      }
    }
    for (const TaskId id : edits.nudged) {
      workspace_.finder.forget(id);
      workspace_.agenda.add_urgent({.ref = {.id = id}});
    }
    if (edits.roster) take_roster(*edits.roster);
    revisit_overtaken(edits);
    for (const Errand& errand : std::exchange(settled_blind_, {})) workspace_.agenda.add_urgent(errand);
    refresh_copies();
    if (workspace_.tenure == 0) throw StoreError("this node's lease has not been renewed");
  }

  void revisit_overtaken(const Edits& edits) {
    if (workspace_.just_decided.empty()) return;
    const std::unordered_set<TaskId> edited(edits.ids.begin(), edits.ids.end());
    for (const TaskRef ref : std::exchange(workspace_.just_decided, {})) {
      if (edits.extent != Edits::Extent::listed || edited.contains(ref.id))
        workspace_.agenda.add_urgent({.ref = ref, .cause = Errand::Cause::overtaken});
    }
  }

  void take_roster(const Roster& roster) {
    const Roster before = workspace_.share.update(roster).value_or(Roster{});
    if (roster != before) workspace_.observer.notice(Level::info, "the nodes are " + roster.describe());
    for (const Member& member : before.members) {
      if (roster.find(member.name) == nullptr) recovery_.note_departure(member.name);
    }
    survey_.restart_as_first();
    recovery_.request();
  }

  /// Each flag stays up until its reads have worked.
  void refresh_copies() {
    if (rows_changed_) {
      // Not only the listed rows: REPLACE deletes others without firing a trigger.
      workspace_.finder.forget_all();
      workspace_.relay.look_for_chains();
      rows_changed_ = false;
    }
    if (orders_changed_) {
      workspace_.pauses.update(workspace_.store.pauses(), workspace_.time.now());
      workspace_.relay.expect();
      orders_changed_ = false;
    }
  }

  /// Ended jobs come first, since they free places; then those in line; then newcomers.
  void fill_batch() {
    workspace_.agenda.take_urgent(errands_);
    workspace_.relay.fetch(workspace_.time.now(), errands_,
                           [this](TaskId id) { return workspace_.answers_for(id); });
    decide_from(0);
    for (std::size_t calls = 0; calls < workspace_.options.max_running; ++calls) {
      const std::optional<TaskRef> called = workspace_.admission.call_next();
      if (!called) break;
      errands_.push_back({.ref = *called, .cause = Errand::Cause::called});
      decide_from(errands_.size() - 1);
    }
    const std::size_t decided = errands_.size();
    workspace_.agenda.take_routine(errands_, !survey_.in_progress());
    decide_from(decided);
  }

  /// Records ended jobs while the rows cannot be read.
  void settle_jobs() {
    while (workspace_.agenda.has_urgent()) workspace_.agenda.take_urgent(errands_);
    for (const Errand& errand : errands_) {
      if (errand.ref.key != 0) batch_.add_settlement(errand, false);
    }
    const std::vector<Errand> settled = errands_;
    commit();
    settled_blind_.insert(settled_blind_.end(), settled.begin(), settled.end());
  }

  void commit() {
    pruner_.note_finished_runs(batch_.commit_and_act());
    errands_.clear();
  }

  void put_back() {
    batch_.abandon();
    workspace_.finder.forget_all();
    for (const Errand& errand : std::exchange(errands_, {})) workspace_.agenda.add_urgent(errand);
  }

  void report_failure(const std::string& what) {
    retry_at_ = workspace_.time.steady() + kRetryAfterError;
    if (std::exchange(failing_, true)) return;
    workspace_.observer.notice(Level::error, what + "; nothing starts until this clears");
  }

  void report_recovery() {
    if (std::exchange(failing_, false))
      workspace_.observer.notice(Level::info, "the database works again; scheduling has resumed");
  }

  const Clock& clock_;
  Workspace workspace_;
  Recovery recovery_{workspace_};
  Survey survey_;
  Batch batch_;
  Pruner pruner_;
  std::vector<Errand> errands_;        // Those of the batch in hand.
  std::vector<Errand> settled_blind_;  // Those that still need a look with their row.
  SteadyTime retry_at_;
  SteadyTime mutex_retry_at_;
  bool rows_changed_ = true;
  bool orders_changed_ = true;
  bool ready_ = false;
  bool failing_ = false;
};

Engine::Engine(EngineParts parts, EngineOptions options)
    : impl_(std::make_unique<Impl>(parts, std::move(options))) {}

Engine::~Engine() = default;

void Engine::step() { impl_->step(); }

Nanos Engine::time_until_step() const { return impl_->time_until_step(); }

void Engine::stop_scheduling() { impl_->workspace().stopping = true; }

void Engine::interrupt_jobs() {
  impl_->workspace().jobs.stop_all(Status::interrupted, "the daemon was stopped");
}

std::size_t Engine::running_jobs() const { return impl_->workspace().jobs.running(); }

bool Engine::is_settled() const {
  return impl_->workspace().jobs.empty() && impl_->workspace().agenda.empty();
}

bool Engine::can_hand_over() const {
  return impl_->workspace().jobs.all_are_undisturbed() && impl_->workspace().agenda.empty();
}

bool Engine::is_stopping_a_job() const { return impl_->workspace().jobs.is_stopping_any(); }

bool Engine::is_ready() const { return impl_->is_ready(); }

void Engine::hold_back_calls(bool hold) {
  Workspace& workspace = impl_->workspace();
  if (!std::exchange(workspace.holds_back_calls, hold) || hold) return;
  for (const TaskId id : std::exchange(workspace.held_back, {}))
    workspace.agenda.add_urgent({.ref = {.id = id}});
  workspace.relay.expect();
}

bool Engine::is_failing() const { return impl_->is_failing(); }

const Registry& Engine::registry() const { return impl_->workspace().timers.registry(); }

}  // namespace tickd
