#include "process/launch_plan.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/process_tree.hpp"
#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::string_view kCleanPath = "/usr/local/bin:/usr/bin:/bin";

/// The job's own variables. One with no value hides the daemon's.
using Overrides = std::map<std::string, std::optional<std::string>, std::less<>>;

bool is_for_the_daemon(std::string_view variable) {
  return variable.starts_with("TICKD_") || variable.starts_with("NOTIFY_SOCKET=") ||
         variable.starts_with("WATCHDOG_") || variable.starts_with("LISTEN_");
}

Account find_account(const std::string& name) {
  std::optional<Account> account = look_up_account(name);
  if (!account) throw Error(fmt::format("there is no account {}", quote(name)));
  return std::move(*account);
}

/// Nothing if the job runs as the daemon does.
std::optional<Account> account_for(const JobContext& context) {
  if (context.run_as.empty()) return std::nullopt;
  Account account = find_account(context.run_as);
  if (geteuid() == 0) return account;
  if (account.user == geteuid()) return std::nullopt;
  throw Error(fmt::format("run_as {} needs a daemon that runs as root", account.name));
}

Overrides own_variables(const Job& job, const std::optional<Account>& account) {
  Overrides own;
  if (account) {
    own = {{"HOME", account->home},
           {"USER", account->name},
           {"LOGNAME", account->name},
           {"SHELL", "/bin/sh"},
           {"PATH", std::string(kCleanPath)}};
  }
  for (const auto& [name, value] : job.task->context.env) own[name] = value;
  own["TICKD_TASK_ID"] = std::to_string(job.task->id);
  own["TICKD_TASK"] = job.task->name;
  own["TICKD_RUN_ID"] = std::to_string(job.run);
  own["TICKD_ATTEMPT"] = std::to_string(job.attempt);
  own["TICKD_SCHEDULED_AT"] = format_time(job.scheduled_at);
  own[std::string(kRunKeyVariable)] = run_key(job);
  return own;
}

void set_environment(LaunchPlan& plan, const Overrides& own, const Heritage& heritage) {
  for (const auto& [name, value] : own) {
    if (value) plan.variables.push_back(name + '=' + *value);
  }
  if (plan.account) return;
  for (const std::string& variable : heritage.environment) {
    if (!own.contains(std::string_view(variable).substr(0, variable.find('='))))
      plan.inherited.push_back(variable.c_str());
  }
}

std::optional<std::string_view> value_of(const LaunchPlan& plan, std::string_view name_and_sign) {
  for (const std::string_view variable : plan.variables) {
    if (variable.starts_with(name_and_sign)) return variable.substr(name_and_sign.size());
  }
  for (const std::string_view variable : plan.inherited) {
    if (variable.starts_with(name_and_sign)) return variable.substr(name_and_sign.size());
  }
  return std::nullopt;
}

std::vector<std::string> argv_of(const Task& task) {
  if (const auto* program = std::get_if<Program>(&task.action)) return program->argv;
  std::string shell = "/bin/sh";
  for (const auto& [name, value] : task.context.env) {
    if (name == "SHELL" && value && !value->empty()) shell = *value;
  }
  return {shell, "-c", std::get<ShellCommand>(task.action).text};
}

/// By the job's PATH, where the C library would search the daemon's.
std::vector<std::string> candidates_for(const LaunchPlan& plan) {
  const std::string& program = plan.argv.front();
  if (program.find('/') != std::string::npos) return {program};
  std::vector<std::string> candidates;
  for (std::string_view path = value_of(plan, "PATH=").value_or(kCleanPath); !path.empty();) {
    const std::string_view folder = path.substr(0, path.find(':'));
    if (!folder.empty()) candidates.push_back(fmt::format("{}/{}", folder, program));
    path.remove_prefix(std::min(path.size(), folder.size() + 1));
  }
  return candidates;
}

std::string folder_for(const std::string& workdir, const LaunchPlan& plan) {
  if (workdir.empty() && plan.account) {
    // The daemon's own folder may be one that this account should not be in.
    return access(plan.account->home.c_str(), F_OK) == 0 ? plan.account->home : "/";
  }
  if (workdir != "~" && !workdir.starts_with("~/")) return workdir;
  const std::optional<std::string_view> home = value_of(plan, "HOME=");
  return (home ? std::string(*home) : find_account(std::to_string(geteuid())).home) + workdir.substr(1);
}

}  // namespace

std::optional<Account> look_up_account(const std::string& name) {
  constexpr std::size_t kBufferSize = 65536;
  std::vector<char> buffer(kBufferSize);
  passwd entry{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr && std::ranges::all_of(name, is_digit)) {
    getpwuid_r(static_cast<uid_t>(parse_integer(name, 0, UINT32_MAX)), &entry, buffer.data(), buffer.size(),
               &found);
  }
  if (found == nullptr) return std::nullopt;
  Account account{.name = entry.pw_name, .user = entry.pw_uid, .group = entry.pw_gid, .home = entry.pw_dir};
  for (int count = 0; getgrouplist(entry.pw_name, entry.pw_gid, account.groups.data(), &count) < 0;) {
    account.groups.resize(static_cast<std::size_t>(count));
  }
  return account;
}

Heritage Heritage::capture() {
  Heritage heritage;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    if (!is_for_the_daemon(*variable)) heritage.environment.emplace_back(*variable);
  }
  heritage.umask = ::umask(0);
  ::umask(heritage.umask);
  getrlimit(RLIMIT_NOFILE, &heritage.open_files);
  return heritage;
}

LaunchPlan plan_launch(const Job& job, const Heritage& heritage) {
  LaunchPlan plan{.argv = argv_of(*job.task), .account = account_for(job.task->context)};
  set_environment(plan, own_variables(job, plan.account), heritage);
  plan.candidates = candidates_for(plan);
  plan.folder = folder_for(job.task->context.workdir, plan);
  return plan;
}

std::optional<std::string> job_variable(const Job& job, const Heritage& heritage, std::string_view name) {
  const Overrides own = own_variables(job, std::nullopt);
  if (const auto found = own.find(name); found != own.end()) return found->second;
  for (const std::string_view variable : heritage.environment) {
    if (variable.starts_with(name) && variable.substr(name.size()).starts_with('='))
      return std::string(variable.substr(name.size() + 1));
  }
  return std::nullopt;
}

std::string run_key(const Job& job) {
  return fmt::format("{:016x}-{}-{}", job.database_id, job.run, job.scheduled_at.time_since_epoch().count());
}

}  // namespace tickd
