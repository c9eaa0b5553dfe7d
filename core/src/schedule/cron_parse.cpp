// Turns the text of a cron expression, in any dialect, into CronFields.

#include <array>
#include <bit>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "schedule/scanner.hpp"
#include "tickd/error.hpp"
#include "tickd/schedule/cron.hpp"
#include "tickd/stable_hash.hpp"

namespace tickd {
namespace {

enum class Dialect : std::uint8_t { unix_cron, spring, quartz, supercronic };
constexpr std::array<std::string_view, 4> kDialectNames{"unix", "spring", "quartz", "supercronic"};
constexpr std::array<std::string_view, 4> kDialectFields{
    "5 fields (minute hour day month weekday)", "6 fields (second minute hour day month weekday)",
    "6 or 7 fields (second minute hour day month weekday year)",
    "5 fields, 6 (year last) or 7 (second first, year last)"};

constexpr std::array<std::string_view, 12> kMonths{"JANUARY",   "FEBRUARY", "MARCH",    "APRIL",
                                                   "MAY",       "JUNE",     "JULY",     "AUGUST",
                                                   "SEPTEMBER", "OCTOBER",  "NOVEMBER", "DECEMBER"};
constexpr std::array<std::string_view, 7> kWeekdays{"SUNDAY",   "MONDAY", "TUESDAY", "WEDNESDAY",
                                                    "THURSDAY", "FRIDAY", "SATURDAY"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kMacros{{
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
    {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
}};

struct Field {
  std::string_view name;
  int min = 0;
  int max = 0;
  std::span<const std::string_view> value_names;  // The first stands for `min`.
};

constexpr Field kSecond{"second", 0, 59, {}};
constexpr Field kMinute{"minute", 0, 59, {}};
constexpr Field kHour{"hour", 0, 23, {}};
constexpr Field kDay{"day of month", 1, 31, {}};
constexpr Field kMonth{"month", 1, 12, kMonths};
constexpr Field kWeekday{"day of week", 0, 7, kWeekdays};
constexpr Field kQuartzWeekday{"day of week", 1, 7, kWeekdays};
constexpr Field kYear{"year", CronFields::kFirstYear, CronFields::kLastYear, {}};
constexpr Field kDaysBeforeLast{"offset from L", 1, 30, {}};
constexpr Field kQuartzDaysBeforeLast{"offset from L", 0, 30, {}};
constexpr Field kOrdinal{"number after #", 1, 5, {}};

struct Range {
  int first = 0;
  int last = 0;
  int step = 1;
};

template <class Bits>
void set_bit(Bits& bits, int position) {
  bits |= Bits{1} << static_cast<unsigned>(position);
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() || !equal_ignoring_case(text.substr(text.size() - suffix.size()), suffix)) {
    return false;
  }
  text.remove_suffix(suffix.size());
  return true;
}

/// The digits as a number, held at a value above every limit if they are too many.
std::optional<int> to_number(std::string_view digits) {
  constexpr int kHuge = 1'000'000;
  int value = 0;
  for (const char digit : digits) {
    if (!is_digit(digit)) return std::nullopt;
    value = std::min(kHuge, (value * 10) + (digit - '0'));
  }
  return digits.empty() ? std::nullopt : std::optional(value);
}

class CronParser {
 public:
  CronParser(std::string_view expression, std::uint64_t seed, std::vector<std::string>* oddities = nullptr)
      : expression_(trim(expression)), seed_(seed), oddities_(oddities) {}

  CronFields parse() {
    const auto [second, minute, hour, day, month, weekday, year] = split_fields();
    fields_.seconds = plain_set(second, kSecond);
    fields_.minutes = plain_set(minute, kMinute);
    fields_.hours = plain_set(hour, kHour);
    for_each_term(day == "?" ? "*" : day, kDay, [&](std::string_view term) { add_day(term, day); });
    fields_.months = plain_set(month, kMonth);
    for_each_term(weekday == "?" ? "*" : weekday, kWeekday,
                  [&](std::string_view term) { add_weekday(term, weekday); });
    if (!year.empty() && year != "*") add_years(year);

    if (quartz() && (day == "?") == (weekday == "?")) {
      fail("quartz needs ? in exactly one of day of month and day of week");
    }
    const auto is_open = [&](std::string_view field) {
      return field == "?" || (supercronic() ? field == "*" : field.starts_with('*'));
    };
    fields_.either_day_field =
        (dialect_ == Dialect::unix_cron || supercronic()) && !is_open(day) && !is_open(weekday);
    fields_.fixed_time = !minute.starts_with('*') && !hour.starts_with('*');
    if (oddities_ != nullptr) note_odd_times(second, minute, hour);
    return fields_;
  }

 private:
  using Texts = std::array<std::string_view, 7>;

  [[nodiscard]] bool quartz() const { return dialect_ == Dialect::quartz; }

  [[nodiscard]] bool supercronic() const { return dialect_ == Dialect::supercronic; }

  void note_odd_times(std::string_view second, std::string_view minute, std::string_view hour) const {
    if (minute == "*" && hour != "*" && hour.find('-') == std::string_view::npos) {
      oddities_->push_back(
          fmt::format("it fires every minute of hour {}; put 0 in the minute field to fire once", hour));
    } else if (second == "*" && minute != "*") {
      oddities_->push_back(
          fmt::format("it fires every second of minute {}; put 0 in the second field to fire once", minute));
    }
    if (fields_.fixed_time && std::popcount(fields_.hours) == kHour.max + 1) {
      oddities_->push_back(
          fmt::format("hour {} counts as fixed times, which sit out the repeated hour when clocks go back; "
                      "write * to fire in it too",
                      hour));
    }
  }

  [[noreturn]] void fail(std::string_view what) const {
    throw InvalidValue(fmt::format("{} in {}", what, quote(expression_)));
  }

  std::optional<Dialect> take_prefix(std::string_view& text) const {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) return std::nullopt;
    for (std::size_t i = 0; i < kDialectNames.size(); ++i) {
      if (!equal_ignoring_case(trim(text.substr(0, colon)), kDialectNames[i])) continue;
      text = trim(text.substr(colon + 1));
      return static_cast<Dialect>(i);
    }
    fail("only a dialect (unix, spring, quartz or supercronic) may stand before a colon");
  }

  [[nodiscard]] std::string_view expand_macro(std::string_view name) const {
    for (const auto& [macro, expansion] : kMacros) {
      if (equal_ignoring_case(name, macro)) return expansion;
    }
    fail("unknown macro (use @yearly, @annually, @monthly, @weekly, @daily, @midnight or @hourly)");
  }

  /// Settles the dialect, and lines the fields up from second to year.
  Texts split_fields() {
    std::string_view text = expression_;
    if (std::ranges::any_of(text, [](char c) { return static_cast<unsigned char>(c) > '~'; })) {
      fail("only ASCII is allowed (look for a typographic dash or space)");
    }
    std::optional<Dialect> named = take_prefix(text);
    if (text.starts_with('@')) {
      if (named == Dialect::quartz) fail("quartz has no macros");
      text = expand_macro(text);
      named = Dialect::unix_cron;
    }
    Texts texts;
    std::size_t count = 0;
    for (Scanner in(text); !in.done(); in.skip_spaces(), ++count) {
      const std::string_view field = in.take_while([](char c) { return c != ' ' && c != '\t'; });
      if (count < texts.size()) texts[count] = field;
    }
    if (!named && (count < 5 || count > 7)) {
      fail(fmt::format("expected 5 fields (unix), 6 (spring) or 7 (quartz) but found {}", count));
    }
    dialect_ = named.value_or(static_cast<Dialect>(count - 5));
    const auto index = static_cast<std::size_t>(dialect_);
    const bool fits =
        supercronic() ? count >= 5 && count <= 7 : count == 5 + index || (quartz() && count == 6);
    if (!fits) {
      fail(fmt::format("{} takes {} but found {}", kDialectNames[index], kDialectFields[index], count));
    }
    if (count == 5 || (supercronic() && count == 6))
      return {"0", texts[0], texts[1], texts[2], texts[3], texts[4], texts[5]};
    return texts;
  }

  template <class Visit>
  void for_each_term(std::string_view list, const Field& field, Visit visit) const {
    Scanner in(list);
    for (bool more = true; more; more = in.take(",")) {
      const std::string_view term = in.take_while([](char c) { return c != ','; });
      if (term.empty()) fail(fmt::format("{} {} has an empty list item", field.name, quote(list)));
      visit(term);
    }
  }

  [[nodiscard]] int value(std::string_view text, const Field& field) const {
    if (const std::optional<int> number = to_number(text)) {
      if (*number >= field.min && *number <= field.max) return *number;
      fail(fmt::format("{} {} is outside {}-{}", field.name, text, field.min, field.max));
    }
    for (int number = field.min; const std::string_view name : field.value_names) {
      if (equal_ignoring_case(text, name.substr(0, 3)) || (supercronic() && equal_ignoring_case(text, name)))
        return number;
      ++number;
    }
    const auto& names = field.value_names;
    fail(fmt::format("{} {} is not a number {}-{}{}", field.name, quote(text), field.min, field.max,
                     names.empty() ? ""
                                   : fmt::format(" or a name {}-{}", names.front().substr(0, 3),
                                                 names.back().substr(0, 3))));
  }

  [[nodiscard]] int step(std::string_view text, const Field& field, bool from_range) const {
    const std::optional<int> number = to_number(text);
    if (!number || *number == 0) {
      fail(fmt::format("{} step {} is not a number from 1 up", field.name, quote(text)));
    }
    if (quartz() && !from_range && *number > field.max) {
      fail(fmt::format("{} step {} is above quartz's limit of {}", field.name, text, field.max));
    }
    if (oddities_ != nullptr && *number > field.max - field.min + 1 &&
        !std::exchange(has_noted_step_, true)) {
      oddities_->push_back(
          fmt::format("{} step {} is longer than the field, and steps do not carry over; use interval",
                      field.name, text));
    }
    return *number;
  }

  /// cronie's `a~b`. With an open end, it picks only days that every month has, and Sunday no more often than
  /// others.
  [[nodiscard]] Range pick(std::string_view term, const Field& field) const {
    const std::string_view from = term.substr(0, term.find('~'));
    const std::string_view to = term.substr(from.size() + 1);
    const int first = from.empty() ? field.min : value(from, field);
    int last = to.empty() ? field.max : value(to, field);
    if (to.empty() && (&field == &kDay || &field == &kWeekday))
      last = std::max(first, &field == &kDay ? 28 : 6);
    if (first > last) fail(fmt::format("{} range {} runs backwards", field.name, quote(term)));
    const std::uint64_t hash = StableHash().add(seed_).add(field.name).add(term).value();
    const int picked = first + static_cast<int>(hash % static_cast<std::uint64_t>(last - first + 1));
    return {.first = picked, .last = picked};
  }

  /// Sunday is both 0 and 7, and the dialects differ on which one a range means.
  void place_sunday(Range& range, std::string_view first, std::string_view last) const {
    const auto is_sun = [](std::string_view text) { return equal_ignoring_case(text.substr(0, 3), "SUN"); };
    if (supercronic() && last.empty() && range.first < 7) range.last = 6;
    if (dialect_ == Dialect::unix_cron || supercronic()) {
      if (is_sun(last) && range.first > 0) range.last = 7;
      return;
    }
    if (first == "*") range.first = 1;
    if (is_sun(last)) range.last = 7;
    if (last.empty() && is_sun(first)) range.first = 7;
    if (!last.empty() && range.first == 7) range.first = 0;
  }

  [[nodiscard]] Range range(std::string_view term, const Field& field) const {
    if (dialect_ == Dialect::unix_cron && term.find('~') != std::string_view::npos) return pick(term, field);
    Scanner in(term);
    const std::string_view first = in.take_while([](char c) { return c != '-' && c != '/'; });
    const bool has_last = in.take("-");
    const std::string_view last = in.take_while([](char c) { return c != '/'; });
    const bool has_step = in.take("/");

    Range range{.first = field.min, .last = field.max};
    const bool whole_field = !has_last && (first == "*" || (quartz() && first.empty()));
    if (!whole_field) range.first = value(first, field);
    if (has_last) range.last = value(last, field);
    if (&field == &kWeekday) place_sunday(range, first, last);
    if (!whole_field && !has_last && !has_step) range.last = range.first;
    if (has_step) range.step = step(in.rest(), field, has_last);
    if (range.first > range.last && (!quartz() || &field == &kYear)) {
      fail(fmt::format("{} range {} runs backwards (split it in two)", field.name, quote(term)));
    }
    return range;
  }

  template <class Add>
  void for_each_value(std::string_view term, const Field& field, Add add) const {
    const auto [first, last, step] = range(term, field);
    const int size = field.max - field.min + 1;
    for (int at = first; at <= (first > last ? last + size : last); at += step) {
      add(at > field.max ? at - size : at);
    }
  }

  /// Bit n is set if the term selects n.
  [[nodiscard]] std::uint64_t bits_of(std::string_view term, const Field& field) const {
    std::uint64_t bits = 0;
    // Most terms are one of these two, and a start-up reads millions.
    if (term == "*")
      return (~bits << static_cast<unsigned>(field.min)) &
             ~(~std::uint64_t{1} << static_cast<unsigned>(field.max));
    if (to_number(term)) {
      set_bit(bits, value(term, field));
    } else {
      for_each_value(term, field, [&](int number) { set_bit(bits, number); });
    }
    return bits;
  }

  [[nodiscard]] std::uint64_t plain_set(std::string_view list, const Field& field) const {
    std::uint64_t bits = 0;
    for_each_term(list, field, [&](std::string_view term) { bits |= bits_of(term, field); });
    return bits;
  }

  void add_years(std::string_view list) {
    CronFields::Years& years = fields_.years.emplace();
    for_each_term(list, kYear, [&](std::string_view term) {
      for_each_value(term, kYear, [&](int year) {
        const int position = year - kYear.min;
        set_bit(years[static_cast<std::size_t>(position / 64)], position % 64);
      });
    });
  }

  void require_alone_in_quartz(std::string_view term, std::string_view list) const {
    if (quartz() && term != list) fail(fmt::format("quartz does not allow {} in a list", quote(term)));
  }

  void add_day(std::string_view term, std::string_view list) {
    std::string_view rest = term;
    const bool workday = strip_suffix(rest, "W");
    Scanner in(rest);
    const bool from_last = in.take("L");
    if (!workday && !from_last) {
      fields_.days |= static_cast<std::uint32_t>(bits_of(term, kDay));
      return;
    }
    require_alone_in_quartz(term, list);
    const bool has_number = !in.done();
    const bool allowed = quartz() || !has_number || (dialect_ == Dialect::spring && workday != from_last) ||
                         (supercronic() && !from_last);
    if (!allowed || (from_last && has_number && !in.take("-"))) {
      fail(
          fmt::format("day of month {} is not allowed (unix has L and LW; spring adds L-n and nW; quartz "
                      "adds L-nW)",
                      quote(term)));
    }
    if (!from_last) {
      set_bit(fields_.workdays_near, value(rest, kDay));
      return;
    }
    set_bit(workday ? fields_.workdays_before_last : fields_.days_before_last,
            has_number ? value(in.rest(), quartz() ? kQuartzDaysBeforeLast : kDaysBeforeLast) : 0);
  }

  void add_weekday(std::string_view term, std::string_view list) {
    const Field& field = quartz() ? kQuartzWeekday : kWeekday;
    const auto from_sunday = [&](int number) { return (number - field.min) % 7; };
    std::string_view rest = term;
    if (const std::size_t hash = term.find('#'); hash != std::string_view::npos) {
      require_alone_in_quartz(term, list);
      const int weekday = from_sunday(value(term.substr(0, hash), field));
      set_bit(fields_.nth_weekdays, (7 * (value(term.substr(hash + 1), kOrdinal) - 1)) + weekday);
    } else if (!strip_suffix(rest, "L")) {
      const auto days = static_cast<std::uint32_t>(bits_of(term, field) >> static_cast<unsigned>(field.min));
      fields_.weekdays |= (days | (days >> 7U)) & 0x7FU;  // 7 is Sunday again.
    } else if (require_alone_in_quartz(term, list); quartz() && rest.empty()) {
      set_bit(fields_.weekdays, 6);
    } else {
      set_bit(fields_.last_weekdays, from_sunday(value(rest.empty() ? term : rest, field)));
    }
  }

  std::string_view expression_;
  std::uint64_t seed_;
  std::vector<std::string>* oddities_;
  mutable bool has_noted_step_ = false;
  Dialect dialect_ = Dialect::unix_cron;
  CronFields fields_;
};

}  // namespace

Cron Cron::parse(std::string_view expression, std::uint64_t seed) {
  return Cron(CronParser(expression, seed).parse());
}

std::vector<std::string> Cron::oddities(std::string_view expression) {
  std::vector<std::string> found;
  CronParser(expression, 0, &found).parse();
  return found;
}

}  // namespace tickd
