#include <unistd.h>

#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "files/crontab_writer.hpp"
#include "files/task_json.hpp"
#include "process/launch_plan.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

using Visit = std::function<void(const TaskView&)>;
using ForEach = std::function<void(const Visit&)>;

void export_json(const ForEach& for_each, Remarks& remarks) {
  JsonArrayPrinter array;
  for_each([&](const TaskView& view) { append_task_json(array.next(), view, remarks); });
  array.finish();
}

void export_crontab(const ForEach& for_each, std::optional<bool> system, Remarks& remarks) {
  bool has_accounts = false;
  for_each([&](const TaskView& view) { has_accounts |= !view.task.context.run_as.empty(); });
  if (has_accounts && system == false)
    throw Error("some tasks have run_as, and would lose their account; leave out --system=false");
  std::optional<std::string> own_account;
  if (system.value_or(has_accounts)) {
    own_account = look_up_account(std::to_string(geteuid())).value_or(Account{.name = "nobody"}).name;
    remarks.push_back(
        {Remark::Kind::note, "",
         fmt::format("this is a system crontab, for /etc/cron.d; tasks with no run_as are given to {}",
                     *own_account)});
  }
  CrontabWriter writer(own_account, remarks);
  for_each([&](const TaskView& view) {
    std::string lines;
    writer.append(lines, view);
    fmt::print("{}", lines);
  });
}

int export_tasks(const Invocation& invocation) {
  static constexpr std::array<std::string_view, 2> kFormats{"json", "crontab"};
  const bool as_crontab =
      invocation.parsed("format", [](std::string_view text) { return parse_keyword(text, kFormats); }) == 1;
  if (as_crontab && invocation.wants_json()) throw UsageError("give --json or --format crontab, not both");
  Catalog catalog(invocation.settings);
  const bool is_all = invocation.arguments.empty() && !invocation.flag("tag");
  const ForEach for_each = [&](const Visit& visit) {
    if (is_all) {
      catalog.for_each(visit);
    } else {
      for (const TaskId id : select_tasks(catalog, selection_of(invocation, false))) visit(catalog.view(id));
    }
  };
  Remarks remarks;
  as_crontab ? export_crontab(for_each, invocation.choice("system"), remarks)
             : export_json(for_each, remarks);
  return tell_remarks(remarks);
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Print the tasks as JSON for apply, or as a crontab",
          .example = "tickd export --format crontab > tasks.crontab",
          .arguments = kSomeTasks,
          .flags = {{.name = "format", .value_name = "json|crontab", .help = "(default: json)"},
                    {.name = "system",
                     .help = "Give a crontab an account column (default: if any task has run_as)"},
                    tag_flag(),
                    json_flag()},
          .run = export_tasks};
}

}  // namespace tickd
