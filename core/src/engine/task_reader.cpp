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

/// Even a row that is invalid already must be known to be in a cycle, or it would hand news round for ever.
void check_chain(Task& task, std::string leader, RowSource& rows) {
  const std::string first = quote(leader);
  const auto fail = [&](ChainFault fault, const std::string& why) {
    if (task.error.empty() || fault == ChainFault::cycle) task.chain_fault = fault;
    if (task.error.empty()) task.error = "after_task: " + why;
  };
  if (!rows.row_named(leader)) fail(ChainFault::no_leader, "there is no task called " + first);
  for (std::set<std::string> met; !leader.empty() && met.insert(leader).second;) {
    if (leader == task.name || met.size() > kLongestChain) {
      fail(ChainFault::cycle, leader == task.name
                                  ? first + " leads back to this task, a cycle"
                                  : fmt::format("the chain is over {} steps long", kLongestChain));
      return;
    }
    const std::optional<TaskId> id = rows.row_named(leader);
    leader = id ? leader_of(*rows.row(*id)) : "";
  }
}

/// These do not stop the task: a backup should run even if no one can be told of its failure.
std::string warning_for(const Task& task, const Host& host) {
  if (task.lacks_alert_task) {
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
  Task task = parse_task(row, host.default_zone, rows.seed());
  if (task.on_failure.empty() && !host.on_failure.empty()) task.on_failure = host.on_failure;
  if (task.error.empty() && !host.runs_anything) task.error = action_problem(task, host);
  if (task.error.empty() && host.is_cluster && task.node.empty() &&
      task.schedule.as<Schedule::Reboot>() != nullptr)
    task.error = "node: in a cluster, @reboot needs the name of the node whose boot it means";
  if (const std::string_view leader = trim(row[Column::after_task]); !leader.empty())
    check_chain(task, std::string(leader), rows);
  task.lacks_alert_task = !task.on_failure.empty() && !rows.row_named(task.on_failure);
  if (task.enabled && task.error.empty()) task.warning = warning_for(task, host);
  return task;
}

}  // namespace tickd
