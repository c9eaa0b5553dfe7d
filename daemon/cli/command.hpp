#pragma once

#include <vector>

#include "tickd/config/settings.hpp"

namespace tickd {

/// The command line itself is wrong. Exits 2, where any other Error exits 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Flag {
  std::string name;             ///< Without dashes; `n,count` adds a short form.
  std::string_view value_name;  ///< Empty for a switch.
  std::string help;
};

/// What a command was given.
struct Invocation {
  NamedValues flags;
  Settings settings;

  [[nodiscard]] std::optional<std::string_view> flag(std::string_view name) const {
    const auto found = flags.find(name);
    return found == flags.end() ? std::nullopt : std::optional<std::string_view>(found->second);
  }

  [[nodiscard]] bool wants_json() const { return flag("json") == "true"; }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::vector<Flag> flags;
  /// The keys of the settings that it takes as flags.
  std::vector<std::string_view> settings;
  /// Returns the exit status, or throws Error.
  int (*run)(const Invocation&);
};

inline Flag json_flag() { return {.name = "json", .help = "Print JSON"}; }

// One file for each, in commands/.
Command serve_command();
Command init_command();
Command list_command();
Command next_command();

}  // namespace tickd
