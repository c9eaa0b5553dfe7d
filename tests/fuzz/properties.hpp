#pragma once

#include <array>
#include <string_view>

// What must hold for any input to each parser. These throw std::logic_error if it does not.
namespace tickd::test {

void check_cron(std::string_view text);
void check_duration(std::string_view text);
void check_time(std::string_view text);
void check_crontab(std::string_view text);

struct Parser {
  std::string_view name;  ///< Also that of its seeds, in tests/data/fuzz/.
  void (*check)(std::string_view);
};

inline constexpr auto kParsers = std::to_array<Parser>(
    {{"cron", check_cron}, {"duration", check_duration}, {"time", check_time}, {"crontab", check_crontab}});

}  // namespace tickd::test
