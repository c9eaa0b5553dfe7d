// `add` and `set`, whose flags are the columns.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/report.hpp"
#include "ops/editing.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

std::string flag_name(Column column) {
  std::string name(info(column).name);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string_view value_name(Column column) {
  static constexpr std::array<std::string_view, 7> kByKind{"TEXT",     "true|false", "N",         "TIME",
                                                           "DURATION", "JSON",       "NAME=VALUE"};
  switch (column) {
    case Column::cron: return "EXPR";
    case Column::timezone: return "ZONE";
    case Column::after_task:
    case Column::on_failure: return "TASK";
    case Column::workdir: return "FILE";
    case Column::headers: return "'NAME: VALUE'";
    case Column::overlap: return "skip|queue|allow|replace";
    case Column::missed: return "once|skip|all";
    default: return kByKind[static_cast<std::size_t>(info(column).kind)];
  }
}

std::vector<Flag> column_flags(bool with_name) {
  std::vector<Flag> flags;
  for (const Column column : kAllColumns) {
    if (column == Column::name && !with_name) continue;
    Flag& flag = flags.emplace_back(Flag{
        .name = flag_name(column), .value_name = value_name(column), .help = std::string(info(column).help)});
    if (info(column).kind == ValueKind::json_object) flag.help += "; repeat it, or give a JSON object";
    if (column == Column::run_at) flag.help += ": a local time, now, or as +2h";
  }
  flags.push_back({.name = "dry-run", .help = "Check it and print the schedule, but change nothing"});
  flags.push_back(json_flag());
  return flags;
}

/// The flags' pairs, laid over the object that the column holds. A whole object, or nothing, replaces it.
std::string merged_object(Column column, const std::vector<std::string>& given, std::string text) {
  const char sign = column == Column::headers ? ':' : '=';
  for (const std::string& pair : given) {
    if (trim(pair).empty() || trim(pair).starts_with('{')) {
      text = pair;
      continue;
    }
    const std::size_t at = pair.find(sign);
    auto object =
        nlohmann::ordered_json::parse(trim(text).empty() ? "{}" : text, nullptr, /*allow_exceptions=*/false);
    if (at == std::string::npos || !is_utf8(pair) || !object.is_object()) {
      throw Error(fmt::format("--{}: write {} in UTF-8, or a whole JSON object", flag_name(column),
                              value_name(column)));
    }
    object[pair.substr(0, at)] = sign == ':' ? std::string(trim(pair.substr(at + 1))) : pair.substr(at + 1);
    text = object.dump();
  }
  return text;
}

Assignments assignments_of(const Invocation& invocation, const OwnedRow& row) {
  Assignments assignments;
  for (const Column column : kAllColumns) {
    std::vector<std::string> given;
    for (const auto& [name, value] : invocation.flags) {
      if (name == flag_name(column)) given.push_back(value);
    }
    if (given.empty()) continue;
    if (std::string& folder = given.back();
        column == Column::workdir && !folder.empty() && !folder.starts_with('~'))
      folder = std::filesystem::absolute(folder).lexically_normal();
    if (column == Column::tags || column == Column::mailto) given = {fmt::to_string(fmt::join(given, ","))};
    assignments.emplace_back(column, info(column).kind == ValueKind::json_object
                                         ? merged_object(column, given, row[column])
                                         : given.back());
  }
  if (!invocation.job.empty()) {
    if (invocation.flag("command")) throw UsageError("give the command once: with --command, or after --");
    // One word is a shell line. Several have been split by the user's shell, and must not be split again.
    assignments.emplace_back(
        Column::command, invocation.job.size() == 1 ? invocation.job.front() : shell_line(invocation.job));
  }
  return assignments;
}

int save(const Invocation& invocation, Catalog& catalog, const std::optional<std::string>& task,
         Assignments assignments) {
  const LocalTime time = invocation.local_time();
  const bool dry_run = invocation.has("dry-run");
  const Edited edited =
      edit_task(catalog, task, std::move(assignments), {.zone = time.zone, .dry_run = dry_run});
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      add_task_in_full(object, catalog, edited.view, time);
      object.add_boolean("changed", edited.changed);
      add_remarks(object, edited.remarks);
    });
    return 0;
  }
  std::string_view verb = task ? "Updated" : "Added";
  if (dry_run) verb = task ? "Would update" : "Would add";
  const TaskId id = edited.view.task.id;
  say(fmt::format("{} {}{}.", edited.changed ? verb : "No change to", edited.view.task.label(),
                  id != 0 ? fmt::format(" (TIMER_{})", id) : ""),
      Colour::bold);
  print_outlook(catalog, edited.view, time);
  tell_remarks(edited.remarks);
  tell_if_unserved(catalog);
  return 0;
}

int add(const Invocation& invocation) {
  if (trim(invocation.arguments.front()).empty()) throw Error("name: it is empty");
  Catalog catalog(invocation.settings);
  Assignments assignments = assignments_of(invocation, {});
  assignments.emplace_back(Column::name, invocation.arguments.front());
  return save(invocation, catalog, std::nullopt, std::move(assignments));
}

int set(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  Assignments assignments = assignments_of(invocation, catalog.find(invocation.arguments.front()).row);
  if (assignments.empty())
    throw UsageError("set needs something to change, such as --timeout 1h; an empty value clears a column");
  return save(invocation, catalog, invocation.arguments.front(), std::move(assignments));
}

}  // namespace

Command add_command() {
  return {.name = "add",
          .summary = "Add a task",
          .example =
              "tickd add dump --cron '30 2 * * *' --timezone Europe/Berlin --timeout 3h -- 'pg_dump shop > "
              "shop.sql'",
          .arguments = {.name = "NAME", .least = 1, .most = 1, .then_job = true},
          .flags = column_flags(false),
          .run = add};
}

Command set_command() {
  return {.name = "set",
          .summary = "Change some of a task's columns; an empty value clears one",
          .example = "tickd set dump --interval 6h --timeout ''",
          .arguments = {.name = "TASK", .least = 1, .most = 1, .then_job = true},
          .flags = column_flags(true),
          .run = set};
}

}  // namespace tickd
