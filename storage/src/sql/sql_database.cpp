#include "sql/sql_database.hpp"

#include <algorithm>

namespace tickd::sql {
namespace {

constexpr std::size_t kLargestPage = 4096;

std::optional<TaskId> scan_page(TaskRows& rows, StateReader& state, TaskId from, std::size_t limit,
                                const std::function<void(const Scanned&)>& visit) {
  // One more than is visited, to tell where to go on.
  const TaskRow* row = rows.first_from(from, limit + 1);
  std::optional<ProgressRecord> record = state.first_from(from, limit + 1);
  for (std::size_t visited = 0; row != nullptr || record; ++visited) {
    const std::optional<TaskId> recorded = record ? record->progress.footing.task_id : std::nullopt;
    Scanned scanned{.id = row != nullptr ? std::min(row->id, recorded.value_or(row->id)) : recorded.value()};
    if (visited >= limit && scanned.id > from) return scanned.id;
    if (row != nullptr && row->id == scanned.id) scanned.row = row;
    if (record && recorded == scanned.id) {
      scanned.progress = &record->progress;
      scanned.has_open_runs = record->has_open_runs;
    }
    visit(scanned);
    if (scanned.row != nullptr) row = rows.next();
    if (scanned.progress != nullptr) record = state.next();
  }
  return std::nullopt;
}

}  // namespace

std::optional<TaskId> scan_both(TaskRows& rows, StateReader& state, TaskId from, std::size_t limit,
                                const std::function<void(const Scanned&)>& visit) {
  std::optional<TaskId> next = from;
  while (next && limit > 0) {
    const std::size_t page = std::min(limit, kLargestPage);
    next = scan_page(rows, state, *next, page, visit);
    limit -= page;
  }
  return next;
}

}  // namespace tickd::sql
