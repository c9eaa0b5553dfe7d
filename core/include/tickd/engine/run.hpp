#pragma once

#include <array>
#include <optional>
#include <string>

#include "tickd/engine/output.hpp"
#include "tickd/engine/task_id.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {

/// The numbers are stored.
enum class Status : std::uint8_t {
  waiting = 0,
  running = 1,
  succeeded = 2,
  failed = 3,
  timed_out = 4,
  interrupted = 5,
  killed = 6,
  skipped = 7,
  missed = 8,
};

constexpr std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 9> kNames{
      "waiting", "running", "succeeded", "failed", "timed_out", "interrupted", "killed", "skipped", "missed"};
  return kNames[static_cast<std::size_t>(status)];
}

/// To follow a subject, as in "backup timed out".
constexpr std::string_view to_phrase(Status status) {
  constexpr std::array<std::string_view, 9> kPhrases{"is waiting", "is running",  "succeeded",
                                                     "failed",     "timed out",   "was interrupted",
                                                     "was killed", "was skipped", "was missed"};
  return kPhrases[static_cast<std::size_t>(status)];
}

/// What called for a run. The numbers are stored.
enum class Origin : std::uint8_t { schedule = 0, upstream = 1, alert = 2, request = 3 };

constexpr std::string_view to_string(Origin origin) {
  constexpr std::array<std::string_view, 4> kNames{"schedule", "upstream", "alert", "request"};
  return kNames[static_cast<std::size_t>(origin)];
}

/// The outcomes that `retries` answers, and that history keeps longer.
constexpr bool is_failure(Status status) { return status >= Status::failed && status <= Status::interrupted; }

/// What an attempt holds while its job is alive.
struct Holding {
  std::string owner;    ///< The node that started it.
  std::string process;  ///< How the Runner finds the job again after a crash.
  std::string mutex;
  std::optional<Duration> timeout;
  std::string kill;  ///< Why another node wants it ended.
};

/// The record of one attempt at a slot, or of slots that were not run. It is open until `finished_at` is set.
struct Run {
  RunId id = 0;
  Instant scheduled_at;
  std::optional<Instant> started_at;
  std::optional<Instant> finished_at;
  int attempt = 1;
  Status status = Status::waiting;
  std::optional<int> exit_code;
  std::int64_t slots = 1;
  std::string detail;
  Output output;
  Origin origin = Origin::schedule;

  std::optional<Instant> not_before;  ///< When a retry is due.
  Duration asked_wait{};              ///< What the failed attempt's server asked for.
  RunId retry_of = 0;
  std::string alert;            ///< The summary of the trouble that an alert is about.
  bool waits_its_turn = false;  ///< Runs after the task's earlier runs, whatever `overlap` says.
  std::optional<Holding> holding;

  // These are not stored with the run.
  std::int64_t request = 0;  ///< The request that it answers.
  bool ends_slot = false;    ///< Its status is the last word on its slot, for followers and alerts.
  bool unsaved = true;       ///< Differs from what the Store has.
};

/// How a job ended, as its Runner saw it.
struct Outcome {
  Status status = Status::failed;
  std::optional<int> exit_code;
  std::string detail;
  Output output;
  bool is_conclusive = false;  ///< It never heard of a request to stop, so its status stands.
  Duration retry_after{};      ///< The least wait before another attempt.
};

}  // namespace tickd
