#include "postgres/task_table.hpp"

#include <fmt/format.h>

#include "postgres/row_array.hpp"
#include "tickd/escape.hpp"

namespace tickd::postgres {
namespace {

constexpr std::size_t kMostRemembered = 65536;

std::string select_rows(std::string_view where) {
  constexpr std::string_view kIsLarge = "octet_length(input) > 16384";
  std::string columns;
  for (const Column column : kAllColumns) {
    columns += column == Column::input ? fmt::format("CASE WHEN NOT {} THEN input END, ", kIsLarge)
                                       : fmt::format("{}::text, ", info(column).name);
  }
  return fmt::format("SELECT id, {}{} FROM tasks WHERE {}", columns, kIsLarge, where);
}

}  // namespace

TaskTable::TaskTable(Connection& connection, bool remembers)
    : remembers_(remembers),
      by_id_(connection, select_rows("id = ?")),
      by_ids_(connection, select_rows("id = ANY (?::bigint[])")),
      from_id_(connection, select_rows("id >= ? ORDER BY id LIMIT ?")),
      input_(connection, "SELECT input FROM tasks WHERE id = ?"),
      by_name_(connection, "SELECT id FROM tasks WHERE name = ?"),
      // These two are worded to match the index tickd_followers.
      has_chains_(
          connection,
          R"(SELECT 1 FROM tasks WHERE after_task <> '' AND btrim(after_task, E' \t\n\r') > '' LIMIT 1)"),
      followers_(
          connection,
          R"(SELECT id, name FROM tasks WHERE after_task <> '' AND btrim(after_task, E' \t\n\r') = ?)") {}

bool TaskTable::take_row(Query& query, TaskRow& row) {
  query.into(row.id);
  for (std::string_view& value : row.values) query.into(value);
  return !query.take<bool>();
}

const TaskRow* TaskTable::read(Query& query, Buffer& buffer) {
  if (!query.next()) return nullptr;
  if (!take_row(query, buffer.row)) {
    buffer.input = input_.with(buffer.row.id).first<std::string>().value_or("");
    buffer.row[Column::input] = buffer.input;
  }
  return &buffer.row;
}

const TaskRow* TaskTable::find(TaskId id) {
  const auto known = ahead_.find(id);
  if (known == ahead_.end()) return read(by_id_.with(id), found_);
  return known->second ? &*known->second : nullptr;
}

const TaskRow* TaskTable::first_from(TaskId id, std::size_t limit) {
  return read(from_id_.with(id, limit), scanned_);
}
const TaskRow* TaskTable::next() { return read(from_id_, scanned_); }

std::vector<std::string> TaskTable::prefetch(std::span<const TaskId> ids) {
  ahead_.clear();
  std::unordered_map<TaskId, std::optional<TaskRow>> rows;
  for (const TaskId id : ids) rows[id];
  std::vector<std::string> names;
  for (by_ids_.with(number_array(ids)); by_ids_.next();) {
    TaskRow row;
    take_row(by_ids_, row) ? void(rows[row.id] = row) : void(rows.erase(row.id));
    if (!row[Column::name].empty()) names.emplace_back(row[Column::name]);
  }
  ahead_ = std::move(rows);
  return names;
}

template <class Value, class Read>
Value TaskTable::remembered(std::map<std::string, Value, std::less<>>& memory, std::string_view name,
                            Read read_it) {
  if (const auto known = memory.find(name); known != memory.end()) return known->second;
  Value value = read_it();
  if (remembers_ && memory.size() < kMostRemembered) memory.emplace(name, value);
  return value;
}

std::optional<TaskId> TaskTable::id_named(std::string_view name) {
  if (!is_utf8(name) || name.find('\0') != std::string_view::npos) return std::nullopt;
  return remembered(ids_by_name_, name, [&] { return by_name_.with(name).first<TaskId>(); });
}

std::vector<Follower> TaskTable::followers_of(std::string_view name) {
  return remembered(followers_by_name_, name, [&] { return sql::read_followers(followers_.with(name)); });
}

void TaskTable::note_edits() {
  ids_by_name_.clear();
  followers_by_name_.clear();
}

}  // namespace tickd::postgres
