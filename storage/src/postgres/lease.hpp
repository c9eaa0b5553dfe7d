#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "postgres/database_clock.hpp"
#include "tickd/descriptor.hpp"
#include "tickd/storage/cluster.hpp"

namespace tickd::postgres {

/// Keeps a node on the roster, evicts those whose leases have run out, and listens for notifications. It has
/// a thread and a session of its own, so that nothing the engine does can cost the lease.
///
/// From the moment a renewal is sent, with a lease of 8 s: the engine ends its jobs at 6 s, they must be gone
/// at 7 s, and another node may take over at 8 s.
class Lease {
 public:
  /// Joins. Throws Error.
  Lease(const std::string& url, NodeOptions options);

  [[nodiscard]] const NodeIdentity& identity() const { return options_.identity; }
  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] int news() const { return news_.get(); }

  /// As `Store::tenure`.
  [[nodiscard]] std::uint64_t tenure() const;

  /// Throws StoreError unless it is in touch with the database.
  void check() const;

  /// A node whose engine has not said this for a lease's length drains, until it does.
  void note_engine_works() { engine_worked_at_ = clock_.steady(); }

  void drain();
  void leave();

 private:
  struct Sighting {
    Instant lease_until;
    SteadyTime since;
  };

  void take_name();
  bool take(const std::string& name);
  std::optional<Instant> try_to_join();
  void extend(SteadyTime sent_at);
  void keep(const std::stop_token& stop);
  void tick();
  bool renew();
  void evict_the_silent();
  void tidy_up();
  void listen_until(SteadyTime deadline);
  void set_trouble(std::string trouble);

  NodeOptions options_;
  Connection connection_;
  DatabaseClock clock_{connection_};
  Descriptor news_;
  Descriptor alarm_;  // Wakes the thread.
  std::atomic<SteadyTime> held_until_;
  std::atomic<std::uint64_t> tenure_ = 0;
  std::atomic<bool> wants_to_drain_ = false;
  std::atomic<SteadyTime> engine_worked_at_;
  mutable std::mutex mutex_;
  std::string trouble_;  // Under the mutex.

  // The thread's:
  bool has_drained_ = false;
  std::map<std::string, Sighting> others_;
  std::string old_snapshot_;
  SteadyTime next_tidying_;
  std::jthread thread_;
};

}  // namespace tickd::postgres
