#include "tickd/engine/task.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/http_columns.hpp"
#include "engine/json_columns.hpp"
#include "tickd/error.hpp"
#include "tickd/stable_hash.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 4> kOverlapWords{"skip", "queue", "allow", "replace"};
constexpr std::array<std::string_view, 3> kMissedWords{"once", "skip", "all"};
constexpr int kMostRetries = 1'000'000;

constexpr Duration kHttpTimeout = std::chrono::seconds{30};

/// Fills a Task from a row. It notes which column it is at, so that an error can name it.
class RowParser {
 public:
  RowParser(const TaskRow& row, Task& task, std::uint64_t seed) : row_(row), task_(task), seed_(seed) {}

  void parse(Zone default_zone) {
    try {
      if (has(Column::on_failure) && text_.size() <= info(column_).max_bytes) task_.on_failure = text_;
      if (has(Column::tags)) task_.tags = text_;
      if (has(Column::node)) task_.node = text_;
      if (has(Column::enabled)) task_.enabled = parse_boolean(text_);
      check_sizes();
      check_name();
      parse_schedule(default_zone);
      parse_action();
      parse_context();
      parse_policy();
      if (has(Column::mailto)) task_.mailto = parse_addresses(text_);
    } catch (const InvalidValue& problem) {
      task_.error = fmt::format("{}: {}", info(column_).name, problem.what());
    }
  }

 private:
  /// Moves to `column`, and says whether it holds more than white space.
  bool has(Column column) {
    column_ = column;
    if (row_[column].empty()) return false;
    text_ = trim(row_[column]);
    if (text_.find('\0') != std::string_view::npos) throw InvalidValue("holds a NUL character");
    return !text_.empty();
  }

