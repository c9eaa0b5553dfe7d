#pragma once

#include <string_view>

#include "tickd/engine/policy.hpp"

namespace tickd {

enum class Level : std::uint8_t { debug, info, warning, error };

/// Which task an event is about.
struct Subject {
  TaskId id = 0;
  std::string_view name;
  const Task* task = nullptr;  ///< If the row is gone: as a running job knew it, or null.
};

/// Is told, on the engine's thread, of what has been committed.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void task_changed(Subject subject, Change change, std::optional<Instant> next) = 0;
  /// Of the task's `warning`, once for each text.
  virtual void task_warned(Subject subject) = 0;
  virtual void run_changed(Subject subject, const Run& run) = 0;
  /// The tasks are loaded. Called once.
  virtual void ready(std::size_t tasks) = 0;
  virtual void notice(Level level, std::string_view text) = 0;
};

}  // namespace tickd
