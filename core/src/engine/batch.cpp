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
  if (!found || leave_alone(*found) || !enter(errand, *found)) return;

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
bool Batch::leave_alone(const Found& found) {
  if (!workspace_.holds_back_calls || !found.task || !std::holds_alternative<HttpCall>(found.task->action))
    return false;
  workspace_.held_back.insert(found.task->id);
  if (workspace_.jobs.task_at_start(found.progress))
    add_settlement({.ref = {.id = found.task->id, .key = found.progress.key}}, true);
  return true;
}

/// Whether a follower is valid depends on the row that it names.
void Batch::revisit_followers(const Item& item) {
  if (item.decision.change == Change::none && !(item.task && has_new_error(*item.task))) return;
  const std::string& name = item.decision.progress.footing.name;
  for (const std::string_view leader :
       {std::string_view(name), name == item.former_name ? "" : std::string_view(item.former_name)}) {
    for (const Follower& follower : workspace_.relay.followers_of(leader))
      workspace_.agenda.add_edit(follower.id, Errand::Cause::other);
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
  items_.push_back({.errand = errand,
                    .kind = Item::Kind::settlement,
                    .task = found.task,
                    .decision = std::move(decision)});
}

Situation Batch::situation_with_jobs(TaskId id, const Progress& progress) {
  Situation situation = workspace_.situation(id);
  workspace_.jobs.collect_reports(progress, workspace_.time.steady(), reports_);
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
  if (needs_history(*found.task, found.progress, situation.now)) {
    history_ = workspace_.store.claimed_slots(found.progress);
    situation.history = history_;
  }
  return situation;
}

Capacity Batch::capacity_for(const Errand& errand, const Found& found) {
  workspace_.take_note_of(*found.task);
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
  return run.unsaved && run.status == Status::running && !workspace_.jobs.has(run.id);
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
  for (const Item& item : items_) give_back(item);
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
  if (item.kind == Item::Kind::full) look_ahead(item);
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

void Batch::act_on_runs(Item& item, Subject subject) {
  Decision& decision = item.decision;
  for (const Run& run : decision.finished) {
    workspace_.observer.run_changed(subject, run);
    workspace_.jobs.forget(run.id);
  }
  for (Run& run : decision.progress.open) {
    if (is_start(run)) {
      workspace_.observer.run_changed(subject, run);
      workspace_.jobs.start({.id = subject.id, .key = decision.progress.key},
                            workspace_.job_for(run, decision.progress.key, item.task), demand_of(*item.task));
    } else if (run.unsaved && run.status != Status::running) {
      workspace_.observer.run_changed(subject, run);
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
