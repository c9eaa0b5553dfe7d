#pragma once

#include <vector>

#include <fmt/core.h>

#include "ops/words.hpp"
#include "tickd/config/settings.hpp"

namespace tickd {

/// The command line itself is wrong. Exits 2, where any other Error exits 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Flag {
  std::string name;  ///< Without dashes.
  /// Empty for a switch. Completion knows FILE and TASK, and a choice such as `json|crontab`.
  std::string_view value_name;
  std::string help;
  char letter = 0;
};

/// The words that a command takes beside its flags.
struct Arguments {
  std::string_view name;  ///< As for a flag's value.
  std::size_t least = 0;
  std::size_t most = 0;
  bool then_job = false;  ///< A job's command may follow `--`.

  static constexpr std::size_t kAny = SIZE_MAX;

  /// As `TASK...` or `[FILE]`.
  [[nodiscard]] std::string usage() const;
};

/// What a command was given.
struct Invocation {
  std::vector<std::string> arguments;
  std::vector<std::string> job;                            ///< What follows `--`.
  std::vector<std::pair<std::string, std::string>> flags;  ///< In order, with repeats.
  Settings settings;
  std::vector<std::string> command_line;  ///< All of it, from the program's name on.

  /// The last value given.
  [[nodiscard]] std::optional<std::string> flag(std::string_view name) const;
  /// Nothing if the switch is not given at all.
  [[nodiscard]] std::optional<bool> choice(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return choice(name).value_or(false); }
  [[nodiscard]] bool wants_json() const { return has("json"); }

  /// A flag's value through `parse`, whose error then names the flag.
  template <class Parse>
  auto parsed(std::string_view name, Parse parse) const -> std::optional<decltype(parse(""))> {
    try {
      const std::optional<std::string> text = flag(name);
      return text ? std::optional(parse(*text)) : std::nullopt;
    } catch (const InvalidValue& error) {
      throw Error(fmt::format("--{}: {}", name, error.what()));
    }
  }

  /// The value of `-n`.
  [[nodiscard]] std::size_t count(std::size_t usual, std::size_t most) const;

  /// The present, in the zone of the `timezone` setting or else the system's.
  [[nodiscard]] LocalTime local_time() const { return {.zone = settings.zone(), .now = current_instant()}; }
};

/// Help, completion and the man page are all made from these.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  Arguments arguments;
  std::vector<Flag> flags;
  /// The keys of the settings that it takes as flags.
  std::vector<std::string_view> settings{"db"};
  /// Returns the exit status, or throws Error.
  int (*run)(const Invocation&) = nullptr;

  /// Its own, its settings', and those that every command has.
  [[nodiscard]] std::vector<Flag> all_flags() const;
};

struct CommandGroup {
  std::string_view title;
  std::vector<Command> commands;
};

const std::vector<CommandGroup>& all_commands();

inline Flag json_flag() { return {.name = "json", .help = "Print JSON"}; }
inline constexpr Arguments kOneTask{.name = "TASK", .least = 1, .most = 1};

// In commands/, a file for each command or small family.
Command serve_command();
Command init_command();
Command status_command();
Command reload_command();
Command backup_command();
Command move_command();
Command add_command();
Command set_command();
Command remove_command();
Command enable_command();
Command disable_command();
Command prune_command();
Command pause_command();
Command resume_command();
Command list_command();
Command show_command();
Command why_command();
Command history_command();
Command logs_command();
Command check_command();
Command next_command();
Command run_command();
Command kill_command();
Command import_command();
Command apply_command();
Command export_command();
Command completion_command();
Command man_command();

}  // namespace tickd
