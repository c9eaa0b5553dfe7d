#include "cli/command.hpp"
#include "serve/daemon.hpp"

namespace tickd {

Command serve_command() {
  std::vector<std::string_view> every_setting;
  for (const SettingInfo& setting : all_settings()) every_setting.push_back(setting.key);
  return {.name = "serve",
          .summary = "Run the tasks until SIGTERM or SIGINT",
          .example = "tickd serve --db tasks.db --log-file tickd.log",
          .settings = every_setting,
          .run = [](const Invocation& invocation) { return serve(invocation.settings); }};
}

}  // namespace tickd
