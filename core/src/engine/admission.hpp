#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "tickd/engine/policy.hpp"

namespace tickd {

/// What a task asks for in order to start a job.
struct Demand {
  bool recurring = false;
  std::string mutex;
};

/// Shares out the `max_running` places and the mutexes, oldest slot first.
///
/// Recurring tasks and one-shots stand in two lines that take turns, and one-shots leave a few places free,
/// so that a flood of them does not hold up a backup. A task that needs a mutex joins its line for a place
/// only when it is first for that mutex and the mutex is free.
class Admission {
 public:
  explicit Admission(std::size_t max_running) : max_running_(max_running) {}

  /// With no recurring job in sight, a small `max_running` is all for one-shots.
  void expect_recurring_jobs(bool expected) { recurring_expected_ = expected; }

  /// What a task may take. Unless it was `called`, it does not pass those in line.
  [[nodiscard]] Capacity offer(TaskKey key, const Demand& demand, bool called) const;

  void take(const Demand& demand);
  void give_back(const Demand& demand);

  void join_line(TaskRef ref, Instant slot, Demand demand);
  void leave_line(TaskKey key);

  /// Takes out of line the next task that can start.
  std::optional<TaskRef> call_next();
  [[nodiscard]] bool can_call() const { return can_call(true) || can_call(false); }

  /// Another node has the mutex, and will not say when it is done: its waiters sit out until
  /// `retry_foreign_mutexes`.
  void note_foreign_mutex(const std::string& name);
  void retry_foreign_mutexes();

 private:
  using Ticket = std::pair<Instant, TaskKey>;
  struct Waiter {
    TaskRef ref;
    Instant slot;
    Demand demand;
  };
  struct Mutex {
    std::size_t holders = 0;
    bool held_elsewhere = false;
    std::set<Ticket> line;
  };
  struct Lane {
    std::size_t running = 0;
    std::set<Ticket> line;
  };

  [[nodiscard]] const Lane& lane(bool recurring) const { return recurring ? recurring_ : one_shots_; }
  Lane& lane(bool recurring) { return recurring ? recurring_ : one_shots_; }
  [[nodiscard]] std::size_t free_places(bool recurring) const;
  [[nodiscard]] bool can_call(bool recurring) const {
    return !lane(recurring).line.empty() && free_places(recurring) > 0;
  }

  /// Applies `change` to a mutex, keeping its first waiter in line for a place exactly while the mutex is
  /// free.
  template <class Change>
  void change_mutex(const std::string& name, Change change);

  std::size_t max_running_;
  bool recurring_expected_ = true;
  bool recurring_was_called_last_ = false;
  Lane recurring_;
  Lane one_shots_;
  std::unordered_map<TaskKey, Waiter> waiters_;
  std::map<std::string, Mutex, std::less<>> mutexes_;
  std::set<std::string> foreign_mutexes_;
};

}  // namespace tickd
