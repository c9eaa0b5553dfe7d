#pragma once

#include <optional>
#include <string>

#include "tickd/engine/task_id.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {

/// A request that is older than this is not acted on.
inline constexpr Duration kRequestLifetime = std::chrono::seconds{60};

/// A call on a task from outside its schedule. It is stored with the event that caused it, and removed by the
/// commit that answers it, so a crash neither drops nor repeats one.
struct Summons {
  /// The numbers are stored.
  enum class Kind : std::uint8_t {
    follow = 0,  ///< Its `after_task` succeeded.
    forgo = 1,   ///< Its `after_task` did not; `text` says why.
    alert = 2,   ///< It is another's `on_failure`; `text` is the summary.
    run = 3,
    kill = 4,
  };

  std::int64_t id = 0;
  Kind kind = Kind::follow;
  std::string task;               ///< The name comes first, as for any identity,
  std::optional<TaskId> task_id;  ///< and then the id.
  Instant scheduled_at;
  std::string text;
  /// Set for a person's request. Those are numbered apart, in the task file.
  std::optional<Instant> requested_at;
};

}  // namespace tickd
