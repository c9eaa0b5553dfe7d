#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tickd/schedule/time.hpp"
#include "tickd/schedule/zone.hpp"

namespace tickd {

/// What a cron expression selects, with the dialect gone. In each set, bit n stands for the value n.
struct CronFields {
  static constexpr int kFirstYear = 1970;
  static constexpr int kLastYear = 2199;
  using Years = std::array<std::uint64_t, 4>;  ///< Bit 0 is kFirstYear.

  std::uint64_t seconds = 0;
  std::uint64_t minutes = 0;
  std::uint64_t hours = 0;
  std::uint64_t months = 0;
  std::optional<Years> years;

  std::uint32_t days = 0;
  std::uint32_t days_before_last = 0;      ///< `L-n`
  std::uint32_t workdays_near = 0;         ///< `nW`
  std::uint32_t workdays_before_last = 0;  ///< `L-nW`

  std::uint32_t weekdays = 0;       ///< Sunday is 0.
  std::uint32_t last_weekdays = 0;  ///< `dL`
  std::uint64_t nth_weekdays = 0;   ///< `d#k` is bit 7(k-1) + d.

  bool either_day_field = false;  ///< The two day fields combine by OR.
  bool fixed_time = false;        ///< Chooses the daylight-saving rule.

  [[nodiscard]] bool has_year(int year) const;
};

/// A cron expression in the unix (5 fields), spring (6) or quartz (7) dialect, or the one that a prefix
/// names: `quartz:` or `supercronic:`.
///
///     const Cron nightly = Cron::parse("30 2 * * *");
///     nightly.next_after(now, Zone::named("Europe/Berlin"));
///     nightly.describe();  // "at 02:30 every day"
class Cron {
 public:
  /// Throws InvalidValue, naming the field, the bad text and what is allowed.
  /// `seed` picks the value of each `~`.
  static Cron parse(std::string_view expression, std::uint64_t seed = 0);

  /// What is valid in an expression, but rarely meant.
  static std::vector<std::string> oddities(std::string_view expression);

  /// The same schedule in five fields with no extensions, if they can say it.
  [[nodiscard]] std::optional<std::string> plain_fields() const;

  /// The first fire strictly after `time`, or nothing if there will be none.
  [[nodiscard]] std::optional<Instant> next_after(Instant time, Zone zone) const;

  /// The number of fires in (`after`, `until`]. The cost follows the months between them, not the fires.
  [[nodiscard]] std::int64_t count_between(Instant after, Instant until, Zone zone) const;

  /// The schedule in English.
  [[nodiscard]] std::string describe() const;

  /// Equal for two spellings of one schedule.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  explicit Cron(const CronFields& fields) : fields_(fields) {}

  CronFields fields_;
};

}  // namespace tickd
