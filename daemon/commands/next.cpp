#include <fmt/format.h>

#include "cli/command.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::int64_t kMostTimes = 100'000;

/// Reads a flag's value, naming the flag in any error.
template <class Parse>
auto read_flag(std::string_view name, std::string_view text, Parse parse) {
  try {
    return parse(text);
  } catch (const InvalidValue& error) {
    throw Error(fmt::format("--{}: {}", name, error.what()));
  }
}

Instant start_time(const Invocation& invocation, Zone zone) {
  const std::optional<std::string_view> after = invocation.flag("after");
  if (!after) return current_instant();
  return read_flag("after", *after, [&](std::string_view text) {
    const WrittenTime written = parse_time(text);
    return written.has_offset ? written.instant : zone.from_local(written.instant);
  });
}

int next(const Invocation& invocation) {
  const std::optional<std::string_view> expression = invocation.flag("cron");
  if (!expression) throw UsageError("next needs --cron, such as --cron '30 2 * * *'");
  const Cron cron = read_flag("cron", *expression, Cron::parse);
  const Zone zone = invocation.settings.timezone ? *invocation.settings.timezone : Zone::system();
  const Instant after = start_time(invocation, zone);
  const std::int64_t count =
      read_flag("count", invocation.flag("count").value_or("5"),
                [](std::string_view text) { return parse_integer(text, 1, kMostTimes); });

  std::vector<std::string> lines;
  for (auto fire = cron.next_after(after, zone); fire && std::ssize(lines) < count;
       fire = cron.next_after(*fire, zone)) {
    lines.push_back(invocation.wants_json()
                        ? quote(format_time(*fire))
                        : fmt::format("  {}  {}", zone.format(*fire), format_time(*fire)));
  }
  if (invocation.wants_json()) {
    fmt::print("[{}]\n", fmt::join(lines, ","));
    return 0;
  }
  if (lines.empty()) lines.emplace_back("  it never fires");
  fmt::print("{} ({})\nafter {}:\n{}\n", cron.describe(), zone.name(), zone.format(after),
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
                    {.name = "n,count", .value_name = "N", .help = "How many times to print (default: 5)"},
                    json_flag()},
          .settings = {"timezone"},
          .run = next};
}

}  // namespace tickd
