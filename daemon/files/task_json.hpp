#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ops/catalog.hpp"
#include "ops/task_set.hpp"

// The task file of `apply` and `export`: a JSON array of objects, with the columns as keys.
namespace tickd {

inline constexpr int kDeepestNesting = 64;

/// As the column would hold it. Throws InvalidValue.
std::string column_text(Column column, const nlohmann::ordered_json& value);

/// Each entry that cannot be read gives an error, and is left out.
TaskSet read_task_json(std::string_view text, const std::string& file_name, Remarks& remarks);

/// One entry, with only what is set. Adds an error if a value cannot be written as it is.
void append_task_json(std::string& out, const TaskView& view, Remarks& remarks);

}  // namespace tickd
