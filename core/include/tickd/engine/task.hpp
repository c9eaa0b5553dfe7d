#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tickd/engine/columns.hpp"
#include "tickd/schedule/schedule.hpp"

namespace tickd {

enum class Overlap : std::uint8_t { skip, queue, allow, replace };
enum class Missed : std::uint8_t { once, skip, all };

struct Policy {
  Duration jitter{};
  std::optional<Duration> timeout;
  int retries = 0;
  Duration retry_delay = std::chrono::seconds{10};
  Overlap overlap = Overlap::skip;
  Missed missed = Missed::once;
  std::string mutex;
};

/// The fire is only logged and recorded.
struct Heartbeat {};
struct ShellCommand {
  std::string text;
};
struct Program {
  std::vector<std::string> argv;
};
using Action = std::variant<Heartbeat, ShellCommand, Program>;

/// A name, and its value or nothing to unset it.
struct Variable {
  std::string name;
  std::optional<std::string> value;
};

struct JobContext {
  std::string input;
  std::vector<Variable> env;
  std::string workdir;
  std::string run_as;
};

/// A row, understood.
struct Task {
  TaskId id = 0;
  std::string name;
  bool enabled = true;
  /// As `cron: hour 25 is outside 0-23`. If set, only the members above mean anything.
  std::string error;

  Schedule schedule;
  Action action;
  JobContext context;
  Policy policy;

  [[nodiscard]] bool is_heartbeat() const { return std::holds_alternative<Heartbeat>(action); }
};

/// A bad row gives a Task with `error` set. `default_zone` is for rows with no `timezone`.
Task parse_task(const TaskRow& row, Zone default_zone);

}  // namespace tickd
