#include "task_listing.hpp"

#include <algorithm>
#include <limits>

#include "tickd/json_writer.hpp"
#include "tickd/storage/serving.hpp"

namespace tickd {
namespace {

/// The progress that a daemon would continue for this row.
Progress progress_of(const Task& task, const Scanned& scanned, Store& store) {
  std::optional<Progress> found;
  if (!task.name.empty() && (scanned.progress == nullptr || scanned.progress->footing.name != task.name)) {
    found = store.progress_by_name(task.name);
  }
  if (!found && scanned.has_open_runs) found = store.progress_by_id(task.id);
  if (found) return std::move(*found);
  return scanned.progress != nullptr ? std::move(*scanned.progress) : Progress{};
}

std::string_view state_of(const Task& task, const Decision& outlook) {
  if (!task.enabled) return "disabled";
  if (!task.error.empty()) return "invalid";
  const std::vector<Run>& open = outlook.progress.open;
  if (std::ranges::any_of(open, [](const Run& run) { return run.started_at.has_value(); })) return "running";
  if (!open.empty()) return "waiting";
  if (outlook.next_slot) return "scheduled";
  if (task.schedule.as<Schedule::Manual>() != nullptr || task.schedule.as<Schedule::Reboot>() != nullptr)
    return "idle";
  return task.schedule.as<Cron>() != nullptr && !task.schedule.end_at && !outlook.progress.last_slot
             ? "never"
             : "finished";
}

void append_argv(std::string& out, const Program& program) {
  out += '[';
  for (const std::string& argument : program.argv) {
    append_json_string(out, argument);
    out += ',';
  }
  out.back() = ']';
}

void append_env(std::string& out, const std::vector<Variable>& env) {
  JsonObject object(out);
  for (const auto& [name, value] : env) {
    object.key(name);
    value ? append_json_string(out, *value) : void(out += "null");
  }
}

void add_column(JsonObject& object, Column column, const ListedTask& listed) {
  const Task& task = listed.task;
  const std::string_view name = info(column).name;
  const bool understood = task.error.empty() && !listed.row[column].empty();
  if (column == Column::enabled) {
    object.key(name) += task.enabled ? "true" : "false";
  } else if (understood && column == Column::retries) {
    object.add(name, task.policy.retries);
  } else if (understood && column == Column::env) {
    append_env(object.key(name), task.context.env);
  } else if (understood && column == Column::argv && std::holds_alternative<Program>(task.action)) {
    append_argv(object.key(name), std::get<Program>(task.action));
  } else {
    object.add(name, listed.row[column]);
  }
}

}  // namespace

void list_tasks(Store& store, const Host& host, Instant now,
                const std::function<void(const ListedTask&)>& visit) {
  store.refresh(now);
  const Provenance provenance = store.provenance();
  Situation situation{
      .now = now, .seen_at = now, .boot = boot_fingerprint(), .database_id = provenance.database_id};
  store.scan(std::numeric_limits<TaskId>::min(), std::numeric_limits<std::size_t>::max(),
             [&](const Scanned& scanned) {
               if (scanned.row == nullptr) return;
               const Task task = read_task(*scanned.row, host, store);
               situation.state_lost_at = provenance.state_lost_for(task.id);
               const Decision outlook = preview(&task, progress_of(task, scanned, store), situation);
               visit({.row = *scanned.row,
                      .task = task,
                      .state = state_of(task, outlook),
                      .next_at = outlook.next_slot});
             });
  store.release();
}

void append_json(std::string& out, const ListedTask& listed) {
  JsonObject object(out);
  object.add("id", listed.row.id);
  for (std::size_t i = 0; i < kColumns.size(); ++i) add_column(object, static_cast<Column>(i), listed);
  object.add("state", listed.state);
  object.add("next_at", listed.next_at);
  object.add("error", listed.task.error);
}

}  // namespace tickd
