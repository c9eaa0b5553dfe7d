#pragma once

#include <memory>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/agenda.hpp"
#include "tickd/engine/store.hpp"

namespace tickd {

struct Found {
  std::shared_ptr<const Task> task;  ///< Null if the row is gone.
  Progress progress;
  /// `progress` is not the row's. It held an id or name that the row needs, and must be stored without it
  /// first.
  bool stands_aside = false;
};

/// Pairs a row with the task that it continues: the one that had its name, else the one with its id.
/// Idle tasks stay in the Store; only those about to be needed again are kept here.
class TaskFinder {
 public:
  TaskFinder(Store& store, const Host& host) : store_(store), host_(host) {}

  /// Nothing if neither a row nor a task is there. What is returned is no longer kept.
  std::optional<Found> find(TaskRef ref, Instant now);

  void keep(std::shared_ptr<const Task> task, Progress progress);

  /// Has the Store read ahead for the errands.
  void prefetch(std::span<const Errand> errands);

  void forget(TaskId id) { kept_.erase(id); }
  void forget_all() { kept_.clear(); }

 private:
  struct Kept {
    std::shared_ptr<const Task> task;
    Progress progress;
  };

  std::optional<Found> from_row(TaskId id, Instant now);
  Found from_progress(Progress progress, Instant now);
  std::optional<Found> continue_by_name(const std::shared_ptr<Task>& task, std::optional<Progress>& by_id,
                                        Instant now);
  bool must_keep_its_task(const Task& task, const Progress& by_id, const Progress& by_name);
  bool name_has_moved(const Footing& footing);
  bool continues_by_id(const Task& task, const Footing& footing, Instant now);

  Store& store_;
  const Host& host_;
  boost::unordered_flat_map<TaskId, Kept> kept_;
};

}  // namespace tickd
