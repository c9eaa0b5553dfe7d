#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "tickd/engine/observer.hpp"
#include "tickd/engine/store.hpp"

namespace tickd {

enum class LogFormat : std::uint8_t { text, json };
enum class CrontabDialect : std::uint8_t { cron, supercronic };

/// As the `log_level` setting and the JSON log spell them, in the order of Level.
inline constexpr std::array<std::string_view, 4> kLevelNames{"debug", "info", "warning", "error"};

struct LogSettings {
  Level level{};
  LogFormat format{};
  std::filesystem::path file;
  std::size_t file_size = 0;
  std::size_t files = 0;
};

/// The defaults are in the table behind `all_settings`.
struct Settings {
  std::string db;  ///< A path or a URL.
  std::string node;
  std::string labels;
  Duration lease{};
  std::optional<Zone> timezone;
  std::size_t max_running = 0;
  std::string on_failure;
  Duration shutdown_timeout{};
  Duration poll_interval{};
  bool allow_shared_folder = false;
  std::string trusted_group;
  std::filesystem::path crontab;
  CrontabDialect dialect{};
  std::string listen;
  std::filesystem::path token_file;
  std::size_t metric_tasks = 0;
  LogSettings log;
  std::size_t output_limit = 0;
  Retention history;

  /// `db`, else the file under the XDG data folder. Throws Error if there is no telling where that is.
  [[nodiscard]] std::string database() const;
  /// `timezone`, else the system's.
  [[nodiscard]] Zone zone() const { return timezone ? *timezone : Zone::system(); }
};

/// One setting. Its flag and variable are spelt from its key: `max_running`, `--max-running`,
/// `TICKD_MAX_RUNNING`.
struct SettingInfo {
  std::string_view key;
  std::string_view value_name;  ///< Empty for a switch.
  std::string_view default_value;
  std::string_view help;
  void (*apply)(Settings&, std::string_view);

  [[nodiscard]] std::string flag() const;
  [[nodiscard]] std::string variable() const;
};

std::span<const SettingInfo> all_settings();

/// Texts by name: of flags, without the leading dashes, or of a config file's keys.
using NamedValues = std::map<std::string, std::string, std::less<>>;

/// Takes each setting from its flag, else its variable, else the config file, else its default. Throws Error,
/// naming where the bad value came from.
Settings load_settings(const NamedValues& flags);

}  // namespace tickd
