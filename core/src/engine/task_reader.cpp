#include "tickd/engine/task_reader.hpp"

#include <set>

#include <fmt/core.h>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kLongestChain = 1000;

std::string action_problem(const Task& task, const Host& host) {
  const auto* handler = std::get_if<HandlerCall>(&task.action);
  if (handler == nullptr) {
    return !host.handlers || task.is_heartbeat() ? ""
                                                 : "handler: the program that serves this database runs only "
                                                   "handlers, not command, argv or url";
  }
  if (!host.handlers) {
    return fmt::format("handler: the tickd daemon has no handlers; {} needs the program that registers it",
                       quote(handler->name));
  }
  if (std::ranges::count(*host.handlers, handler->name) > 0) return "";
  const std::vector<std::string_view> known(host.handlers->begin(), host.handlers->end());
  return fmt::format("handler: none called {} is registered{}", quote(handler->name),
                     did_you_mean(handler->name, known));
}

/// A disabled row ends a chain, and so breaks a cycle.
std::string leader_of(const TaskRow& row) {
  try {
    if (!trim(row[Column::enabled]).empty() && !parse_boolean(row[Column::enabled])) return "";
  } catch (const InvalidValue&) {
    return "";
  }
  return std::string(trim(row[Column::after_task]));
}

std::string chain_problem(const Task& task, std::string leader, RowSource& rows) {
  if (!rows.row_named(leader)) return "after_task: there is no task called " + quote(leader);
  const std::string first = leader;
  for (std::set<std::string> met; !leader.empty() && met.insert(leader).second;) {
    if (leader == task.name)
      return fmt::format("after_task: {} leads back to this task, a cycle", quote(first));
    if (met.size() > kLongestChain)
      return fmt::format("after_task: the chain is over {} steps long", kLongestChain);
    const std::optional<TaskId> id = rows.row_named(leader);
    leader = id ? leader_of(*rows.row(*id)) : "";
  }
  return "";
}

/// These do not stop the task: a backup should run even if no one can be told of its failure.
std::string warning_for(const Task& task, const Host& host, RowSource& rows) {
  if (!task.on_failure.empty() && !rows.row_named(task.on_failure)) {
    return fmt::format("on_failure: there is no task called {}, so no alert can be sent",
                       quote(task.on_failure));
  }
  if (task.mailto.empty() || host.can_mail) return "";
  return host.handlers ? "mailto: only the tickd daemon sends mail"
                       : "mailto: there is no sendmail program, so no mail can be sent; install a mail "
                         "server or msmtp-mta";
}

}  // namespace

Task read_task(const TaskRow& row, const Host& host, RowSource& rows) {
  Task task = parse_task(row, host.default_zone);
  if (task.on_failure.empty() && !host.on_failure.empty()) task.on_failure = host.on_failure;
  if (!task.error.empty()) return task;
  task.error = action_problem(task, host);
  if (const auto* after = task.schedule.as<Schedule::After>(); after != nullptr && task.error.empty()) {
    task.error = chain_problem(task, after->task, rows);
  }
  if (task.enabled) task.warning = warning_for(task, host, rows);
  return task;
}

}  // namespace tickd
