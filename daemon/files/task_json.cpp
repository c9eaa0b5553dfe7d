#include "files/task_json.hpp"

#include <unordered_set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ops/json_forms.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kShape =
    R"(must hold an array of tasks, such as [{"name": "a", "cron": "@daily", "command": "date"}])";

/// An object that keeps its order looks through all its keys for each new one.
constexpr std::size_t kMostInnerKeys = 1000;

/// `list --json` prints these too, so that its output can be applied.
constexpr std::array<std::string_view, 4> kIgnoredKeys{"source", "state", "next_at", "error"};

/// Takes each entry as the parser finishes it, so that no tree of the whole file is built.
class TaskJsonReader {
 public:
  TaskJsonReader(const std::string& file_name, Remarks& remarks) : file_name_(file_name), remarks_(remarks) {}

  TaskSet read(std::string_view text) {
    try {
      if (trim(text).empty()) throw InvalidValue("is empty; write [] for no tasks");
      std::ignore = Json::parse(text, std::bind_front(&TaskJsonReader::on_event, this),
                                /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const InvalidValue& error) {
      remarks_.push_back({.place = file_name_, .text = error.what()});
    } catch (const Json::exception& error) {
      // Without the library's error id, or the text that it read last, which may hold a secret.
      const std::string_view message =
          std::string_view(error.what()).substr(std::string_view(error.what()).find(' ') + 1);
      remarks_.push_back(
          {.place = file_name_, .text = std::string(message.substr(0, message.find("; last read")))});
    }
    set_.is_blank = count_ == 0;
    return std::move(set_);
  }

 private:
  bool on_event(int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > kDeepestNesting) throw InvalidValue(fmt::format("nests deeper than {}", kDeepestNesting));
    if ((depth == 0 && event != array_start && event != array_end) ||
        (depth == 1 && event != object_start && event != object_end)) {
      throw InvalidValue(std::string(kShape));
    }
    if (depth == 2 && event == key) {
      const auto& name = parsed.get_ref<const std::string&>();
      if (std::ranges::count(keys_, name) > 0) repeated_key_ = name;
      if (keys_.size() > 2 * kColumns.size())
        throw InvalidValue(fmt::format("task {} has far more keys than there are columns", count_ + 1));
      keys_.push_back(name);
    }
    if (depth <= 2) inner_keys_ = 0;
    if (event == key && ++inner_keys_ > kMostInnerKeys)
      throw InvalidValue(fmt::format("task {} has an object with over {} keys", count_ + 1, kMostInnerKeys));
    if (depth != 1 || event != object_end) return true;
    take(parsed);
    keys_.clear();
    return false;
  }

  void take(const Json& object) {
    const auto name = object.find("name");
    const bool is_named =
        name != object.end() && name->is_string() && !name->get_ref<const std::string&>().empty();
    TaskSet::Entry entry{.place = fmt::format("{}: task {}", file_name_, ++count_)};
    if (is_named) entry.place += fmt::format(" ({})", name->get_ref<const std::string&>());
    try {
      if (const std::string key = std::exchange(repeated_key_, {}); !key.empty())
        throw InvalidValue(key + " is set twice");
      fill(entry, object);
      if (is_named && !names_.emplace(entry[Column::name]).second)
        throw InvalidValue("an earlier task has the same name");
      set_.entries.push_back(std::move(entry));
    } catch (const InvalidValue& error) {
      remarks_.push_back({.place = entry.place, .text = error.what()});
    }
  }

  static void fill(TaskSet::Entry& entry, const Json& object) {
    entry.values.reserve(object.size());
    for (const auto& [key, value] : object.items()) {
      if (key == "id" || std::ranges::count(kIgnoredKeys, key) > 0) continue;
      const Column column = column_named(key);
      if (std::string text = column_text(column, value); !text.empty())
        entry.values.emplace_back(column, std::move(text));
    }
    if (!entry[Column::name].empty()) return;
    const auto id = object.find("id");
    if (id == object.end() || !id->is_number_integer() || *id == 0)
      throw InvalidValue("has no name, by which it could be found again");
    entry.id = id->get<TaskId>();
  }

  const std::string& file_name_;
  Remarks& remarks_;
  TaskSet set_;
  std::size_t count_ = 0;
  std::vector<std::string> keys_;
  std::size_t inner_keys_ = 0;
  std::string repeated_key_;
  std::unordered_set<std::string> names_;
};

}  // namespace

std::string column_text(Column column, const Json& value) {
  const ValueKind kind = info(column).kind;
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean() && kind == ValueKind::boolean) return value.get<bool>() ? "1" : "0";
  if (value.is_array() && (column == Column::tags || column == Column::mailto) &&
      std::ranges::all_of(value, &Json::is_string)) {
    return fmt::to_string(fmt::join(value.get<std::vector<std::string>>(), ","));
  }
  if (value.is_number_float() && kind == ValueKind::integer) return fmt::to_string(value.get<double>());
  if (value.is_number() || kind == ValueKind::json_array || kind == ValueKind::json_object ||
      column == Column::input)
    return value.dump();
  throw InvalidValue(fmt::format("{}: must be a string{}", info(column).name,
                                 column == Column::command ? "; a list of words goes in argv" : ""));
}

TaskSet read_task_json(std::string_view text, const std::string& file_name, Remarks& remarks) {
  return TaskJsonReader(file_name, remarks).read(text);
}

void append_task_json(std::string& out, const TaskView& view, Remarks& remarks) {
  JsonObject object(out);
  if (view.row[Column::name].empty()) object.add("id", view.row.id);
  for (const Column column : kAllColumns) {
    const std::string& value = view.row[column];
    if (column == Column::source || value.empty() || (column == Column::enabled && view.task.enabled))
      continue;
    add_column(object, column, view);
    if (is_utf8(value)) continue;
    remarks.push_back(
        {.place = view.task.label(),
         .text = fmt::format("{} is not UTF-8, so JSON cannot hold it; tickd backup keeps every byte",
                             info(column).name)});
  }
}

}  // namespace tickd
