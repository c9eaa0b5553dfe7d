#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/workspace.hpp"

namespace tickd {

/// The decisions of one step. They are committed together, and only then do those that won take effect.
class Batch {
 public:
  explicit Batch(Workspace& workspace) : workspace_(workspace) {}

  /// Reads a task and decides all that is due for it.
  void add(const Errand& errand);

  /// Only records the news of a task's jobs, without reading its row.
  void add_settlement(const Errand& errand, bool rows_are_readable);

  /// Commits, acts, and empties the batch. Returns the number of runs that finished.
  std::size_t commit_and_act();

  /// After a StoreError: gives back what the decisions took, and empties the batch.
  void abandon();

 private:
  struct Item {
    enum class Kind : std::uint8_t { full, settlement, standing_aside };

    Errand errand;
    Kind kind = Kind::full;
    std::shared_ptr<const Task> task;
    std::optional<TaskId> former_id;
    std::string former_name;  // Only if it may have followers.
    Decision decision;
    std::size_t places_taken = 0;
    std::shared_ptr<const Task> last_row;  // If the row went while a job ran.

    [[nodiscard]] const Task* known_row() const { return task ? task.get() : last_row.get(); }
  };

  bool enter(const Errand& errand, const Found& found);
  bool leave_alone(const Errand& errand, const Found& found);
  void nudge_others(TaskId id, bool is_settlement, Decision& decision) const;
  Situation situation_with_jobs(TaskId id, const Progress& progress);
  Situation situation_for(const Errand& errand, const Found& found);
  Capacity capacity_for(const Errand& errand, const Found& found);
  [[nodiscard]] bool is_start(const Run& run) const;
  [[nodiscard]] bool has_new_error(const Task& task) const;
  void give_back(const Item& item);
  void act(Item& item);
  void report_row(const Item& item, Subject subject);
  void act_on_runs(Item& item, Subject subject);
  void revisit_followers(Item& item);
  void start_job(const Item& item, Subject subject, const Run& run);
  void look_ahead(Item& item);
  void clear();

  Workspace& workspace_;
  std::vector<Item> items_;
  boost::unordered_flat_set<TaskKey> stored_tasks_;  // One decision for each task: a second would lose.
  boost::unordered_flat_set<TaskId> new_rows_;
  std::size_t input_bytes_ = 0;
  std::vector<JobReport> reports_;
  std::vector<Instant> history_;
};

}  // namespace tickd
