#pragma once

#include "sql/state_reader.hpp"
#include "sql/task_rows.hpp"

namespace tickd::sql {

/// As `Store::scan`, over the two halves of a database.
std::optional<TaskId> scan_both(TaskRows& rows, StateReader& state, TaskId from, std::size_t limit,
                                const std::function<void(const Scanned&)>& visit);

/// The reading half of a Database, or of a kind of one.
template <class Base>
class SqlDatabase : public Base {
 public:
  const TaskRow* row(TaskId id) final { return rows().find(id); }
  std::optional<TaskId> row_named(std::string_view name) final { return rows().id_named(name); }
  bool has_chains() final { return rows().has_chains(); }
  std::vector<Follower> followers_of(std::string_view name) final { return rows().followers_of(name); }

  std::optional<TaskId> scan(TaskId from, std::size_t limit,
                             const std::function<void(const Scanned&)>& visit) final {
    return scan_both(rows(), state(), from, limit, visit);
  }

  std::optional<Progress> progress_by_key(TaskKey key) override { return state().by_key(key); }
  std::optional<Progress> progress_by_id(TaskId id) override { return state().by_id(id); }
  std::optional<Progress> progress_by_name(std::string_view name) override { return state().by_name(name); }
  std::vector<TaskKey> tasks_running_on(std::string_view node) final {
    return state().tasks_running_on(node);
  }
  std::vector<TaskKey> tasks_adrift() final { return state().tasks_adrift(); }
  std::vector<Instant> claimed_slots(const Progress& progress) final {
    return state().claimed_slots(progress);
  }

  std::optional<std::string> mutex_owner(std::string_view mutex) final {
    const auto holder = state().mutex_holder(mutex);
    return holder ? std::optional(holder->owner) : std::nullopt;
  }

  std::optional<Run> run(RunId id) final {
    auto record = this->records().find_run(id);
    if (!record) return std::nullopt;
    record->run.output = this->records().output_of(id);
    return std::move(record->run);
  }

 private:
  virtual TaskRows& rows() = 0;
  virtual StateReader& state() = 0;
};

}  // namespace tickd::sql
