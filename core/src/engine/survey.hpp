#pragma once

#include "engine/workspace.hpp"

namespace tickd {

/// Reads every row, a slice in each step so that timers keep firing: at the start, and whenever it is not
/// known which rows changed. A row that matches its progress only gets a timer; any other goes on the agenda.
class Survey {
 public:
  explicit Survey(Workspace& workspace) : workspace_(workspace) {}

  /// Starts from the top.
  void restart();

  /// Asks for a survey at a time when it costs little: an application may commit to its own tables all day.
  void request() { requested_ = true; }

  void step();

  [[nodiscard]] bool in_progress() const { return next_id_.has_value(); }
  [[nodiscard]] std::optional<SteadyTime> requested_for() const;
  [[nodiscard]] std::size_t rows_seen() const { return rows_seen_; }

 private:
  void inspect(const Scanned& scanned);

  Workspace& workspace_;
  std::optional<TaskId> next_id_;
  bool requested_ = false;
  bool at_top_ = false;
  SteadyTime rested_at_;
  std::size_t rows_seen_ = 0;
  std::size_t changes_seen_ = 0;
};

}  // namespace tickd
