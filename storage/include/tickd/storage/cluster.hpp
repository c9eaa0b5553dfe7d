#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tickd/storage/database.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// A node's place on the roster, which a reload keeps.
struct NodeIdentity {
  std::string name;
  std::int64_t token = 0;  ///< 0 until it has joined.
};

struct NodeOptions {
  NodeIdentity identity;  ///< With no name, it takes the host's, and a number if that is in use.
  std::string labels;     ///< With commas between.
  Duration lease = std::chrono::seconds{8};
  std::string zone;  ///< The name of its default zone, which must be the other nodes' too.

  /// Is told, from any thread, by when the node's jobs must be gone unless it is told again.
  std::function<void(SteadyTime)> on_deadline = [](SteadyTime /*deadline*/) {};
};

/// The Store on PostgreSQL. It serves as one node, under a lease that a thread of its own keeps.
class NodeStore : public Database {
 public:
  /// Migrates the database and joins its roster, which may take a lease's length. Throws Error.
  static std::unique_ptr<NodeStore> join(const std::string& url, const NodeOptions& options);

  [[nodiscard]] virtual const NodeIdentity& identity() const = 0;

  /// Its wall time is the database's.
  [[nodiscard]] virtual const Clock& clock() const = 0;

  /// An eventfd that is raised when there may be something for `refresh`.
  [[nodiscard]] virtual int news() const = 0;

  /// Has the others take over its tasks, soon.
  virtual void drain() = 0;

  /// For when its jobs have ended. Otherwise it stays on the roster until its lease runs out.
  virtual void leave() = 0;
};

/// The same for processes that see each other under the same pids.
std::string pid_space();

}  // namespace tickd
