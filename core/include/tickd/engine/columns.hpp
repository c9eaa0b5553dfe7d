#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "tickd/engine/task_id.hpp"

namespace tickd {

/// The columns of `tasks` after `id`, in the order of kColumns.
enum class Column : std::uint8_t {
  name,
  enabled,
  description,
  tags,
  source,
  cron,
  interval,
  fixed_delay,
  run_at,
  after_task,
  start_at,
  end_at,
  timezone,
  jitter,
  command,
  argv,
  url,
  method,
  headers,
  handler,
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
  node,
  on_failure,
  mailto,
};

enum class ValueKind : std::uint8_t { text, boolean, integer, time, duration, json_array, json_object };

/// A row has one schedule, and at most one action.
enum class ColumnRole : std::uint8_t { other, schedule, action };

/// What Linux takes in one argument or variable.
inline constexpr std::size_t kLongestArgument = (std::size_t{128} * 1024) - 1;
inline constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;

struct ColumnInfo {
  std::string_view name;
  std::string_view help;
  ValueKind kind = ValueKind::text;
  ColumnRole role = ColumnRole::other;
  std::size_t max_bytes = 1024;
};

/// The one description of the columns. Queries, row mapping, flags and JSON follow from it.
inline constexpr auto kColumns = [] {
  using enum ValueKind;
  using enum ColumnRole;
  return std::to_array<ColumnInfo>({
      {"name", "Unique, and not all digits"},
      {"enabled", "Whether it runs at all", boolean},
      {"description", "Free text", text, other, kMebibyte},
      {"tags", "Labels, with commas between"},
      {"source", "The file that manages this row", text, other, 4096},
      {"cron", "A cron expression, a macro, @reboot or @manual", text, schedule, 4096},
      {"interval", "Run at this fixed rate", duration, schedule},
      {"fixed_delay", "Run this long after the last run ends", duration, schedule},
      {"run_at", "Run once, at this time", time, schedule},
      {"after_task", "Run whenever the task of this name succeeds", text, schedule},
      {"start_at", "No slot before this", time},
      {"end_at", "No slot after this", time},
      {"timezone", "IANA zone of the schedule"},
      {"jitter", "Start up to this much later", duration},
      {"command", "A shell line", text, action, kLongestArgument},
      {"argv", "A program and its arguments, run with no shell", json_array, action, kMebibyte},
      {"url", "Call this http or https address", text, action, 16384},
      {"method", "HTTP method (default: GET, or POST with input)"},
      {"headers", "HTTP headers; ${NAME} in a value is an environment variable", json_object, other, 65536},
      {"handler", "A function of the C++ program that serves the database", text, action},
      {"input", "Standard input, request body or handler argument", text, other, 16 * kMebibyte},
      {"env", "Variables to add to the job's environment", json_object, other, kMebibyte},
      {"workdir", "The job's folder; ~ is the home", text, other, 4096},
      {"run_as", "The job's account, for a daemon run as root"},
      {"timeout", "Stop an attempt after this long", duration},
      {"retries", "Further attempts after a failure", integer},
      {"retry_delay", "The wait before the first retry, which then doubles (default: 10s)", duration},
      {"overlap", "If the last run is still going: skip (default), queue, allow or replace"},
      {"missed", "After downtime: once (default), skip or all"},
      {"mutex", "Tasks that share this name wait for each other"},
      {"node", "In a cluster, run only on a node with this name or label"},
      {"on_failure", "The task to run when this one fails"},
      {"mailto", "Mail output and failures to these addresses"},
  });
}();
static_assert(kColumns.size() == static_cast<std::size_t>(Column::mailto) + 1);

constexpr const ColumnInfo& info(Column column) { return kColumns[static_cast<std::size_t>(column)]; }

inline constexpr auto kAllColumns = [] {
  std::array<Column, kColumns.size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Column>(i);
  return all;
}();

/// Throws InvalidValue, with a suggestion.
Column column_named(std::string_view name);

/// A row as the user wrote it, with NULL as the empty string.
template <class Text>
struct BasicTaskRow {
  TaskId id = 0;
  std::array<Text, kColumns.size()> values{};

  const Text& operator[](Column column) const { return values[static_cast<std::size_t>(column)]; }
  Text& operator[](Column column) { return values[static_cast<std::size_t>(column)]; }

  template <class OtherText>
  [[nodiscard]] BasicTaskRow<OtherText> as() const {
    BasicTaskRow<OtherText> row{.id = id};
    for (std::size_t i = 0; i < values.size(); ++i) row.values[i] = values[i];
    return row;
  }
  [[nodiscard]] auto view() const { return as<std::string_view>(); }
  [[nodiscard]] auto copy() const { return as<std::string>(); }
};

using TaskRow = BasicTaskRow<std::string_view>;
using OwnedRow = BasicTaskRow<std::string>;

/// Its name, else its id.
inline std::string label_of(const TaskRow& row) {
  return row[Column::name].empty() ? std::to_string(row.id) : std::string(row[Column::name]);
}

}  // namespace tickd