  void check_sizes() {
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      if (row_.values[i].size() <= kColumns[i].max_bytes) continue;
      column_ = static_cast<Column>(i);
      throw InvalidValue(
          fmt::format("{} bytes is over the limit of {}", row_.values[i].size(), kColumns[i].max_bytes));
    }
  }

  void check_name() {
    if (has(Column::name) && std::ranges::all_of(text_, is_digit)) {
      throw InvalidValue("is all digits, which would read as an id; add a letter");
    }
  }

  [[nodiscard]] Instant time() const {
    const WrittenTime written = parse_time(text_);
    if (!written.has_offset && !trim(row_[Column::timezone]).empty() && !task_.schedule.zone.is_utc()) {
      throw InvalidValue(fmt::format("{} could be UTC or {} time; add Z or an offset such as +01:00",
                                     quote(text_), task_.schedule.zone.name()));
    }
    return written.instant;
  }

  void parse_cron() {
    if (equal_ignoring_case(text_, "@reboot")) {
      task_.schedule.rule = Schedule::Reboot{};
    } else if (!equal_ignoring_case(text_, "@manual")) {
      task_.schedule.rule = Cron::parse(text_, text_.find('~') == std::string_view::npos
                                                   ? 0
                                                   : StableHash().add(seed_).add(task_.label()).value());
    }
  }

  void parse_schedule(Zone default_zone) {
    Schedule& schedule = task_.schedule;
    schedule.zone = has(Column::timezone) ? Zone::named(text_) : default_zone;
    int rules = 0;
    const auto has_rule = [&](Column column) {
      if (!has(column)) return false;
      if (++rules > 1)
        throw InvalidValue(
            "a second schedule; keep one of cron, interval, fixed_delay, run_at and after_task");
      return true;
    };
    if (has_rule(Column::cron)) parse_cron();
    if (has_rule(Column::interval)) schedule.rule = Schedule::Interval{parse_period(text_)};
    if (has_rule(Column::fixed_delay)) schedule.rule = Schedule::FixedDelay{parse_period(text_)};
    if (has_rule(Column::run_at)) schedule.rule = Schedule::Once{time()};
    if (has_rule(Column::after_task)) schedule.rule = Schedule::After{std::string(text_)};
    if (rules == 0) {
      column_ = Column::cron;
      throw InvalidValue("no schedule; set one of cron, interval, fixed_delay, run_at and after_task");
    }
    parse_bounds();
  }

  void parse_bounds() {
    Schedule& schedule = task_.schedule;
    if (has(Column::start_at)) schedule.start_at = time();
    if (has(Column::end_at)) schedule.end_at = time();
    if (schedule.start_at && !schedule.allows(*schedule.start_at)) throw InvalidValue("is before start_at");
    if (const auto* once = schedule.as<Schedule::Once>(); once != nullptr && !schedule.allows(once->at)) {
      column_ = Column::run_at;
      throw InvalidValue("is outside start_at and end_at, so it would never run");
    }
  }

  void parse_action() {
    const auto has_action = [&](Column column) {
      if (!has(column)) return false;
      if (!task_.is_heartbeat())
        throw InvalidValue("a second action; keep one of command, argv, url and handler");
      return true;
    };
    if (has_action(Column::command)) task_.action = ShellCommand{std::string(row_[Column::command])};
    if (has_action(Column::argv)) task_.action = Program{parse_argv(text_)};
    if (has_action(Column::url)) task_.action = HttpCall{.url = parse_url(text_)};
    if (has_action(Column::handler)) task_.action = HandlerCall{std::string(text_)};
    if (auto* call = std::get_if<HttpCall>(&task_.action)) parse_http_call(*call);
  }

  void parse_http_call(HttpCall& call) {
    if (has(Column::method)) call.method = parse_method(text_);
    if (call.method == "HEAD" && !row_[Column::input].empty())
      throw InvalidValue("HEAD cannot send the row's input");
    if (has(Column::headers)) call.headers = parse_headers(text_);
    task_.policy.timeout = kHttpTimeout;
  }

  void parse_context() {
    JobContext& context = task_.context;
    if (!row_[Column::input].empty()) context.input = row_[Column::input];
    if (has(Column::env)) context.env = parse_env(text_);
    if (has(Column::workdir)) context.workdir = text_;
    if (has(Column::run_as)) context.run_as = text_;
  }

  void parse_policy() {
    Policy& policy = task_.policy;
    if (has(Column::jitter)) policy.jitter = parse_duration(text_);
    if (has(Column::timeout)) policy.timeout = parse_period(text_);
    if (has(Column::retries)) policy.retries = static_cast<int>(parse_integer(text_, 0, kMostRetries));
    if (has(Column::retry_delay)) policy.retry_delay = parse_period(text_);
    if (has(Column::overlap)) policy.overlap = static_cast<Overlap>(parse_keyword(text_, kOverlapWords));
    if (has(Column::missed)) policy.missed = static_cast<Missed>(parse_keyword(text_, kMissedWords));
    if (has(Column::mutex)) policy.mutex = text_;
  }

  const TaskRow& row_;
  Task& task_;
  std::uint64_t seed_;
  Column column_ = Column::name;
  std::string_view text_;
};

}  // namespace

std::vector<std::string> parse_addresses(std::string_view text) {
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || static_cast<unsigned char>(c) > 127 ||
           std::string_view("@.+-_='%").find(c) != std::string_view::npos;
  };
  std::vector<std::string> addresses;
  for (const std::string_view address : split_list(text)) {
    if (address.front() == '-' || !std::ranges::all_of(address, is_allowed)) {
      throw InvalidValue(quote(address) + " is not a plain address; write them as ops@example.com, root");
    }
    addresses.emplace_back(address);
  }
  return addresses;
}

Column column_named(std::string_view name) {
  const auto* const found = std::ranges::find(kColumns, name, &ColumnInfo::name);
  if (found != kColumns.end()) return static_cast<Column>(found - kColumns.begin());
  std::array<std::string_view, kColumns.size()> names;
  std::ranges::transform(kColumns, names.begin(), &ColumnInfo::name);
  throw InvalidValue(fmt::format("there is no column {}{}", quote(name), did_you_mean(name, names)));
}

bool Task::has_tag(std::string_view tag) const {
  return std::ranges::any_of(split_list(tags),
                             [&](std::string_view own) { return equal_ignoring_case(own, tag); });
}

Task parse_task(const TaskRow& row, Zone default_zone, std::uint64_t seed) {
  Task task;
  task.id = row.id;
  if (row[Column::name].size() <= info(Column::name).max_bytes) task.name = row[Column::name];
  RowParser(row, task, seed).parse(default_zone);
  return task;
}

}  // namespace tickd
