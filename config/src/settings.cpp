#include "tickd/config/settings.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "config_file.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

namespace fs = std::filesystem;
using Text = std::string_view;

constexpr const char* kSystemConfig = "/etc/tickd/tickd.json";

constexpr std::array<Text, 2> kFormats{"text", "json"};

constexpr std::array<Text, 2> kDialects{"cron", "supercronic"};

std::size_t count(Text text, std::int64_t min, std::int64_t max) {
  return static_cast<std::size_t>(parse_integer(text, min, max));
}

Level level(Text text) {
  return equal_ignoring_case(trim(text), "warn") ? Level::warning
                                                 : static_cast<Level>(parse_keyword(text, kLevelNames));
}

std::string node_name(Text text) {
  constexpr std::size_t kLongest = 253;
  text = trim(text);
  const auto is_plain = [](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; };
  if (text.size() > kLongest || !std::ranges::all_of(text, is_plain))
    throw InvalidValue(quote(text) + " is not a name of letters, digits, dots, dashes and underscores");
  return std::string(text);
}

/// It is renewed each second, and a node stops its jobs 2 s before its end.
Duration lease(Text text) {
  const Duration length = parse_period(text);
  if (length < std::chrono::seconds{4} || length > std::chrono::hours{24})
    throw InvalidValue(quote(text) + " is outside 4s to 24h");
  return length;
}

/// Bytes, or a whole number of KiB, MiB or GiB, however the unit is spelt.
std::size_t size(Text text, std::size_t min, std::size_t max) {
  static constexpr std::array<Text, 11> kUnits{"", "b", "k", "kb", "kib", "m", "mb", "mib", "g", "gb", "gib"};
  text = trim(text);
  const Text digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto* const unit = std::ranges::find(kUnits, lowercase(trim(text.substr(digits.size()))));
  if (digits.empty() || unit == kUnits.end())
    throw InvalidValue(quote(text) + " is not a size such as 64KiB or 10MiB");
  const std::size_t bytes = count(digits, 0, std::int64_t{1} << 33U)
                            << (10U * static_cast<unsigned>((unit - kUnits.begin() + 1) / 3));
  if (bytes < min || bytes > max)
    throw InvalidValue(fmt::format("{} is outside {} to {} bytes", quote(text), min, max));
  return bytes;
}

