#pragma once

#include "sql/query.hpp"

namespace tickd::sql {

/// Reads rows of `tasks`. A row that is found lasts until the next is found, and a scanned one until the next
/// is scanned.
class TaskRows {
 public:
  virtual ~TaskRows() = default;

  virtual const TaskRow* find(TaskId id) = 0;
  virtual std::optional<TaskId> id_named(std::string_view name) = 0;
  virtual bool has_chains() = 0;
  virtual std::vector<Follower> followers_of(std::string_view name) = 0;

  /// In order of id. It may end after `limit`.
  virtual const TaskRow* first_from(TaskId id, std::size_t limit) = 0;
  virtual const TaskRow* next() = 0;
};

/// From rows of id and name.
inline std::vector<Follower> read_followers(Query& query) {
  std::vector<Follower> followers;
  while (query.next()) {
    Follower& follower = followers.emplace_back();
    query.into(follower.id, follower.name);
  }
  return followers;
}

}  // namespace tickd::sql
