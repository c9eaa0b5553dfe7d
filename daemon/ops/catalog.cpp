#include "ops/catalog.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "mail/message.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {
namespace {

State state_of(const TaskView& view, bool has_slot_ahead) {
  const Task& task = view.task;
  const Schedule& schedule = task.schedule;
  const std::vector<Run>& open = view.progress.open;
  if (!task.enabled) return State::disabled;
  if (!task.error.empty()) return State::invalid;
  if (std::ranges::any_of(open, [](const Run& run) { return run.started_at.has_value(); }))
    return State::running;
  const bool is_idle = !schedule.is_recurring() && schedule.as<Schedule::Once>() == nullptr;
  if (view.pause && (has_slot_ahead || is_idle || !open.empty())) return State::paused;
  if (!open.empty()) return State::waiting;
  if (has_slot_ahead) return State::scheduled;
  if (is_idle) return State::idle;
  return schedule.as<Cron>() != nullptr && !schedule.end_at && !view.progress.last_slot ? State::never
                                                                                        : State::finished;
}

}  // namespace

Catalog::Catalog(const Settings& settings, const std::atomic<bool>* serving)
    : name_(database_name(settings.database())),
      serving_(serving),
      store_(Database::inspect(settings.database())),
      boot_(boot_fingerprint()) {
  // The daemon may have been given its settings by flags that this command has not.
  const std::optional<Host> last = records().last_host();
  was_served_ = last.has_value();
  host_ = last ? *last : Host{.default_zone = settings.zone(), .on_failure = settings.on_failure};
  host_.can_mail = !host_.handlers && !find_sendmail().empty();
  host_.is_cluster = is_cluster();
  refresh();
}

void Catalog::refresh() {
  store_->release();
  now_ = store_->now();
  store_->refresh(now_);
  pauses_ = Pauses(store_->pauses());
}

void Catalog::edit(const std::function<bool()>& work) {
  store_->editor().transact([&] {
    now_ = store_->now();
    pauses_ = Pauses(store_->pauses());
    return work();
  });
  refresh();
}

Host Catalog::host_for_edits() const {
  Host host = host_;
  host.runs_anything = !was_served_;
  return host;
}

/// 0 if it is in another container.
std::optional<pid_t> Catalog::lock_holder() const {
  if (serving_ == nullptr) return InstanceLock::holder(DatabaseFiles(name_));
  return *serving_ ? std::optional(getpid()) : std::nullopt;
}

std::vector<NodeRecord> Catalog::nodes() {
  std::vector<NodeRecord> nodes = records().nodes();
  if (is_cluster()) {
    std::erase_if(nodes, [this](const NodeRecord& node) { return node.lease_until <= now_; });
    for (NodeRecord& node : nodes) node.pid = node.pid_space == pid_space() ? node.pid : 0;
    return nodes;
  }
  const std::optional<pid_t> pid = lock_holder();
  if (!pid) return {};
  nodes.resize(1);
  nodes.front().pid = *pid;
  return nodes;
}

void Catalog::require_server() {
  if (!is_served()) throw Error(fmt::format("no daemon is serving {}; start one with tickd serve", name_));
}

Situation Catalog::situation_of(const Task& task, const Progress& progress) {
  const Provenance provenance = store_->provenance();
  pauses_.find(task, found_pauses_);
  return {.now = now_,
          .seen_at = now_,
          .boot = is_cluster() ? progress.footing.boot : boot_,  // This machine's may not be the one meant.
          .database_id = provenance.database_id,
          .state_lost_at = provenance.state_lost_for(task.id),
          .pauses = found_pauses_};
}

/// The progress that a daemon would continue for this row.
Progress Catalog::progress_of(const Task& task, std::optional<Progress> by_id) {
  if (!task.name.empty() && (!by_id || by_id->footing.name != task.name)) {
    if (std::optional<Progress> by_name = store_->progress_by_name(task.name)) by_id = std::move(by_name);
  }
  return by_id && !by_id->footing.has_expired(now_) ? std::move(*by_id) : Progress{};
}

void Catalog::assess(TaskView& view, std::optional<Progress> by_id) {
  view.task = read_task(view.row.view(), host_, *store_);
  Progress progress = progress_of(view.task, std::move(by_id));
  const Situation situation = situation_of(view.task, progress);
  Decision outlook = preview(&view.task, std::move(progress), situation);
  view.progress = std::move(outlook.progress);
  const Pause* pause = active_pause(situation);
  view.pause = pause != nullptr ? std::optional(*pause) : std::nullopt;
  view.state = state_of(view, outlook.next_slot.has_value());
  view.is_stuck = !view.pause && is_stuck(view.task, view.progress, now_);
  view.next_at = outlook.next_slot;
  if (view.next_at && view.pause) {
    const std::vector<Instant> next = coming_starts(view, 1);
    view.next_at = next.empty() ? std::nullopt : std::optional(next.front());
  }
}

TaskView Catalog::view(TaskId id) {
  const TaskRow* row = store_->row(id);
  if (row == nullptr) throw NoSuchTask(fmt::format("there is no task with the id {}", id));
  return view_of(row->copy());
}

TaskView Catalog::view_of(OwnedRow row) {
  TaskView view{.row = std::move(row)};
  assess(view, store_->progress_by_id(view.row.id));
  return view;
}

TaskView Catalog::find_even_deleted(std::string_view name_or_id) {
  try {
    return find(name_or_id);
  } catch (const NoSuchTask&) {
    const std::optional<TaskId> id = as_task_id(name_or_id);
    std::optional<Progress> deleted = id ? store_->progress_by_id(*id) : store_->progress_by_name(name_or_id);
    if (!deleted) throw;
    TaskView view{.progress = std::move(*deleted)};
    view.task.id = view.progress.footing.task_id.value_or(0);
    view.task.name = view.progress.footing.name;
    return view;
  }
}

void Catalog::for_each(const std::function<void(const TaskView&)>& visit) {
  TaskView view;
  store_->scan(std::numeric_limits<TaskId>::min(), std::numeric_limits<std::size_t>::max(),
               [&](const Scanned& scanned) {
                 if (scanned.row == nullptr) return;
                 view.row.id = scanned.id;
                 for (const Column column : kAllColumns) {
                   const std::string_view value = (*scanned.row)[column];
                   value.empty() ? view.row[column].clear() : void(view.row[column] = value);
                 }
                 std::optional<Progress> progress;
                 if (scanned.progress != nullptr)
                   progress = scanned.has_open_runs ? store_->progress_by_id(scanned.id)
                                                    : std::move(*scanned.progress);
                 assess(view, std::move(progress));
                 visit(view);
               });
}

std::vector<Instant> Catalog::coming_starts(const TaskView& view, std::size_t count) {
  return tickd::coming_starts(view.task, view.progress, situation_of(view.task, view.progress), count);
}

std::vector<RunRecord> Catalog::history(const TaskView& view, std::size_t limit) {
  return records().runs({.task = view.progress.key, .limit = limit});
}

std::vector<Pause> Catalog::active_pauses() const {
  std::vector<Pause> active;
  std::ranges::copy_if(pauses_.all(), std::back_inserter(active),
                       [&](const Pause& pause) { return pause.is_active(now_); });
  return active;
}

}  // namespace tickd
