#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "serve/daemon.hpp"
#include "serve/reload_check.hpp"

namespace tickd {
namespace {

int serve_or_check(const Invocation& invocation) {
  if (!invocation.has("check")) return serve(invocation.settings, invocation.command_line);
  say(check_before_serving(invocation.settings));
  return 0;
}

}  // namespace

Command serve_command() {
  std::vector<std::string_view> every_setting;
  for (const SettingInfo& setting : all_settings()) every_setting.push_back(setting.key);
  return {.name = "serve",
          .summary = "Run the tasks until SIGTERM or SIGINT",
          .example = "tickd serve --db tasks.db --log-file tickd.log",
          .flags = {{.name = "check", .help = "Only check the settings"}},
          .settings = every_setting,
          .run = serve_or_check};
}

}  // namespace tickd
