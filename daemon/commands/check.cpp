#include <fstream>

#include "cli/crontab_flags.hpp"
#include "cli/report.hpp"
#include "files/sources.hpp"
#include "files/task_json.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

struct Findings {
  std::size_t tasks = 0;
  Remarks remarks;
};

bool is_database(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string start(15, '\0');
  if (is_regular_file(path, ignored)) std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "SQLite format 3" || path.extension() == ".db";
}

void check_database(const Settings& settings, Findings& findings) {
  Catalog catalog(settings);
  ProgressLine progress("Checking");
  catalog.store().check_integrity();
  catalog.for_each([&](const TaskView& view) {
    const std::size_t first = findings.remarks.size();
    review_task(view.task, view.row.view(), view.task.label(), catalog.now(), findings.remarks);
    // A disabled row stops nothing.
    for (Remark& remark : std::span(findings.remarks).subspan(first))
      remark.kind = view.task.enabled ? remark.kind : Remark::Kind::warning;
    progress.show(++findings.tasks, 0);
  });
}

void check_text_file(const Invocation& invocation, const std::string& path, Findings& findings) {
  const std::optional<std::string> text = read_input(path, findings.remarks);
  if (!text) return;
  const std::string_view start = trim(*text).substr(0, 1);
  const bool is_json = path.ends_with(".json") || start == "[" || start == "{" || start == "/";
  const TaskSet set = is_json ? read_task_json(*text, path, findings.remarks)
                              : read_crontab_at(path, *text, crontab_options(invocation), findings.remarks);
  review_alone(set, {.default_zone = invocation.settings.zone(), .runs_anything = true}, current_instant(),
               findings.remarks);
  findings.tasks += set.entries.size();
}

int check(const Invocation& invocation) {
  Findings findings;
  if (invocation.arguments.empty()) check_database(invocation.settings, findings);
  for (const std::string& path : invocation.arguments) {
    if (is_url(path) || is_database(path)) {
      Settings settings = invocation.settings;
      settings.db = path;
      check_database(settings, findings);
      continue;
    }
    for (const std::string& file : crontabs_at(path, invocation.settings.dialect, findings.remarks))
      check_text_file(invocation, file, findings);
  }
  const std::size_t errors = count_errors(findings.remarks);
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add_boolean("ok", errors == 0);
      object.add("tasks", static_cast<std::int64_t>(findings.tasks));
      add_remarks(object, findings.remarks);
    });
  } else {
    tell_remarks(findings.remarks);
    errors > 0 ? say(count_of(errors, "error") + '.', Colour::red)
               : say(count_of(findings.tasks, "task") + ", no errors.", Colour::green);
  }
  return errors > 0 ? 1 : 0;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Find the mistakes in a database, a JSON file or a crontab",
          .example = "tickd check tasks.json",
          .arguments = {.name = "FILE", .most = Arguments::kAny},
          .flags = {system_flag(), json_flag()},
          .settings = {"db", "dialect"},
          .run = check};
}

}  // namespace tickd