constexpr auto kSettings = std::to_array<SettingInfo>({
    {"db", "FILE", "",
     "The task file or a postgresql:// URL (default: tickd/tasks.db in the XDG data folder)",
     [](Settings& s, Text v) { s.db = v; }},
    {"node", "NAME", "", "This node's name in a cluster (default: the host's)",
     [](Settings& s, Text v) { s.node = node_name(v); }},
    {"labels", "LABEL,...", "", "Other names by which tasks can be pinned to this node",
     [](Settings& s, Text v) { s.labels = trim(v); }},
    {"lease", "DURATION", "8s", "How long a node may be out of touch before the others take over",
     [](Settings& s, Text v) { s.lease = lease(v); }},
    {"timezone", "ZONE", "", "IANA zone for tasks that name none (default: the system's)",
     [](Settings& s, Text v) { s.timezone = Zone::named(v); }},
    {"max_running", "N", "256", "Jobs that may run at once",
     [](Settings& s, Text v) { s.max_running = count(v, 1, 100'000); }},
    {"on_failure", "TASK", "", "The task to run when one with no on_failure of its own fails",
     [](Settings& s, Text v) { s.on_failure = trim(v); }},
    {"shutdown_timeout", "DURATION", "60s", "How long a stop waits for running jobs",
     [](Settings& s, Text v) { s.shutdown_timeout = parse_duration(v); }},
    {"poll_interval", "DURATION", "500ms", "How often to look for edits that raised no file event",
     [](Settings& s, Text v) { s.poll_interval = parse_period(v); }},
    {"allow_shared_folder", "", "false", "Serve a file or folder that everyone can write",
     [](Settings& s, Text v) { s.allow_shared_folder = parse_boolean(v); }},
    {"trusted_group", "GROUP", "", "Group that may write the files of a daemon run as root",
     [](Settings& s, Text v) { s.trusted_group = trim(v); }},
    {"crontab", "FILE", "", "Keep the table in step with this crontab, or folder of them",
     [](Settings& s, Text v) { s.crontab = v; }},
    {"dialect", "cron|supercronic", "cron", "Whose rules a crontab follows",
     [](Settings& s, Text v) { s.dialect = static_cast<CrontabDialect>(parse_keyword(v, kDialects)); }},
    {"listen", "HOST:PORT", "", "Serve the web page, the API and metrics here",
     [](Settings& s, Text v) { s.listen = trim(v); }},
    {"token_file", "FILE", "",
     "Where the API's token is kept, unless TICKD_TOKEN is set (default: beside the database)",
     [](Settings& s, Text v) { s.token_file = v; }},
    {"metric_tasks", "N", "1000", "The most tasks that get metrics of their own",
     [](Settings& s, Text v) { s.metric_tasks = count(v, 0, 100'000); }},
    {"log_level", "LEVEL", "info", "debug, info, warning or error",
     [](Settings& s, Text v) { s.log.level = level(v); }},
    {"log_format", "text|json", "text", "The form of log lines",
     [](Settings& s, Text v) { s.log.format = static_cast<LogFormat>(parse_keyword(v, kFormats)); }},
    {"log_file", "FILE", "", "Also log to this file, and rotate it",
     [](Settings& s, Text v) { s.log.file = v; }},
    {"log_file_size", "SIZE", "10MiB", "Size at which the log file is rotated",
     [](Settings& s, Text v) { s.log.file_size = size(v, 1024, kMebibyte * kMebibyte); }},
    {"log_files", "N", "5", "Rotated log files to keep",
     [](Settings& s, Text v) { s.log.files = count(v, 1, 1000); }},
    {"output_limit", "SIZE", "64KiB", "Output stored with each run: its start and its end",
     [](Settings& s, Text v) { s.output_limit = size(v, 0, 16 * kMebibyte); }},
    {"history_runs", "N", "100", "Runs to keep for each task",
     [](Settings& s, Text v) { s.history.runs = parse_integer(v, 1, 1'000'000'000); }},
    {"history_failures", "N", "10", "Failures to keep for each task, however many runs follow",
     [](Settings& s, Text v) { s.history.failures = parse_integer(v, 0, 10'000); }},
    {"history_age", "DURATION", "", "Also delete runs older than this (default: never)",
     [](Settings& s, Text v) { s.history.age = parse_period(v); }},
    {"history_deleted", "DURATION", "7d", "How long a deleted task's runs are kept; at least a day",
     [](Settings& s, Text v) { s.history.deleted_tasks = parse_period(v); }},
});

/// An empty variable counts as unset.
std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

std::optional<fs::path> config_path(const NamedValues& flags) {
  if (const auto flag = flags.find("config"); flag != flags.end()) return flag->second;
  if (auto path = variable("TICKD_CONFIG")) return path;
  std::error_code unreadable;
  return fs::exists(kSystemConfig, unreadable) ? std::optional(kSystemConfig) : std::nullopt;
}

void apply(const SettingInfo& setting, Text value, Text source, Settings& settings) {
  try {
    setting.apply(settings, value);
  } catch (const InvalidValue& error) {
    throw Error(fmt::format("{}: {}", source, error.what()));
  }
}

}  // namespace

std::string SettingInfo::flag() const {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string SettingInfo::variable() const {
  std::string name = "TICKD_";
  for (const char c : key) name += static_cast<char>(std::toupper(c));
  return name;
}

std::span<const SettingInfo> all_settings() { return kSettings; }

std::string Settings::database() const {
  if (!db.empty()) return db;
  if (const auto data = variable("XDG_DATA_HOME"); data && data->starts_with('/'))
    return fs::path(*data) / "tickd/tasks.db";
  if (const auto home = variable("HOME")) return fs::path(*home) / ".local/share/tickd/tasks.db";
  throw Error("HOME is not set, so there is no default database; name one with --db");
}

Settings load_settings(const NamedValues& flags) {
  const std::optional<fs::path> path = config_path(flags);
  const NamedValues file = path ? read_config_file(*path) : NamedValues{};
  Settings settings;
  for (const SettingInfo& setting : kSettings) {
    if (!setting.default_value.empty()) setting.apply(settings, setting.default_value);
    if (const auto key = file.find(setting.key); path && key != file.end() && !key->second.empty()) {
      // A path in the file means the same wherever tickd is started from.
      const bool is_path = setting.value_name == "FILE" && key->second.find("://") == std::string::npos;
      const std::string value = is_path ? (path->parent_path() / key->second).string() : key->second;
      apply(setting, value, fmt::format("{}: {}", path->string(), setting.key), settings);
    }
    if (const auto flag = flags.find(setting.flag()); flag != flags.end()) {
      if (flag->second.empty()) throw Error(fmt::format("--{}: the value is empty", flag->first));
      apply(setting, flag->second, "--" + flag->first, settings);
    } else if (const auto value = variable(setting.variable())) {
      apply(setting, *value, setting.variable(), settings);
    }
  }
  return settings;
}

}  // namespace tickd
