#include "cli/dispatch.hpp"

#include <algorithm>
#include <cstring>

#include <cxxopts.hpp>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "tickd/descriptor.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

/// What people bring from other tools.
constexpr auto kOtherNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"ls", "list"},
                                                                  {"rm", "remove"},
                                                                  {"delete", "remove"},
                                                                  {"edit", "set"},
                                                                  {"update", "set"},
                                                                  {"create", "add"},
                                                                  {"start", "serve"},
                                                                  {"stop", "kill"},
                                                                  {"runs", "history"},
                                                                  {"unpause", "resume"}});

std::string overview() {
  std::string text =
      "tickd runs the tasks in a SQLite table, and follows edits to it live.\n\nUsage: tickd COMMAND "
      "[FLAGS]\n";
  for (const CommandGroup& group : all_commands()) {
    text += fmt::format("\n{}\n", group.title);
    for (const Command& command : group.commands)
      text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  }
  return text +
         "\ntickd COMMAND --help gives a command's flags and an example, and tickd --version the version.\n";
}

std::string suggestion(std::optional<std::string_view> match, std::string_view prefix) {
  return match ? fmt::format("; did you mean {}{}?", prefix, *match) : "; see --help";
}

const Command& command_named(std::string_view word) {
  std::vector<std::string_view> names;
  for (const CommandGroup& group : all_commands()) {
    for (const Command& command : group.commands) {
      if (command.name == word) return command;
      names.push_back(command.name);
    }
  }
  if (word.starts_with('-')) throw UsageError("the command comes first, then its flags; see --help");
  const auto* const other = std::ranges::find(kOtherNames, word, &decltype(kOtherNames)::value_type::first);
  throw UsageError(
      fmt::format("unknown command {}{}", quote(word),
                  suggestion(other != kOtherNames.end() ? other->second : closest_match(word, names), "")));
}

cxxopts::Options options_for(const Command& command, const std::vector<Flag>& flags) {
  constexpr std::size_t kWidestHelp = 110;
  cxxopts::Options options(fmt::format("tickd {}", command.name), fmt::format("{}.\n", command.summary));
  options.custom_help(command.arguments.usage())
      .allow_unrecognised_options()
      .set_width(std::clamp<std::size_t>(terminal_width().value_or(kWidestHelp), 60, kWidestHelp));
  for (const Flag& flag : flags) {
    const std::string names = flag.letter != 0 ? fmt::format("{},{}", flag.letter, flag.name) : flag.name;
    if (flag.value_name.empty()) {
      options.add_options()(names, flag.help);
    } else {
      options.add_options()(names, flag.help, cxxopts::value<std::string>(), std::string(flag.value_name));
    }
  }
  return options;
}

[[noreturn]] void refuse_flag(std::string_view word, const Command& command, const std::vector<Flag>& flags) {
  std::vector<std::string_view> names;
  std::ranges::transform(flags, std::back_inserter(names),
                         [](const Flag& flag) { return std::string_view(flag.name); });
  word = word.substr(0, word.find('='));
  const std::optional<std::string_view> match =
      word.size() <= 2
          ? std::nullopt
          : closest_match(word.substr(std::min(word.size(), word.find_first_not_of('-'))), names);
  throw UsageError(fmt::format(
      "unknown flag {}{}", word,
      !match && command.arguments.then_job ? "; a job's command goes after --" : suggestion(match, "--")));
}

void check_arguments(const Command& command, const std::vector<std::string>& given) {
  const Arguments& wanted = command.arguments;
  if (given.size() < wanted.least)
    throw UsageError(fmt::format("{} needs {}, as in: {}", command.name, wanted.name, command.example));
  if (given.size() <= wanted.most) return;
  throw UsageError(fmt::format(
      "unexpected argument {}; {}", quote(given[wanted.most]),
      wanted.then_job ? "quote a value that has spaces, and put a job's command after --" : "see --help"));
}

/// A column such as `timezone` has the name of a setting, and is not one.
NamedValues setting_flags(const Command& command, const Invocation& invocation) {
  NamedValues values;
  for (const auto& [name, value] : invocation.flags) {
    if (std::ranges::count(command.flags, name, &Flag::name) == 0) values[name] = value;
  }
  return values;
}

/// Anyone on the machine can read a command line, and a job can read its daemon's.
void blank_out_urls(std::span<char*> line) {
  for (char* word : line) {
    char* const url = std::strstr(word, "postgres");
    char* const rest = url != nullptr ? std::strstr(url, "://") : nullptr;
    if (rest != nullptr) std::memset(rest + 3, '*', std::strlen(rest + 3));
  }
}

int invoke(const Command& command, std::span<char*> line) {
  const std::span<char*> words = line.subspan(1);
  const std::vector<Flag> flags = command.all_flags();
  cxxopts::Options options = options_for(command, flags);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  Invocation invocation{.command_line = {line.begin(), line.end()}};
  try {
    const cxxopts::ParseResult parsed = options.parse(static_cast<int>(dashes - words.begin()), words.data());
    invocation.arguments = parsed.unmatched();
    for (const cxxopts::KeyValue& given : parsed.arguments())
      invocation.flags.emplace_back(given.key(), given.value());
  } catch (const cxxopts::exceptions::exception& error) {
    throw UsageError(error.what());
  }
  if (invocation.has("help")) {
    fmt::print("{}\nExample:\n  {}\n", options.help(), command.example);
    return 0;
  }
  for (const std::string& word : invocation.arguments) {
    if (word.starts_with('-') && word != "-") refuse_flag(word, command, flags);
  }
  std::vector<std::string>& rest = command.arguments.then_job ? invocation.job : invocation.arguments;
  if (dashes != words.end()) rest.insert(rest.end(), dashes + 1, words.end());
  blank_out_urls(words);
  check_arguments(command, invocation.arguments);
  invocation.settings = load_settings(setting_flags(command, invocation));
  return command.run(invocation);
}

int run(std::span<char*> words) {
  if (words.size() < 2) {
    fmt::print(stderr, "{}", overview());
    return kWrongUsage;
  }
  const std::string_view first = words[1];
  if (first == "help" && words.size() > 2) {
    std::string flag = "--help";
    std::array asked{words[0], words[2], flag.data()};
    return invoke(command_named(words[2]), asked);
  }
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    fmt::print("{}", first == "--version" ? "tickd " TICKD_VERSION "\n" : overview());
    return 0;
  }
  return invoke(command_named(first), words);
}

}  // namespace

int dispatch(std::span<char*> arguments) {
  try {
    const int status = run(arguments);
    if (std::fflush(stdout) != 0) throw Error("cannot write the output: " + errno_text());
    return status;
  } catch (const std::exception& error) {
    tell(std::string("tickd: ") + error.what(), Colour::red);
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kFailure;
  }
}

}  // namespace tickd
