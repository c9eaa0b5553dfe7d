#include <fmt/format.h>

#include "cli/command.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::size_t kMostTimes = 100'000;

int next(const Invocation& invocation) {
  const std::optional<Cron> cron =
      invocation.parsed("cron", [](std::string_view text) { return Cron::parse(text); });
  if (!cron) throw UsageError("next needs --cron, such as --cron '30 2 * * *'");
  const LocalTime time = invocation.local_time();
  const Instant after =
      invocation.parsed("after", [&](std::string_view text) { return time.parse(text); }).value_or(time.now);
  const std::size_t count = invocation.count(5, kMostTimes);
  const bool as_json = invocation.wants_json();

  std::vector<std::string> lines;
  for (auto fire = cron->next_after(after, time.zone); fire && lines.size() < count;
       fire = cron->next_after(*fire, time.zone)) {
    lines.push_back(as_json ? quote(format_time(*fire))
                            : fmt::format("  {}  {}", time.full(*fire), format_time(*fire)));
  }
  if (as_json) {
    fmt::print("[{}]\n", fmt::join(lines, ","));
    return 0;
  }
  if (lines.empty()) lines.emplace_back("  it never fires");
  fmt::print("{} ({})\nafter {}:\n{}\n", cron->describe(), time.zone.name(), time.full(after),
             fmt::join(lines, "\n"));
  return 0;
}

}  // namespace

Command next_command() {
  return {.name = "next",
          .summary = "Say a cron expression in words, and when it fires",
          .example = "tickd next --cron '30 2 * * MON-FRI' --timezone Europe/Berlin -n 3",
          .flags = {{.name = "cron", .value_name = "EXPR", .help = "The expression"},
                    {.name = "after",
                     .value_name = "TIME",
                     .help = "Start here; with no offset, a time in the zone (default: now)"},
                    {.name = "count",
                     .value_name = "N",
                     .help = "How many times to print (default: 5)",
                     .letter = 'n'},
                    json_flag()},
          .settings = {"timezone"},
          .run = next};
}

}  // namespace tickd
