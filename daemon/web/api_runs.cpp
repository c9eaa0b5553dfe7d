#include <bit>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ops/orders.hpp"
#include "web/api.hpp"

namespace tickd::web {
namespace {

/// A body of texts, with only the keys that are known.
class Fields {
 public:
  Fields(const ApiCall& call, const std::vector<std::string_view>& known) : body_(call.body()) {
    for (const auto& [key, value] : body_.items()) {
      if (std::ranges::count(known, key) == 0)
        throw Refusal(422, fmt::format("there is no field {} here{}", quote(key), did_you_mean(key, known)),
                      key);
    }
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    if (!body_.contains(key) || body_[key].is_null()) return "";
    return body_[key].is_string() ? body_[key].get<std::string>() : body_[key].dump();
  }

  template <class Parse>
  auto parsed(const std::string& key, Parse parse) const -> std::optional<decltype(parse(""))> {
    try {
      return text(key).empty() ? std::nullopt : std::optional(parse(text(key)));
    } catch (const InvalidValue& error) {
      throw Refusal(422, key + ": " + error.what(), key);
    }
  }

 private:
  nlohmann::ordered_json body_;
};

/// How many bytes at the end are the start of a UTF-8 character that is not yet whole.
std::size_t unfinished_character(std::string_view text) {
  for (std::size_t length = 1; length <= std::min<std::size_t>(3, text.size()); ++length) {
    // In a character's first byte these give its length; each later byte has one.
    const int leading_ones = std::countl_one(static_cast<unsigned char>(text[text.size() - length]));
    if (leading_ones != 1) return std::cmp_greater(leading_ones, length) ? length : 0;
  }
  return 0;
}

Response pauses_response(const std::vector<Pause>& pauses, unsigned status) {
  return json_response([&](JsonObject& object) { append_objects(object.key("pauses"), pauses, add_pause); },
                       status);
}

}  // namespace

Response list_runs(ApiCall& call) {
  const std::size_t limit = call.limit();
  RunFilter filter{.failures_only = call.flag("failed"),
                   .limit = limit + 1,
                   .after = call.number("after", 0, 1, INT64_MAX)};
  if (const std::string task = call.text("task"); !task.empty()) filter.task = call.catalog.key_of(task);
  std::vector<RunRecord> records = call.catalog.records().runs(filter);
  const bool has_more = records.size() > limit;
  if (has_more) records.pop_back();
  return json_response([&](JsonObject& object) {
    append_objects(object.key("runs"), records, add_run);
    object.add("after", has_more ? std::optional(records.back().run.id) : std::nullopt);
  });
}

Response get_run(ApiCall& call) {
  const std::optional<RunRecord> record =
      call.catalog.records().find_run(as_task_id(call.subject()).value_or(0));
  if (!record) throw Refusal(404, "there is no such run in the history");
  Output output = call.catalog.records().output_of(record->run.id);
  if (!record->run.finished_at) {
    const std::string_view end =
        std::string_view(output.bytes).substr(output.cut_bytes > 0 ? output.cut_at : 0);
    output.bytes.erase(output.bytes.size() - unfinished_character(end));
  }
  return json_response([&](JsonObject& object) {
    add_run_with_output(object, *record,
                        output.text(static_cast<std::uint64_t>(call.number("seen", 0, 0, INT64_MAX))));
    object.add("seen", static_cast<std::int64_t>(output.printed()));
  });
}

Response run_task(ApiCall& call) {
  const std::optional<Instant> slot =
      Fields(call, {"slot"}).parsed("slot", [&](std::string_view text) { return call.time().parse(text); });
  const RunRecord record = run_now(call.catalog, call.catalog.find(call.subject()), slot);
  return json_response([&](JsonObject& object) { add_run(object, record); }, 202);
}

Response kill_task(ApiCall& call) {
  std::vector<RunRecord> records;
  for (const RunId id : kill_now(call.catalog, call.catalog.find_even_deleted(call.subject()))) {
    if (std::optional<RunRecord> record = call.catalog.records().find_run(id))
      records.push_back(std::move(*record));
  }
  return json_response([&](JsonObject& object) { append_objects(object.key("runs"), records, add_run); },
                       202);
}

Response pause_some(ApiCall& call) {
  const bool is_of_task = call.request.path.size() > 2;
  const Fields fields = is_of_task ? Fields(call, {"for", "until", "reason"})
                                   : Fields(call, {"for", "until", "reason", "tag", "all"});
  Selection selection{.tag = fields.text("tag"), .all = fields.parsed("all", parse_boolean).value_or(false)};
  if (is_of_task) selection.tasks = {call.subject()};
  if (!is_of_task && selection.all == !selection.tag.empty())
    throw Refusal(422, "give either tag or all", "tag");
  std::optional<Instant> until =
      fields.parsed("until", [&](std::string_view text) { return call.time().parse(text); });
  if (const std::optional<Duration> length = fields.parsed("for", parse_period)) {
    if (until) throw Refusal(422, "give for or until, not both", "for");
    until = call.catalog.now() + *length;
  }
  return pauses_response(pause_tasks(call.catalog, selection, until, fields.text("reason")), 201);
}

Response resume_task(ApiCall& call) {
  return pauses_response(resume_tasks(call.catalog, {.tasks = {call.subject()}}), 200);
}

Response delete_pause(ApiCall& call) {
  if (end_pause(call.catalog, as_task_id(call.subject()).value_or(0)).empty())
    throw Refusal(404, "no such pause is in force");
  return {.status = 204};
}

}  // namespace tickd::web
