#pragma once

#include "ops/catalog.hpp"
#include "ops/words.hpp"

namespace tickd {

struct Explanation {
  std::string_view cause;  ///< One word, for programs.
  std::string sentence;
};

/// Why a task did not run, or what became of its run.
Explanation explain(Catalog& catalog, const TaskView& view, const LocalTime& time);

}  // namespace tickd
