// Writes a cron schedule in the five fields that every cron reads.

#include <bit>

#include <fmt/format.h>

#include "tickd/schedule/cron.hpp"

namespace tickd {
namespace {

/// Whether a field starts with a star changes what cron makes of it, so there are two ways to write a set.
std::string field_for(std::uint64_t bits, unsigned min, unsigned max, bool starred) {
  const auto has = [&](unsigned value) { return value <= max && ((bits >> value) & 1U) != 0; };
  for (unsigned step = 1; starred && step <= max; ++step) {
    std::uint64_t stepped = 0;
    for (unsigned value = min; value <= max; value += step) stepped |= std::uint64_t{1} << value;
    if (stepped == bits) return step == 1 ? "*" : fmt::format("*/{}", step);
  }
  std::vector<std::string> terms;
  for (unsigned first = min; first <= max; ++first) {
    if (!has(first)) continue;
    unsigned last = first;
    while (has(last + 1)) ++last;
    terms.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    first = last;
  }
  return fmt::to_string(fmt::join(terms, ","));
}

}  // namespace

std::optional<std::string> Cron::plain_fields() const {
  const CronFields& f = fields_;
  if (f.days == 0 || f.weekdays == 0) return std::nullopt;
  std::string text =
      fmt::format("{} {} {} {} {}", field_for(f.minutes, 0, 59, !f.fixed_time),
                  field_for(f.hours, 0, 23, !f.fixed_time), field_for(f.days, 1, 31, !f.either_day_field),
                  field_for(f.months, 1, 12, true), field_for(f.weekdays, 0, 6, !f.either_day_field));
  // Reading it back shows whether anything was lost.
  return parse(text).fingerprint() == fingerprint() ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace tickd
