#pragma once

#include <cstdint>

namespace tickd {

/// The `id` of a row in `tasks`.
using TaskId = std::int64_t;

/// Names a task for life, while its row's id and name may change. 0 until the task is first stored.
using TaskKey = std::int64_t;

/// 0 until the run is first stored.
using RunId = std::int64_t;

/// A row, and the task that it last stood for if that is known.
struct TaskRef {
  TaskId id = 0;
  TaskKey key = 0;
};

}  // namespace tickd
