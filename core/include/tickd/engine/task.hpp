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
struct Header {
  /// Plain text, and then the value of an environment variable if one is named.
  struct Piece {
    std::string text;
    std::string variable;
  };

  /// False for a text with a line break, which would start another header.
  static bool can_hold(std::string_view text);

  std::string name;
  std::vector<Piece> value;
};
struct HttpCall {
  std::string url;
  std::string method;  ///< Empty to go by whether there is input.
  std::vector<Header> headers;
};
struct HandlerCall {
  std::string name;
};
using Action = std::variant<Heartbeat, ShellCommand, Program, HttpCall, HandlerCall>;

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

/// What is wrong with a row's `after_task`, if that is known.
enum class ChainFault : std::uint8_t { none, no_leader, cycle };

/// A row, understood.
struct Task {
  TaskId id = 0;
  std::string name;
  bool enabled = true;
  std::string tags;
  std::string on_failure;
  std::string node;
  /// As `cron: hour 25 is outside 0-23`. If set, only the members above mean anything.
  std::string error;
  /// Something that will not work, though the task runs.
  std::string warning;
  /// With `no_leader` the rest of the row is sound, so steps that it is owed can still run.
  ChainFault chain_fault = ChainFault::none;
  bool lacks_alert_task = false;

  Schedule schedule;
  Action action;
  JobContext context;
  Policy policy;
  std::vector<std::string> mailto;

  [[nodiscard]] bool is_heartbeat() const { return std::holds_alternative<Heartbeat>(action); }
  /// Such a job outlives a reload, and is the warden's to end.
  [[nodiscard]] bool is_process() const {
    return std::holds_alternative<ShellCommand>(action) || std::holds_alternative<Program>(action);
  }

  /// In any letter case.
  [[nodiscard]] bool has_tag(std::string_view tag) const;
  /// What a command takes: its name, else its id.
  [[nodiscard]] std::string label() const { return name.empty() ? std::to_string(id) : name; }
};

/// Plain addresses or account names only: to sendmail, a leading - is an option, | a command and / a file.
/// Throws InvalidValue.
std::vector<std::string> parse_addresses(std::string_view text);

/// A bad row gives a Task with `error` set. `default_zone` is for rows with no `timezone`, and `seed` for `~`
/// in cron.
Task parse_task(const TaskRow& row, Zone default_zone, std::uint64_t seed = 0);

}  // namespace tickd
