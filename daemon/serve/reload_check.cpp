#include "serve/reload_check.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "log/log.hpp"
#include "serve/handover.hpp"
#include "tickd/storage/serving.hpp"
#include "tickd/text.hpp"
#include "web/listener.hpp"
#include "web/tokens.hpp"

namespace tickd {
namespace {

constexpr const char* kServedVariable = "TICKD_RELOAD_DB";
constexpr const char* kNodeVariable = "TICKD_RELOAD_NODE";
constexpr const char* kListenVariable = "TICKD_RELOAD_LISTEN";
constexpr std::chrono::seconds kLongestCheck{30};
/// No run has this id, and its output is not logged.
constexpr RunId kCheckRun = 0;

std::string approval() {
  return fmt::format("the settings are sound (handover format {})", Handover::kFormat);
}

void check_web(const Settings& settings) {
  const web::Tokens tokens(settings);
  // The daemon that asks may have that port itself.
  const char* taken = std::getenv(kListenVariable);
  const std::string_view port = std::string_view(settings.listen).substr(settings.listen.rfind(':') + 1);
  const bool is_ours = taken != nullptr && std::string_view(taken).ends_with(fmt::format(":{}", port));
  web::Listener::try_address(is_ours ? settings.listen.substr(0, settings.listen.size() - port.size()) + '0'
                                     : settings.listen);
}

}  // namespace

void check_log_file(const Settings& settings) {
  if (is_url(settings.database())) return;
  const DatabaseFiles files(settings.database());
  std::error_code ignored;
  const std::filesystem::path log = weakly_canonical(absolute(settings.log.file, ignored), ignored);
  if (log == files.tasks || log == files.state)
    throw Error("log_file: that is the database; name another file");
}

std::string check_before_serving(const Settings& settings) {
  const std::string location = settings.database();
  if (const char* served = std::getenv(kServedVariable);
      served != nullptr && database_name(location) != served)
    throw Error("db: another database takes a restart");
  if (const char* node = std::getenv(kNodeVariable); node != nullptr && settings.node != node)
    throw Error("node: another name takes a restart");
  std::ignore = settings.zone();
  check_log_file(settings);
  const Log log(settings.log);
  if (!is_url(location))
    check_access(DatabaseFiles(location), {.allow_shared_folder = settings.allow_shared_folder,
                                           .trusted_group = settings.trusted_group});
  Database::check_usable(location);
  if (!settings.crontab.empty() && access(settings.crontab.c_str(), R_OK) != 0)
    throw Error(fmt::format("crontab: cannot read {}: {}", settings.crontab.string(), errno_text()));
  if (!settings.listen.empty()) check_web(settings);
  return approval();
}

void ReloadCheck::start(const std::string& program, const std::vector<std::string>& arguments,
                        const Settings& settings) {
  Program check{.argv = arguments};
  check.argv.front() = program;
  check.argv.insert(check.argv.begin() + 2, "--check");
  Task task;
  task.action = std::move(check);
  // Jobs do not get all of the daemon's variables, but its successor will.
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    task.context.env.push_back(
        {.name = variable.substr(0, variable.find('=')), .value = variable.substr(variable.find('=') + 1)});
  }
  task.context.env.push_back({.name = kServedVariable, .value = database_name(settings.database())});
  task.context.env.push_back({.name = kNodeVariable, .value = settings.node});
  task.context.env.push_back({.name = kListenVariable, .value = settings.listen});
  task_ = std::make_shared<Task>(std::move(task));
  is_stale_ = is_running();
  if (!is_stale_) launch();
}

void ReloadCheck::launch() {
  give_up_at_ = std::chrono::steady_clock::now() + kLongestCheck;
  processes_.start({.run = kCheckRun, .task = task_}, *this);
}

void ReloadCheck::stop_if_overdue() {
  if (give_up_at_ && std::chrono::steady_clock::now() > *give_up_at_) processes_.stop(kCheckRun);
}

void ReloadCheck::job_ended(RunId /*run*/, Outcome outcome) {
  constexpr std::size_t kLongestReason = 1000;
  give_up_at_.reset();
  std::string_view said = trim(outcome.output.bytes);
  if (said.starts_with("tickd: ")) said.remove_prefix(said.find(' ') + 1);
  if (std::exchange(is_stale_, false)) {
    launch();
  } else if (outcome.status != Status::succeeded) {
    on_verdict_(said.empty() ? "the new binary failed: " + outcome.detail
                             : std::string(said.substr(0, kLongestReason)));
  } else {
    on_verdict_(said.ends_with(approval())
                    ? std::nullopt
                    : std::optional(
                          "the new binary is not a tickd that can take over running jobs; restart instead"));
  }
}

}  // namespace tickd
