#pragma once

#include "ops/catalog.hpp"
#include "ops/task_set.hpp"
#include "ops/words.hpp"
#include "tickd/json_writer.hpp"

// The JSON that commands print. docs/commands.md documents it: add keys, and change none.
namespace tickd {

/// How many coming times a task is shown with.
inline constexpr std::size_t kTimesShown = 3;

/// One object, which `add_members` fills.
std::string json_object(const std::function<void(JsonObject&)>& add_members);

/// One column, as its own JSON type if the row is valid.
void add_column(JsonObject& object, Column column, const TaskView& view);

/// The columns, `state`, `next_at` and `error`.
void add_task(JsonObject& object, const TaskView& view);
/// As `add_task`, with `schedule` in words, its `next` times, its `pause` and `last_success`.
void add_task_in_full(JsonObject& object, Catalog& catalog, const TaskView& view, const LocalTime& time);
void add_remarks(JsonObject& object, const Remarks& remarks);
void add_run(JsonObject& object, const RunRecord& record);
void add_run_with_output(JsonObject& object, const RunRecord& record, std::string_view output);
void add_pause(JsonObject& object, const Pause& pause);

void add_times(JsonObject& object, std::string_view key, const std::vector<Instant>& times);
void add_texts(JsonObject& object, std::string_view key, const std::vector<std::string>& texts);

/// Appends an array with an object for each item, which `add_members(object, item)` fills.
template <class Items, class AddMembers>
void append_objects(std::string& out, const Items& items, AddMembers add_members) {
  out += '[';
  for (const auto& item : items) {
    if (out.back() != '[') out += ',';
    JsonObject object(out);  // NOLINT(misc-const-correctness): `add_members` changes it.
    add_members(object, item);
  }
  out += ']';
}

}  // namespace tickd
