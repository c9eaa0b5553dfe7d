#include "files/crontab_writer.hpp"

#include <utility>

#include <fmt/format.h>

#include "files/crontab_syntax.hpp"
#include "ops/words.hpp"
#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// What holds in a crontab that does not set these.
const std::map<std::string, std::string>& defaults() {
  static const std::map<std::string, std::string> values{{"PATH", "/usr/bin:/bin"},
                                                         {"SHELL", "/bin/sh"},
                                                         {"CRON_TZ", ""},
                                                         {"MAILTO", ""},
                                                         {"RANDOM_DELAY", "0"}};
  return values;
}

bool has_line_break(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

std::string fields_for(Duration period) {
  if (period % 1min == 0ms && 1h % period == 0ms)
    return period == 1h ? "0 * * * *" : fmt::format("*/{} * * * *", period / 1min);
  if (period % 1h == 0ms && 24h % period == 0ms)
    return period == 24h ? "0 0 * * *" : fmt::format("0 */{} * * *", period / 1h);
  throw InvalidValue("its interval does not divide an hour or a day into whole minutes");
}

/// These throw InvalidValue for what a crontab cannot express.
std::string schedule_of(const TaskView& view) {
  const Schedule& schedule = view.task.schedule;
  if (schedule.as<Schedule::Reboot>() != nullptr) return "@reboot";
  if (const auto* interval = schedule.as<Schedule::Interval>()) return fields_for(interval->period);
  const Cron* cron = schedule.as<Cron>();
  if (cron == nullptr) throw InvalidValue("it runs " + schedule.describe());
  const std::string_view text = trim(view.row[Column::cron]);
  if (text.starts_with('@')) return lowercase(text);
  std::optional<std::string> fields = cron->plain_fields();
  if (!fields) throw InvalidValue("five plain fields cannot say " + cron->describe());
  // A simple expression stays as it was written. Debian's cron refuses a step after a single value.
  const bool is_simple =
      text.find_first_not_of("0123456789*,- ") == std::string_view::npos && split_list(text, ' ').size() == 5;
  return is_simple ? std::string(text) : std::move(*fields);
}

std::string command_of(const Task& task) {
  std::string command;
  if (const auto* shell = std::get_if<ShellCommand>(&task.action)) command = trim(shell->text);
  if (const auto* program = std::get_if<Program>(&task.action)) command = shell_line(program->argv);
  if (command.empty()) throw InvalidValue("it has no command");
  const std::string& folder = task.context.workdir;
  if (!folder.empty() && folder != "~")
    command = fmt::format("cd {} || exit; {}",
                          shell_word(folder.starts_with("~/") ? "." + folder.substr(1) : folder), command);
  if (has_line_break(command)) throw InvalidValue("its command has several lines");
  return command;
}

/// The reverse of `split_at_percent`.
std::string escaped(std::string_view command, std::string_view input) {
  std::string line;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char next = at + 1 < command.size() ? command[at + 1] : '%';
    if (command[at] == '%' || (command[at] == '\\' && (next == '%' || next == '\\'))) line += '\\';
    line += command[at];
  }
  if (!input.empty()) line += '%';
  for (const char c : input) {
    if (c == '%') line += '\\';
    line += c == '\n' ? '%' : c;
  }
  const std::string read_back = crontab::split_at_percent(line).input;
  if (has_line_break(line) || !read_back.starts_with(input))
    throw InvalidValue("its input has characters that cron would change");
  return line;
}

std::string assignment(const std::string& name, const std::string& value) {
  const bool needs_quotes =
      value.empty() || trim(value) != value || value.starts_with('"') || value.starts_with('\'');
  const std::string_view mark = value.find('"') == std::string::npos ? "\"" : "'";
  std::string line = fmt::format("{0}={1}{2}{1}", name, needs_quotes ? mark : "", value);
  const std::optional<crontab::Assignment> read_back = crontab::read_assignment(line);
  if (has_line_break(line) || !read_back || read_back->name != name || read_back->value != value)
    throw InvalidValue("a crontab cannot hold its variable " + name);
  return line;
}

