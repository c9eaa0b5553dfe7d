#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/agenda.hpp"
#include "tickd/engine/observer.hpp"
#include "tickd/engine/pause.hpp"

namespace tickd {

/// The pauses, and the tasks that have run into one. Pausing touches no task: each finds out when it is next
/// due.
class PauseWatch {
 public:
  PauseWatch(Agenda& agenda, Observer& observer) : agenda_(agenda), observer_(observer) {}

  /// Logs what has changed, and gives the held tasks another look.
  void update(std::vector<Pause> pauses, Instant now);

  /// Valid until the next call.
  std::span<const Pause* const> bearing_on(const Task& task) {
    pauses_.find(task, found_);
    return found_;
  }

  void note(TaskId id, bool is_held) {
    if (is_held) {
      held_.insert(id);
    } else if (!held_.empty()) {
      held_.erase(id);
    }
  }

 private:
  Agenda& agenda_;
  Observer& observer_;
  Pauses pauses_;
  std::vector<const Pause*> found_;
  boost::unordered_flat_set<TaskId> held_;
};

}  // namespace tickd
