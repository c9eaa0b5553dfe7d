#include "engine/batch.hpp"

#include <algorithm>

namespace tickd {
namespace {

/// A task that is needed again within this time is kept in memory.
constexpr Duration kKeepFor = std::chrono::seconds{61};

/// A batch holds its rows in memory, so large inputs end it early.
constexpr std::size_t kMostInput = 8 * kMebibyte;

Demand demand_of(const Task& task) {
  return {.recurring = task.schedule.is_recurring(), .mutex = task.policy.mutex};
}

}  // namespace

/// False if the task has a decision already, in which case the errand waits for the next step.
bool Batch::enter(const Errand& errand, const Found& found) {
  const TaskKey key = found.progress.key;
  if (key != 0 ? stored_tasks_.insert(key).second : new_rows_.insert(found.task->id).second) return true;
  workspace_.agenda.add_urgent(errand);
  return false;
}

void Batch::add(const Errand& errand) {
  if (workspace_.stopping && errand.ref.key != 0) {
    add_settlement(errand, true);
    return;
  }
  if (input_bytes_ > kMostInput) {
    workspace_.agenda.add_urgent(errand);
    return;
  }
  std::optional<Found> found = workspace_.finder.find(errand.ref, workspace_.time.now());
  const bool row_is_gone =
      !found || (!found->stands_aside && (!found->task || found->task->id != errand.ref.id));
  if (row_is_gone && errand.ref.key == 0) {
    workspace_.timers.clear(errand.ref.id);
    workspace_.logged_errors.erase(errand.ref.id);
  }
  if (!found || leave_alone(errand, *found) || !enter(errand, *found)) return;

  if (found->task) input_bytes_ += found->task->context.input.size();
  Item item{.errand = errand, .task = found->task, .former_id = found->progress.footing.task_id};
  if (const std::string& name = found->progress.footing.name; workspace_.relay.may_have_followers(name))
    item.former_name = name;
  if (found->stands_aside) {
    item.kind = Item::Kind::standing_aside;
    item.decision = {.progress = std::move(found->progress), .footing_changed = true};
  } else {
    item.last_row = item.task ? nullptr : workspace_.jobs.task_at_start(found->progress);
    Situation situation = situation_for(errand, *found);
    situation.last_row = item.last_row.get();
    item.decision =
        (workspace_.stopping ? preview : decide)(item.task.get(), std::move(found->progress), situation);
    workspace_.relay.pass_on(item.known_row(), item.decision, situation.now);
    nudge_others(errand.ref.id, false, item.decision);
    for (const Run& run : item.decision.progress.open) {
      if (!is_start(run)) continue;
      workspace_.admission.take(demand_of(*item.task));
      ++item.places_taken;
    }
  }
  items_.push_back(std::move(item));
  revisit_followers(items_.back());
}

/// True if nothing is to be decided for the task here and now. News of its jobs is still recorded.
bool Batch::leave_alone(const Errand& errand, const Found& found) {
  if (found.stands_aside) return false;
  const TaskRef ref{.id = found.task ? found.task->id : found.progress.footing.task_id.value_or(0),
                    .key = found.progress.key};
  if (!workspace_.share.decides(ref.id, found.task.get())) {
    for (const TaskId id : {ref.id, errand.ref.id}) workspace_.timers.clear(id);
    workspace_.admission.leave_line(ref.key);
    // The id may have gone to another row, which this node does decide.
    if (errand.ref.key != 0 && errand.ref.id != ref.id)
      workspace_.agenda.add_edit(errand.ref.id, Errand::Cause::quiet);
  } else if (workspace_.holds_back_calls && found.task && !found.task->is_process() &&
             !found.task->is_heartbeat()) {
    workspace_.held_back.insert(ref.id);
  } else {
    return false;
  }
  if (workspace_.jobs.has_any(found.progress) || errand.cause == Errand::Cause::overtaken)
    add_settlement({.ref = ref, .cause = errand.cause}, true);
  return true;
}

/// A task's decider and the nodes that run its jobs hear of each other's commits.
void Batch::nudge_others(TaskId id, bool is_settlement, Decision& decision) const {
  if (!workspace_.share.is_in_cluster()) return;
  const auto is_for_another = [&](const Run& run) {
    return run.unsaved && run.holding && run.holding->owner != workspace_.options.node;
  };
  if (is_settlement || std::ranges::any_of(decision.progress.open, is_for_another))
    decision.nudges.push_back(decision.progress.footing.task_id.value_or(id));
}

/// Whether a follower is valid depends on the row that it names.
void Batch::revisit_followers(Item& item) {
  if (item.decision.change == Change::none && !(item.task && has_new_error(*item.task))) return;
  const std::string& name = item.decision.progress.footing.name;
  for (const std::string_view leader :
       {std::string_view(name), name == item.former_name ? "" : std::string_view(item.former_name)}) {
    for (const Follower& follower : workspace_.relay.followers_of(leader)) {
      workspace_.agenda.add_edit(follower.id, Errand::Cause::other);
      item.decision.nudges.push_back(follower.id);
    }
  }
}

void Batch::add_settlement(const Errand& errand, bool rows_are_readable) {
  std::optional<Progress> progress = workspace_.store.progress_by_key(errand.ref.key);
  // A success is recorded only together with its followers' summonses.
  if (!progress || (!rows_are_readable && workspace_.relay.may_have_followers(progress->footing.name)))
    return;
  Found found{.task = workspace_.jobs.task_at_start(*progress), .progress = std::move(*progress)};
  if (!enter(errand, found)) return;
  const Situation situation = situation_with_jobs(errand.ref.id, found.progress);
  Decision decision = settle(found.task.get(), std::move(found.progress), situation);
  workspace_.relay.pass_on(found.task.get(), decision, situation.now);
  // The new decider may have looked before that decision was stored, and only a commit carries a nudge.
  decision.progress_changed |= errand.cause == Errand::Cause::overtaken;
  nudge_others(errand.ref.id, true, decision);
  items_.push_back({.errand = errand,
                    .kind = Item::Kind::settlement,
                    .task = found.task,
                    .decision = std::move(decision)});
}

Situation Batch::situation_with_jobs(TaskId id, const Progress& progress) {
  Situation situation = workspace_.situation(id);
  workspace_.jobs.collect_reports(progress, workspace_.time.steady(), reports_);
  for (const Run& run : progress.open) {
    static const Outcome lost{.status = Status::interrupted, .detail = "its node was lost while it ran"};
    if (run.holding && workspace_.share.is_lost(run.holding->owner))
      reports_.push_back({.run = run.id, .outcome = &lost});
  }
  situation.jobs = reports_;
  return situation;
}

Situation Batch::situation_for(const Errand& errand, const Found& found) {
  const TaskId id = found.task ? found.task->id : errand.ref.id;
  Situation situation = situation_with_jobs(id, found.progress);
  situation.summonses = workspace_.relay.fetched_for(id);
  if (!found.task) return situation;
  situation.seen_at = std::min(errand.seen_at.value_or(situation.now), situation.now);

  situation.pauses = workspace_.pauses.bearing_on(*found.task);
  situation.capacity = capacity_for(errand, found);
  if (!situation.capacity.has_node)
    situation.boot = found.progress.footing.boot;  // Ours is not the one meant.
  if (needs_history(*found.task, found.progress, situation.now)) {
    history_ = workspace_.store.claimed_slots(found.progress);
    situation.history = history_;
  }
  return situation;
}

Capacity Batch::capacity_for(const Errand& errand, const Found& found) {
  workspace_.take_note_of(*found.task);
  if (!workspace_.share.may_run(*found.task)) return {.has_node = false};
  const Demand demand = demand_of(*found.task);
  Capacity capacity =
      workspace_.admission.offer(found.progress.key, demand, errand.cause == Errand::Cause::called);
  if (demand.mutex.empty() || !capacity.mutex_free) return capacity;
  if (const auto owner = workspace_.store.mutex_owner(demand.mutex);
      owner && *owner != workspace_.options.node) {
    workspace_.admission.note_foreign_mutex(demand.mutex);
    capacity.mutex_free = false;
  }
  return capacity;
}

bool Batch::is_start(const Run& run) const {
  return run.unsaved && run.status == Status::running &&
         run.holding.value().owner == workspace_.options.node &&
         (!workspace_.jobs.has(run.id) || workspace_.jobs.never_started(run.id));
}

std::size_t Batch::commit_and_act() {
  std::vector<Decision*> decisions;
  for (Item& item : items_) {
    if (item.decision.needs_commit()) decisions.push_back(&item.decision);
  }
  const std::vector<bool> won = decisions.empty() ? std::vector<bool>{} : workspace_.store.commit(decisions);
  std::size_t finished = 0;
  for (std::size_t committed = 0; Item & item : items_) {
    if (!item.decision.needs_commit() || won[committed++]) {
      finished += item.decision.finished.size();
      act(item);
    } else {
      give_back(item);
      workspace_.agenda.add_urgent(item.errand);
    }
  }
  clear();
  return finished;
}

void Batch::abandon() {
  for (const Item& item : items_) {
    give_back(item);
    for (const Run& run : item.decision.progress.open) {
      if (run.id != 0 && is_start(run)) workspace_.unstarted.insert(run.id);
    }
  }
  clear();
}

void Batch::give_back(const Item& item) {
  for (std::size_t i = 0; i < item.places_taken; ++i) workspace_.admission.give_back(demand_of(*item.task));
}

void Batch::clear() {
  items_.clear();
  stored_tasks_.clear();
  new_rows_.clear();
  input_bytes_ = 0;
}

void Batch::act(Item& item) {
  const Progress& progress = item.decision.progress;
  if (item.kind == Item::Kind::standing_aside) {
    workspace_.agenda.add_urgent(item.errand);
    workspace_.agenda.add_urgent({.ref = {.key = progress.key}, .cause = Errand::Cause::quiet});
    return;
  }
  const Subject subject{.id = progress.footing.task_id.value_or(item.errand.ref.id),
                        .name = progress.footing.name,
                        .task = item.known_row()};
  if (item.kind == Item::Kind::full) report_row(item, subject);
  act_on_runs(item, subject);
  if (item.kind != Item::Kind::full) return;
  if (workspace_.share.is_in_cluster() && item.decision.needs_commit())
    workspace_.just_decided.push_back({.id = subject.id, .key = progress.key});
  look_ahead(item);
}

bool Batch::has_new_error(const Task& task) const {
  if (!task.enabled || task.error.empty()) return false;
  const auto logged = workspace_.logged_errors.find(task.id);
  return logged == workspace_.logged_errors.end() || logged->second != std::hash<std::string>{}(task.error);
}

void Batch::report_row(const Item& item, Subject subject) {
  const Task* task = item.task.get();
  Change change = item.decision.change;
  if (task != nullptr && task->enabled && !task->error.empty()) {
    change = has_new_error(*task) ? Change::invalid : Change::none;
    workspace_.logged_errors[task->id] = std::hash<std::string>{}(task->error);
  } else {
    if (task != nullptr && !workspace_.logged_errors.empty()) workspace_.logged_errors.erase(task->id);
    if (item.errand.cause == Errand::Cause::quiet) return;
    const bool was_edited =
        item.errand.cause == Errand::Cause::edit && task != nullptr && task->id == item.errand.ref.id;
    if (change == Change::none && was_edited) change = Change::updated;
  }
  if (change != Change::none) workspace_.observer.task_changed(subject, change, item.decision.next_slot);
}

void Batch::start_job(const Item& item, Subject subject, const Run& run) {
  const TaskRef ref{.id = subject.id, .key = item.decision.progress.key};
  Job job = workspace_.job_for(run, ref.key, item.task);
  workspace_.unstarted.erase(run.id);
  if (workspace_.holds_lease()) {
    workspace_.observer.run_changed(subject, run);
    workspace_.jobs.start(ref, std::move(job), demand_of(*item.task));
    return;
  }
  // The lease ran out during the commit.
  workspace_.admission.give_back(demand_of(*item.task));
  workspace_.jobs.take_back(ref, job);
  workspace_.agenda.add_urgent({.ref = ref});
}

void Batch::act_on_runs(Item& item, Subject subject) {
  Decision& decision = item.decision;
  for (const Run& run : decision.finished) {
    workspace_.observer.run_changed(subject, run);
    workspace_.jobs.forget(run.id);
  }
  for (Run& run : decision.progress.open) {
    if (is_start(run)) {
      start_job(item, subject, run);
    } else if (run.unsaved && run.status != Status::running) {
      workspace_.observer.run_changed(subject, run);
      if (!run.holding) workspace_.jobs.forget(run.id);
    }
    if (!run.output.bytes.empty()) workspace_.jobs.output_saved(run.id);
    run.output = {};
    run.unsaved = false;
  }
  for (const Kill& kill : decision.kills) workspace_.jobs.stop(kill.run, Status::killed, kill.why);
}

/// Arranges for the task's next visit.
void Batch::look_ahead(Item& item) {
  Decision& decision = item.decision;
  const TaskKey key = decision.progress.key;
  if (item.former_id && (!item.task || item.former_id != item.task->id) && decision.footing_changed) {
    workspace_.agenda.add_edit(*item.former_id, Errand::Cause::quiet);  // To drop that id's timer.
  }
  if (decision.held_slot) {
    workspace_.admission.join_line({.id = item.task->id, .key = key}, *decision.held_slot,
                                   demand_of(*item.task));
  } else {
    workspace_.admission.leave_line(key);
  }
  if (!item.task) return;
  workspace_.pauses.note(item.task->id, decision.is_paused);

  const Instant wake = decision.progress.wake_at.value_or(Instant::max());
  if (wake == Instant::max()) {
    workspace_.timers.clear(item.task->id);
  } else {
    workspace_.timers.set(item.task->id, wake, item.task->schedule.is_recurring());
  }
  const bool is_running =
      std::ranges::any_of(decision.progress.open, [](const Run& run) { return run.holding.has_value(); });
  if (is_running || wake <= workspace_.time.now() + kKeepFor) {
    workspace_.finder.keep(std::move(item.task), std::move(decision.progress));
  }
}

}  // namespace tickd
