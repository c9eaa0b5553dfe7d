#pragma once

#include "ops/catalog.hpp"
#include "ops/words.hpp"

namespace tickd {

/// The whole database at a glance.
struct Overview {
  std::array<std::size_t, kStateNames.size()> states{};
  std::vector<std::string> invalid;  ///< The first few of each.
  std::vector<std::string> stuck;
  std::vector<RunRecord> failing;  ///< Among recent failures, those that no success has followed.
};

/// It reads every row, and so needs no daemon.
Overview survey(Catalog& catalog);

/// The first few tasks of each kind that needs a person, found at once among any number from what the daemon
/// has noted.
struct Attention {
  std::vector<TaskView> failing;
  std::vector<TaskView> invalid;
  std::vector<TaskView> stuck;
};

Attention find_trouble(Catalog& catalog);

struct Verdict {
  bool healthy = false;
  std::string sentence;
};

/// With `max_age`, a task is healthy if it has succeeded that recently; without, unless its last run failed
/// or its chain stopped short of it. It never is if it is invalid, disabled or stuck, or no daemon serves it.
Verdict probe(Catalog& catalog, const TaskView& view, std::optional<Duration> max_age, const LocalTime& time);

}  // namespace tickd
