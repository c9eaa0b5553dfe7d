#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "files/task_json.hpp"
#include "ops/editing.hpp"
#include "ops/health.hpp"
#include "ops/paging.hpp"
#include "ops/secrets.hpp"
#include "ops/why.hpp"
#include "tickd/stable_hash.hpp"
#include "web/api.hpp"

namespace tickd::web {
namespace {

using Json = nlohmann::ordered_json;

/// What the API adds to a task's columns. They are ignored in an edit, so that a task can be sent back as it
/// came.
constexpr auto kDerivedKeys =
    std::to_array<std::string_view>({"id", "version", "state", "next_at", "error", "schedule", "next",
                                     "pause", "last_success", "stuck", "recent", "why", "remarks"});

std::string version_of(const TaskRow& row) {
  StableHash hash;
  for (const std::string_view value : row.values) hash.add(value);
  return fmt::format("{:016x}", hash.add(static_cast<std::uint64_t>(row.id)).value());
}

void add_view(JsonObject& object, const ApiCall& call, TaskView& view) {
  // Not for a reader, who could test guesses at a secret against it.
  object.add("version", call.role == Role::editor ? version_of(view.row.view()) : "");
  for (const Column column : {Column::url, Column::headers, Column::env}) {
    if (call.role != Role::editor) view.row[column] = masked(column, view.row[column]);
  }
  add_task_in_full(object, call.catalog, view, call.time());
  object.add_boolean("stuck", view.is_stuck);
}

Response task_response(const ApiCall& call, TaskView view, const Remarks& remarks, unsigned status) {
  Response response = json_response(
      [&](JsonObject& object) {
        add_view(object, call, view);
        object.add("why", explain(call.catalog, view, call.time()).sentence);
        add_remarks(object, remarks);
      },
      status);
  if (call.role == Role::editor)
    response.headers.emplace_back("ETag", '"' + version_of(view.row.view()) + '"');
  return response;
}

/// `add` writes a task's members, or returns false to leave it out.
Response page_response(const ApiCall& call, const std::function<bool(JsonObject&, TaskView&)>& add) {
  constexpr std::size_t kLargestPage = 4 * kMebibyte;
  constexpr std::size_t kMostPassedOver = 500;
  const TaskFilter filter{
      .text = call.text("q"), .tag = call.text("tag"), .state = call.parameter("state", parse_state)};
  const std::size_t limit = call.limit();
  std::string tasks;
  std::size_t taken = 0;
  std::size_t passed_over = 0;
  const std::optional<TaskId> next = page_of_tasks(
      call.catalog, filter, call.number("after", INT64_MIN, INT64_MIN, INT64_MAX), [&](TaskView& view) {
        bool is_wanted = false;
        const std::string task = json_object([&](JsonObject& object) { is_wanted = add(object, view); });
        if (is_wanted) (tasks += taken++ == 0 ? "" : ",") += task;
        return is_wanted ? taken < limit && tasks.size() < kLargestPage : ++passed_over < kMostPassedOver;
      });
  return json_response([&](JsonObject& object) {
    object.key("tasks") += '[' + tasks + ']';
    object.add("after", next);
  });
}

/// Refuses an edit that was made on another version of the row than this one.
std::function<void(const TaskRow&)> staleness_check(const ApiCall& call, const Json& body) {
  std::vector<std::string> wanted;
  if (!call.request.if_match.empty() && call.request.if_match != "*") wanted.push_back(call.request.if_match);
  if (body.contains("version")) wanted.push_back(body["version"].dump());
  return [wanted](const TaskRow& row) {
    if (std::ranges::all_of(wanted, [&](const std::string& version) {
          return version.find(version_of(row)) != std::string::npos;
        }))
      return;
    throw Refusal(412, "the task has changed since you read it; read it again", "version");
  };
}

Edited edit(const ApiCall& call, const std::optional<std::string>& task, bool dry_run) {
  const Json body = call.body();
  Assignments assignments;
  for (const auto& [key, value] : body.items()) {
    try {
      if (std::ranges::count(kDerivedKeys, key) == 0)
        assignments.emplace_back(column_named(key), column_text(column_named(key), value));
    } catch (const InvalidValue& error) {
      throw Refusal(422, error.what(), key);
    }
  }
  return edit_task(call.catalog, task, std::move(assignments),
                   {.zone = call.time().zone,
                    .dry_run = dry_run,
                    .check_first = task ? staleness_check(call, body) : nullptr});
}

void add_trouble(JsonObject& object, std::string_view key, const ApiCall& call,
                 const std::vector<TaskView>& views) {
  append_objects(object.key(key), views, [&](JsonObject& one, const TaskView& view) {
    one.add("id", view.task.id);
    one.add("name", view.task.name);
    one.add("why", explain(call.catalog, view, call.time()).sentence);
  });
}

}  // namespace

Response list_tasks(ApiCall& call) {
  constexpr std::size_t kRecentRuns = 12;
  return page_response(call, [&](JsonObject& object, TaskView& view) {
    add_view(object, call, view);
    std::vector<std::string> recent;
    for (const RunRecord& record : call.catalog.history(view, kRecentRuns))
      recent.emplace_back(to_string(record.run.status));
    add_texts(object, "recent", recent);
    return true;
  });
}

Response get_timeline(ApiCall& call) {
  constexpr std::size_t kMostEachWay = 120;
  const Duration reach = std::chrono::minutes{call.number("minutes", 60, 1, std::int64_t{366} * 24 * 60)};
  const Instant now = call.catalog.now();
  return page_response(call, [&](JsonObject& object, TaskView& view) {
    const bool is_coming = view.next_at && *view.next_at <= now + reach;
    std::vector<Instant> coming = call.catalog.coming_starts(view, is_coming ? kMostEachWay : 0);
    std::erase_if(coming, [&](Instant start) { return start > now + reach; });
    const std::optional<RunRecord> last = call.catalog.last_run(view);
    if (coming.empty() && view.progress.open.empty() && (!last || last->run.finished_at < now - reach))
      return false;
    std::vector<RunRecord> runs = call.catalog.history(view, kMostEachWay);
    std::erase_if(
        runs, [&](const RunRecord& record) { return record.run.finished_at.value_or(now) < now - reach; });
    object.add("id", view.task.id);
    object.add("name", view.task.name);
    append_objects(object.key("runs"), runs, add_run);
    add_times(object, "next", coming);
    return true;
  });
}

Response get_task(ApiCall& call) {
  TaskView view = call.catalog.find(call.subject());
  Remarks remarks;
  review_task(view.task, view.row.view(), view.task.label(), call.catalog.now(), remarks);
  return task_response(call, std::move(view), remarks, 200);
}

Response create_task(ApiCall& call) {
  const bool dry_run = call.flag("dry_run");
  const Edited edited = edit(call, std::nullopt, dry_run);
  Response response = task_response(call, edited.view, edited.remarks, dry_run ? 200 : 201);
  if (!dry_run) response.headers.emplace_back("Location", fmt::format("tasks/{}", edited.view.task.id));
  return response;
}

Response change_task(ApiCall& call) {
  const bool dry_run = call.flag("dry_run");
  const Edited edited = edit(call, call.subject(), dry_run);
  return task_response(call, dry_run ? edited.view : call.catalog.view(edited.view.task.id), edited.remarks,
                       200);
}

Response delete_task(ApiCall& call) {
  remove_tasks(call.catalog, {.tasks = {call.subject()}}, staleness_check(call, call.body()));
  return {.status = 204};
}

Response list_columns(ApiCall& /*call*/) {
  static constexpr std::array<std::string_view, 7> kKinds{"text",     "boolean", "integer", "time",
                                                          "duration", "array",   "object"};
  static constexpr std::array<std::string_view, 3> kRoles{"other", "schedule", "action"};
  return json_response([](JsonObject& object) {
    append_objects(object.key("columns"), kColumns, [](JsonObject& one, const ColumnInfo& column) {
      one.add("name", column.name);
      one.add("help", column.help);
      one.add("kind", kKinds[static_cast<std::size_t>(column.kind)]);
      one.add("role", kRoles[static_cast<std::size_t>(column.role)]);
    });
  });
}

Response get_status(ApiCall& call) {
  const Attention attention = find_trouble(call.catalog);
  const Tally tally = call.catalog.records().tally();
  return json_response([&](JsonObject& object) {
    object.add("version", TICKD_VERSION);
    object.add("now", call.catalog.now());
    object.add_boolean("can_edit", call.role == Role::editor);
    object.add("running", tally.running);
    object.add("waiting", tally.waiting);
    add_trouble(object, "failing", call, attention.failing);
    add_trouble(object, "invalid", call, attention.invalid);
    add_trouble(object, "stuck", call, attention.stuck);
    append_objects(object.key("pauses"), call.catalog.active_pauses(), add_pause);
  });
}

}  // namespace tickd::web
