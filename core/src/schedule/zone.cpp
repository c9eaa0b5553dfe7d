#include "tickd/schedule/zone.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {

namespace chrono = std::chrono;

/// cctz's transitions, copied into a table so that a cron search gets a whole period in one step.
struct Zone::Rules {
  struct Change {
    chrono::sys_seconds at;
    chrono::seconds offset;
  };

  static constexpr chrono::sys_seconds kDawn = chrono::sys_days{chrono::year{-9999} / 1 / 1};
  static constexpr chrono::sys_seconds kDusk = chrono::sys_days{chrono::year{19999} / 1 / 1};
  static constexpr chrono::days kIndexStep{128};

  Rules(std::string_view zone_name, cctz::time_zone loaded) : name(zone_name), zone(loaded) {
    const chrono::sys_seconds end = chrono::sys_days{chrono::year{kEndYear} / 1 / 1};
    const auto offset_at = [&](chrono::sys_seconds at) { return chrono::seconds{zone.lookup(at).offset}; };
    chrono::sys_seconds at{};
    changes.push_back({.at = kDawn, .offset = offset_at(at)});
    for (cctz::time_zone::civil_transition next; at < end && zone.next_transition(at, &next);) {
      at = std::max(zone.lookup(next.to).trans, at + chrono::seconds{1});
      if (offset_at(at) != changes.back().offset) changes.push_back({.at = at, .offset = offset_at(at)});
    }
    changes.push_back({.at = kDusk, .offset = changes.back().offset});
    for (at = {}; at < end; at += kIndexStep) index.push_back(find(at, index.empty() ? 0 : index.back()));
  }

  [[nodiscard]] std::uint16_t find(chrono::sys_seconds time, std::uint16_t from) const {
    while (from + 2U < changes.size() && changes[from + 1].at <= time) ++from;
    return from;
  }

  std::string name;
  cctz::time_zone zone;
  std::vector<Change> changes;
  std::vector<std::uint16_t> index;  // The change in force at each kIndexStep since 1970.
};

Zone::Zone() {
  static const Rules* const utc = new Rules("UTC", cctz::utc_time_zone());
  rules_ = utc;
}

Zone Zone::load(std::string_view name, const std::string& source) {
  // Never freed, like cctz's own cache: timers may still use a zone while the program exits.
  static auto& loaded = *new std::map<std::string, Rules, std::less<>>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (const auto found = loaded.find(name); found != loaded.end()) return Zone(&found->second);
  cctz::time_zone zone;
  if (!cctz::load_time_zone(source, &zone)) {
    throw InvalidValue(fmt::format(
        "unknown time zone {}; use an IANA name such as Europe/Berlin, with the tzdata package installed",
        quote(name)));
  }
  return Zone(&loaded.try_emplace(std::string(name), name, zone).first->second);
}

Zone Zone::named(std::string_view name) {
  name = trim(name);
  if (equal_ignoring_case(name, "UTC") || equal_ignoring_case(name, "Z")) return {};
  // cctz would open any path, and the "right/" zones count leap seconds.
  if (name.empty() || name.front() < 'A' || name.front() > 'Z' ||
      name.find_first_of(std::string_view(".:\0", 3)) != std::string_view::npos) {
    throw InvalidValue(
        fmt::format("{} is not a time zone; use an IANA name such as Europe/Berlin", quote(name)));
  }
  return load(name, std::string(name));
}

Zone Zone::system() {
  std::string_view source = "/etc/localtime";
  if (const char* variable = std::getenv("TZ")) source = variable;
  if (source.starts_with(':')) source.remove_prefix(1);
  if (source.empty() || source == "UTC0") return {};
  if (!source.starts_with('/')) return named(source);

  std::error_code ignored;
  if (!std::filesystem::exists(source, ignored)) return {};
  const std::string target = std::filesystem::read_symlink(source, ignored);
  constexpr std::string_view kFolder = "zoneinfo/";
  const std::size_t folder = target.rfind(kFolder);
  return load(folder == std::string::npos ? source : std::string_view(target).substr(folder + kFolder.size()),
              std::string(source));
}

const std::string& Zone::name() const { return rules_->name; }

bool Zone::is_utc() const {
  return rules_->changes.size() == 2 && rules_->changes.front().offset == chrono::seconds{0};
}

Zone::Period Zone::period_at(chrono::sys_seconds time) const {
  const auto step =
      std::clamp<std::int64_t>(time.time_since_epoch() / Rules::kIndexStep, 0, std::ssize(rules_->index) - 1);
  const std::size_t at = rules_->find(time, rules_->index[static_cast<std::size_t>(step)]);
  const auto& changes = rules_->changes;
  return {.begin = changes[at].at,
          .end = changes[at + 1].at,
          .offset = changes[at].offset,
          .previous_offset = changes[at == 0 ? 0 : at - 1].offset};
}

Instant Zone::from_local(Instant reading) const {
  const auto whole = chrono::floor<chrono::seconds>(reading);
  const cctz::civil_second civil = cctz::convert(whole, cctz::utc_time_zone());
  const cctz::time_zone::civil_lookup found = rules_->zone.lookup(civil);
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE) {
    throw InvalidValue(fmt::format(
        "{} {} in {}; add an offset such as +01:00", cctz::format("%F %T", whole, cctz::utc_time_zone()),
        found.kind == cctz::time_zone::civil_lookup::SKIPPED ? "does not exist" : "happens twice", name()));
  }
  return found.pre + (reading - whole);
}

/// Not by cctz::format, which calls strftime and takes ten times as long.
std::string Zone::format(Instant instant) const {
  static constexpr std::array<std::string_view, 7> kDays{"Mon ", "Tue ", "Wed ", "Thu ",
                                                         "Fri ", "Sat ", "Sun "};
  const cctz::time_zone::absolute_lookup local =
      rules_->zone.lookup(std::chrono::floor<std::chrono::seconds>(instant));
  const Instant reading = instant + std::chrono::seconds{local.offset};
  std::string text(
      kDays[std::chrono::weekday(std::chrono::floor<std::chrono::days>(reading)).iso_encoding() - 1]);
  append_time(text, reading);
  text[text.rfind('T')] = ' ';
  text.resize(text.rfind('.'));
  return (text += ' ') += local.abbr;
}

}  // namespace tickd
