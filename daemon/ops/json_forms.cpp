#include "ops/json_forms.hpp"

#include "tickd/text.hpp"

namespace tickd {
namespace {

bool holds_valid_json(Column column, const TaskView& view) {
  const ValueKind kind = info(column).kind;
  return (kind == ValueKind::json_array || kind == ValueKind::json_object) && view.task.error.empty() &&
         (column != Column::headers || std::holds_alternative<HttpCall>(view.task.action));
}

}  // namespace

std::string json_object(const std::function<void(JsonObject&)>& add_members) {
  std::string out;
  {
    JsonObject object(out);
    add_members(object);
  }
  return out;
}

void add_column(JsonObject& object, Column column, const TaskView& view) {
  const std::string_view name = info(column).name;
  std::string_view text = trim(view.row[column]);
  if (column == Column::enabled) {
    object.add_boolean(name, view.task.enabled);
  } else if (!text.empty() && column == Column::retries && view.task.error.empty()) {
    object.add(name, view.task.policy.retries);
  } else if (!text.empty() && holds_valid_json(column, view)) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    object.key(name) += text;
  } else {
    object.add(name, view.row[column]);
  }
}

void add_task(JsonObject& object, const TaskView& view) {
  object.add("id", view.row.id);
  for (const Column column : kAllColumns) add_column(object, column, view);
  object.add("state", to_string(view.state));
  object.add("next_at", view.next_at);
  object.add("error", view.task.error);
}

void add_task_in_full(JsonObject& object, Catalog& catalog, const TaskView& view, const LocalTime& time) {
  add_task(object, view);
  object.add("schedule", view.task.error.empty() ? describe_schedule(view.task, time) : "");
  add_times(object, "next", catalog.coming_starts(view, kTimesShown));
  object.key("pause") +=
      view.pause ? json_object([&](JsonObject& pause) { add_pause(pause, *view.pause); }) : "null";
  object.add("last_success", view.progress.last_success);
}

void add_remarks(JsonObject& object, const Remarks& remarks) {
  append_objects(object.key("remarks"), remarks, [](JsonObject& one, const Remark& remark) {
    one.add("level", kRemarkKinds[static_cast<std::size_t>(remark.kind)]);
    one.add("place", remark.place);
    one.add("message", remark.text);
  });
}

void add_run(JsonObject& object, const RunRecord& record) {
  const Run& run = record.run;
  object.add("id", run.id);
  object.add("task_id", record.task_id);
  object.add("task", record.task);
  object.add("scheduled_at", run.scheduled_at);
  object.add("started_at", run.started_at);
  object.add("finished_at", run.finished_at);
  object.add("attempt", run.attempt);
  object.add("status", to_string(run.status));
  object.add("exit_code", run.exit_code);
  object.add("slots", run.slots);
  object.add("detail", run.detail);
  object.add("origin", to_string(run.origin));
  object.add("node", record.node);
}

void add_run_with_output(JsonObject& object, const RunRecord& record, std::string_view output) {
  add_run(object, record);
  append_json_string(object.key("output"), output);
}

void add_pause(JsonObject& object, const Pause& pause) {
  object.add("id", pause.id);
  object.add("task", pause.task);
  object.add("task_id", pause.task_id);
  object.add("tag", pause.tag);
  object.add("reason", pause.reason);
  object.add("paused_at", pause.from);
  object.add("until", pause.until);
}

void add_times(JsonObject& object, std::string_view key, const std::vector<Instant>& times) {
  std::vector<std::string> texts;
  std::ranges::transform(times, std::back_inserter(texts), format_time);
  add_texts(object, key, texts);
}

void add_texts(JsonObject& object, std::string_view key, const std::vector<std::string>& texts) {
  std::string& out = object.key(key) += '[';
  for (const std::string& text : texts) {
    if (out.back() != '[') out += ',';
    append_json_string(out, text);
  }
  out += ']';
}

}  // namespace tickd
