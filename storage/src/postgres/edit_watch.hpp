#pragma once

#include "postgres/connection.hpp"

namespace tickd::postgres {

/// Finds out what others have committed between one snapshot and the next.
class EditWatch {
 public:
  /// With no `node`, it gives no roster.
  EditWatch(Connection& connection, std::string node);

  /// Begins a snapshot. The first look says `unknown`. Throws TasksUnavailable.
  Edits look();

  /// For a new session, which may be with another server, or an earlier state of this one.
  void forget() { seen_.reset(); }

  [[nodiscard]] std::int64_t epoch() const { return seen_ ? seen_->epoch : -1; }

 private:
  struct Outlook {
    std::string snapshot;
    Instant at;
    std::int64_t epoch = 0;
    std::string triggers;  // Changes whenever one is touched.
    int sound_triggers = 0;
  };

  Outlook begin_snapshot();
  void read_log(const Outlook& before, Edits& edits);
  Roster read_roster();

  Connection& connection_;
  std::string node_;
  Query outlook_;
  Query log_;
  std::optional<Outlook> seen_;
  Instant next_repair_;
};

}  // namespace tickd::postgres
