#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tickd/engine/run.hpp"

namespace tickd {

/// The numbers are stored.
enum class Standing : std::uint8_t { active = 0, disabled = 1, invalid = 2, deleted = 3 };

/// A deleted task can be continued by a new row for this long.
inline constexpr Duration kIdentityWindow = std::chrono::hours{24};

/// The part of a task's progress that changes with its row, and not with each run.
struct Footing {
  std::optional<TaskId> task_id;  ///< Given up, like the name, when another task needs it.
  std::string name;
  Standing standing = Standing::active;
  std::optional<Instant> deleted_at;
  std::optional<std::uint64_t> fingerprint;  ///< Of the schedule that is being followed.
  Instant anchor;                            ///< Where intervals count from, with no `start_at`.
  std::uint64_t boot = 0;                    ///< The boot that `@reboot` has dealt with.
  std::vector<Instant> started_ahead;        ///< Slots that ran before the clock was corrected, in order.
  std::optional<Instant> alerted_at;         ///< The last alert of a failure, since the last success.
  std::optional<Instant> stuck_at;           ///< The last alert of a stuck run.
  bool was_rescheduled = false;              ///< `anchor` is the time of an edit, and not of the first sight.

  /// True once no new row can continue the task.
  [[nodiscard]] bool has_expired(Instant now) const {
    return deleted_at && now - *deleted_at > kIdentityWindow;
  }
};

/// Says how far the wall clock has been stepped in one daemon's life. Delays are stored as wall times beside
/// a mark, and moved by any later step, which makes them monotonic.
struct ClockMark {
  std::uint32_t node = 0;    ///< A hash of its name.
  std::uint32_t daemon = 0;  ///< Random.
  Duration stepped{};
};

/// All that the engine keeps about a task.
struct Progress {
  TaskKey key = 0;
  std::int64_t version = 0;  ///< A commit wins only if the Store still has this version.
  Footing footing;

  Instant cursor;                        ///< Every slot up to here is accounted for.
  std::optional<Instant> last_slot;      ///< The latest of them.
  std::optional<Instant> delayed_until;  ///< The next slot of `fixed_delay` or `@reboot`.
  std::optional<Instant> last_success;   ///< For monitoring, which must not depend on what history keeps.
  ClockMark clock;
  /// The next slot or retry, as of the last commit. Only a hint, for a quick start.
  std::optional<Instant> wake_at;

  std::vector<Run> open;  ///< Waiting and running, in the order of their turns.

  /// The Store's own count of finished runs, and the latest, from which it can walk back through the rest.
  std::int64_t finished_runs = 0;
  RunId last_finished_run = 0;
};

}  // namespace tickd
