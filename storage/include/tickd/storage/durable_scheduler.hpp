#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "tickd/engine/observer.hpp"
#include "tickd/engine/store.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {

/// One attempt at a slot, as its handler sees it. It is valid until the handler returns.
struct Call {
  std::string_view input;
  TaskId task_id = 0;
  std::string_view task;
  RunId run_id = 0;
  int attempt = 1;
  Instant scheduled_at;
  std::string idempotency_key;  ///< The same for every attempt at this slot.
  /// The row's `env`, and an alert's `TICKD_FAILED_*`.
  std::map<std::string, std::string, std::less<>> env;
  /// Gives the token that a timeout, a kill, `overlap = replace` or the end of a shutdown raises. The run
  /// lasts until the handler returns, and is then recorded as stopped; but one that never asked for the token
  /// cannot have been cut short, and succeeds.
  std::function<std::stop_token()> stop_token;
  /// Adds to the run's output.
  std::function<void(std::string_view)> print;
};

/// Returning is success. Throwing is failure, with `what()` as the run's detail.
using Handler = std::function<void(const Call&)>;

/// Values by column name, as they would be written in SQL. An empty one is NULL.
using TaskValues = std::map<std::string, std::string>;

struct DurableOptions {
  std::size_t max_running = 64;
  std::optional<Zone> timezone;  ///< For rows that name none; by default the system's.
  std::string on_failure;        ///< For rows that name none.
  Duration shutdown_timeout = std::chrono::seconds{60};
  std::size_t output_limit = 65536;
  Retention history;
  AccessRules access;
  /// Gets a line for each event, on the scheduler's thread. By default warnings and errors go to standard
  /// error.
  std::function<void(Level, std::string_view)> log;
};

/// The daemon's engine inside your program: the same table, policies and history, with functions for jobs.
///
///     tickd::DurableScheduler scheduler("data/tasks.db");
///     scheduler.on("greet", [](const tickd::Call& call) { std::cout << call.input << '\n'; });
///     scheduler.put("hello", {{"interval", "5s"}, {"handler", "greet"}, {"input", "world"}});
///     scheduler.start();
///
/// The edits may be called from any thread, handlers included. Each is one transaction, and throws Error if
/// the row could not run. A `task` is a name or an id.
class DurableScheduler {
 public:
  /// Creates the database if there is none. Throws Error if it is unsafe, damaged, or served already.
  explicit DurableScheduler(const std::filesystem::path& task_file, DurableOptions options = {});
  DurableScheduler(const DurableScheduler&) = delete;
  DurableScheduler& operator=(const DurableScheduler&) = delete;
  /// Stops. Declare the scheduler after whatever its handlers use.
  ~DurableScheduler();

  /// Before `start`, and before the edits that name the handler.
  void on(std::string name, Handler handler);

  /// Schedules on a thread of its own, and runs handlers on others. It can be called once.
  void start();

  /// Starts nothing more, gives running handlers `shutdown_timeout`, raises their stop tokens, and waits for
  /// them to return. Not for a handler to call.
  void stop();

  TaskId add(const TaskValues& values);
  /// Adds the task of this name, or replaces its values. It keeps its progress, so call it at every start.
  TaskId put(std::string_view name, const TaskValues& values);
  /// Changes only these columns. A new schedule takes the place of the old one.
  void update(std::string_view task, const TaskValues& values);
  /// Deletes the row; a running handler finishes. False if there is no such task.
  bool cancel(std::string_view task);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickd
