#include "cli/dispatch.hpp"

#include <algorithm>

#include <cxxopts.hpp>
#include <fmt/core.h>

#include "cli/command.hpp"
#include "tickd/descriptor.hpp"
#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "tickd runs the tasks in a SQLite table, and follows edits to it live.\n\nUsage: tickd COMMAND "
      "[FLAGS]\n\n";
  for (const Command& command : commands) text += fmt::format("  {:<8}{}\n", command.name, command.summary);
  return text + "\ntickd COMMAND --help gives a command's flags, and tickd --version the version.\n";
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known,
                       std::string_view prefix) {
  const std::optional<std::string_view> match = closest_match(word, known);
  return match ? fmt::format("; did you mean {}{}?", prefix, *match) : "; see --help";
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  for (const SettingInfo& setting : all_settings()) {
    if (std::ranges::count(command.settings, setting.key) == 0) continue;
    const bool shows_default = !setting.default_value.empty() && !setting.value_name.empty();
    flags.push_back(
        {.name = setting.flag(),
         .value_name = setting.value_name,
         .help = fmt::format("{}{}", setting.help,
                             shows_default ? fmt::format(" (default: {})", setting.default_value) : "")});
  }
  flags.push_back(
      {.name = "config", .value_name = "FILE", .help = "JSON config file (default: /etc/tickd/tickd.json)"});
  flags.push_back({.name = "h,help", .help = "Print this help"});
  return flags;
}

cxxopts::Options options_for(const Command& command, const std::vector<Flag>& flags) {
  constexpr std::size_t kHelpWidth = 100;
  cxxopts::Options options(fmt::format("tickd {}", command.name), fmt::format("{}.\n", command.summary));
  options.custom_help("[FLAGS]").allow_unrecognised_options().set_width(kHelpWidth);
  for (const Flag& flag : flags) {
    if (flag.value_name.empty()) {
      options.add_options()(flag.name, flag.help);
    } else {
      options.add_options()(flag.name, flag.help, cxxopts::value<std::string>(),
                            std::string(flag.value_name));
    }
  }
  return options;
}

[[noreturn]] void refuse_argument(std::string_view argument, const std::vector<Flag>& flags) {
  if (!argument.starts_with("--"))
    throw UsageError(fmt::format("unexpected argument {}; see --help", quote(argument)));
  std::vector<std::string_view> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.push_back(std::string_view(flag.name).substr(flag.name.find(',') + 1));
  argument = argument.substr(0, argument.find('='));
  throw UsageError(fmt::format("unknown flag {}{}", argument, suggestion(argument.substr(2), names, "--")));
}

int run_command(const Command& command, std::span<char*> arguments) {
  const std::vector<Flag> flags = flags_of(command);
  cxxopts::Options options = options_for(command, flags);
  Invocation invocation;
  try {
    const cxxopts::ParseResult parsed = options.parse(static_cast<int>(arguments.size()), arguments.data());
    if (!parsed.unmatched().empty()) refuse_argument(parsed.unmatched().front(), flags);
    for (const cxxopts::KeyValue& given : parsed.arguments()) invocation.flags[given.key()] = given.value();
  } catch (const cxxopts::exceptions::exception& error) {
    throw UsageError(error.what());
  }
  if (invocation.flag("help")) {
    fmt::print("{}\nExample:\n  {}\n", options.help(), command.example);
    return 0;
  }
  invocation.settings = load_settings(invocation.flags);
  return command.run(invocation);
}

int run(std::span<char*> arguments) {
  const std::vector commands{serve_command(), init_command(), list_command(), next_command()};
  if (arguments.size() < 2) {
    fmt::print(stderr, "{}", overview(commands));
    return kWrongUsage;
  }
  const std::string_view word = arguments[1];
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    fmt::print("{}", word == "--version" ? "tickd " TICKD_VERSION "\n" : overview(commands));
    return 0;
  }
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == word) return run_command(command, arguments.subspan(1));
    names.push_back(command.name);
  }
  if (word.starts_with('-')) throw UsageError("the command comes first, then its flags; see --help");
  throw UsageError(fmt::format("unknown command {}{}", quote(word), suggestion(word, names, "")));
}

}  // namespace

int dispatch(std::span<char*> arguments) {
  try {
    const int status = run(arguments);
    if (std::fflush(stdout) != 0) throw Error("cannot write the output: " + errno_text());
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tickd: %s\n", printable(error.what()).c_str());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kFailure;
  }
}

}  // namespace tickd
