#pragma once

#include <map>

#include "tickd/engine/task.hpp"

namespace tickd {

/// Holds one task, those with a tag, or all. It is kept after it ends, to tell its slots from missed ones.
struct Pause {
  std::int64_t id = 0;
  std::string task;
  std::optional<TaskId> task_id;  ///< For a task with no name.
  std::string tag;
  std::string reason;
  Instant from;
  std::optional<Instant> until;
  bool resumed = false;  ///< Ended by hand, at `until`. No change to the clock brings it back.

  [[nodiscard]] bool is_active(Instant now) const { return !resumed && (!until || now < *until); }

  bool operator==(const Pause&) const = default;

  /// As `task backup`, `tag db` or `all tasks`.
  [[nodiscard]] std::string target() const;
};

/// Finds the pauses, active or ended, that bear on a task.
class Pauses {
 public:
  Pauses() = default;
  explicit Pauses(std::vector<Pause> all);

  [[nodiscard]] const std::vector<Pause>& all() const { return all_; }
  void find(const Task& task, std::vector<const Pause*>& into) const;

 private:
  std::vector<Pause> all_;
  // These hold positions in `all_`.
  std::multimap<std::string, std::size_t, std::less<>> by_name_;
  std::vector<std::size_t> others_;
};

}  // namespace tickd
