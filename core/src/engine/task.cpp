#include "tickd/engine/task.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/json_columns.hpp"
#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 4> kOverlapWords{"skip", "queue", "allow", "replace"};
constexpr std::array<std::string_view, 3> kMissedWords{"once", "skip", "all"};
constexpr int kMostRetries = 1'000'000;

/// Fills a Task from a row. It notes which column it is at, so that an error can name it.
class RowParser {
 public:
  RowParser(const TaskRow& row, Task& task) : row_(row), task_(task) {}

  void parse(Zone default_zone) {
    try {
      if (has(Column::enabled)) task_.enabled = parse_boolean(text_);
      check_sizes();
      check_name();
      parse_schedule(default_zone);
      parse_action();
      parse_context();
      parse_policy();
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
      task_.schedule.rule = Cron::parse(text_);
    }
  }

  void parse_schedule(Zone default_zone) {
    Schedule& schedule = task_.schedule;
    schedule.zone = has(Column::timezone) ? Zone::named(text_) : default_zone;
    int rules = 0;
    const auto has_rule = [&](Column column) {
      if (!has(column)) return false;
      if (++rules > 1)
        throw InvalidValue("a second schedule; keep one of cron, interval, fixed_delay and run_at");
      return true;
    };
    if (has_rule(Column::cron)) parse_cron();
    if (has_rule(Column::interval)) schedule.rule = Schedule::Interval{parse_period(text_)};
    if (has_rule(Column::fixed_delay)) schedule.rule = Schedule::FixedDelay{parse_period(text_)};
    if (has_rule(Column::run_at)) schedule.rule = Schedule::Once{time()};
    if (rules == 0) {
      column_ = Column::cron;
      throw InvalidValue("no schedule; set one of cron, interval, fixed_delay and run_at");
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
    if (has(Column::command)) task_.action = ShellCommand{std::string(row_[Column::command])};
    if (!has(Column::argv)) return;
    if (!task_.is_heartbeat()) throw InvalidValue("a second action; keep one of command and argv");
    task_.action = Program{parse_argv(text_)};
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
  Column column_ = Column::name;
  std::string_view text_;
};

}  // namespace

Task parse_task(const TaskRow& row, Zone default_zone) {
  Task task;
  task.id = row.id;
  if (row[Column::name].size() <= info(Column::name).max_bytes) task.name = row[Column::name];
  RowParser(row, task).parse(default_zone);
  return task;
}

}  // namespace tickd
