#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tickd/engine/task_id.hpp"

namespace tickd {

/// The columns of `tasks` after `id`, in the order of kColumns.
enum class Column : std::uint8_t {
  name,
  enabled,
  description,
  cron,
  interval,
  fixed_delay,
  run_at,
  start_at,
  end_at,
  timezone,
  jitter,
  command,
  argv,
  input,
  env,
  workdir,
  run_as,
  timeout,
  retries,
  retry_delay,
  overlap,
  missed,
  mutex,
};

struct ColumnInfo {
  std::string_view name;
  std::size_t max_bytes = 1024;
};

/// What Linux takes in one argument or variable.
inline constexpr std::size_t kLongestArgument = (std::size_t{128} * 1024) - 1;
inline constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;

/// The one description of the columns. Queries, row mapping and JSON follow from it.
inline constexpr auto kColumns = std::to_array<ColumnInfo>({
    {.name = "name"},
    {.name = "enabled"},
    {.name = "description", .max_bytes = kMebibyte},
    {.name = "cron", .max_bytes = 4096},
    {.name = "interval"},
    {.name = "fixed_delay"},
    {.name = "run_at"},
    {.name = "start_at"},
    {.name = "end_at"},
    {.name = "timezone"},
    {.name = "jitter"},
    {.name = "command", .max_bytes = kLongestArgument},
    {.name = "argv", .max_bytes = kMebibyte},
    {.name = "input", .max_bytes = 16 * kMebibyte},
    {.name = "env", .max_bytes = kMebibyte},
    {.name = "workdir", .max_bytes = 4096},
    {.name = "run_as"},
    {.name = "timeout"},
    {.name = "retries"},
    {.name = "retry_delay"},
    {.name = "overlap"},
    {.name = "missed"},
    {.name = "mutex"},
});
static_assert(kColumns.size() == static_cast<std::size_t>(Column::mutex) + 1);

constexpr const ColumnInfo& info(Column column) { return kColumns[static_cast<std::size_t>(column)]; }

/// A row as the user wrote it, with NULL as the empty string. It does not own its text.
struct TaskRow {
  TaskId id = 0;
  std::array<std::string_view, kColumns.size()> values{};

  std::string_view operator[](Column column) const { return values[static_cast<std::size_t>(column)]; }
  std::string_view& operator[](Column column) { return values[static_cast<std::size_t>(column)]; }
};

}  // namespace tickd
