#include "cli/command.hpp"

#include <algorithm>

#include "tickd/text.hpp"

namespace tickd {

const std::vector<CommandGroup>& all_commands() {
  static const std::vector<CommandGroup> groups{
      {"The daemon",
       {serve_command(), init_command(), status_command(), reload_command(), backup_command(),
        move_command()}},
      {"Editing",
       {add_command(), set_command(), remove_command(), enable_command(), disable_command(), pause_command(),
        resume_command(), prune_command()}},
      {"Looking",
       {list_command(), show_command(), history_command(), logs_command(), why_command(), check_command(),
        next_command()}},
      {"Acting", {run_command(), kill_command()}},
      {"Files", {import_command(), apply_command(), export_command()}},
      {"Your shell", {completion_command(), man_command()}},
  };
  return groups;
}

std::string Arguments::usage() const {
  const std::string words = fmt::format("{}{}", name, most > 1 ? "..." : "");
  if (most == 0) return "[FLAGS]";
  return fmt::format("{} [FLAGS]{}", least == 0 ? '[' + words + ']' : words, then_job ? " [-- COMMAND]" : "");
}

std::vector<Flag> Command::all_flags() const {
  std::vector<Flag> all = flags;
  for (const SettingInfo& setting : all_settings()) {
    if (std::ranges::count(settings, setting.key) == 0) continue;
    Flag& flag = all.emplace_back(
        Flag{.name = setting.flag(), .value_name = setting.value_name, .help = std::string(setting.help)});
    if (!setting.default_value.empty() && !setting.value_name.empty())
      flag.help += fmt::format(" (default: {})", setting.default_value);
  }
  all.push_back(
      {.name = "config", .value_name = "FILE", .help = "JSON config file (default: /etc/tickd/tickd.json)"});
  all.push_back({.name = "help", .help = "Print this help", .letter = 'h'});
  return all;
}

std::optional<std::string> Invocation::flag(std::string_view name) const {
  const auto found = std::ranges::find_if(flags.rbegin(), flags.rend(),
                                          [&](const auto& given) { return given.first == name; });
  return found == flags.rend() ? std::nullopt : std::optional(found->second);
}

std::optional<bool> Invocation::choice(std::string_view name) const { return parsed(name, parse_boolean); }

std::size_t Invocation::count(std::size_t usual, std::size_t most) const {
  return parsed("count",
                [&](std::string_view text) {
                  return static_cast<std::size_t>(parse_integer(text, 1, static_cast<std::int64_t>(most)));
                })
      .value_or(usual);
}

}  // namespace tickd
