#include "ops/task_set.hpp"

#include <unordered_map>

#include "tickd/text.hpp"

namespace tickd {
namespace {

/// A set's entries as a table, with their positions for ids.
class SetRows final : public RowSource {
 public:
  explicit SetRows(const TaskSet& set) : set_(set) {
    for (TaskId at = 0; const TaskSet::Entry& entry : set.entries)
      by_name_.emplace(entry[Column::name], at++);
  }

  const TaskRow* row(TaskId id) override {
    return &(row_ = set_.entries.at(static_cast<std::size_t>(id)).row());
  }

  std::optional<TaskId> row_named(std::string_view name) override {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::uint64_t seed() const override { return 0; }

 private:
  const TaskSet& set_;
  std::unordered_map<std::string_view, TaskId> by_name_;
  TaskRow row_;
};

}  // namespace

std::string Remark::line() const {
  const std::string label =
      kind == Kind::error ? "" : std::string(kRemarkKinds[static_cast<std::size_t>(kind)]) + ": ";
  return (place.empty() ? "" : place + ": ") + label + text;
}

std::string_view TaskSet::Entry::operator[](Column column) const {
  const auto found = std::ranges::find(values, column, &std::pair<Column, std::string>::first);
  return found == values.end() ? std::string_view() : found->second;
}

TaskRow TaskSet::Entry::row() const {
  TaskRow row{.id = id};
  for (const auto& [column, value] : values) row[column] = value;
  return row;
}

void review_task(const Task& task, const TaskRow& row, std::string_view place, Instant now,
                 Remarks& remarks) {
  const auto warn = [&](std::string text) {
    remarks.push_back({Remark::Kind::warning, std::string(place), std::move(text)});
  };
  if (!task.error.empty()) {
    remarks.push_back({Remark::Kind::error, std::string(place), task.error});
    return;
  }
  if (!task.warning.empty()) warn(task.warning);
  if (task.schedule.as<Cron>() != nullptr) {
    for (const std::string& oddity : Cron::oddities(row[Column::cron])) warn("cron: " + oddity);
  }
  if (task.schedule.is_recurring() && !Slots(task.schedule, now).next_after(now)) {
    warn(task.schedule.end_at ? "end_at: no slot is left before it, so the task never fires"
                              : "cron: no date ahead matches, so the task never fires");
  }
  for (const Column column : {Column::method, Column::headers}) {
    if (!trim(row[column]).empty() && !std::holds_alternative<HttpCall>(task.action))
      warn(std::string(info(column).name) + ": has no effect without url");
  }
}

void review_alone(const TaskSet& set, const Host& host, Instant now, Remarks& remarks) {
  SetRows rows(set);
  for (const TaskSet::Entry& entry : set.entries) {
    const TaskRow row = entry.row();
    review_task(read_task(row, host, rows), row, entry.place, now, remarks);
  }
}

}  // namespace tickd