std::map<std::string, std::string> variables_of(const TaskView& view) {
  const Task& task = view.task;
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : task.context.env) {
    if (value) variables[name] = *value;
  }
  variables["CRON_TZ"] = trim(view.row[Column::timezone]);
  variables["MAILTO"] = fmt::to_string(fmt::join(task.mailto, ","));
  variables["RANDOM_DELAY"] = std::to_string(task.policy.jitter / 1min);
  for (const auto& [name, value] : variables) assignment(name, value);
  return variables;
}

std::vector<std::string> losses_of(const TaskView& view) {
  const Task& task = view.task;
  std::vector<std::string> lost;
  for (const Column column : {Column::start_at, Column::end_at, Column::timeout, Column::retries,
                              Column::mutex, Column::on_failure}) {
    if (!trim(view.row[column]).empty()) lost.emplace_back(info(column).name);
  }
  if (task.policy.overlap != Overlap::allow) lost.emplace_back("overlap (cron starts a second copy)");
  if (task.policy.missed != Missed::skip) lost.emplace_back("missed (cron does not catch up)");
  if (task.schedule.as<Schedule::Interval>() != nullptr) lost.emplace_back("the interval's phase");
  if (!trim(view.row[Column::timezone]).empty()) lost.emplace_back("timezone, outside cronie");
  if (task.policy.jitter > 0ms) lost.emplace_back("jitter, outside cronie");
  if (!task.context.input.empty() && !task.context.input.ends_with('\n'))
    lost.emplace_back("input with no final newline");
  if (task.context.workdir.empty()) lost.emplace_back("the daemon's folder (cron starts in the home)");
  if (view.pause) lost.emplace_back("its pause");
  return lost;
}

}  // namespace

void CrontabWriter::warn(std::string& out, const TaskView& view, const std::string& text) {
  out += fmt::format("{}{}: {}\n", crontab::kOwnComment, printable(view.task.label()), printable(text));
  remarks_.push_back({Remark::Kind::warning, view.task.label(), text});
}

std::string CrontabWriter::set_variables(std::string& out, Variables wanted) {
  wanted.insert(defaults().begin(), defaults().end());
  in_force_.insert(defaults().begin(), defaults().end());
  for (const auto& [name, value] : wanted) {
    const auto [entry, is_new] = in_force_.try_emplace(name, value);
    if (is_new || std::exchange(entry->second, value) != value) out += assignment(name, value) + '\n';
  }
  std::string unset;
  for (const auto& [name, value] : in_force_) {
    if (!wanted.contains(name))
      unset += name == "HOME" ? "HOME=$(getent passwd \"$LOGNAME\" | cut -d: -f6); cd; "
                              : fmt::format("unset {}; ", name);
  }
  return unset;
}

void CrontabWriter::append(std::string& out, const TaskView& view) {
  const Task& task = view.task;
  std::string line;
  try {
    if (view.state == State::invalid || view.state == State::finished || !task.error.empty())
      throw InvalidValue(fmt::format("it is {}", to_string(view.state)));
    line = schedule_of(view) + ' ';
    if (default_account_)
      line += (task.context.run_as.empty() ? *default_account_ : task.context.run_as) + ' ';
    const std::string command = escaped(command_of(task), task.context.input);
    Variables variables = variables_of(view);
    out += '\n';
    line += set_variables(out, std::move(variables)) + command;
  } catch (const InvalidValue& error) {
    warn(out += '\n', view, std::string("left out: ") + error.what());
    return;
  }
  if (const std::vector<std::string> lost = losses_of(view); !lost.empty())
    warn(out, view, fmt::format("not expressed: {}", fmt::join(lost, "; ")));
  if (const std::string_view description = trim(view.row[Column::description]); !description.empty())
    out += fmt::format("# {}\n", printable(description));
  out += fmt::format("{}{}\n", task.enabled ? "" : "#", line);
}

}  // namespace tickd
